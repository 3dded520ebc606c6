from itertools import zip_longest

import pytest

from agent.errors import InputError

HEADER = "Region,Product,Units,Sales\n"
NORTH = "North,Mug,4,100.50\nNorth,Jug,6,200.25\n"
SOUTH = "South,Mug,3,50.00\nSouth,Tray,8,75.75\n"
BODY = NORTH + SOUTH
CLEAN = HEADER + BODY

SAME_TABLE = {
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "single quotes": "".join("'" + line.replace(",", "','") + "'\n" for line in CLEAN.splitlines()),
    "title": "Sales, by region\n" + CLEAN,
    "padded title": "Sales report,,,\n,,,\n" + CLEAN,
    "title in two corners": "Sales report,,,Printed today\n" + CLEAN,
    "title directly above": "Account,12345\nPeriod,March\n" + CLEAN,
    "full preamble": "Account,12345,Currency,EUR\n\n" + CLEAN,
    "period directly above": "Report\nFrom,2024-01-01,To,2024-03-31\n" + CLEAN,
    "comments": "# made by a, b, c, d, e\n# v2\n" + HEADER + NORTH + "# south\n" + SOUTH,
    "blank rows": "\n\n" + HEADER + "\n" + NORTH + ",,,\n \n" + SOUTH + "\n\n",
    "blank columns": "".join("," + line.replace(",", ",,", 1) + ",\n" for line in CLEAN.splitlines()),
    "header alone trails": HEADER.replace("\n", ",\n") + BODY,
    "underlined header": HEADER + "------,-------,-----,-----\n" + BODY,
    "code fence": f"```csv\n{CLEAN}```\n",
    "total label in a column of its own": "".join(f",{line}\n" for line in CLEAN.splitlines())
    + "Total,,,21,426.5",
    "repeated header": HEADER + NORTH + HEADER + SOUTH,
    "source": CLEAN + "Source: ledger,,,\n",
    "footer after a gap": CLEAN + "\nAcme Ltd\nInternal\n",
    "footer with commas": CLEAN + "\nAll figures are net, unaudited, rounded, final, and in euros\n",
    "row count": CLEAN + "(4 rows affected)\n",
    "labelled row count": CLEAN + "Total records:,4\n",
    "end of file": CLEAN + "End of report\n\x1a",
    "total": CLEAN + "TOTAL:,,21,426.50\n",
    "total of one column": CLEAN + ",,Total,426.50\n",
    "total in chinese": CLEAN + "合计,,21,426.5\n",
    "rounded total": CLEAN + "Total,,21,426.51\n",
    "total with no label": CLEAN + ",,21,426.50\n",
    "total on top": HEADER + "All regions,,21,426.50\n" + BODY,
    "total and footer": CLEAN + "\nGrand Total,,21,426.50\nAverage,,5.25,106.63\nAcme Ltd\n",
    "subtotals": f"{HEADER}{NORTH}North Total,,10,300.75\n{SOUTH}South,Subtotal,11,125.75\nTotal,,21,426.5",
    "total in turkish": CLEAN + "Toplam,,21,426.50\n",
    "total with any label": CLEAN + "Company,,21,426.50\n",
    "rollup": f"{HEADER}{NORTH}North,NULL,10,300.75\n{SOUTH}South,NULL,11,125.75\nNULL,NULL,21,426.5",
    "german subtotals": f"{HEADER}{NORTH}North Ergebnis,,10,300.75\n{SOUTH}South Ergebnis,,11,125.75",
    "figures under the total": CLEAN + "Total,,21,426.50\nVAT 20%,,,85.30\nMax,,8,200.25\n",
    "ruled total": CLEAN + "----,----,----,----\nTotal,,21,426.50\n====,====,====,====\n",
    "total as formulas": CLEAN + "Total,,=SUM(C2:C5),=SUM(D2:D5)\n",
    "trailer record": CLEAN + "TRL,000004,426.50\n",
    "closing balance": CLEAN + "Closing balance,,,1426.50\n",
    "numbered notes": CLEAN + "\nNotes\n1,Sales exclude VAT\n",
    "header between stars": f"****,****,****,****\n{HEADER}****,****,****,****\n{BODY}",
    "pages": f"Sales,,,Page 1\n{HEADER}{NORTH}Sales,,,Page 2\n{HEADER}{SOUTH}",
    "groups apart": f"{HEADER}{NORTH}\n{HEADER}{SOUTH}",
    "line in quotes": CLEAN.replace("North,Jug,6,200.25", '"North,""Jug"",6,200.25"'),
    "subtotals on top": f"{HEADER}North,Total,10,300.75\n{NORTH}South,Total,11,125.75\n{SOUTH}",
}
HEADERS = {
    "years": ("country,2023,2024\nPeru,5,6\nChad,7,8\n", ["country", "2023", "2024"], 2),
    "dates": ("item,2024-01-01,2024-02-01\na,5,6\nb,7,8\n", ["item", "2024-01-01", "2024-02-01"], 2),
    "positions": ("0,1,2\n5.5,3,1\n2.5,9,4\n", ["0", "1", "2"], 2),
    "none": ("Peru,5,6.5\nChad,7,8.5\n", ["column_1", "column_2", "column_3"], 2),
    "series": (",value\na,1\nb,2\n", ["column_1", "value"], 2),
    "all text": ("name,city\nAnn,Oslo\nBo,Rome\n", ["name", "city"], 2),
    "all text with a title": ("Staff,\n,\nname,city\nAnn,Oslo\nBo,Rome\n", ["name", "city"], 2),
    "repeats": ("a,A,a_2,a\n1,2,3,4\n", ["a", "A_3", "a_2", "a_4"], 1),
    "broken over lines": ('"Net\nsales", x \n1,2\n', ["Net sales", "x"], 1),
    "index over steps": (",a,b,c\n0,1,2,3\n1,9,4,7\n2,8,5,1\n", ["column_1", "a", "b", "c"], 3),
    "first row like years": ("Year,Sales\n2022,2020\n2023,20\n", ["Year", "Sales"], 2),
    "hash": ("#,name\n1,Ann\n2,Bo\n", ["#", "name"], 2),
    "first row has gaps": ("a,b,c\nx,,\ny,n/a,n/a\nz,1,2\nw,3,4\n", ["a", "b", "c"], 4),
    "first row has a word": ("a,b\nx,pending\n" + "y,1\n" * 6, ["a", "b", "b as written"], 7),
    "preamble as wide": ("Account,123\nOwner,Ann\n\nitem,n\na,1\nb,2\nc,3\n", ["item", "n"], 3),
    "groups": (
        ",2023,,2024,\nShop,H1,H2,H1,H2\na,1,2,5,4\nb,5,6,3,8\n",
        ["Shop", "2023 H1", "2023 H2", "2024 H1", "2024 H2"],
        2,
    ),
    "groups beside a name": (
        "Shop,Sales,,Note\n,Plan,Actual,\na,1,2,x\nb,5,6,y\n",
        ["Shop", "Sales Plan", "Sales Actual", "Note"],
        2,
    ),
    "groups of years": (
        "Shop,Sales,,Cost,\n,2023,2024,2023,2024\na,1,2,5,4\nb,5,6,3,8\n",
        ["Shop", "Sales 2023", "Sales 2024", "Cost 2023", "Cost 2024"],
        2,
    ),
    "groups spelt out": ("Shop,Sales,Sales\nShop,Q1,Q2\na,1,2\nb,5,6\n", ["Shop", "Sales Q1", "Sales Q2"], 2),
    "three levels": (
        ",2023,,2024,\n,H1,H1,H1,H1\nShop,Plan,Real,Plan,Real\na,1,2,5,4\nb,5,6,3,8\nc,2,2,2,2\n",
        ["Shop", "2023 H1 Plan", "2023 H1 Real", "2024 H1 Plan", "2024 H1 Real"],
        3,
    ),
    "pandas": (",n,n\n,sum,mean\nshop,,\na,10,2.5\nb,20,3.5\n", ["shop", "n sum", "n mean"], 2),
    "survey": ("id,Uses,\n,Mug,Jug\n1,Mug,\n2,,Jug\n3,Mug,Jug\n", ["id", "Uses Mug", "Uses Jug"], 3),
    "row names from R": ('"a","b"\n"1",5,2.5\n"2",6,3.5\n', ["column_1", "a", "b"], 2),
    "psql": (" id | name\n----+-----\n  1 | Mug\n  2 | Jug\n(2 rows)\n", ["id", "name"], 2),
    "units": ("site,Mass,Heat\n,kg,°C\na,1,2\nb,3,4\n", ["site", "Mass kg", "Heat °C"], 2),
    "one column": ("amount\n1,50\n2,75\n", ["amount"], 2),
    "one column of names": ("full name\nAnn Lee\nLee, Bo\nCy Ng\n", ["full name"], 3),
    "one quoted column": ('name\n"Lee, Bo"\n"Ng, Cy"\n', ["name"], 2),
    "code": ("a\"b,x'); DROP TABLE t; --,{c}\n1,2,3\n1,2,3\n", ['a"b', "x'); DROP TABLE t; --", "{c}"], 2),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_layout_does_not_change_the_table(read, content):
    reading = read(content)
    assert reading.frame.equals(read(CLEAN).frame)
    assert reading.table.rows + reading.table.rows_set_aside == len(content.splitlines()) - 1


def test_a_clean_file_has_no_notes(read):
    assert read(CLEAN).notes == ""


@pytest.mark.parametrize(("content", "names", "rows"), HEADERS.values(), ids=HEADERS)
def test_header(read, content, names, rows):
    reading = read(content)
    assert (reading.names, reading.table.rows) == (names, rows)


@pytest.mark.parametrize(
    "last",
    [
        "West,,,",
        "West",
        "Total Care,Mug,21,9.99",
        ",Mug,21,3.00",
        ",,2,3.00",
        "West,Total,1,2.00",
        "West,,8,75.75",
        "T,9",
    ],
)
def test_a_last_row_that_is_data_is_kept(read, last):
    assert read(CLEAN + last).table.rows == 5


def test_a_year_that_agrees_by_chance_makes_no_total(read):
    rows = "Ann,Good,2024,10\nTotal Care,,2024,7\nBo,Average,2024,55\nCy,Poor,2024,3\n"
    assert read("name,rating,year,score\n" + rows).table.rows == 4


def test_a_total_that_does_not_add_up_is_kept_and_told(read):
    [note] = read(CLEAN + "Total,,30,999.00").table.notes
    assert note.for_model and "sum does not match (line 6)" in note.text


def test_a_total_label_does_not_spoil_a_column_of_dates(read):
    reading = read("day,n\n2024-01-01,1\n2024-01-02,2\nTotal,3\n")
    assert reading["day"] == ["2024-01-01", "2024-01-02"]
    assert reading.notes == "1 total row set aside (line 4); it matches the sum."


def test_ragged_rows_are_mended_only_where_there_is_one_way(read):
    reading = read(CLEAN + "East,Mug,1\nEast,Jug,2,3.00,call back\nEast,Cup,1,1,234.50\n" + NORTH)
    assert reading["Sales"][4:] == [None, 3, 100.5, 200.25]
    assert reading.table.rows_rejected == 1
    assert "more fields than the header (line 8)" in reading.notes and "missing (line 6)" in reading.notes
    assert read("id,name,n\n1,Ann,5\n2,Lee, Bo,6\n3,Cy,7\n")["name"] == ["Ann", "Lee, Bo", "Cy"]


def test_stray_quotes_swallow_nothing(read):
    reading = read('item,n\n"Big box,1\n12" pan,2\n"a \\"b\\"",3\n"x, y" ,4\n"Best" mug,5\n')
    assert reading["item"] == ['"Big box', '12" pan', 'a "b"', "x, y", '"Best" mug']
    assert reading["n"] == [1, 2, 3, 4, 5]


def test_line_numbers_count_the_lines_inside_quotes(read):
    assert "(line 7)" in read('a,n\n"x\n\ny",1\nb,2\nc,3\nd,?\n').notes


def test_a_count_of_rows_is_set_aside_only_if_it_is_right(read):
    assert read("name,n\nAnn,10.5\nBo,20\nRows,2\n")["n"] == [10.5, 20]
    assert read("name,n\nSeats,10\nAisles,20\nRows,7\n")["n"] == [10, 20, 7]


def test_small_figures_that_add_up_by_chance_make_no_total(read):
    reading = read("name,team,n\nAnn,x,1\nBo,x,2\nCy,y,3\nDi,,6\n")
    assert (reading.table.rows, reading.notes) == (4, "")


def test_a_subtotal_of_one_row_under_a_heading(read):
    groups = "Ann,,\n,Mug,20.00\n,Jug,35.50\nTotal for Ann,,55.50\nBo,,\n,Mug,40.00\nTotal for Bo,,40.00\n"
    assert read(",Product,Amount\n" + groups + "TOTAL,,95.50\n").frame["Amount"].sum() == 95.5


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("land,n\nWorld,1426\nA,1000\nB,400\nC,26\n", "equals the sum of all the others (line 2)"),
        (f"{HEADER}{NORTH}Wholesale,,,\n{SOUTH}", "only a label, as a group's heading would have (line 4)"),
        (CLEAN.replace("North,J", ",J").replace("South,T", ",T"), "blank cells that may belong to it"),
        ("item,price\nMug,2,50\nJug,3,75\n", "more fields than the header"),
        (HEADER + BODY * 6 + "\nWest,Product,Units,Sales\n" + NORTH, "header of another table (line 27)"),
    ],
)
def test_what_cannot_be_proved_is_kept_and_told_to_the_model(read, content, warning):
    table = read(content).table
    assert table.rows == len(list(filter(None, content.splitlines()))) - 1
    assert any(note.for_model and warning in note.text for note in table.notes)


