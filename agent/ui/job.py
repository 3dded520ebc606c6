"""Runs slow work on a background thread, where a click on the page cannot interrupt it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

import streamlit as st

from agent.errors import Cancelled
from agent.report.text import escape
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


@st.fragment(run_every=0.3)
def show_job(job: Job[Any], stop: str = "Stop") -> None:
    """Its progress, until it ends and the page is drawn anew."""
    if job.outcome.done():
        st.rerun()
    st.progress(min(job.fraction or 0.0, 1.0), escape(job.text))
    st.button(stop, icon=":material/stop_circle:", on_click=job.stop)
