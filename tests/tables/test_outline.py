"""Summaries and headings are found by arithmetic and shape, so these tables use no word for a total."""

import random

import pandas as pd
import pytest

GROUPS = {
    "East": [106.38, 310.04, 848.8],
    "North": [616.03, 26.74],
    "South": [233.04],
    "West": [12.5, 12.5, 94.52],
}
RECORDS = [
    (group, f"item {at}", value) for group, values in GROUPS.items() for at, value in enumerate(values)
]
WHOLE = f"{sum(value for *_, value in RECORDS):.2f}"


def report(header, record, above="", below="", end=""):
    lines = [header]
    for group, values in GROUPS.items():
        facts = {"group": group, "sum": f"{sum(values):.2f}", "count": len(values), "most": max(values)}
        records = [record.format(item=f"item {at}", value=value, **facts) for at, value in enumerate(values)]
        lines += [above.format(**facts), *records, below.format(**facts)]
    return "\n".join(filter(None, [*lines, end])) + "\n"


SURE = {
    "sums under": report("group,item,n", "{group},{item},{value}", below="{group},,{sum}", end=f",,{WHOLE}"),
    "sums on top": report("group,item,n", ",{item},{value}", above="{group},,{sum}"),
    "sums in the item's place": report("item,unit,n", "{item},kg,{value}", above="{group},,{sum}"),
    "counts": report("group,item,n", "{group},{item},{value}", below="{group},,{sum}\nAantal,,{count}"),
    "counts alone": report("group,item,n", "{group},{item},{value}", below="{group},({count} stuks),"),
    "counts in full rows": report(
        "group,item,n", "{group},{item},{value}", below="{group},Total,{sum}\nx,Aantal,{count}"
    ),
    "greatest": report("group,item,n", "{group},{item},{value}", below="{group},,{sum}\nHoogste,,{most}"),
    "headings": report("item,unit,n", "{item},kg,{value}", above="{group},,", below="Samen,,{sum}"),
    "headings in their own column": report("group,item,n", ",{item},{value}", above="{group},,"),
    "indents": report("item,n", "   {item},{value}", above="{group},{sum}"),
    "indents under headings": report("item,n", "   {item},{value}", above="{group},"),
    "unmarked, with a grand total": report(
        "item,n", "{item},{value}", above="{group},{sum}", end=f"Alles,{WHOLE}"
    ),
}
IN_DOUBT = {
    "unmarked on top": report("item,n", "{item},{value}", above="{group},{sum}"),
    "unmarked under": report("item,n", "{item},{value}", below="{group},{sum}"),
}


@pytest.mark.parametrize(("name", "content"), (SURE | IN_DOUBT).items(), ids=SURE | IN_DOUBT)
def test_only_the_records_are_left_and_each_has_its_group(read, name, content):
    reading = read(content)
    assert list(zip(reading["group"], reading["item"], reading["n"], strict=True)) == RECORDS
    assert [point.other.options for point in reading.table.open_points] == [{"summary_rows": "keep"}] * (
        name in IN_DOUBT
    )


def test_unmarked_sums_at_two_depths(read):
    lines = "A,111.25 a,33.5 x,11.25 y,22.25 b,77.75 x,70.5 y,7.25 B,13.35 a,13.35 x,10.1 y,3.25"
    reading = read("\n".join(["item,n", *lines.split()]))
    assert reading["n"] == [11.25, 22.25, 70.5, 7.25, 10.1, 3.25]
    assert (reading["group"], reading["group_2"]) == (list("AAAABB"), list("aabbaa"))


def test_a_statement_tells_the_model_how_its_results_follow(read):
    lines = "Income, Sales,900 Fees,350 Total_income,1250 "
    lines += "Costs, Rent,300 Ads, Wages,410 Total_costs,710 Profit,540"
    reading = read("\n".join(["account,n", *lines.split()]).replace("_", " "))
    assert reading.frame.groupby("group")["n"].sum().to_dict() == {"Income": 1250, "Costs": 710}
    assert reading["account"] == ["Sales", "Fees", "Rent", "Ads", "Wages"]
    [note] = [note for note in reading.table.notes if "Profit is Total income - Total costs" in note.text]
    assert note.for_model and not note.private


def test_an_order_above_its_lines_is_more_than_a_sum(read):
    orders = "".join(f"O{n},Ann,,{n}3.75\n,,Mug,{n}1.25\n,,Jug,2.5\n" for n in range(1, 5))
    assert read("order,customer,item,n\n" + orders, summary_rows="keep").table.rows == 12


BANK = "".join(f"2025-04-{day},Shop {day % 3},{day}.25\n" for day in range(14, 20))


