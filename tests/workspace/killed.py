"""Asks a question, and is killed on the way: `python -m tests.workspace.killed FILE EFFORT STEP KIND`."""

import os
import signal
import sys

from agent import Analyst
from agent.store.runs import RunStore
from tests.workspace.script import QUESTION

if __name__ == "__main__":
    file, effort, step, kind = sys.argv[1:]
    write = RunStore._write

    def write_then_die(self, run_id, holder, event, values):
        write(self, run_id, holder, event, values)
        if event and (event.step, event.kind) == (step, kind):
            os.kill(os.getpid(), signal.SIGKILL)

    RunStore._write = write_then_die
    Analyst().ask(QUESTION, file, effort=effort)
