"""Abacist. `Analyst`, what it takes and what it returns are public; all else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.analyst import Analyst
    from agent.errors import AbacistError, InputError, SetupError
    from agent.settings import Settings
    from agent.tables.types import ReadOptions
    from agent.types import Answer

__all__ = ["AbacistError", "Analyst", "Answer", "InputError", "ReadOptions", "Settings", "SetupError"]
_MODULES = {"Analyst": "analyst", "Answer": "types", "ReadOptions": "tables.types", "Settings": "settings"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `abacist --help` stays quick.
    if name not in __all__:
        raise AttributeError(f"module 'agent' has no attribute {name!r}")
    return getattr(import_module(f"agent.{_MODULES.get(name, 'errors')}"), name)
