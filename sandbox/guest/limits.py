"""The limits of one sandbox, and the message for exceeding each."""

import math
from dataclasses import dataclass

from . import wire


@dataclass(frozen=True)
class Limits:
    memory_mb: int
    cpus: float
    timeout_s: float
    idle_s: float = 900

    @property
    def scratch_mb(self) -> int:
        """For /tmp, and again for /dev/shm. Both count as memory."""
        return min(256, self.memory_mb // 8)

    @property
    def spill_mb(self) -> int:
        return 16 * self.memory_mb

    @property
    def threads(self) -> int:
        return min(16, math.ceil(self.cpus))

    def explain(self, outcome: str) -> str:
        """What happened and what would cure it, for the model and the user alike. It holds no data."""
        return {
            "timed_out": f"The code was stopped after {self.timeout_s:g} s (ABACIST_TIMEOUT_S). "
            "Work on whole columns or use sql(), without loops over rows or waiting.",
            "out_of_memory": f"The code needed more than {self.memory_mb} MB of memory (ABACIST_MEMORY_MB). "
            "Aggregate with sql() first, use fewer columns, and join on keys that are unique on one side.",
            "crashed": "Python crashed inside a library, with time and memory to spare. "
            "Compute the same thing another way.",
            "exited": "The code ended Python before it gave a result. Set `result` and do not exit.",
            "too_many_processes": f"The code started too many processes or threads (the cap is "
            f"{wire.MAX_TASKS}). Do the work in one process.",
            "scratch_full": f"The code filled its scratch space ({self.scratch_mb} MB for files, "
            f"{self.spill_mb} MB for sql()). Keep results in variables and write no files.",
            "too_much_output": f"The code printed more than {wire.MAX_OUTPUT_BYTES // wire.MB} MB. "
            "Put the answer in `result` and print nothing in loops.",
            "result_too_large": "The result or a chart is too large to return. "
            "Aggregate it or keep the top rows, and draw charts at an ordinary size.",
            "cancelled": "The attempt was stopped on request.",
        }[outcome]
