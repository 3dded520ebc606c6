"""The files under the home folder. Records name them relative to it, so that the folder can move."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from filelock import FileLock
from sqlalchemy import Engine

from agent.store.conversations import ConversationStore
from agent.store.database import identity


@dataclass(frozen=True)
class FileStore:
    home: Path
    root: Path  # where this store's files go: the home, unless another store was there first

    @classmethod
    def open(cls, home: Path, engine: Engine) -> "FileStore":
        """SQLite and PostgreSQL can be used with one home, and neither may sweep what the other holds."""
        store_id, is_older = identity(engine)
        first, own = home / "first-store", home / "stores" / store_id
        with cls(home, home).lock():
            if not first.exists() and _is_alone(home, engine, is_older):
                draft = first.with_suffix(".draft")
                draft.write_text(store_id, "ascii")
                draft.replace(first)
            if first.exists() and first.read_text("ascii") == store_id:
                return cls(home, home)
            own.mkdir(parents=True, exist_ok=True)
            return cls(home, own)

    @property
    def tables(self) -> Path:
        return self.root / "tables"

    @property
    def uploads(self) -> Path:
        return self.root / "uploads"

    @property
    def conversations(self) -> Path:
        return self.root / "conversations"

    def conversation_folder(self, conversation_id: str) -> Path:
        older = self.home / "conversations" / conversation_id
        return older if older.exists() else self.conversations / conversation_id

    def run_folder(self, conversation_id: str, run_id: str) -> Path:
        return self.conversation_folder(conversation_id) / run_id

    def lock(self) -> FileLock:
        """Held while files are swept, or a lease begins."""
        return FileLock(self.home / "files.lock")

    def keep_upload(self, content: IO[bytes], scratch: Path) -> Path:
        self.uploads.mkdir(exist_ok=True)
        digest, partial = hashlib.sha256(), scratch / "upload"
        with partial.open("wb") as copy:
            while block := content.read(1 << 20):
                digest.update(block)
                copy.write(block)
        kept = self.uploads / digest.hexdigest()
        return kept if kept.exists() else partial.replace(kept)

    def relative(self, path: Path) -> Path:
        return path.relative_to(self.home) if path.is_relative_to(self.home) else path


def _is_alone(home: Path, engine: Engine, is_older: bool) -> bool:
    """Format 1 did not note which store its files belong to, so look for signs of another."""
    if (home / "stores").exists() or (engine.dialect.name != "sqlite" and (home / "abacist.sqlite").exists()):
        return False
    if not is_older and any(home.glob("uploads/*")):
        return False
    return {folder.name for folder in home.glob("conversations/*/")} <= ConversationStore(engine).ids()
