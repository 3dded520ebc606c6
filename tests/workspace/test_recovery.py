"""A run is killed at the worst moment of a step: its work is done, and its checkpoint is not yet written."""

import os
import shutil
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from agent import Analyst
from tests.scripted_model import ScriptedModel
from tests.workspace.script import BROKEN, ORDERS, PROSE, QUESTION, RIGHT, fenced, grade, plan

COUNT = "How many rows are there?"
QUICK = [fenced(BROKEN), fenced(RIGHT), PROSE]
STEPS = {
    "quick": ["ground", "generate", "execute", "validate", "settle", "report"],
    "thorough": ["plan", "look", "part", "merge", "critique"],
}


def thorough(messages):
    system, user = messages[0]["content"], messages[-1]["content"]
    if system.startswith("You plan"):
        return plan(parts=[QUESTION, COUNT]) if "A look" in user else plan(look="len(df)")
    if system.startswith("You review"):
        return grade(5)
    if "from the result" in system:
        return PROSE
    return fenced("result = len(df)" if COUNT in user else RIGHT)


def kill_at_each_step(folder, effort):
    """One process serves for all the steps: a copy of its home while it is frozen is what a kill leaves."""
    (folder / "orders.csv").write_text(ORDERS)
    command = [sys.executable, "-m", "tests.workspace.freezing", "orders.csv", effort]
    left = {}
    with ScriptedModel() as model:
        model.reply(*QUICK * (effort == "quick")).respond = thorough
        places = {"ABACIST_HOME": str(folder / "home"), "PYTHONPATH": str(Path(__file__).parents[2])}
        environment = os.environ | model.environment | places
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
            try:
                while not left.keys() >= set(STEPS[effort]):
                    process.send_signal(signal.SIGCONT)
                    step = process.stdout.readline().decode().strip()
                    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
                    if step not in left:
                        left[step] = shutil.copytree(folder / "home", folder / step), len(model.requests)
            finally:
                process.kill()
    return left


@pytest.fixture(scope="module")
def kill(tmp_path_factory):
    """Puts what the kill left in the test's home, and gives the number of model calls before it."""
    remains = cache(lambda effort: kill_at_each_step(tmp_path_factory.mktemp(effort), effort))

    def kill(effort, step):
        home, calls = remains(effort)[step]
        home.rename(os.environ["ABACIST_HOME"])
        return calls

    return kill


@pytest.mark.parametrize("step", STEPS["quick"])
def test_a_killed_run_resumes_without_repeating_a_model_call(model, kill, step):
    calls = kill("quick", step)
    model.reply(*QUICK[calls:])

    with Analyst() as analyst:
        [run] = analyst.list()
        assert run.status == "interrupted"
        answer = analyst.resume(run.id)

    assert (answer.status, answer.result, len(answer.attempts)) == ("answered", 815, 2)
    assert answer.report.startswith(PROSE)
    assert calls + len(model.requests) == answer.usage.model_calls == 3


@pytest.mark.parametrize("step", STEPS["thorough"])
def test_so_does_a_thorough_one(model, kill, step):
    calls = kill("thorough", step)
    model.respond = thorough

    with Analyst() as analyst:
        answer = analyst.resume(analyst.list()[0].id)

    assert answer.result == {QUESTION: 815, COUNT: 6}
    # The other part's call may have been in flight.
    assert 0 <= calls + len(model.requests) - answer.usage.model_calls <= (step == "part")
