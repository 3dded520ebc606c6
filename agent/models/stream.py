"""Reads an asynchronous stream from ordinary code.

A blocked socket read cannot be interrupted portably, but a task can be cancelled. That closes the
connection, which is what tells the server to stop working.
"""

import asyncio
import contextvars
import os
import queue
import threading
from collections.abc import AsyncIterator, Generator
from functools import cache
from typing import TypeVar

T = TypeVar("T")
POLL_S = 0.05


def poll(stream: AsyncIterator[T]) -> Generator[T | None]:
    """Yields each item, and None whenever it has waited a moment in vain. Closing it cancels the stream."""
    arrivals: queue.SimpleQueue[T | None] = queue.SimpleQueue()

    async def pump() -> None:
        async for item in stream:
            arrivals.put(item)

    # An empty context keeps the caller's LangGraph callbacks away from the request.
    task = contextvars.Context().run(asyncio.run_coroutine_threadsafe, pump(), _loop(os.getpid()))
    task.add_done_callback(lambda _: arrivals.put(None))
    try:
        while not (task.done() and arrivals.empty()):
            try:
                yield arrivals.get(timeout=POLL_S)
            except queue.Empty:
                yield None
        task.result()
    finally:
        task.cancel()


_starting = threading.Lock()


def _loop(pid: int) -> asyncio.AbstractEventLoop:
    with _starting:
        return _start_loop(pid)


@cache
def _start_loop(pid: int) -> asyncio.AbstractEventLoop:
    """One for each process: a thread does not survive a fork."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model-requests", daemon=True).start()
    return loop
