"""The user picks a sheet's header, and drops or restores rows, from its rows as they were saved."""

from agent.tables.saved_rows import saved_rows
from agent.tables.types import SheetChoices
from tests.tables.workbooks import workbook

APRIL = "Sales\n\nshop,n\nAnn,10.5\n# checked\nTest,99\nBo,20.25\nBo,7.5,2\nTotal,129.75\n"


def marks(table, *lines):
    return [row.mark for row in saved_rows(table) if row.line in lines]


def test_each_row_is_shown_with_what_became_of_it(read):
    rows = saved_rows(read(APRIL).table)
    assert (
        " ".join(row.role for row in rows) == "aside aside header record aside record record rejected aside"
    )
    assert (rows[-1].line, rows[-1].cells, rows[-1].why) == (9, ["Total", "129.75"], "TOTAL")


def test_of_a_long_file_the_first_and_last_rows_are_shown(read):
    rows = saved_rows(read("k,n\n" + "a,1.5\n" * 3001 + "Total,4501.5\n").table)
    assert (len(rows), rows[-1].line, rows[-1].role) == (1201, 3003, "aside")


def test_rows_are_dropped_and_restored(read):
    table = read(APRIL).table
    dropped = read(APRIL, sheets={"": SheetChoices(dropped=marks(table, 6))})
    assert dropped["shop"] == ["Ann", "Bo"] and not dropped.table.open_points
    restored = read(APRIL, sheets={"": SheetChoices(restored=marks(table, 5, 9))})
    assert restored["shop"] == ["Ann", "# checked", "Test", "Bo", "Total"]


def test_a_choice_follows_its_row_into_the_next_file_and_holds_no_value(read):
    kept = read(APRIL, sheets={"": SheetChoices(dropped=marks(read(APRIL).table, 6))}).table.decisions
    assert "Test" not in kept.model_dump_json()
    assert read("shop,n\nTest,5\nAnn,1\nBo,2\nCy,4\nDi,8\n", options=kept)["n"] == [1, 2, 4, 8]
    assert read("shop,n\nEd,5\nAnn,1\nBo,2\nCy,4\nDi,8\n", options=kept).table.rows == 5
    twice = read("shop,n\nTest,5\nAnn,1\nTest,2\n", options=kept).table
    assert twice.rows == 3 and "pick it again" in twice.losses[0].text


def test_one_of_several_like_rows_is_not_taken_for_another(read):
    content = "shop,n\nAnn,5\nAnn,5\nBo,7\n"
    kept = read(content, sheets={"": SheetChoices(dropped=marks(read(content).table, 3))})
    assert kept["n"] == [5, 7]
    assert read("shop,n\nBo,1\nAnn,9\n", options=kept.table.decisions).table.rows == 2


def test_each_sheet_has_its_own_header(source, dataset):
    rows = [["a", "b"], ["c", "d"], ["e", 1], ["f", 2]]
    content = workbook(A=rows, B=rows, C=[["k", "n"], ["x", 1]])
    sheets = {"A": SheetChoices(header_row=1), "B": SheetChoices(header_row=2)}
    assert [table.columns[0].name for table in dataset(source(content, sheets=sheets)).tables] == [
        "a",
        "c",
        "k",
    ]
