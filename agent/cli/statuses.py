"""Exit statuses. Scripts depend on them."""

FAILED = 1
BAD_INPUT = 2  # or set-up
NEEDS_INPUT = 3


def exit_status(run_status: str) -> int:
    return {"answered": 0, "doubtful": 0, "needs_input": NEEDS_INPUT}.get(run_status, FAILED)
