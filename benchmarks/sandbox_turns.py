"""What the product adds to a model's time: a turn of the retry loop, and a cold start. Needs Docker.

python -m benchmarks.sandbox_turns

The model is a script on loopback that waits a known time before each reply.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from agent import Analyst
from benchmarks.sandbox_speed import (
    ANALYSIS,
    PAUSE_S,
    configured,
    median_ms,
    new_container,
    sales,
    write_sales,
)
from tests.scripted_model import ScriptedModel

ROWS = 100_000
QUESTION = "What is the total revenue of each product?"
SLOW_REPLY_S = 6
ATTEMPTS = 8
ABACIST = [sys.executable, "-c", "from agent.cli.main import main; raise SystemExit(main())"]


class Clock:
    """Replies after a wait, and notes when each request came and each reply left."""

    def __init__(self, code: Callable[[int], str], wait_s: float) -> None:
        self._code, self._wait_s = code, wait_s
        self.asked: list[float] = []
        self.replied: list[float] = []

    def __call__(self, messages: object) -> str:
        self.asked.append(time.perf_counter())
        time.sleep(self._wait_s)
        self.replied.append(time.perf_counter())
        return f"```python\n{self._code(len(self.asked))}```"


def turn_ms(model: ScriptedModel, file: Path, wait_s: float) -> float:
    """From a reply to the next request: run the code, find its result empty, save it all, ask again."""
    clock = model.respond = Clock(lambda n: f"{ANALYSIS}result = result[result < -{n}]\n", wait_s)
    with Analyst() as analyst:
        analyst.ask(QUESTION, [file], report=False, max_attempts=ATTEMPTS)
    assert len(clock.asked) == ATTEMPTS
    gaps = [asked - replied for replied, asked in zip(clock.replied, clock.asked[1:], strict=False)]
    return statistics.median(gaps[1:]) * 1000  # the first holds the sandbox's start


def cold_ask(model: ScriptedModel, file: Path, kind: str, wait_s: float) -> tuple[float, float]:
    """Seconds from the command to its model request, and from the reply to its exit, with nothing stored."""
    clock = model.respond = Clock(lambda _: ANALYSIS, wait_s)
    with tempfile.TemporaryDirectory() as home:
        command = [*ABACIST, "ask", QUESTION, str(file), "--no-report", "--json"]
        environment = {**os.environ, "ABACIST_HOME": home, "ABACIST_SANDBOX": kind}
        began = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, check=True)
        ended = time.perf_counter()
    assert json.loads(done.stdout)["status"] == "answered"
    return clock.asked[0] - began, ended - clock.replied[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ScriptedModel() as model:
        folder, file = Path(name), Path(name, "sales.csv")
        sales(ROWS).to_csv(file, index=False)
        os.environ.update(OPENAI_BASE_URL=model.base_url, OPENAI_API_KEY="none", ABACIST_MODEL="scripted")
        os.environ.update(ABACIST_HOME=str(folder / "home"), ABACIST_SANDBOX="docker")
        turns = {"": turn_ms(model, file, PAUSE_S), ", back to back": turn_ms(model, file, 0)}
        container = median_ms(new_container(configured(folder), write_sales(folder / "sales", ROWS)), 3)
        print(f"New container: {container:,.0f} ms")
        for how, ms in turns.items():
            print(f"A turn of the retry loop{how}: {ms:,.0f} ms, {container / ms:.1f}× faster")
        for kind in ("docker", "bubblewrap"):
            for wait_s in (0, SLOW_REPLY_S):
                before, after = cold_ask(model, file, kind, wait_s)
                print(
                    f"Cold ask, {kind}, reply takes {wait_s} s: {before:.2f} s before it, {after:.2f} s after"
                )
        help_ms = median_ms(lambda: subprocess.run([*ABACIST, "--help"], capture_output=True, check=True), 3)
        print(f"--help: {help_ms:.0f} ms")


if __name__ == "__main__":
    main()
