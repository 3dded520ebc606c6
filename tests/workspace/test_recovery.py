import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.workspace.script import BROKEN, PROSE, QUESTION, RIGHT, fenced, grade, plan

ROOT = Path(__file__).parents[2]
COUNT = "How many rows are there?"


def kill_at(orders, *moment):
    command = [sys.executable, "-m", "tests.workspace.killed", orders, *moment]
    assert subprocess.run(command, cwd=ROOT, timeout=180).returncode == -signal.SIGKILL


# `step_done` is the worst moment: the step's work is finished, and its checkpoint is not yet written.
@pytest.mark.parametrize("step", ["ground", "generate", "execute", "validate", "settle", "report"])
def test_a_killed_run_resumes_without_repeating_a_model_call(analyst, model, orders, step):
    model.reply(fenced(BROKEN), fenced(RIGHT), PROSE)
    kill_at(orders, "quick", step, "step_done")
    [run] = analyst.list()
    assert run.status == "interrupted"

    answer = analyst.resume(run.id)

    assert (answer.status, answer.result, len(answer.attempts)) == ("answered", 815, 2)
    assert answer.report.startswith(PROSE)
    assert len(model.requests) == answer.usage.model_calls == 3


@pytest.mark.parametrize("step", ["plan", "look", "part", "merge", "critique"])
def test_so_does_a_thorough_one(analyst, model, orders, step):
    def respond(messages):
        system, user = messages[0]["content"], messages[-1]["content"]
        if system.startswith("You plan"):
            return plan(parts=[QUESTION, COUNT]) if "A look" in user else plan(look="len(df)")
        if system.startswith("You review"):
            return grade(5)
        if "from the result" in system:
            return PROSE
        return fenced("result = len(df)" if COUNT in user else RIGHT)

    model.respond = respond
    kill_at(orders, "thorough", step, "step_done")

    answer = analyst.resume(analyst.list()[0].id)

    assert answer.result == {QUESTION: 815, COUNT: 6}
    # The other part's call may have been in flight.
    assert answer.usage.model_calls <= len(model.requests) <= answer.usage.model_calls + (step == "part")