@pytest.mark.parametrize(
    ("content", "rows", "is_open"),
    [
        (f",Beginsaldo,1000.10\n{BANK},Eindsaldo,1100.60\n", 6, True),
        (f"{BANK}\nOverzicht\nAf,Bij,Saldo\n100.5,0,1100.60\n", 6, False),
        (f"{BANK},Shop 1,5.00\n{BANK},Eindsaldo,1100.60\n", 13, True),
        (f"Pending,Baker,12.00\n{BANK}", 7, False),
        (f"{BANK},Shop 1,12.00\n", 7, False),
        (f"{BANK},Baker,12.00\n,Cafe,3.00\n,Garage,40.00\n", 9, False),
        (f"{BANK},Baker,12.00\nTotal,,112.50\n", 7, False),
    ],
)
def test_rows_at_the_ends_that_lack_the_date(source, dataset, content, rows, is_open):
    table = dataset(source("date,text,amount\n" + content)).tables[0]
    assert (table.rows, bool(table.open_points)) == (rows, is_open)


@pytest.mark.parametrize("seed", range(30))
def test_ordinary_records_with_gaps_are_all_kept(read, seed):
    chance = random.Random(seed)
    size, gaps, most = chance.choice([8, 30, 200]), chance.choice([0, 0.05, 0.3]), chance.choice([3, 12, 900])
    frame = pd.DataFrame(
        {
            "name": [f"N{chance.choice('abcdefgh')}" for _ in range(size)],
            "team": [None if chance.random() < gaps else chance.choice("xyz") for _ in range(size)],
            **{name: [chance.randint(0, most) for _ in range(size)] for name in "nm"[: chance.randint(1, 2)]},
        }
    )
    assert read(frame.to_csv(index=False)).table.rows == size


@pytest.mark.parametrize(
    "form",
    [
        "Worker,A. Person,Team,Joinery\nPaid,No,,\n",
        "Timesheet,,,\nWorker,A. Person,Week,14\n",
        "Worker,,A. Person,\nTeam,,Joinery,\n",
    ],
)
def test_a_form_above_the_table_is_no_header(read, form):
    reading = read(form + "Date,Task,Hours,Pay\n" + "2025-04-14,Paint,6,111\n" * 5)
    assert (reading.names, reading.table.rows) == (["Date", "Task", "Hours", "Pay"], 5)


RECORDS_ONLY = {
    "words for figures": "pupil,a,b\n" + "Ann,1,5\nBo,2,7\n" * 6 + "Cy,absent,excused\nDi,3,4\nEd,8,1\n",
    "one sum by chance": "who,job,n\nAnn,x,3.75\nBo,y,3.5\nCy,,7.25\nDi,x,1.5\nEd,y,2.25\nFay,x,9\nGus,y,4\n",
    "one count by chance": "flat,state,n\nA,let,5.5\nB,let,9\n2 Fir Road,vacant,\nC,let,7\nD,let,3.25\n",
    "after a group's total": "region,rep,n\nEast,Ann,10.25\nEast,Bo,5.5\nEast Total,,15.75\n,Cy,7\n,Di,9\n",
    "a journal": "day,account,n\n"
    + "2025-04-14,Bank,30.75\n2025-04-14,Sales,20.5\n2025-04-14,Tax,10.25\n" * 3,
}


@pytest.mark.parametrize("content", RECORDS_ONLY.values(), ids=RECORDS_ONLY)
def test_records_that_are_odd_by_chance_are_kept(read, content):
    assert read(content).table.rows == content.count("\n") - 1 - content.count("Total")


def test_a_margin_under_a_profit_is_no_record(read):
    lines = "a,900.5 b,99.5 Total_in,1000 c,310.25 d,100 Total_out,410.25 Profit,589.75 Margin,59.0%"
    assert read("\n".join(["account,n", *lines.split()]).replace("_", " "))["account"] == list("abcd")


def test_a_surveys_three_header_rows_over_text(read):
    codes = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in ("start", "id", "QID1"))
    reading = read(
        f"StartDate,ResponseId,Q1\nBeginn,Antwort,Zufrieden?\n{codes}\n" + "2025-04-14,R_1,Ja\n" * 3
    )
    assert reading.frame.shape == (3, 3)


def test_a_header_right_under_a_table_starts_another(source, dataset):
    content = (
        "Symbol,Quantity,Price\nA,31,4.5\nB,45,6.25\nC,2,1.5\nPayer,Amount,Tax,Note\nA,120,18,x\nC,45,7,y\n"
    )
    tables = dataset(source(content)).tables
    assert [(table.columns[1].name, table.rows) for table in tables] == [("Amount", 2), ("Quantity", 3)][::-1]
