"""Checks that an optional part of the installation is present."""

from importlib.util import find_spec
from typing import Literal

from agent.errors import SetupError

_MODULES = {
    "mcp": ["mcp"],
    "server": ["fastapi"],
    "team": ["celery", "redis", "psycopg", "psycopg_pool"],
}


def require(extra: Literal["mcp", "server", "team"], purpose: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise SetupError(
            f"{purpose} needs the extra '{extra}'. Start Abacist with ./run, which installs it, "
            f"or run pip install '.[{extra}]' in Abacist's folder."
        )
