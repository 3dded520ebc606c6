"""Exports an answer to a file. Each format is a module with a `write` function."""

import tempfile
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from agent.errors import InputError
from agent.messages import Language
from agent.report.export.contents import Contents
from agent.types import Answer

# Imported on demand: each brings a library of its own.
_WRITERS = {
    ".html": "page",
    ".md": "markdown",
    ".ipynb": "notebook",
    ".xlsx": "workbook",
    ".csv": "delimited",
}


def export(
    answer: Answer,
    out: Path,
    *,
    prose: str,
    table: Path | None,
    tables: Mapping[str, Path],
    language: Language = Language.EN,
    recipes: Mapping[str, str] | None = None,
) -> None:
    """Writes the format that the suffix of `out` names. `out` appears whole, or stays as it was.

    `table` is the Parquet of the whole result, and `tables` are the inputs, `df` first.
    """
    writer = _WRITERS.get(out.suffix.lower())
    if writer is None:
        raise InputError(f"Cannot export to {out.name}: the name must end in one of {', '.join(_WRITERS)}.")
    if answer.status not in ("answered", "doubtful"):
        raise InputError(f"Run {answer.id} has no answer to export: its status is {answer.status}.")
    contents = Contents(answer, prose, table, tables, language, recipes or {})
    try:
        with tempfile.TemporaryDirectory(prefix=".abacist-", dir=out.parent) as folder:
            draft = Path(folder, out.name)
            import_module(f"{__name__}.{writer}").write(contents, draft)
            for companion in list(Path(folder).glob("*/*")):
                beside = out.parent / companion.relative_to(folder)
                beside.parent.mkdir(exist_ok=True)
                companion.replace(beside)
            draft.replace(out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from error
