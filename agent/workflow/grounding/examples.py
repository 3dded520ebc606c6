"""Worked examples for a small model. They are data: see prompts/examples.toml."""

import tomllib
from functools import cache
from pathlib import Path

from agent.models.types import ChatMessage
from agent.workflow.gateway import prompt_files


@cache
def worked_examples(prompts: Path | None = None) -> list[ChatMessage]:
    """The same for every question and for both calculations, so that a server reads them only once."""
    source = tomllib.loads(prompt_files(prompts)["examples.toml"])
    messages: list[ChatMessage] = []
    for example in source["example"]:
        card = [] if messages else [source["card"].strip(), ""]
        facts = [f"Found: {fact}" for fact in example.get("found", [])]
        if "sql" in example:
            means, reply = "SQL", f"```sql\n{example['sql'].strip()}\n```"
        else:
            means, reply = "pandas", example.get("words") or f"```python\n{example['pandas'].strip()}\n```"
        if "gives" in example:
            reply = f"{example['gives']}:\n{reply}"
        asked = [*card, f"Question: {example['question']}", *facts, f"Use {means}."]
        messages += [{"role": "user", "content": "\n".join(asked)}, {"role": "assistant", "content": reply}]
    return messages
