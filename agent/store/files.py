"""The files under the home folder. Records name them relative to it, so that the folder can move."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from filelock import FileLock


@dataclass(frozen=True)
class FileStore:
    home: Path

    @property
    def tables(self) -> Path:
        return self.home / "tables"

    @property
    def uploads(self) -> Path:
        return self.home / "uploads"

    def conversation_folder(self, conversation_id: str) -> Path:
        return self.home / "conversations" / conversation_id

    def run_folder(self, conversation_id: str, run_id: str) -> Path:
        return self.conversation_folder(conversation_id) / run_id

    def lock(self) -> FileLock:
        """Held while a shared file gains or loses its last holder."""
        return FileLock(self.home / "files.lock")

    def keep_upload(self, content: IO[bytes]) -> Path:
        self.uploads.mkdir(exist_ok=True)
        digest = hashlib.sha256()
        with tempfile.TemporaryDirectory(dir=self.uploads) as scratch:
            partial = Path(scratch, "upload")
            with partial.open("wb") as copy:
                while block := content.read(1 << 20):
                    digest.update(block)
                    copy.write(block)
            kept = self.uploads / digest.hexdigest()
            return kept if kept.exists() else partial.replace(kept)

    def relative(self, path: Path) -> Path:
        return path.relative_to(self.home) if path.is_relative_to(self.home) else path

    def remove(self, relative_paths: Iterable[str]) -> None:
        for path in (self.home / name for name in relative_paths):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
