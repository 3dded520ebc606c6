import datetime
import decimal
import gzip
import io
import json
import re
import sqlite3
import zipfile
from contextlib import closing

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from agent.errors import InputError
from agent.tables import limits
from agent.tables.types import Source
from tests.tables.workbooks import saved, workbook, zipped

RECORDS = [{"shop": "a", "sales": 1.125}, {"shop": "b", "sales": 2.0}]
FRAME = pd.DataFrame(RECORDS)

HTML = FRAME.to_html(index=False, float_format=str)
XML_2003 = """<?xml version="1.0"?><s:Workbook xmlns:s="urn:schemas-microsoft-com:office:spreadsheet">
<s:Worksheet s:Name="A"><s:Table>{}</s:Table></s:Worksheet></s:Workbook>""".format(
    "".join(
        f'<s:Row><s:Cell s:Index="2"><s:Data s:Type="String">{shop}</s:Data></s:Cell>'
        f'<s:Cell><s:Data s:Type="{kind}">{sales}</s:Data></s:Cell></s:Row>'
        for shop, kind, sales in [("shop", "String", "sales"), ("a", "Number", 1.125), ("b", "Number", 2)]
    )
)
WEB_ARCHIVE = (
    'MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="b"\r\n\r\n--b\r\n'
    "Content-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
    f"{HTML.replace('=', '=3D')}\r\n--b--"
)

