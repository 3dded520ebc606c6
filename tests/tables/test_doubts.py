"""What a file loses or leaves open is on its table, and a clean file has none of it."""

import pandas as pd
import pytest

from agent.tables.options import with_reading
from agent.tables.types import ReadOptions, Table
from tests.tables.workbooks import workbook

DAYS = "day,n\n01/03/2024,1\n02/03/2024,2\n03/04/2024,4\n03/05/2024,8\n"
SHIFTS = "at,n\n2024-01-31T20:00-08:00,1\n2024-01-31T20:00+01:00,2\n"


def column(values):
    return "id,n\n" + "".join(f"r{at},{value}\n" for at, value in enumerate(values.split()))


LOSSES = {
    "unquoted thousands": ("id,n\n" + "a,100\nb,1,000\n" * 5, None, "5 rows rejected"),
    "unquoted in every row": ("id,n\n" + "b,1,000\n" * 5, None, "more fields than the header"),
    "unquoted before a blank": ("id,n,note\na,5,x\nb,1,000,\nc,7,\n", None, "1 row rejected"),
    "unquoted in most rows": ("id,n\na,100\n" + "b,1,000\n" * 9, None, "more fields than the header"),
    "unquoted into a blank": ("id,n,note\na,100\nb,1,250\nc,300\nd,2,500\n", None, "(lines 3 and 5)"),
    "unquoted among notes": ("id,n,note\na,100\nb,$1,250.50\nc,300,late\n", None, "split a number"),
    "errors": ("id,n\n" + "a,1\nb,n/a\n" * 20 + "c,ERROR\n" * 3, "n", "3 values of n could not be read"),
    "broken formula": ("id,n\na,1\nb,#REF!\nc,3\n", "n", "'#REF!' (line 3)"),
    "broken json": ('{"n": 1}\n{"n": \n{"n": 3}\n', None, "1 line rejected"),
    "cut in an amount": ("id,n\na,100.50\nb,200.25\nc,300.7", None, "cut off"),
    "cut in a count": ("id,n\na,1000\nb,2000\nc,30", None, "cut off"),
    "cut in one of many": ("id,n\n" + "a,120\n" * 30 + "b,75", None, "cut off"),
    "cut before a field": ("id,n,m\na,1,2\nb,3,4\nc,5", None, "cut off"),
    "cut in quotes": ('n,note\n1,"a, b"\n2,"c, d"\n3,"e', None, "cut off"),
}
OPEN = {
    "date order": (DAYS, ["day"], lambda df: df.n[df.day.dt.month == 3].sum(), {3, 12}),
    "decimal": ("id,n\na,1.250\nb,2.500\nc,2.750\n", ["n"], lambda df: df.n.sum(), {6.5, 6500}),
    "total": ("id,n\na,100\nb,200\nTotal,301\n", [], lambda df: df.n.sum(), {601, 300}),
    "group total": ("id,k,n\na,x,100\nb,y,200\nTotal costs,,350\n", [], lambda df: df.n.sum(), {650, 300}),
    "labels once": ("id,n\na,1\n,20\nb,4\n,8\n", ["id"], lambda df: df.n[df.id == "a"].sum(), {1, 21}),
    "first array": ('[["Ann", "Oslo"], ["Bo", "Rome"]]', [], len, {1, 2}),
    "world": ("id,n\nWorld,1426\nA,1000\nB,400\nC,26\n", [], lambda df: df.n.sum(), {2852, 1426}),
    "heading": ("id,a,b\nx,1,2\nWholesale,,\ny,3,5\n", [], len, {3, 2}),
    "first row": ("Ann,Oslo\nBo,Rome\nCy,Lima\n", [], len, {2, 3}),
    "numbers as names": ("shop,10,25\na1,3,4\nb1,9,2\n", [], len, {2, 3}),
    "offsets": (SHIFTS, ["at"], lambda df: df.n[df["at"].dt.month == 1].sum(), {2, 3}),
    "stale total": ("id,n\na,100\nb,200\nc,50\nTotal sales,300\n", [], lambda df: df.n.sum(), {650, 350}),
    "total on top": ("id,n\nAll shops,360\na,100\nb,200\nc,50\n", [], lambda df: df.n.sum(), {710, 350}),
    "subtotals": ("id,n\na,10\nb,20\nA total,31\nc,40\nd,50\nB total,91\n", [], len, {6, 4}),
    "items": (column("1.1 1.2 1.10 1.20"), ["n"], lambda df: df.n.nunique(), {2, 4}),
    "amounts like items": (column("1.1 1.10 2.5 10.5"), ["n"], lambda df: df.n.max(), {10.5, "2.5"}),
    "distances": (column("400m 800m 5k 10k"), ["n"], lambda df: df.n[0], {4e8, "400m"}),
    "sizes": (column("512B 4.0K 1.5M 20B 0"), ["n"], lambda df: df.n[0], {512e9, "512B"}),
    "temperatures": (column("273K 300.5K 77K"), ["n"], lambda df: df.n[0], {273e3, "273K"}),
    "concentrations": (column("0.5M 1.5M 2M"), ["n"], lambda df: df.n[0], {5e5, "0.5M"}),
}
OPEN |= {
    f"351 as {label!r}": (f"id,n\na,100\nb,200\nc,50\n{label},351\n", [], lambda df: df.n.sum(), {701, 350})
    for label in ("Total sales", "TOTAL 2024", "Total (USD)", "All", "", "Company")
}
OPEN |= {
    first: (f"{first}\nBob Ray,{second}\nCy Fox,{third}\n", [], len, {2, 3})
    for first, second, third in (
        ("Ann Lee,Oslo,Customer", "Rome,Vendor", "Bern,Partner"),
        ("Ann,Oslo,Customer", "Rome,Vendor", "Bern,Partner"),
        ("Ann Lee,HIV,pending", "flu,20", "gout,30"),
        ("Ann Lee,34,pending", "51,20", "28,30"),
        ("Ann Lee,HIV,USA", "flu,France", "gout,Spain"),
        ("Ann,HIV,USA", "flu,France", "gout,Spain"),
    )
}
CLEAN = [
    "id,n\na,1\nb,\nc,n/a\nd,-\ne,#DIV/0!\n",
    "day,n\n16.03.2024,1\n00.00.0000,2\n",
    "id,n\na,100.50\nb,200.25\nc,3.00",
    "id,n\na,10\nb,20\nc,5",
    "n\n120\n340\n560\n75",
    "id,n\na,100,\nb,200,\n",
    "id,n,m,note\na,1,250\nb,2,300,late\n",
    "id,n,m\na,1,250\nb,2,30\nc,3\n",
    "film,n\nUp,100\nHer,200\nTotal Recall,250\nJaws,300\nBig,150\nAll Is Lost,90\n",
    column("100.5 " * 96 + "2.5M " * 4),
    column("33k 45k 500"),
    column("$33K $1.5M"),
    column("1.2bn 800m"),
    "Sales Rep,Amount\nAnn Lee,5\nBo Ng,6\n",
    "name,email,role\nAnn Lee,none,admin\nBo Ng,none,guest\n",
    '[{"n": 1, "user": {"name": "Ann", "town": "Oslo"}}, {"n": 2, "user": {"name": "Bo", "town": "Rome"}}]',
    "day,n\n01/01/2024,1\n02/02/2024,2\n",
    "day,n\n" + "".join(f"{month}/1/{year},1\n" for year in (2023, 2024) for month in range(1, 13)),
    'id,n\na,818\nb,"4,670"\n',
    'id,n\na,"$1,250"\n',
    "name,city\nAnn,Oslo\nBo,Rome\n",
    "Name,City\nAnn,Oslo\nBo,Rome\n",
    "Patient,Contact,Diagnosis\nAnn Lee,ann@example.com,Flu\nBo Ng,bo@example.com,Gout\n",
    "country,2023,2024\nPeru,5,6\nChad,7,8\n",
    ",2023,,2024,\nShop,H1,H2,H1,H2\na,1,2,5,4\nb,5,6,3,8\n",
]


