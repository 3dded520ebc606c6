"""A result survives JSON, Parquet, CSV and xlsx unchanged, whatever holds it."""

import csv
import json
import random
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

from sandbox.contract import Result
from sandbox.guest import wire
from sandbox.guest.capture import results


def moment(chance):
    return datetime(1999, 1, 1) + timedelta(seconds=chance.randrange(10**9))


def zoned(chance):
    return moment(chance).replace(tzinfo=timezone(timedelta(hours=chance.randint(-8, 8))))


def as_moment(cell):
    read = datetime.fromisoformat(str(cell))
    return read, read.utcoffset()


WORDS = ["007", "1e5", "NA", "null", "a,b", '"q"', "two\nlines", " pad ", "销售", "😀", "1.10", "<b>&amp;"]
# How to make a value, and how to read it from any format without hiding a change.
KINDS = {
    "count": (lambda chance: chance.randint(-999, 999), Decimal),
    "id": (lambda chance: chance.randrange(2**53, 2**63), Decimal),
    "numpy id": (lambda chance: np.int64(chance.randrange(2**53, 2**63)), lambda cell: Decimal(str(cell))),
    "long id": (lambda chance: chance.randrange(2**63, 2**70), Decimal),
    "decimal id": (lambda chance: Decimal(chance.randrange(2**53, 2**63)), Decimal),
    "float": (lambda chance: chance.uniform(-1, 1) * 10 ** chance.randint(-20, 20), float),
    "id or float": (lambda chance: chance.choice([2**60 + 1, 0.5]), Decimal),
    "price": (lambda chance: Decimal(chance.randint(-9999, 9999)) / 100, lambda cell: Decimal(str(cell))),
    "flag": (lambda chance: chance.random() < 0.5, str),
    "flag or float": (lambda chance: chance.choice([True, 0.5]), lambda cell: str(cell).lower()),
    "text": (lambda chance: chance.choice(WORDS), str),
    "day": (lambda chance: moment(chance).date(), as_moment),
    "moment": (moment, as_moment),
    "timestamp": (lambda chance: pd.Timestamp(moment(chance)), as_moment),
    "day or moment": (lambda chance: chance.choice([date(2024, 2, 29), moment(chance)]), as_moment),
    "local or zoned": (lambda chance: chance.choice([moment, zoned])(chance), as_moment),
}
HOLDERS = {
    "dicts": lambda rows: rows,
    "tuples": lambda rows: [tuple(row.values()) for row in rows],
    "frame": lambda rows: pd.DataFrame(rows, dtype=object),
}


@pytest.mark.parametrize("count", [7, results.SHOWN_ROWS + 3])
@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("seed", range(3))
def test_a_result_survives_every_format(exported, tmp_path, seed, holder, count):
    chance = random.Random(f"{seed} {holder} {count}")
    rows = [
        {name: None if chance.random() < 0.1 else make(chance) for name, (make, _) in KINDS.items()}
        for _ in range(count)
    ]
    described, whole = results.describe(HOLDERS[holder](rows))
    result = Result(source="variable", **json.loads(json.dumps(described, allow_nan=False)))
    shown = json.loads(result.model_dump_json())["value"]
    copies, table = {"json": [list(row.values()) if isinstance(row, dict) else row for row in shown]}, None
    if whole is not None:
        table = tmp_path / "result.parquet"
        table.write_bytes(results.to_parquet(whole, wire.MAX_UNPACKED_BYTES, wire.MAX_PARQUET_BYTES))
        copies["parquet"] = [list(row.values()) for row in pq.read_table(table).to_pylist()]
    fields = {"result": result.value, "truncated": result.truncated, "table": table}
    with exported(".csv", **fields).open(encoding="utf-8-sig", newline="") as file:
        copies["csv"] = [[cell or None for cell in row] for row in csv.reader(file)][1:]
    sheet = openpyxl.load_workbook(exported(".xlsx", **fields)).worksheets[0]
    copies["xlsx"] = [list(map(with_shown_offset, row)) for row in sheet.iter_rows(min_row=2)]

    for form, copy in copies.items():
        given = rows[: results.SHOWN_ROWS] if form == "json" else rows
        for place, (name, (_, read)) in enumerate(KINDS.items()):
            found = [None if row[place] is None else read(row[place]) for row in copy]
            assert found == [None if row[name] is None else read(row[name]) for row in given], (form, name)


def with_shown_offset(cell):
    """Excel has no zones, so the offset stands in the cell's format."""
    return f"{cell.value}{cell.number_format[-6:-1]}" if cell.number_format.endswith('"') else cell.value
