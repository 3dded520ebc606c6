"""Asks a question, and freezes when each step is done: `python -m tests.workspace.freezing FILE EFFORT`."""

import signal
import sys
import threading

from agent import Analyst
from agent.store.runs import RunStore
from tests.workspace.script import QUESTION

if __name__ == "__main__":
    file, effort = sys.argv[1:]
    write, one_at_a_time = RunStore._write, threading.Lock()

    def write_then_freeze(self, run_id, holder, event, values):
        write(self, run_id, holder, event, values)
        if event and event.kind == "step_done":
            with one_at_a_time:
                print(event.step, flush=True)
                signal.raise_signal(signal.SIGSTOP)

    RunStore._write = write_then_freeze
    Analyst().ask(QUESTION, file, effort=effort)