def other_frame(table, point):
    return pd.read_parquet(table.path.with_name(point.other_file))


@pytest.mark.parametrize(("content", "column", "said"), LOSSES.values(), ids=LOSSES)
def test_a_loss_has_its_column_count_and_cause(read, content, column, said):
    [loss] = read(content).table.losses
    assert loss.column == column and said in loss.text


def test_errors_in_a_column_that_was_numbers_are_lost(read):
    kept = read("id,n\na,1\n").table.decisions
    [loss] = read("id,n\n" + "a,1\n" * 52 + "b,ERROR\n" * 48, options=kept).table.losses
    assert "48 values" in loss.text


@pytest.mark.parametrize(("content", "columns", "compute", "results"), OPEN.values(), ids=OPEN)
def test_an_open_point_has_both_tables_and_can_be_settled(read, content, columns, compute, results):
    first = read(content)
    [point] = first.table.open_points
    other = other_frame(first.table, point)
    assert (point.columns, list(other)[: len(first.names)]) == (columns, first.names)
    assert {compute(first.frame), compute(other)} == results
    for reading, frame in ((point.used, first.frame), (point.other, other)):
        again = read(content, options=with_reading(first.table.decisions, reading))
        assert not again.table.open_points and not again.table.names_guessed
        assert again.frame.set_axis(list(frame), axis=1).astype(frame.dtypes).equals(frame)


