import csv
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from agent.errors import InputError
from agent.report.export import workbook

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@A1", "\t=1+1", " =1+1", "{=A1}", "http://127.0.0.1/x", "a;=1+1"]
RICH_TEXT = "<r></r></is><f>1+1</f><is><r></r>"


def sheets(path):
    return {sheet.title: [list(row) for row in sheet.values] for sheet in openpyxl.load_workbook(path)}


def records(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def typed(parquet):
    return parquet(
        {
            "account": [1234567890123456789, 123456789012],
            "zip": ["00123", None],
            "day": [date(2024, 3, 5), date(1850, 1, 1)],
            "at": [datetime(2024, 3, 5, 14, 30, tzinfo=UTC), None],
            "变化": [-1.5, float("nan")],
            "price": [Decimal("19.99"), Decimal("12345678901234567.89")],
        }
    )


def test_a_workbook_keeps_identifiers_dates_and_negative_numbers(exported, typed):
    assert sheets(exported(".xlsx", result=[], truncated=True, table=typed))["Result"] == [
        ["account", "zip", "day", "at", "变化", "price"],
        ["1234567890123456789", "00123", datetime(2024, 3, 5), datetime(2024, 3, 5, 14, 30), -1.5, 19.99],
        [123456789012, None, "1850-01-01", None, None, "12345678901234567.89"],
    ]


def test_csv_keeps_them_too_and_tells_excel_its_encoding(exported, typed):
    out = exported(".csv", result=[], truncated=True, table=typed)
    assert out.read_bytes().startswith(b"\xef\xbb\xbf")
    assert records(out)[:2] == [
        ["account", "zip", "day", "at", "变化", "price"],
        ["1234567890123456789", "00123", "2024-03-05", "2024-03-05 14:30:00+00:00", "-1.5", "19.99"],
    ]


def test_nothing_in_a_workbook_is_a_formula_or_a_link(exported):
    texts = [*FORMULAS, RICH_TEXT]
    out = exported(".xlsx", question="=1+1", result=[{"=A1": text} for text in texts], doubts=[RICH_TEXT])
    assert sheets(out)["Result"] == [["=A1"], *([text] for text in texts)]
    with zipfile.ZipFile(out) as archive:
        xml = "".join(archive.read(name).decode() for name in archive.namelist() if "worksheets/" in name)
    assert "<f>" not in xml
    assert "hyperlink" not in xml


def test_nothing_in_csv_starts_a_formula(exported):
    rows = records(exported(".csv", result=[{"=A1": text, "n": -5, "text": "-5"} for text in FORMULAS]))
    assert [row[0] for row in rows] == [
        *("'=A1", "'=1+1", "'+SUM(A1)", "'-2+3", "'@A1", "'\t'=1+1", "' =1+1"),
        *("{=A1}", "http://127.0.0.1/x", "a;'=1+1"),
    ]
    assert rows[1][1:] == ["-5", "-5"]


def test_each_table_of_a_dict_gets_a_sheet_and_the_doubts_travel(exported):
    result = {"total": 7, "a/b": [{"day": "2024-03-05", "n": 3}], "A:B": [1, 2]}
    book = sheets(exported(".xlsx", result=result, status="doubtful", doubts=["March is partial."]))
    assert book["Result"] == [["name", "value"], ["total", 7]]
    assert book["a b"] == [["day", "n"], [datetime(2024, 3, 5), 3]]
    assert book["A B (2)"] == [["A:B"], [1], [2]]
    assert ["⚠ Check before you rely on this", "March is partial."] in book["⚠ About"]


def test_a_long_dict_is_taken_apart_again(exported, parquet):
    stacked = {"part": ["total", *["top"] * 3], "value": [7, None, None, None], "n": [None, 1.0, 2.0, 3.0]}
    out = exported(".csv", result={"total": 7, "top": [{"n": 1}]}, truncated=True, table=parquet(stacked))
    assert records(out) == [["name", "value"], ["total", "7"], [], ["top"], ["n"], ["1"], ["2"], ["3"]]


def test_rows_past_the_last_of_a_sheet_go_on_in_the_next(exported, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 4)
    book = sheets(exported(".xlsx", result=list(range(7))))
    parts = [book[name] for name in ("Result", "Result (2)", "Result (3)")]
    assert [[row[0] for row in part] for part in parts] == [
        ["value", 0, 1, 2],
        ["value", 3, 4, 5],
        ["value", 6],
    ]


def test_text_past_the_end_of_a_cell_goes_on_in_another_sheet(exported):
    text = "".join(f"{n}😀" for n in range(12_000))
    book = CalamineWorkbook.from_path(exported(".xlsx", result=[text]))
    start = book.get_sheet_by_name("Result").to_python()[1][0].partition(" [continues")[0]
    assert start + "".join(row[1] for row in book.get_sheet_by_name("Long text").to_python()[1:]) == text


def test_first_rows_are_not_passed_off_as_the_whole(exported):
    with pytest.raises(InputError, match="first rows"):
        exported(".csv", result=[1], truncated=True)


def test_a_small_file_that_unpacks_to_gigabytes_is_refused_and_the_old_export_stays(exported, parquet):
    old = exported(".csv", result=1)
    bomb = pa.DictionaryArray.from_arrays(pa.array([0] * 40_000), ["x" * 1_000_000])
    with pytest.raises(InputError, match="too large"):
        exported(".csv", result=[], table=parquet({"text": bomb}))
    assert records(old) == [["result"], ["1"]]
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_damaged_result_is_named(exported, tmp_path, suffix):
    (tmp_path / "bad.parquet").write_bytes(b"PAR1 nonsense")
    with pytest.raises(InputError, match="cannot be read"):
        exported(suffix, result=[], table=tmp_path / "bad.parquet")
