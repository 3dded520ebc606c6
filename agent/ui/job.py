"""Runs slow work on a background thread, where a click on the page cannot interrupt it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from agent.errors import Cancelled
from agent.types import Progress

Outcome = TypeVar("Outcome")


class Job(Generic[Outcome]):
    def __init__(self, text: str, work: Callable[[Progress], Outcome]) -> None:
        self.text = text
        self.fraction: float | None = None
        self.outcome: Future[Outcome] = Future()
        self._stop = threading.Event()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _run(self, work: Callable[[Progress], Outcome]) -> None:
        try:
            self.outcome.set_result(work(self._progress))
        except Exception as error:
            self.outcome.set_exception(error)

    def _progress(self, text: str, fraction: float | None) -> None:
        if self._stop.is_set():
            raise Cancelled
        self.text, self.fraction = text, fraction
