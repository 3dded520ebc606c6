"""Awkward files with invented data, each with code and the result that it must give."""

import json
from pathlib import Path

import pandas as pd
import pytest

from agent.tables.types import Source

FILES = Path(__file__).parent / "files"
CASES = [json.loads(line) for line in (FILES / "cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_export_gives_its_right_values(case, dataset):
    found = dataset(Source(path=FILES / case["file"], name=case["file"]))
    tables = {table.name: pd.read_parquet(table.path) for table in found.tables}
    scope = {"pd": pd, "tables": tables, "df": tables[found.tables[0].name]}
    exec(case["code"], scope)
    assert scope["result"] == case["expect"]
