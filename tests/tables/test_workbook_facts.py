"""What a workbook knows beyond its values: formulas, formats, outlines, hidden rows and declared tables."""

import pytest
import xlwt

from tests.tables.workbooks import saved, workbook, written


def formatted(cells):
    def fill(book, sheet):
        sheet.write_row(0, 0, ["row", "value"])
        for at, (value, code) in enumerate(cells, 1):
            sheet.write(at, 0, f"r{at}")
            sheet.write(at, 1, value, book.add_format({"num_format": code}))

    return written(fill)


FORMATS = {
    "one currency": ([(5.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)'), (2, "0")], [5.5, 2], "$"),
    "two currencies": ([(5.5, "[$£-809]0.00"), (2, "0.00\\ [$€-407]")], ["£5.5", "2 €"], None),
    "two dollars": ([(5, "[$$-409]0"), (2, "[$$-1009]0")], ["$5", "CA$2"], None),
    "one currency in two ways": ([(5, "$0"), (2, '0 "USD"')], [5, 2], "$"),
    "units like scales": ([(5, '0" m"'), (2, '0" k"')], ["5 m", "2 k"], None),
    "one unit": ([(5, '0" kg"'), (2, '0.0 "kg"')], [5, 2], "kg"),
    "two units": ([(5, '0" kg"'), (2, '0" lb"')], ["5 kg", "2 lb"], None),
    "sides": ([(500, '""0.00" Dr"'), (200, '""0.00" Cr"')], [-500, 200], None),
    "sides that show the sign": ([(5, '0" Dr";0" Cr"'), (-2, '0" Dr";0" Cr"')], [5, -2], None),
    "shown in thousands": ([(5000, '$0,"K"'), (20, "$0")], [5000, 20], "$"),
    "leading zeros": ([(2139, "00000"), (10001, "00000")], ["02139", "10001"], None),
    "a code": ([(12, '"INV-"0000'), (12345, '"INV-"0000')], ["INV-0012", "INV-12345"], None),
    "a margin among amounts": ([(500, "$0"), (0.25, "0%")], [500, 0.25], None),
    "minutes and seconds": ([(1 / 48, "mm:ss"), (1 / 96, "mm:ss")], [0.5, 0.25], None),
    "lakhs": ([(150000, r"[>=100000]##\,##\,##0;##,##0"), (5, "0")], [150000, 5], None),
}


@pytest.mark.parametrize(("cells", "values", "unit"), FORMATS.values(), ids=FORMATS)
def test_what_a_number_format_says_is_read(read, cells, values, unit):
    reading = read(formatted(cells))
    assert (reading["value"], reading.table.columns[1].unit) == (values, unit)


def test_the_model_is_told_that_percentages_are_fractions(read):
    [note] = read(formatted([(0.725, "0.0%"), (1.5, "0%")])).table.notes
    assert note.for_model and "held as fractions" in note.text


def test_an_xls_file_has_formats_too(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for at, (name, value, side) in enumerate([("Party", "Balance", ""), ("a", 5.5, "Dr"), ("b", 2.25, "Cr")]):
        sheet.write(at, 0, name)
        sheet.write(at, 1, value, xlwt.easyxf(num_format_str=f'0.00" {side}"'))
    assert read(saved(book.save))["Balance"] == [-5.5, 2.25]


def library_wrote(rows):
    return written(lambda book, sheet: [sheet.write_row(at, 0, row) for at, row in enumerate(rows)])


@pytest.mark.parametrize("save", [library_wrote, lambda rows: workbook(S=rows)])
def test_a_formula_with_no_result_is_computed_or_else_lost_and_never_0(read, save):
    rows = [["id", "n", "twice"], ["a", 1, "=ROUND(B2*2.04,1)"], ["b", 0, "=B3*2"], ["c", 3, "=NOSUCH(B4)"]]
    reading = read(save(rows))
    assert reading["twice"] == [2, 0, None]
    assert [loss.column for loss in reading.table.losses] == ["twice"]
    circular = read(save([*rows[:2], ["b", 2, "=C3+1"], ["c", 3, 6]]))
    assert circular["twice"] == [None, None, 6]
    assert "open the file in Excel and save it" in circular.table.losses[0].text


@pytest.mark.parametrize(
    "formula", ["=SUM(B2:B4)", "=SUBTOTAL(9,B2:B4)", "=((B2)+(B3))+(B4)", "=ROUND(SUM(B2:B4),5)"]
)
def test_a_row_that_sums_its_column_is_a_total_whatever_its_label(read, formula):
    reading = read(workbook(S=[["shop", "n"], ["a", 1], ["b", 2], ["c", 3], ["d", formula]]))
    assert (reading["n"], reading.table.open_points) == ([1, 2, 3], [])


@pytest.mark.parametrize(
    "rows",
    [
        [["a", 1, "=SUM(B$2:B2)"], ["b", 2, "=SUM(B$2:B3)"], ["c", 4, "=SUM(B$2:B4)"]],
        [["a", 1, 5], ["b", 2, "=C2+B3"], ["c", 4, "=C3+B4"]],
        [["a", 1, 5], ["b", "=B2*2", 6], ["c", "=B3", 7]],
        [["a", 1, "=SUM(C3:C4)"], ["b", 2, 6], ["c", 4, 7]],
    ],
)
def test_other_formulas_make_no_total(read, rows):
    assert read(workbook(S=[["shop", "n", "m"], *rows])).table.rows == 3


def test_one_stored_result_does_not_make_the_other_zeros_true(read):
    def fill(book, sheet):
        sheet.write_column("A1", ["n", 1, 2])
        sheet.write_column("B1", ["twice", "=A2*2"])
        sheet.write_formula("B3", "=A3*2", None, 4)

    assert read(written(fill))["twice"] == [2, 4]


def test_formulas_in_an_xls_file_that_has_no_results_are_lost(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for at, row in enumerate([("n", "twice"), (1, xlwt.Formula("A2*2")), (2, xlwt.Formula("A3*2"))]):
        for column, cell in enumerate(row):
            sheet.write(at, column, cell)
    assert [loss.column for loss in read(saved(book.save)).table.losses] == ["twice"]


def report(rows, hidden=(), grouped=False):
    """Each row is a level, a label and figures."""

    def fill(book, sheet):
        for at, (level, label, *figures) in enumerate([(0, "Item", "Sales"), *rows]):
            sheet.set_row(at, options={"level": level * grouped, "hidden": label in hidden})
            sheet.write(at, 0, label, book.add_format({"indent": level * (not grouped)}))
            sheet.write_row(at, 1, figures)

    return written(fill)


@pytest.mark.parametrize("grouped", [False, True])
def test_indents_and_outline_levels_become_columns(read, grouped):
    east = [(0, "East", 10), (1, "Mugs", 3), (2, "red", 1), (2, "blue", 2), (1, "Jugs", 7), (2, "red", 7)]
    west = [(0, "West", 4), (1, "Mugs", 4), (2, "red", 2), (2, "blue", 2)]
    reading = read(report([*east, *west, (0, "Grand Total", 14)], ["blue"] * grouped, grouped))
    assert reading["Sales"] == [1, 2, 7, 2, 2] and not reading.table.open_points
    assert reading["group"] == ["East"] * 3 + ["West"] * 2
    assert reading["group_2"] == ["Mugs", "Mugs", "Jugs", "Mugs", "Mugs"]


def test_a_parent_that_does_not_add_up_is_kept_in_doubt(read):
    table = read(
        report([(0, "East", 90), (1, "a", 1), (1, "b", 2), (0, "West", 70), (1, "c", 5), (1, "d", 8)])
    ).table
    assert table.rows == 6 and table.open_points[0].other.options == {"total_rows": "drop"}


def test_hidden_rows_are_kept_until_the_user_says(read):
    content = report([(0, "a", 1), (0, "b", 20), (0, "c", 300)], hidden=["b"])
    [point] = read(content).table.open_points
    assert (read(content)["Sales"], read(content, **point.other.options)["Sales"]) == ([1, 20, 300], [1, 300])


def test_declared_tables_are_parted_though_they_touch(source, dataset):
    def fill(book, sheet):
        staff = [{"header": "Ann"}, {"header": "Oslo"}]
        sheet.add_table("A1:B3", {"data": [["Bo", "Rome"], ["Cy", "Lima"]], "columns": staff})
        sheet.write_row("A4", ["Di", "Bern"])
        sums = [{"header": "shop", "total_string": "Both"}, {"header": "n", "total_function": "count"}]
        sheet.add_table("C1:D4", {"data": [["a", 10], ["b", 30]], "columns": sums, "total_row": True})

    tables = dataset(source(written(fill))).tables
    found = {tuple(column.name for column in table.columns): table.rows for table in tables}
    assert found == {("Ann", "Oslo"): 3, ("shop", "n"): 2}
    assert not any(table.open_points for table in tables)


@pytest.mark.parametrize("is_merged", [True, False])
def test_a_second_row_of_the_header_is_no_record(read, is_merged):
    def fill(book, sheet):
        top = (
            [["Details", "", "Values"], ["order", "sku", "count"]]
            if is_merged
            else [["order", "sku", "count"], ["", "", "-"]]
        )
        if is_merged:
            sheet.merge_range(0, 0, 0, 1, "")
        for at, row in enumerate([*top, *([f"O-{n}", f"K-{n}", n] for n in range(1, 9))]):
            sheet.write_row(at, 0, row)

    table = read(written(fill), "orders.xlsx").table
    assert (table.rows, table.columns[2].type) == (8, "integer")