@pytest.mark.parametrize("content", CLEAN)
def test_a_clean_file_draws_no_doubt(read, content):
    table = read(content).table
    assert (table.losses, table.open_points, table.names_guessed) == ([], [], False)


def test_another_files_proof_settles_a_point_and_its_guess_does_not(read, source, dataset):
    proof = "day,n\n03/25/2024,1\n"
    assert read(DAYS, options=read(DAYS).table.decisions).table.open_points
    assert not read(DAYS, options=read(proof).table.decisions).table.open_points
    assert not any(table.open_points for table in dataset(source(DAYS), source(proof)).tables)


def test_settling_one_columns_type_leaves_the_others_alone(read):
    content = "zip,fans,run\n10001,1.2K,5k\n10002,3M,400m\n"
    table = read(content, column_types={"zip": "text"}).table
    again = read(content, options=with_reading(table.decisions, table.open_points[1].other))
    assert again.table.sample[0] == {"zip": "10001", "fans": 1200, "run": "5k"}
    assert [point.columns for point in again.table.open_points] == [["fans"]]


def test_a_stack_inherits_from_its_parts(source, dataset):
    first = source("id,n\na,1.250\nb,2.500\n", "a.csv")
    second = source("ID,N\nc,2.750\nd,1.000\ne,1.000\nf,ERROR\n", "b.csv")
    stack = dataset(first, second).tables[2]
    [loss], [point] = stack.losses, stack.open_points
    assert (loss.column, point.columns) == ("n", ["n"]) and loss.text.startswith("In b: 1 value")
    assert other_frame(stack, point).n.sum() == 8500


def test_settling_one_sheets_first_row_leaves_the_others_alone(source, dataset):
    content = workbook(A=[["id", "n"], ["a", 1]], B=[["Ann", "Oslo"], ["Bo", "Rome"]])
    sure, doubted = dataset(source(content, "a.xlsx")).tables
    assert not sure.open_points and len(other_frame(doubted, doubted.open_points[0])) == 2
    assert [table.rows for table in dataset(source(content, "a.xlsx", first_row="record")).tables] == [1, 2]


def test_records_with_no_header_are_all_kept(read):
    table = read("Ann Lee,ann@example.com,flu\nBo Ng,bo@example.com,gout\nCy Wu,cy@example.com,HIV\n").table
    assert (table.rows, table.columns[0].name, table.open_points) == (3, "column_1", [])


@pytest.mark.parametrize(
    "content",
    [
        "Ann Lee,flu\nBo Ng,gout\nCy Wu,asthma\n",
        "Ann Lee,,flu\nBo Ng,34,gout\nCy Wu,51,asthma\n",
        "Payslip of Ann Lee,Ward five,Private\nitem,hours,pay\na,1,2\nb,3,4\nc,5,6\nd,7,9\n",
        "Payslip of Ann Lee,Ward five,,\na,1,2,3\nb,3,4,5\n",
        "Ann Lee,HIV,pending\nBo Ng,flu,20\nCy Wu,gout,30\n",
        '[{"day": 1, "pay": {"Ann Lee": 3, "Bo": 4}}, {"day": 2, "pay": {"Ann Lee": 3, "Bo": 5}}]',
        '{"Ann Lee": 5, "Bo Ng": "flu"}',
        '{"Ann Lee": [1, 2], "Bo Ng": [3, 4]}',
        '{"Ann Lee": [{"n": 1}], "Bo Ng": [{"n": 2}]}',
        '{"Ann Lee": {"age": 34}}\n{"Bo Ng": {"age": 51}}\n',
    ],
)
def test_names_that_may_be_data_are_marked_until_confirmed(read, content):
    assert read(content).table.names_guessed
    assert not read(content, first_row="header").table.names_guessed


def test_a_table_of_the_last_release_loads():
    stored = {"name": "a", "file": "a.csv", "path": "0.parquet", "rows": 1, "columns": [], "decisions": {}}
    table = Table.model_validate(stored)
    assert (table.open_points, table.names_guessed, table.decisions) == ([], False, ReadOptions())
