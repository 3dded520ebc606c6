"""Abacist. `Analyst`, what it takes and what it returns are public; all else is internal."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.analyst import AbacistError, Analyst, Answer, InputError, ReadOptions, Settings, SetupError

__all__ = ["AbacistError", "Analyst", "Answer", "InputError", "ReadOptions", "Settings", "SetupError"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `abacist --help` stays quick.
    if name not in __all__:
        raise AttributeError(f"module 'agent' has no attribute {name!r}")
    from agent import analyst

    return getattr(analyst, name)
