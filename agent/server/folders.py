"""The folders that the MCP server may read."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agent.errors import InputError, SetupError
from agent.tables.types import ReadOptions, Source

_ENV_NAME = re.compile(r"\.env(rc)?(?![a-z])", re.IGNORECASE)
_ASSIGNMENT = re.compile(rb"(export\s+)?[A-Z_][A-Z0-9_]*\s*=")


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
        try:
            return self._allow_name(resolved) and (
                not resolved.is_file()  # an earlier run's file may be gone
                or (not _holds_settings(resolved) and self._allow_every_name(resolved))
            )
        except OSError:
            return False

    def _allow_every_name(self, file: Path) -> bool:
        """Every hard link to a file must be found in the folders, since one link does not name the others."""
        wanted, names = file.stat().st_nlink, set[Path]()
        if wanted <= 1:
            return True
        paths = (Path(at, name) for root in self.roots for at, _, files in os.walk(root) for name in files)
        while len(names) < wanted and (path := next(paths, None)):
            if _is_same(path, file) and not path.is_symlink() and self._allow_name(path):
                names.add(path)
        return len(names) >= wanted

    def _allow_name(self, resolved: Path) -> bool:
        inside = (resolved.relative_to(root).parts for root in self.roots if resolved.is_relative_to(root))
        return (
            any(not any(part.startswith(".") for part in parts) for parts in inside)
            and not _ENV_NAME.search(resolved.name)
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


def _holds_settings(file: Path) -> bool:
    """Whether it is mostly NAME=value lines, whatever it is called."""
    with file.open("rb") as opened:
        lines = [line.strip() for line in opened.read(2**14).removeprefix(b"\xef\xbb\xbf").splitlines()]
    lines = [line for line in lines if line and not line.startswith(b"#")]
    return 2 * sum(bool(_ASSIGNMENT.match(line)) for line in lines) > len(lines)


def _is_same(path: Path, other: Path) -> bool:
    """By identity, which sees through hard links and through a disk that ignores case."""
    try:
        return path.samefile(other)
    except OSError:
        return False
