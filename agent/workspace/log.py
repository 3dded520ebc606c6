"""The log, in JSON Lines. It holds only names, counts and times: no key, question or value."""

import json
import logging
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "event": record.msg}
        if isinstance(record.args, dict):
            line |= record.args
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message can quote anything, so only its type and place are kept.
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": type(error).__name__, "stack": [f"{f.filename}:{f.lineno}" for f in frames]}
        return json.dumps(line)


class _SharedFile(RotatingFileHandler):
    """Opened for each line: a process that kept a rotated file open would find it full, and rotate again."""

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        stream, self.stream = self.stream, None
        if stream:
            with suppress(OSError):
                stream.close()

    def handleError(self, record: logging.LogRecord) -> None:
        """A line that cannot be written is dropped. By default it would go to stderr, with what it quotes."""


def open_log(home: Path) -> logging.Logger:
    handler = _SharedFile(home / "abacist.log", maxBytes=5_000_000, backupCount=2, delay=True)
    handler.setFormatter(_JsonLines())
    log = logging.Logger("abacist")
    log.addHandler(handler)
    return log
