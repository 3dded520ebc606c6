"""The protocol between host and guest: message format, paths and size limits. Standard library only."""

import json
import struct
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

MB = 1 << 20
MAX_JSON_BYTES = 4 * MB
MAX_PARQUET_BYTES = 64 * MB
MAX_UNPACKED_BYTES = 512 * MB
MAX_IMAGE_BYTES = 4 * MB
MAX_IMAGE_SIDE = 4000
MAX_CHARTS = 12
MAX_REPORT_BYTES = MAX_JSON_BYTES + MAX_PARQUET_BYTES + MAX_CHARTS * MAX_IMAGE_BYTES
MAX_OUTPUT_BYTES = 8 * MB
MAX_MESSAGE_BYTES = MAX_REPORT_BYTES + MAX_OUTPUT_BYTES + MB
MAX_TASKS = 128  # processes and threads together

SCRATCH = "/tmp"
SPILL = "/spill"
TABLES = "/tables"
CODE_FILE = "<analysis>"

Message = dict[str, Any]

_LENGTH = struct.Struct(">I")


def pack(message: Message, blobs: Sequence[bytes] = ()) -> bytes:
    head = json.dumps({**message, "blobs": [len(blob) for blob in blobs]}, allow_nan=False).encode()
    return b"".join([_LENGTH.pack(len(head)), head, *blobs])


def unpack(read: Callable[[int], bytes]) -> tuple[Message, list[bytes]]:
    """Read one message. EOFError if the stream ends first, ValueError if it is no message or too long."""

    def exactly(size: int) -> bytes:
        parts = []
        while size:
            if not (part := read(size)):
                raise EOFError
            parts.append(part)
            size -= len(part)
        return b"".join(parts)

    (length,) = _LENGTH.unpack(exactly(_LENGTH.size))
    if length > MAX_JSON_BYTES:
        raise ValueError("the message is too long")
    try:
        message = json.loads(exactly(length), parse_constant=lambda _: None)
    except RecursionError:
        raise ValueError("the message is nested too deeply") from None
    sizes = message.pop("blobs", None) if isinstance(message, dict) else None
    if not isinstance(sizes, list) or not all(isinstance(size, int) and size >= 0 for size in sizes):
        raise ValueError("the message does not list its files")
    if sum(sizes) > MAX_MESSAGE_BYTES:
        raise ValueError("the message's files are too large")
    return message, [exactly(size) for size in sizes]


def table_path(position: int) -> str:
    """A table's name is the user's text, so it never becomes part of a path."""
    return f"{TABLES}/{position}.parquet"


def fingerprint(path: Path) -> str:
    """Enough of a Parquet file to tell it from another: its size and the end of its footer."""
    with path.open("rb") as file:
        size = file.seek(0, 2)
        file.seek(max(0, size - 65536))
        return f"{size}:{zlib.crc32(file.read())}"
