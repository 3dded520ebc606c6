import pytest

NUMBERS = {
    "thousands": (["1,234.50", "12", "-1,000,000"], [1234.5, 12, -1e6]),
    "european": (["1.234,50", "0,125", "3.000"], [1234.5, 0.125, 3000]),
    "french": (["1\u202f234,5 €", "12\u00a0000,00 €"], [1234.5, 12000]),
    "swiss": (["CHF 1'234.50", "CHF 7.00"], [1234.5, 7]),
    "indian": (["₹1,23,456.00", "₹12,34,567"], [123456, 1234567]),
    "negatives": (["(5.00)", "5.50-", "−2", "-$3", "$-4", "$(6)", "+7"], [-5, -5.5, -2, -3, -4, -6, 7]),
    "accounting zero": ([" $1.50 ", " $-   "], [1.5, 0]),
    "yuan": (["¥1,200", "￥35.5"], [1200, 35.5]),
    "percent": (["72.5%", "-3 %", "(1.5%)"], [72.5, -3, -1.5]),
    "exponent": (["1e-05", "2.5E+3", ".5"], [1e-5, 2500, 0.5]),
    "zero settles it": (["0,250", "1,250"], [0.25, 1.25]),
    "placeholders": (["1", "NA", "#DIV/0!", "--", "?", "n.a.", "2"], [1, None, None, None, None, None, 2]),
    "full width": (["１２．５０", "3"], [12.5, 3]),
    "no cents": (["Fr. 7.-", "Fr. 12.–", "Fr. 1'250.50"], [7, 12, 1250.5]),
    "no cents in german": (["12,- €", "1.250,-- €", "25,50- €"], [12, 1250, -25.5]),
    "rupees": (["Rs. 1,00,000/-", "Rs 500"], [100000, 500]),
    "bank statement": (["100.00 CR", "1,250.50 Dr", "0.00"], [100, -1250.5, 0]),
    "card statement": (["100.00", "25.00CR"], [100, -25]),
    "balance in credit": (["100.00 CR", "0.00"], [100, 0]),
    "japanese": (["\\1,200", "△300", "▲1,500"], [1200, -300, -1500]),
    "no thousandths of a dong": (["25.000₫", "120.000₫"], [25000, 120000]),
    "symbol and code": (["$12.00 USD", "$1,200.00 USD"], [12, 1200]),
    "one currency in two ways": (["12,00 €", "3,50 EUR"], [12, 3.5]),
    "ringgit": (["RM1,250.00", "RM15.00"], [1250, 15]),
    "turkish percent": (["%12,5", "%3"], [12.5, 3]),
    "guarded against formulas": (["'-12.50", "\u200e-3.00"], [-12.5, -3]),
    "foreign placeholders": (["1", "#¡DIV/0!", "k. A.", "－", "#Н/Д"], [1, None, None, None, None]),
    "millions among amounts": (["100.5"] * 96 + ["2.5M"] * 4, [100.5] * 96 + [2_500_000] * 4),
    "scales": (["33k", "1.1k", "1.2m", "7", "-2 bn"], [33_000, 1100, 1_200_000, 7, -2e9]),
    "scaled money": (["$5m", "($1.5B)"], [5e6, -1.5e9]),
    "scaled in german": (["1,5 Mio. €", "800 €"], [1.5e6, 800]),
    "scaled in chinese": (["1.2万", "3亿"], [12_000, 3e8]),
    "prices typed two ways": (["2.5", "2.50", "1.25"], [2.5, 2.5, 1.25]),
    "prices with cents": (["1.1", "1.10", "1.05"], [1.1, 1.1, 1.05]),
    "years": (["2023", "2024"], [2023, 2024]),
}
DATES = {
    "day first": (["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]),
    "month first": (["1/2/2024", "2/13/2024"], ["2024-01-02", "2024-02-13"]),
    "dots": (["01.02.2024", "3.2.2024"], ["2024-02-01", "2024-02-03"]),
    "short year": (["01/02/24", "28/02/24", "15/03/99"], ["2024-02-01", "2024-02-28", "1999-03-15"]),
    "short year first": (["24/03/01", "24/03/15", "24/03/28"], ["2024-03-01", "2024-03-15", "2024-03-28"]),
    "names": (["5 Mar 2024", "March 6th, 2024", "07-MAR-24"], ["2024-03-05", "2024-03-06", "2024-03-07"]),
    "other names": (["5. März 2024", "6 de enero de 2024"], ["2024-03-05", "2024-01-06"]),
    "chinese": (["2024年3月5日", "2024年12月25日 08:30"], ["2024-03-05", "2024-12-25 08:30:00"]),
    "months": (["Jan 2024", "2024年2月", "Mar-24"], ["2024-01-01", "2024-02-01", "2024-03-01"]),
    "zero date": (["2024-01-02", "0000-00-00"], ["2024-01-02", None]),
    "monthly": (["01/01/2024", "01/02/2024", "01/03/2024"], ["2024-01-01", "2024-02-01", "2024-03-01"]),
    "daily": (["01/03/2024", "02/03/2024", "05/03/2024"], ["2024-03-01", "2024-03-02", "2024-03-05"]),
    "clock": (["1/13/2024 12:05 AM", "1/13/2024 1:05:09 pm"], ["2024-01-13 00:05:00", "2024-01-13 13:05:09"]),
    "offsets": (
        ["2024-03-01T00:30Z", "2024-03-01 00:30:00 +0100"],
        ["2024-03-01 00:30:00", "2024-02-29 23:30:00"],
    ),
    "mail": (["Tue, 05 Mar 2024 10:00:00 -0500"], ["2024-03-05 10:00:00"]),
    "one offset": (["2024-01-31T20:00-08:00", "2024-02-01"], ["2024-01-31 20:00:00", "2024-02-01"]),
    "named zones": (["Mar 5, 2024 10:00 PM PST"], ["2024-03-05 22:00:00"]),
    "javascript": (["Tue Mar 05 2024 10:00:00 GMT+0100 (Central European Time)"], ["2024-03-05 10:00:00"]),
    "oracle": (["16-MAR-24 01.15.00.000000 PM"], ["2024-03-16 13:15:00"]),
    "afternoons": (
        ["2024. 3. 5. 오후 3:04", "2024/3/6 上午 12:30"],
        ["2024-03-05 15:04:00", "2024-03-06 00:30:00"],
    ),
    "weekdays": (["2024年3月5日(火)", "Mittwoch, 6. März 2024"], ["2024-03-05", "2024-03-06"]),
    "eras": (["令和6年3月5日", "令和元年5月1日", "113年3月5日"], ["2024-03-05", "2019-05-01", "2024-03-05"]),
    "slavic": (["5 марта 2024 г.", "6 stycznia 2024"], ["2024-03-05", "2024-01-06"]),
    "erp's no date": (["16.03.2024", "00.00.0000", "00.00.0000"], ["2024-03-16", None, None]),
    "impossible": ([*["2024-02-28"] * 9, "2024-02-31"], [*["2024-02-28"] * 9, None]),
}
TEXTS = {
    "leading zeros": ["1234"] * 300 + ["01234"],
    "long": ["12345678901234567", "12345678901234568"],
    "telephones": ["+4915112345678", "+4915112345679"],
    "words that look missing": ["NA", "None", "-", "EU"],
    "yes and no": ["Yes", "No"],
    "mostly text": ["red", "green", "5", "blue"],
    "codes among numbers": [str(536000 + n) for n in range(40)] + ["C536379"],
    "codes like exponents": ["12E3", "1204"],
    "versions": ["1.2.3", "1.10.0", "2.0.15"],
    "not dates": ["1234-56-78", "2345-67-89"],
    "two currencies": ["$5.00", "€6.00"],
    "both orders": ["13/01/2024", "01/14/2024", "15/01/2024", "01/16/2024", "02/03/2024"],
    "codes like months": ["SET-01", "SET-02"],
    "metres": ["1.5m", "20m"],
    "house numbers": ["12", "12B", "14"],
    "terms": ["3M", "6M", "12M"],
    "doors": ["2DR", "4DR"],
    "rooms": ["RM101", "RM102"],
    "rises and falls": ["▲2.5%"] * 30 + ["0.0%", "▼1.0%"],
    "three ticks": ["1,2", "1,2,4", "3", "2,3"],
    "stars": ["4*", "5*"],
    "times": ["08:30", "09:45"],
    "addresses": ["10.0.0.1", "192.168.100.200", "10.1.1.1"],
}


@pytest.mark.parametrize(("written", "meant"), [*NUMBERS.values(), *DATES.values()], ids=[*NUMBERS, *DATES])
def test_values_are_read_as_meant(read_column, written, meant):
    assert read_column(written)["value"] == meant


@pytest.mark.parametrize("written", TEXTS.values(), ids=TEXTS)
def test_text_stays_as_written(read_column, written):
    assert read_column(written)["value"] == written


@pytest.mark.parametrize(
    ("name", "written"),
    [("version", ["3.10", "3.1"]), ("Account code", ["1.10", "1.20"]), ("ref", ["7310458826190042001.0"])],
)
def test_a_code_with_a_point_is_no_fraction(read_column, name, written):
    assert read_column(written, name)[name] == written


def test_the_last_value_has_its_say_in_the_type(read_column):
    assert read_column([*range(40_000), 1.6])["value"][-1] == 1.6


def test_a_lost_value_is_told_with_its_line_but_not_in_private(read_column):
    way, note = read_column([*range(10), "pending"], "Freight").table.notes
    assert way.for_model and "Freight as written" in way.private
    assert note.text == "1 value, 'pending', is missing in Freight (line 12)."
    assert "pending" not in note.private


@pytest.mark.parametrize(
    ("written", "typed", "losses"),
    [
        (["1", "2", "3", "4", "Indefinite"], [1, 2, 3, 4, None], 1),
        (["1", "2", "Unknown"], [1, 2, None], 0),
        (["1,200.5", "4,702 (p)", "8.1 e", "9.5r", "7*", "3[2]"], [1200.5, 4702, 8.1, 9.5, 7, 3], 0),
        ([*["1.5"] * 10, "500 g"], [*[1.5] * 10, None], 1),
        ([*["2024-02-28"] * 9, "2024-02-31"], [*["2024-02-28"] * 9, None], 1),
    ],
)
def test_a_cell_that_does_not_fit_is_still_there_as_written(read_column, written, typed, losses):
    reading = read_column(written)
    assert (reading["value"], reading["value as written"]) == (typed, written)
    assert len(reading.table.losses) == losses
    assert len(reading.frame.dropna()) == len(reading.frame[["value"]].dropna())


def test_code_for_cells_as_written_runs_on_a_file_in_which_all_fit(read_column):
    kept = read_column([1, 2, 3, 4, "Ground"]).table.decisions
    assert read_column([1, 2], options=kept)["value as written"] == ["1", "2"]


@pytest.mark.parametrize(
    ("others", "separator", "first", "is_open"),
    [("3.8", ",", "1,3", False), ("3,8", ";", 1.3, False), ("4", ",", "1,3", True), ("4", ";", 1.3, True)],
)
def test_the_other_decimals_tell_ticks_from_fractions(read, others, separator, first, is_open):
    rows = [("minutes", "ticks"), *((others, ticks) for ticks in ("1,3", "2", "2,4", "1,2", "4"))]
    reading = read("".join(f'"{a}"{separator}"{b}"\n' for a, b in rows))
    assert (reading["ticks"][0], bool(reading.table.open_points)) == (first, is_open)


def test_wrapped_and_padded_values(read):
    reading = read('zip,city,open\n="02139", Boston ,TRUE\n="10001",\u00a0NYC,false\n="10002",NULL,\n')
    assert reading["zip"] == ["02139", "10001", "10002"]
    assert reading["city"] == ["Boston", "NYC", None]
    assert reading["open"] == [True, False, None]


def test_text_that_looks_the_same_is_the_same(read_column):
    assert set(read_column(["Café Nord", "Cafe\u0301 Nord", "Café\u00a0Nord"])["value"]) == {"Café Nord"}


def test_digits_are_a_date_only_where_the_name_says_so(read):
    reading = read("order_date,account\n20240131,20240131\n20240201,20240201\n")
    assert (reading["order_date"][0], reading["account"][0]) == ("2024-01-31", 20240131)
    assert read("交易日期,n\n113/03/05,1\n")["交易日期"] == ["2024-03-05"]
    reading = read("date,date key,sales to date\n45292,23121175,45292\n45293,23121199,45293\n")
    assert [reading[name][0] for name in reading.names] == ["2024-01-01", 23121175, 45292]


def test_the_scale_of_a_percentage_reaches_the_model(read):
    table = read("team,won,Margin %\na,72.5%,0.25\nb,10%,0.5\n").table
    assert table.columns[1].unit == "%"
    assert [note.column for note in table.notes if note.for_model] == ["won", "Margin %"]


def test_an_open_point_is_told_and_can_be_overruled(read):
    content = "day,weight\n03/04/2024,1.250\n"
    guessed = read(content)
    assert guessed.notes.count("cannot settle") == 2
    assert guessed.table.guessed == ["date_order", "decimal"]
    told = read(content, date_order="dmy", decimal=",")
    assert (told["day"], told["weight"]) == (["2024-04-03"], [1250])
    assert "cannot settle" not in told.notes


def test_other_columns_settle_an_open_point(read):
    reading = read("a\tb\tc\td\n03/04/2024\t25/04/2024\t1.250\t2,5\n")
    assert (reading["a"], reading["c"], reading.table.guessed) == (["2024-04-03"], [1250], [])


def test_an_option_that_the_values_rule_out_loses_nothing(read):
    reading = read("day,price\n25/04/2024,1.5\n03/04/2024,2.25\n", date_order="mdy", decimal=",")
    assert (reading["day"], reading["price"]) == (["2024-04-25", "2024-04-03"], [1.5, 2.25])
    assert "cannot be read month-first" in reading.notes and "allow no other" in reading.notes


@pytest.mark.parametrize(
    ("kind", "written", "meant"),
    [
        ("text", ["1.50", "N/A"], ["1.50", "N/A"]),
        ("integer", ["007", "x", "y"], [7, None, None]),
        ("integer", ["1", "2.5"], [1, 2.5]),
        ("date", ["45292", "2024-02"], ["2024-01-01", "2024-02-01"]),
        ("boolean", ["Yes", "no", "maybe"], [True, False, None]),
    ],
)
def test_the_user_sets_a_type(read_column, kind, written, meant):
    assert read_column(written, column_types={"value": kind})["value"] == meant


def test_decisions_settle_only_what_the_next_file_leaves_open(read):
    kept = read("Köln report\n\nday;zip;n;note\n25/04/2024;02139;1,5;1\n".encode("cp1252")).table.decisions
    reading = read("day,zip,n,note,city\n03/04/2024,10001,1.250,late,Köln\n", options=kept)
    assert [reading[name][0] for name in reading.names] == ["2024-04-03", "10001", 1250, "late", "Köln"]
    assert read("day,n\n04/25/2024,1.5\n", options=kept)["day"] == ["2024-04-25"]
    changed = kept.model_copy(update={"date_order": "mdy"})
    assert read("day,other\n03/04/2024,25/04/2024\n", options=changed)["day"] == ["2024-03-04"]
