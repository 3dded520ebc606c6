"""What the two launchers have in common: each starts Python in a sandbox and hands back its streams."""

import io
import zipfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, Protocol

from sandbox.contract import TableFile
from sandbox.guest.limits import Limits

# The guest comes down standard input, so it is in no image and needs no mount.
BOOTSTRAP = """
import os, sys
def read(size):
    data = b""
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit()
    return data
with open("/tmp/guest.zip", "wb") as file:
    file.write(read(int.from_bytes(read(4), "big")))
sys.path += ["/tmp/guest.zip", *sys.argv[1:]]
from guest.main import main
main()
os._exit(0)
"""


class SandboxProcess(Protocol):
    """One running sandbox."""

    def write(self, data: bytes) -> None: ...

    def read(self, size: int) -> bytes:
        """Up to `size` bytes of its standard output, and none once it has ended."""

    def stderr_tail(self) -> str:
        """The end of its standard error, once it has ended."""

    def kill(self) -> None:
        """Make `read` return. Safe from any thread, at any time."""

    def remove(self) -> None:
        """End it and free all that it holds. Never raises."""


class Launcher(Protocol):
    kind: Literal["docker", "bubblewrap"]
    status: str  # what a slow start is busy with, or empty
    needs_task_limit: bool  # whether the guest should cap its processes itself

    def check(self) -> None:
        """Raise SandboxError if no sandbox can start."""

    @property
    def version(self) -> str: ...

    def library_version(self, name: str) -> str: ...

    def launch(self, tables: Sequence[TableFile], limits: Limits, copy_tables: bool) -> SandboxProcess:
        """The sandbox may end with the calling thread. `copy_tables` is set when mounting them has failed."""

    def close(self) -> None:
        """Drop idle connections. It can still be used afterwards."""


@cache
def guest_archive() -> bytes:
    """The guest package as a zip, with the same bytes for the same source."""
    archive, root = io.BytesIO(), Path(__file__).parent
    with zipfile.ZipFile(archive, "w") as files:
        for path in sorted((root / "guest").rglob("*.py")):
            files.writestr(zipfile.ZipInfo(path.relative_to(root).as_posix()), path.read_bytes())
    return archive.getvalue()
