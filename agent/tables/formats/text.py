"""Decodes a file's bytes, gzipped or not, to text."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import chardet

from agent.messages import Message
from agent.tables import limits
from agent.tables.grid import Advance
from agent.tables.limits import Unreadable
from agent.tables.notes import note
from agent.tables.types import Note

_DETECTION_BYTES = 16 * 2**20


@dataclass
class TextFile:
    """Every kind of line end reads as a newline."""

    encoding: str
    _stream: IO[str]
    _file: IO[bytes]
    _unpacked: io.BufferedIOBase
    _size: int
    _advance: Advance

    def read(self, characters: int) -> str:
        with _explained(self.encoding):
            text = self._stream.read(characters)
        limits.check_unpacked(self._file.tell(), self._unpacked.tell(), limits.FILE_BYTES)
        self._advance(self._file.tell() / self._size)
        return text

    def read_lines(self, characters: int) -> str:
        """About so many characters, up to the end of a line."""
        text = self.read(characters)
        with _explained(self.encoding):
            rest = self._stream.readline(limits.ROW_BYTES + 1)
        limits.check_row(len(rest))
        return text + rest

    def notes(self) -> list[Note]:
        unicode = self.encoding.lower().startswith("utf")
        return [] if unicode else [note(Message("note.encoding", encoding=self.encoding))]


@contextmanager
def open_bytes(path: Path) -> Iterator[tuple[IO[bytes], io.BufferedIOBase]]:
    """The file, and its contents unpacked if it is gzipped."""
    with path.open("rb") as file, _explained():
        yield file, gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file


@contextmanager
def open_text(path: Path, encoding: str | None, advance: Advance) -> Iterator[TextFile]:
    with open_bytes(path) as (file, unpacked):
        encoding = encoding or _detect(unpacked.read(_DETECTION_BYTES))
        unpacked.seek(0)
        try:
            stream = io.TextIOWrapper(unpacked, encoding)  # type: ignore[type-var]
        except LookupError as error:
            raise Unreadable(f"cannot be read as '{encoding}', which is not a known encoding") from error
        yield TextFile(encoding, stream, file, unpacked, path.stat().st_size, advance)


@contextmanager
def _explained(encoding: str = "") -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise Unreadable("is a gzip file that is damaged or cut short") from error
    except UnicodeError as error:
        raise Unreadable(f"is not valid {encoding} text; set the encoding that it was saved in") from error


def _detect(start: bytes) -> str:
    found = chardet.detect(start, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=_DETECTION_BYTES)
    if found["encoding"] is None:
        raise Unreadable(
            "holds binary data, not a table in a format that can be read; "
            "if it is text with many control characters, set its encoding"
        )
    encoding = found["encoding"].lower().replace("ascii", "utf-8")
    return "windows-1252" if _swallows_accents(start, encoding) else encoding


def _swallows_accents(start: bytes, encoding: str) -> bool:
    """An accented letter and the next also spell a Chinese character, which then sits in a Latin word."""
    if encoding.startswith("utf") or re.search(b"[\x81\x8d\x8f\x90\x9d]", start):  # not in windows-1252
        return False
    runs = re.findall(r"([A-Za-z]?)([\u2e80-\U0003ffff]+)(?=([a-z]?))", start.decode(encoding, "ignore"))
    inside = sum(len(run) <= 2 and bool(before.islower() or after) for before, run, after in runs)
    return inside * 4 > len(runs) * 3