TARGETS = "Region,Target\nNorth,500\nSouth,400\n"
BESIDE = "".join(f"{a},,{b}\n" for a, b in zip_longest(CLEAN.split(), TARGETS.split(), fillvalue=","))


@pytest.mark.parametrize("content", [f"{CLEAN}\nGoals\n{TARGETS}", f"{TARGETS},,,\n{CLEAN}", BESIDE])
def test_two_tables_are_parted_and_the_larger_comes_first(read, source, dataset, content):
    first, second = dataset(source(content)).tables
    assert (first.name, first.sample) == ("data", read(CLEAN).table.sample)
    assert (second.name, second.sample) == ("data_2", read(TARGETS).table.sample)
    assert "One of 2 tables" in first.notes[0].text


@pytest.mark.parametrize(
    "content",
    [
        f"{CLEAN}\nWest,Mug,1,pending\n{SOUTH}",
        "shop,n,,town,rent\na,1,,Oslo,5\nb,2,,Rome,6\nc,3,,Lima,9\nTotal,6,,,\n",
    ],
)
def test_a_gap_alone_parts_no_tables(source, dataset, content):
    assert len(dataset(source(content)).tables) == 1


def test_the_user_sets_the_layout(read):
    assert read("a;b|c\nx;y|z\n1;2|3\n", separator="|", header_row=2).names == ["x;y", "z"]
    assert read("a\tb\nx\ty\n", separator="tab", header_row=0).table.rows == 2
    assert read("name\nŽižek\n".encode("cp852"), encoding="cp852")["name"] == ["Žižek"]


def test_text_full_of_control_characters_is_read_once_its_encoding_is_set(read):
    content = b"note,n\n" + b"a\x1a\x1ab,1\n" * 20
    with pytest.raises(InputError, match="set its encoding"):
        read(content)
    assert read(content, encoding="utf-8").table.rows == 20


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["£12 voucher", "£5 off", "Gift card"]),
        ("cp1252", ["Crème brûlée", "Pâté", "Café au lait"]),
        ("cp1252", ["São Paulo", "Logroño", "Bogotá"]),
        ("cp1251", ["Москва", "Санкт-Петербург", "Новосибирск"]),
        ("cp932", ["東京の店", "大阪の店", "りんごジュース"]),
        ("cp950", ["台北市", "高雄市", "新竹縣"]),
        ("cp1250", ["Łukasz Wójcik", "Gdańsk", "Małgorzata Żak"]),
        ("utf-16", ["Zürich", "Genève", "Basel"]),
    ],
)
def test_encodings(read, encoding, words):
    content = "item,n\n" + "".join(f"{word},{n}\n" for n, word in enumerate(words * 5))
    assert read(content.encode(encoding))["item"][:3] == words