FORMATS = {
    **{
        f"{orient}.json": lambda orient=orient: FRAME.to_json(orient=orient)
        for orient in ("records", "columns", "split")
    },
    "lists.json": lambda: json.dumps(FRAME.to_dict("list")),
    "arrays.json": lambda: json.dumps([list(FRAME), *FRAME.to_numpy().tolist()]),
    "wrapped.json": lambda: json.dumps({"meta": {"page": 1}, "result": {"items": RECORDS}}),
    "lines.json": lambda: FRAME.to_json(orient="records", lines=True),
    "lines.jsonl.gz": lambda: gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "book.xlsx": lambda: saved(lambda buffer: FRAME.to_excel(buffer, index=False, startrow=2, startcol=1)),
    "book.ods": lambda: saved(lambda buffer: FRAME.to_excel(buffer, index=False, engine="odf")),
    "fenced.jsonl": lambda: f"```json\n{FRAME.to_json(orient='records', lines=True)}```\n",
    "workbook_misnamed.csv": lambda: saved(lambda buffer: FRAME.to_excel(buffer, index=False)),
    "text_misnamed.xls": lambda: FRAME.to_csv(index=False, sep="\t"),
    "page.xls": lambda: f"<style>td {{ }}</style><table><tr><td>{HTML}</td></tr></table>",
    "page_in_utf16.xls": lambda: f"<div>{HTML}</div>".encode("utf-16"),
    "archive.xls": lambda: WEB_ARCHIVE,
    "spreadsheet.xls": lambda: XML_2003,
    "paged.json": lambda: json.dumps([{"page": 1}, RECORDS]),
    "pages.json": lambda: json.dumps([RECORDS[:1], RECORDS[1:]]),
    "wrapped_in_list.json": lambda: json.dumps([{"page": 1, "shop": "all", "rows": RECORDS}]),
    "data.zip": lambda: zipped(
        {"x/a.csv": FRAME.to_csv(index=False), "README.txt": "Hi", "__MACOSX/._a.csv": "?"}
    ),
    "data.dta": lambda: saved(lambda buffer: FRAME.to_stata(buffer, write_index=False, version=118)),
    "data.parquet": lambda: FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_table(read, name):
    reading = read(FORMATS[name](), name)
    assert reading.frame.equals(FRAME) and not reading.table.names_guessed


def test_a_web_pages_cells_span_as_merged_cells_do(read):
    reading = read(
        '<table><tr><th rowspan="2">Region<th colspan="2">Sales<tr><th>Plan<th>Real<br>value'
        '<tr><td rowspan="2">Köln<td>1<td>2<tr><td>3<td>4</table>'.encode("cp1252")
    )
    assert reading.frame.to_dict("list") == {
        "Region": ["Köln"] * 2,
        "Sales Plan": [1, 3],
        "Sales Real value": [2, 4],
    }


def test_the_files_of_a_zip_are_tables_and_like_ones_are_stacked(source, dataset):
    members = {
        "jan/sales.csv": "a,n\nx,1\n",
        "../feb/sales.csv": "a,n\ny,2\n",
        "b.xlsx": workbook(S=[["k"], [1]]),
    }
    tables = dataset(source(zipped(members | {"terms.pdf": ""}), "all.zip")).tables
    assert [(table.name, table.rows) for table in tables] == [
        ("sales_jan", 1),
        ("sales_feb", 1),
        ("b/S", 1),
        ("sales_all", 2),
    ]
    assert "terms.pdf" in tables[0].notes[0].text


def test_lists_of_records_inside_records_are_a_table_too(source, dataset):
    orders = [{"id": 7, "items": [{"n": 1}, {"n": 2}]}, {"id": 8, "items": [{"n": 5}]}]
    outer, inner = dataset(source(json.dumps(orders), "orders.json")).tables
    assert (outer.name, outer.rows, inner.name) == ("orders", 2, "items")
    assert inner.sample == [{"n": 1, "parent.id": 7}, {"n": 2, "parent.id": 7}, {"n": 5, "parent.id": 8}]


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_a_survey_keeps_its_labels_and_its_codes(read, tmp_path, write):
    labels = {"q1": {1: "Poor", 2: "Good"}, "age": {99: "Refused"}}
    frame = pd.DataFrame({"q1": [2, 1, None], "age": [30, 99, 41]})
    write(frame, tmp_path / "survey", column_labels={"q1": "How was it?"}, variable_value_labels=labels)
    reading = read((tmp_path / "survey").read_bytes())
    assert (reading["q1"], reading["q1 code"]) == (["Good", "Poor", None], [2, 1, None])
    assert (reading["age"], reading["age label"]) == ([30, 99, 41], ["30", "Refused", "41"])
    assert reading.table.columns[0].label == "How was it?"


def test_parquet_that_needs_no_mending_is_the_table_as_it_is(source, dataset):
    def parquet(**columns):
        return saved(lambda buffer: pq.write_table(pa.table(columns), buffer))

    sound = parquet(day=[datetime.date(2024, 1, 2)], n=pa.array([1], pa.int32()), x=[1.5])
    mended = parquet(day=["2024-01-03"], n=[2], x=[float("nan")])
    first, second, stack = dataset(source(sound), source(mended)).tables
    assert first.path.read_bytes() == sound and second.path.read_bytes() != mended
    assert [list(row.values())[:3] for row in stack.sample] == [
        ["2024-01-02", 1, 1.5],
        ["2024-01-03", 2, None],
    ]


def test_merged_cells(read):
    rows = [
        ["Report"],
        ["Region", "Shop", 2023, None, 2024, None],
        [None, None, "H1", "H2", "H1", "H2"],
        ["North", "a", 1, 2, 7, 4],
        [None, "b", 5, 6, 3, None],
    ]
    merges = ["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "A4:A5", "F4:F5"]
    reading = read(workbook(merges, Sales=rows), "a.xlsx")
    assert reading.names == ["Region", "Shop", "2023 H1", "2023 H2", "2024 H1", "2024 H2"]
    assert (reading["Region"], reading["2024 H2"]) == (["North", "North"], [4, None])


def test_a_merged_title_is_no_part_of_the_names(read):
    rows = [["Sales", None, "Unit: EUR"], ["Region", "Shop", "Net"], ["N", "a", 1.5], ["S", "b", 2.5]]
    assert read(workbook(["A1:B1"], S=rows), "a.xlsx").names == ["Region", "Shop", "Net"]


def test_the_total_of_a_table_at_the_side_costs_the_main_one_no_row(source, dataset):
    side = [["Region", "Target"], ["N", 100], ["S", 200], ["Total", 300], [], [], []]
    main = [["Shop", "Sales"], *([f"s{n}", n + 0.5] for n in range(6))]
    content = workbook(
        Info=[["Author", "Ann"], ["Version", 2]], S=[[*a, None, *b] for a, b in zip(main, side, strict=True)]
    )
    tables = dataset(source(content, "a.xlsx")).tables
    assert [(table.name, table.rows) for table in tables[:2]] == [("S", 6), ("S_2", 2)]


def ods(rows_with_values):
    """Ends as LibreOffice's do, with a million blank rows."""
    rows = "".join(
        f'<table:table-row table:number-rows-repeated="{count}">'
        f'<table:table-cell table:number-columns-repeated="{width}" {value}/></table:table-row>'
        for count, width, value in [
            (rows_with_values, 100, 'office:value-type="float" office:value="1.5"'),
            (10**6, 1024, ""),
        ]
    )
    members = zipfile.ZipFile(io.BytesIO(FORMATS["book.ods"]()))
    content = re.sub("<table:table-row.*</table:table-row>", rows, members.read("content.xml").decode())
    return zipped({name: members.read(name) for name in members.namelist()} | {"content.xml": content})


def test_an_ods_is_measured_by_its_values(read):
    assert read(ods(3), "a.ods").table.rows == 3
    with pytest.raises(InputError, match="spans more than 50,000,000 cells"):
        read(ods(600_000), "a.ods")


def test_stored_values_are_never_guessed_at(read):
    day = datetime.datetime(2024, 4, 3)
    rows = [["n", "day", "code", "sum"], [1.125, day, 1.125, "=1+1"], ["2,5", "25/04/2024", "x", "#DIV/0!"]]
    reading = read(workbook(S=rows), "a.xlsx")
    assert (reading["n"], reading["code"]) == ([1.125, 2.5], ["1.125", "x"])
    assert reading["day"] == ["2024-04-03", "2024-04-25"]
    assert reading["sum"] == [2, None] and "1 cell with an error" in reading.notes


def test_sheets(source, dataset):
    sheets = {"About": [["Read me"], ["Monthly figures"]], "Empty": [], "A": [["id", "x"], [1, 2]]}
    content = workbook(**sheets, B=[["id", "y"], [1, 3]])
    tables = dataset(source(content, "a.xlsx", column_types={"id": "text"})).tables
    assert [(table.name, table.columns[0].type) for table in tables[:2]] == [("A", "text"), ("B", "text")]


def test_json_lines_with_nesting_late_keys_and_a_broken_line(read):
    reading = read('{"a": 1, "u": null}\n{"a": 2,\n{"a": 3, "u": {"city": "Oslo"}, "tags": [1]}\n', "a.jsonl")
    assert reading.names == ["a", "u.city", "tags"]
    assert (reading["u.city"], reading["tags"]) == ([None, "Oslo"], [None, "[1]"])
    assert reading.table.rows_rejected == 1 and "(line 2)" in reading.notes


def test_sqlite(tmp_path, dataset):
    path = tmp_path / "a ?#.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            """CREATE TABLE "my ""shops" (id, day TEXT, n REAL); CREATE TABLE unused (a);
               INSERT INTO "my ""shops" VALUES ('007', '2024-01-02', 1.125); CREATE VIEW v AS SELECT 1;"""
        )
    [table] = dataset(Source(path=path, name="a.db")).tables
    assert (table.name, table.sample) == ('my "shops', [{"id": "007", "day": "2024-01-02", "n": 1.125}])


def test_parquet_types_come_down_to_ours(read):
    columns = {
        "small": pa.array([1], pa.int8()),
        "long": pa.array([2**63 + 1], pa.uint64()),
        "single": pa.array([0.1], pa.float32()),
        "money": [decimal.Decimal("1.25")],
        "at": pa.array([0], pa.timestamp("ns", "Asia/Tokyo")),
        "label": pa.array(["12"]).dictionary_encode(),
        "point": [{"x": 1}],
        "tags": [["a"]],
        "nothing": [None],
    }
    content = saved(lambda buffer: pq.write_table(pa.table(columns), buffer))
    values = [1, str(2**63 + 1), 0.1, 1.25, "1970-01-01T09:00:00", "12", 1, '["a"]', None]
    assert list(read(content, "a.parquet").table.sample[0].values()) == values
    changed = read(content, "a.parquet", column_types={"label": "integer", "money": "text"})
    assert (changed["label"], changed["money"]) == ([12], ["1.25"])


def test_parquet_values_stay_themselves(read):
    frame = pd.DataFrame({"month": pd.PeriodIndex(["2024-01", None], freq="M")})
    assert read(frame.to_parquet())["month"] == ["2024-01", None]
    columns = {
        "until": pa.array([datetime.datetime(9999, 12, 31)], pa.timestamp("us")),
        "town": ["Köln".encode()],
        "digest": [b"\x00\xff"],
        "took": [datetime.timedelta(minutes=-90)],
        "month": [648],
    }
    table = pa.table(columns)
    period = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "M"}'}
    table = table.cast(table.schema.set(4, pa.field("month", pa.int64(), metadata=period)))
    content = saved(lambda buffer: pq.write_table(table, buffer, use_deprecated_int96_timestamps=True))
    [row] = read(content).table.sample
    assert list(row.values()) == ["9999-12-31", "Köln", "00ff", -1.5, "2024-01"]


@pytest.mark.parametrize(("epoch", "serial"), [(CALENDAR_WINDOWS_1900, 45322), (CALENDAR_MAC_1904, 43860)])
def test_serial_dates_and_long_hours_in_either_calendar(read, epoch, serial):
    book = openpyxl.Workbook()
    book.epoch = epoch
    book.active.append(["date", "worked"])
    for line, days in enumerate([0.5, 1, 1.25, 70], 2):
        book.active.append([serial, days])
        book.active.cell(line, 2).number_format = "h:mm"
    reading = read(saved(book.save))
    assert reading["date"] == ["2024-01-31"] * 4
    assert reading["worked"] == [12, 24, 30, 1680]


def test_durations_are_hours_and_times_of_day_are_not(read):
    book = openpyxl.Workbook()
    book.active.append(["who", "from", "worked"])
    for who, hours in (("a", 120), ("b", 40), ("c", 8.5), ("Total", 168.5)):
        book.active.append([who, datetime.time(8, 30), datetime.timedelta(hours=hours)])
    reading = read(saved(book.save))
    assert (reading["worked"], reading["from"][0]) == ([120, 40, 8.5], "08:30:00")
    assert any(
        note.for_model and "worked: durations are read in hours" in note.text for note in reading.table.notes
    )


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    return saved(book.save)


BAD = {
    "is empty": lambda: " \n\n",
    "has a header but no rows": lambda: "a,b\n",
    "header but no rows": lambda: "Card activity\nPeriod:,March\n\nDate,Payee,Amount\n",
    "is a PDF document": lambda: b"%PDF-1.7\n1 0 obj",
    "is a web page": lambda: "<html><table></table></html>",
    "holds binary data": lambda: bytes(range(256)) * 9,
    "protected by a password": lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
    "workbook that is damaged": lambda: workbook(S=[["a"], [1]])[:-200],
    "is a Word": lambda: zipped({"word/document.xml": ""}),
    "empty": lambda: ",,,\n,,,\n",
    "is a zip archive": lambda: zipped({"a.pdf": "%PDF-"}),
    "gzip file that is damaged": lambda: gzip.compress(b"a,b\n1,2\n" * 50)[:-12],
    "Parquet file that is damaged": lambda: FRAME.to_parquet()[:-20],
    "SQLite database that is damaged": lambda: b"SQLite format 3\0" + b"x" * 200,
    "is not valid JSON": lambda: '[{"a": 1},\n{"a": ',
    "holds b.csv, which is empty": lambda: zipped({"a.csv": "a\n1", "b.csv": ""}),
    "is another archive": lambda: zipped({"a.csv": zipped({"a.csv": "a\n1"})}),
    "is an XML document": lambda: '<?xml version="1.0"?><rows/>',
    "XML spreadsheet that is damaged": lambda: XML_2003[:-30],
    "SPSS file that is damaged": lambda: b"$FL2" + b"x" * 300,
    "has more than 20,000 columns": lambda: '<table><tr><td colspan="99999">a</td></tr></table>',
    "holds no records": lambda: "[]",
    "levels deep": lambda: '{"a":' * 5000 + "1" + "}" * 5000,
    "more than 20,000 columns": lambda: "a," * 20_001 + "\n",
    "spans more than": far_cell,
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_gets_a_sentence_with_its_cause(read, tmp_path, cause):
    with pytest.raises(InputError, match=f"^data.csv .*{cause}.*\\.$"):
        read(BAD[cause]())
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"xl/workbook.xml": content})])
def test_a_decompression_bomb_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "PACKING_FREE_BYTES", 10_000)
    with pytest.raises(InputError, match="times its size"):
        read(pack(b"1,1\n" * 500_000))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoding": "klingon"}, "not a known encoding"),
        ({"encoding": "ascii"}, "not valid ascii"),
        ({"separator": "::"}, "one character"),
        ({"header_row": 9}, "nothing on line 9"),
        ({"header_row": -1}, "nothing on line -1"),
        ({"column_types": {"c": "text"}}, "no column 'c'"),
    ],
)
def test_a_bad_option_is_named(read, options, cause):
    with pytest.raises(InputError, match=cause):
        read("a,b\né,2\n", **options)


def test_a_path_that_is_no_file(tmp_path, dataset):
    for path, cause in ((tmp_path, "is a folder"), (tmp_path / "gone", "does not exist")):
        with pytest.raises(InputError, match=cause):
            dataset(Source(path=path, name="a.csv"))
