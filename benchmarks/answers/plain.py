"""The loop to beat: show three rows, ask for code, run it, and retry when it raises."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import JsonValue

from agent.models.types import ChatMessage, ChatModel
from agent.workflow.generation.replies import extract_code
from sandbox.contract import TableFile
from sandbox.pool import SandboxPool

_SYSTEM = (
    "You are a data analyst. Write Python code that answers the question, using the pandas DataFrame `df`, "
    "which is already loaded. Put the answer in `result`. Reply with one Python code block and nothing else."
)
_ATTEMPTS = 3
_STOP = ("\n```\n",)  # prose after the code is not counted against it


@dataclass(frozen=True)
class PlainLoop:
    model: ChatModel
    pool: SandboxPool
    folder: Path

    def answer(self, file: Path, question: str) -> tuple[JsonValue, list[str]]:
        """The result, if any attempt ran, and the code of each attempt."""
        frame = pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_csv(file)
        table = TableFile(file.stem, self.folder / f"{file.stem}.parquet")
        if not table.path.exists():
            frame.to_parquet(table.path)
        messages, attempts = _first_messages(frame, question), []
        for _ in range(_ATTEMPTS):
            reply = self.model.complete(messages, max_tokens=300, temperature=0.0, stop=_STOP)
            attempts.append(extract_code(reply.text)[0] or reply.text)
            run = self.pool.run(file.name, [table], attempts[-1]).execution
            if run.failure is None:
                return run.result.value if run.result else None, attempts
            if attempts[-1] in attempts[:-1]:  # at temperature 0 it would only say the same again
                break
            error = f"{run.failure.type}: {run.failure.message[:300]}"
            messages += [
                {"role": "assistant", "content": f"```python\n{attempts[-1]}\n```"},
                {
                    "role": "user",
                    "content": f"That failed with {error}\nFix the code. Use the existing `df`.",
                },
            ]
        return None, attempts


def _first_messages(frame: pd.DataFrame, question: str) -> list[ChatMessage]:
    types = ", ".join(f"{name}: {dtype}" for name, dtype in frame.dtypes.items())
    rows = frame.head(3).to_csv(index=False)
    table = f"The variable `df` already exists. Columns: {types}\ndf.head(3):\n{rows}"
    request = f"{table}\nQuestion: {question}\nUse the existing `df`, and put the answer in `result`."
    return [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": request}]
