"""Decodes a file's bytes, gzipped or not, to text."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from chardetng_py.detector import EncodingDetector

from agent.messages import Message
from agent.tables import limits
from agent.tables.grid import Advance
from agent.tables.limits import Unreadable
from agent.tables.notes import note
from agent.tables.types import Note

_DETECTION_BYTES = 16 * 2**20
_WORD_BYTES = 2**18
# A file that opens with one of these says what it is. The first of UTF-32 begins like that of UTF-16.
_SIGNATURES = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}
# The web's names stand for Windows' code pages, which Python keeps apart from the standards.
_PYTHON_NAMES = {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "cp950"}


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

    def read_rest(self, start: str, what: str, cure: str) -> str:
        """The whole of a document that has to be parsed at once."""
        parts, size = [start], len(start)
        while part := self.read(2**24):
            parts.append(part)
            size += len(part)
            limits.check_document(size, what, cure)
        return "".join(parts)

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
        encoding = encoding or detect_encoding(unpacked.read(_DETECTION_BYTES))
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
        cure = "if it is a table as text, set the encoding that it was saved in"
        raise Unreadable(f"is not valid {encoding} text, or holds binary data; {cure}") from error


def detect_encoding(start: bytes) -> str:
    """`benchmarks/encodings.py` measures it."""
    for signatures, encoding in _SIGNATURES.items():
        if start.startswith(signatures):
            return encoding
    detector = EncodingDetector()
    detector.feed(_words(start), last=len(start) < _WORD_BYTES)
    name = detector.guess(tld=None, allow_utf8=True).lower()
    return _PYTHON_NAMES.get(name, name)


def _words(start: bytes) -> bytes:
    """The detector is made for prose. Plain ASCII only slows it, and it takes each lone £ for a letter."""
    lines = b"".join(line for line in start.splitlines(keepends=True) if not line.isascii())
    return re.sub(rb"(?<![@-\xff])[\x80-\xff](?![@-\xff])", b"\xa0", lines[:_WORD_BYTES] + b"@")[:-1]
