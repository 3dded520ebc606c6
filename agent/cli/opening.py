"""Opens the backend for the length of one command."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from agent.errors import AbacistError

if TYPE_CHECKING:
    from agent.backend import Backend
    from agent.workspace.workspace import Workspace


@contextmanager
def open_backend(folders: Iterable[Path] = (), *, any_folder: bool = False) -> "Iterator[Backend]":
    from agent.backend import Backend
    from agent.settings import Settings

    with closing(Backend(Settings.load(folders, any_folder=any_folder))) as backend:
        try:
            yield backend
        except (AbacistError, BrokenPipeError):
            raise
        except Exception:
            backend.log_error("command_crashed")
            raise


@contextmanager
def open_workspace() -> "Iterator[Workspace]":
    with open_backend() as backend:
        yield backend.workspace()
