"""Exports an answer or a report to a file. Each format is a module with a `write` function."""

import tempfile
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from agent.errors import InputError

if TYPE_CHECKING:
    from agent.report.export.contents import Document

# Imported on demand: each brings a library of its own.
_WRITERS = {
    ".pdf": "pdf",
    ".docx": "word",
    ".html": "page",
    ".md": "markdown",
    ".ipynb": "notebook",
    ".xlsx": "workbook",
    ".csv": "delimited",
}


def writer_for(out: Path) -> str:
    if out.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot export to {out.name}: the name must end in one of {', '.join(_WRITERS)}.")
    return _WRITERS[out.suffix.lower()]


def export(document: "Document", out: Path) -> None:
    """Writes the format that the suffix of `out` names. `out` appears whole, or stays as it was."""
    writer = writer_for(out)
    for answer in (contents.answer for _, contents in document.answers):
        if answer.status not in ("answered", "doubtful"):
            raise InputError(f"Run {answer.id} has no answer to export: its status is {answer.status}.")
    try:
        with tempfile.TemporaryDirectory(prefix=".abacist-", dir=out.parent) as folder:
            draft = Path(folder, out.name)
            import_module(f"{__name__}.{writer}").write(document, draft)
            for companion in list(Path(folder).glob("*/*")):
                beside = out.parent / companion.relative_to(folder)
                beside.parent.mkdir(exist_ok=True)
                companion.replace(beside)
            draft.replace(out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from error
