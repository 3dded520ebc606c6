"""The folders that the MCP server may read."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agent.analyst import ReadOptions, Source
from agent.errors import InputError, SetupError


class Folders:
    def __init__(self, given: Sequence[str], home: Path) -> None:
        self.roots = [Path(os.path.realpath(Path(folder).expanduser())) for folder in given]
        self._secrets = [home, Path(".env").absolute()]
        for root in self.roots:
            if not root.is_dir():
                raise SetupError(f"{root} is not a folder.")
            if root == root.parent:  # where some clients start their servers
                raise SetupError(f"{root} is the whole disk. Name the folders to read: abacist mcp FOLDER…")

    def sources(self, names: Sequence[str], options: ReadOptions | None) -> list[Source]:
        """A relative name is looked for in each folder in turn."""
        return [
            Source(path=self._find(name), name=Path(name).name, options=options or ReadOptions())
            for name in names
        ]

    def allow(self, resolved: Path) -> bool:
        inside = (resolved.relative_to(root).parts for root in self.roots if resolved.is_relative_to(root))
        return (
            any(not any(part.startswith(".") for part in parts) for parts in inside)
            and resolved.suffix.lower() != ".env"
            and not any(
                _is_same(place, secret) for place in (resolved, *resolved.parents) for secret in self._secrets
            )
        )

    def _find(self, name: str) -> Path:
        for root in self.roots:
            with suppress(OSError, ValueError):
                path = Path(os.path.realpath(root / name, strict=True))
                if self.allow(path) and path.is_file():
                    return path
        # The same words whether or not it exists, so that nothing is learnt of other places.
        raise InputError(
            f"{name!r} is not a file in {', '.join(map(str, self.roots))}. "
            "Hidden files, settings, Abacist's own data and links that lead elsewhere are not read."
        )


def _is_same(path: Path, other: Path) -> bool:
    """By identity, which sees through hard links and through a disk that ignores case."""
    try:
        return path.samefile(other)
    except OSError:
        return False
