from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from agent.messages import Language
from agent.report.export import export
from agent.report.export.contents import Contents, Document
from agent.types import Answer


@pytest.fixture
def parquet(tmp_path):
    def write(columns, name="result"):
        path = tmp_path / f"{name}.parquet"
        pq.write_table(pa.table(columns), path, store_schema=False)
        return path

    return write


@pytest.fixture
def exported(tmp_path):
    """Exports an answer into a folder of its own, and gives the file."""

    def write(suffix, *, prose="", table=None, tables=None, language=Language.EN, styles=(), **fields):
        basics = {"id": "r1", "conversation": "c1", "question": "What sold?", "status": "answered"}
        out = tmp_path / "out" / f"my report{suffix}"
        out.parent.mkdir(exist_ok=True)
        contents = Contents(Answer(**basics | fields), prose, table, tables or {}, language, styles=styles)
        export(Document.of(contents, date(2025, 5, 2)), out)
        return out

    return write
