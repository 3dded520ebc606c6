"""Working folders, each held by a file lock. The system drops the lock when its process dies."""

import os
import re
import secrets
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock, Timeout


class Lease:
    """Take and clear leases only under the home's lock. The holder makes `folder` if it needs it."""

    def __init__(self, parent: Path) -> None:
        parent.mkdir(parents=True, exist_ok=True)
        self.folder = parent / secrets.token_hex(6)
        self._lock = FileLock(self.folder.with_suffix(".lock"), thread_local=False)
        self._lock.acquire()

    def end(self) -> None:
        self._lock.release()


def clear_ended(parent: Path) -> bool:
    """Remove what ended leases have left. True if none is still held."""
    all_ended = True
    for name in {path.stem for path in named(parent, r"[0-9a-f]{12}(\.lock)?")}:
        lock = parent / f"{name}.lock"
        try:
            with FileLock(lock, timeout=0):
                remove(parent / name)
        except Timeout:
            all_ended = False
        else:
            remove(lock)
    return all_ended


def named(folder: Path, pattern: str) -> list[Path]:
    """A home may be a folder with other things in it, so only names that Abacist gives are touched."""
    return [path for path in folder.glob("*") if re.fullmatch(pattern, path.name)]


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):  # sandboxed code can make folders unreadable, or nest them very deep
        if os.name != "posix":
            raise
        subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True)
        if subprocess.run(["rm", "-rf", path], capture_output=True).returncode:
            raise
