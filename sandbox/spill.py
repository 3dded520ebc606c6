"""The folders that bubblewrap's sandboxes keep on the host. They can hold rows, so none may be left."""

import contextlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock


class SpillFolder:
    """Held by a lock, which ends with its process however that ends."""

    def __init__(self, root: Path) -> None:
        (root / "spill").mkdir(parents=True, exist_ok=True)
        with FileLock(root / "spill.lock"):  # or a sweep could come before the hold
            self.path = Path(tempfile.mkdtemp(dir=root / "spill"))
            self._held = FileLock(self.path / "held", thread_local=False)
            self._held.acquire()

    def delete(self) -> None:
        _delete(self.path)
        self._held.release()


def sweep(root: Path) -> None:
    """Delete those that no process holds."""
    if not any(root.glob("spill/*")):
        return
    with contextlib.suppress(OSError), FileLock(root / "spill.lock"):
        for folder in root.glob("spill/*"):
            with contextlib.suppress(OSError), FileLock(folder / "held", timeout=0):  # Timeout is an OSError
                _delete(folder)


def _delete(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # the code made folders that are unreadable, or nested very deep
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, str(folder)], capture_output=True)
