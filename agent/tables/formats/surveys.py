"""Reads Stata and SPSS files with their labels, through pyreadstat."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from agent.tables.formats.converting import convert
from agent.tables.formats.parquet_files import read_parquet
from agent.tables.grid import Advance, Grid
from agent.tables.limits import Unreadable
from agent.tables.types import ReadOptions

_PROGRAMS = {"dta": "a Stata", "sav": "an SPSS"}


def survey_kind(magic: bytes, extension: str) -> str | None:
    if magic.startswith((b"$FL2", b"$FL3")):
        return "sav"
    # Before version 13, Stata's files open with a version, a byte order and a 1.
    is_old = extension == "dta" and magic[1:3] in (b"\1\1", b"\2\1")
    return "dta" if is_old or magic.startswith(b"<stata_dta>") else None


def read_survey(path: Path, kind: str, given: ReadOptions, advance: Advance, scratch: Path) -> Iterator[Grid]:
    with TemporaryDirectory(dir=scratch) as folder:
        if not convert(kind, path, converted := Path(folder, "table.parquet")):
            raise Unreadable(f"is {_PROGRAMS[kind]} file that is damaged, cut short or too large for memory")
        fields = pq.read_schema(converted)
        for grid in read_parquet(converted, given, advance):
            grid.labels = {at: each.metadata[b"label"].decode() for at, each in enumerate(fields)}
            yield grid
