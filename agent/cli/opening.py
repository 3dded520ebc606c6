"""Opens the workbench for the length of one command."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from agent.errors import AbacistError

if TYPE_CHECKING:
    from agent.analyst import Desk, Workbench


@contextmanager
def open_workbench(folders: Iterable[Path] = ()) -> "Iterator[Workbench]":
    from agent.analyst import Settings, Workbench

    with closing(Workbench(Settings.load(folders))) as workbench:
        try:
            yield workbench
        except (AbacistError, BrokenPipeError):
            raise
        except Exception:
            workbench.log_error("command_crashed")
            raise


@contextmanager
def open_desk() -> "Iterator[Desk]":
    with open_workbench() as workbench:
        yield workbench.desk()
