import pandas as pd
import pytest

from agent.messages import Language


def sql(query):
    return f'result = sql("""{query}""")'


WRONG = [
    ("result = len(df[df['insured'] == 'yes'])", "absent_value", "fault", "'Yes'"),
    (sql("select count(age) from df where INSURED = 'yes'"), "absent_value", "fault", "'Yes'"),
    ("result = len(df[df.insured.str.lower() == 'Yes'])", "absent_value", "fault", "case=False"),
    ("result = 'canoe' in df.boat.values", "absent_value", "fault", "'Canoe'"),
    ("result = df[df.gender == 'female'].age.mean()", "absent_value", "doubt", "'F'"),
    ("result = int((df.age == '30').sum())", "absent_value", "doubt", "numbers"),
    (sql("select sum(qty) from df where harbour = 'North'"), "absent_value", "doubt", "'North Quay'"),
    (sql("select count(*) from df where harbour like '%quay%'"), "absent_value", "doubt", "ILIKE"),
    ("x = 'kayak'\nresult = sql(f\"from df where boat = '{x}'\")", "absent_value", "fault", "'Kayak'"),
    ("total = df.revenue.sum()", "empty", "fault", "result ="),
    ("result = df.revenue.sum() * np.nan", "empty", "doubt", "missing values"),
    ("result = df[df.age > 200].revenue.sum()", "empty", "doubt", "Filter only"),
    (sql("select avg(revenue) from df where age > 200"), "empty", "doubt", "Filter only"),
    (sql("select count(*) from df where day > current_date + 9999"), "empty", "doubt", "dates"),
    (sql("select boat from df where age > 200"), "empty", "doubt", "Filter only"),
    ("result = (df.revenue / (df.qty - 1)).mean()", "infinite", "doubt", "divisor"),
    (sql("select max(revenue / (qty - 1)) from df"), "infinite", "doubt", "divisor"),
    ("df = pd.DataFrame({'revenue': [1, 2]})\nresult = df.revenue.sum()", "typed_in", "fault", "`df`"),
    (sql("select 42"), "typed_in", "fault", "`df`"),
    ("result = df.merge(tables['boats']).revenue.sum()", "join", "doubt", "how='left'"),
    ("result = tables['boats'].merge(df).revenue.sum()", "join", "doubt", "how='left'"),
    (sql("select sum(revenue) from df join boats using (boat)"), "join", "doubt", "LEFT JOIN"),
    (sql("select sum(revenue) from boats b join df d on b.boat = d.boat"), "join", "doubt", "LEFT JOIN"),
    ("few = df.head(50)[['boat']]\nresult = df.merge(few).revenue.sum()", "join", "doubt", "one row"),
    (
        sql("with few as (select boat from df limit 50) select sum(qty) from df join few using (boat)"),
        "join",
        "doubt",
        "one row",
    ),
    ("result = df.groupby('guide').revenue.sum()", "missing_key", "doubt", "dropna=False"),
    (
        sql("select guide, count(*) from df group by 1 order by 2 desc limit 4"),
        "missing_key",
        "doubt",
        "NOT NULL",
    ),
    ("result = df.groupby(df.day.dt.year).revenue.sum()", "partial_period", "doubt", ""),
    ("result = df.resample('ME', on='day').revenue.sum()", "partial_period", "doubt", ""),
    (
        "y = df.day.dt.year\nresult = df[y == 2024].qty.sum() - df[y == 2023].qty.sum()",
        "partial_period",
        "doubt",
        "",
    ),
    (sql("select date_trunc('quarter', day) q, sum(qty) from df group by q"), "partial_period", "doubt", ""),
    (sql("select strftime(day, '%Y-%m'), count(*) from df group by all"), "partial_period", "doubt", ""),
    ("result = df['revenue'].idxmax()", "silent_pandas", "doubt", "df.loc"),
    ("result = ((df.qty > 1) & df.qty < 9).sum()", "silent_pandas", "doubt", "brackets"),
    ("df.dropna()\nresult = df.revenue.sum()", "silent_pandas", "doubt", "df = df.dropna"),
    ("result = [c for c in df if df[c].dtype == object] + [1]", "silent_pandas", "doubt", "is_string"),
    ("result = (df.day.astype('int64') // 10**9).max()", "silent_pandas", "doubt", "total_seconds"),
    ("plt.subplots()\nresult = df.groupby('boat').revenue.sum()", "chart", "doubt", ".plot"),
    ("df.to_csv('out.csv')\nresult = 'Saved'", "lost_file", "doubt", "`result`"),
    ("x = 1\nresult = df['Revenu'].sum()", "execution", "fault", "are 'revenue'."),
    ("result = df['power']", "execution", "fault", "tables['boats']"),
    ("result = df.append(df)", "execution", "fault", "pd.concat"),
    ("result = (", "execution", "fault", "complete"),
    ("result = bool(sql('select max(age) from df') > 3)", "execution", "fault", ".iloc[0, 0]"),
    (sql("select sum(revenu) from df"), "execution", "fault", 'are "revenue".'),
    (sql("select d.revenu from df d"), "execution", "fault", 'are "revenue".'),
    (sql('select age from df where boat = "Canoe" '), "execution", "fault", "single quotes: 'Canoe'"),
    (sql("select power from df"), "execution", "fault", 'table "boats"'),
    (sql("select * from rental"), "execution", "fault", '"df", "boats"'),
    (sql("select boat, max(age) from df"), "execution", "fault", "ORDER BY x DESC"),
    (sql("select * from df where age > avg(age)"), "execution", "fault", "subquery"),
    (sql("select max(count(*)) from df"), "execution", "fault", "two steps"),
    (sql("select sum(boat) from df"), "execution", "fault", "TRY_CAST"),
    (sql("select * from df where day = '2024-01'"), "execution", "fault", "whole dates"),
    (sql("select top 3 * from df"), "execution", "fault", "LIMIT"),
]
RIGHT = [
    "result = df[df.insured.str.lower().isin(['yes', 'y'])].age.mean()",
    "df['insured'] = df.insured.str.upper()\nresult = df[df['insured'] == 'YES'].age.mean()",
    "result = df[df.boat != 'Unknown'].age.mean()",
    "result = int(df.harbour.str.contains('quay', case=False).sum())",
    "result = len(df[df['age'] > 100])",
    "result = len(df[(df.boat == 'Raft') & (df.age > 79) & (df.harbour == 'Reedham')])",
    "result = df[(df.age - df.age.mean()).abs() > 3 * df.age.std()]",
    "result = df.groupby(df.day.dt.year).revenue.mean()",
    "d = df[df.day.dt.year == 2023]\nresult = d.groupby(d.day.dt.month).revenue.sum()",
    "result = df.groupby('boat').sum(numeric_only=True)",
    "df.qty.plot()\nplt.savefig('qty.png')",
    sql("select sum(revenue) from df where year(day) = 2024 and month(day) = 3"),
    sql("select count(*) > 0 from df where age > 100"),
    sql("select count(*) from df where age = '30' and lower(boat) = 'canoe' and harbour ilike 'old%'"),
    sql("select count(*) from (select upper(boat) as boat from df) where boat = 'CANOE'"),
    sql("select power, sum(qty) from df left join boats using (boat) group by 1"),
    sql("select count(*) from df a join df b on a.day = b.day and a.rental_id < b.rental_id"),
    sql("select count(*) from df a where age > (select avg(age) from df b where a.boat = b.boat)"),
    sql("select month(day), sum(qty) from df where year(day) = 2023 group by 1"),
    sql("select count(*) from df where harbour like 'Old_Mill'"),
    sql("summarize df"),
    sql("with rentals as (select * from main.rentals) select count(*) from rentals"),
    sql("select count(*) from information_schema.columns where table_name = 'df'"),
    "df = sql('select * from df')\nresult = len(df)",
]


@pytest.mark.parametrize(("code", "check", "severity", "cure"), WRONG)
def test_a_wrong_answer_is_caught_with_its_cure(findings, code, check, severity, cure):
    [finding] = findings(code)
    assert (finding.check, finding.severity) == (check, severity)
    assert cure in finding.cure.text


@pytest.mark.parametrize("code", RIGHT)
def test_a_right_answer_draws_no_finding(findings, code):
    assert findings(code) == []


def test_the_user_is_told_of_a_value_that_is_not_there(findings):
    [doubt] = findings("result = df[df.harbour == 'Atlantis'].revenue.mean()")
    assert doubt.severity == "doubt"
    assert str(doubt.message) == "The code looks for 'Atlantis' in harbour, which holds no such value."


def test_an_absent_value_among_others_counts_if_the_user_typed_it(findings):
    code = sql("select sum(qty) from df where harbour in ('Reedham', 'Atlantis')")
    assert findings(code) == []
    assert [each.check for each in findings(code, "Reedham and Atlantis?")] == ["absent_value"]


def test_a_name_with_a_space_is_to_be_quoted(findings, read):
    dataset = read(spaced=pd.DataFrame({"unit price": [1, 2], "n": [3, 4]}))
    [fault] = findings(sql("select sum(unit price) from df"), dataset=dataset)
    assert fault.cure.private.endswith('double quotes: "unit price".')


def test_a_change_to_a_copy_is_a_fault(findings):
    first, *_ = findings("df['revenue'].fillna(0, inplace=True)\nresult = df.revenue.sum()")
    assert first.severity == "fault"
    assert "Assign in one step" in first.cure.text


@pytest.mark.parametrize(
    "code",
    [
        "result = len(df[df.harbour == 'reedham'])",
        "result = float(df.harbour.min() + df.harbour.max())",
        "result = df[df.harbour.max()]",
        "result = df.harbour.sort_values(ascending=False).sum()",
        sql("select harbour::int from df where harbour > 'P'"),
        sql("select count(*) from df where harbour = 'Atlantis'"),
        "result = sql(f'select {df.harbour.max()} from df')",
        "raise type(df.harbour.max(), (Exception,), {})()",
    ],
)
def test_a_strict_cure_holds_no_value_from_the_data(findings, code):
    cures = [finding.cure for finding in findings(code)]
    assert any("Reedham" in cure.text for cure in cures)
    assert not any("Reedham" in cure.private for cure in cures)


def test_a_finding_can_be_worded_in_any_language(findings):
    [fault] = findings("result = 5")
    assert Language.ZH.word(fault.message) == "代码没有读取数据，结果不是从数据算出的。"


@pytest.mark.parametrize(
    "code",
    [
        "result = df.age" + " + df.age" * 400,
        "a = df\nb = a\na = b\nresult = a[a.age > 10 ** 400 // 10 ** 399].shape",
        "x = 10\nresult = len(df.query('age > @x and `rental_id` not in []'))",
        "result = {**{'a': df.age.isin([]).sum()}, 'b': df.loc[()].shape, 'c': 1e999}",
    ],
)
def test_odd_code_is_checked_without_error(findings, code):
    assert all(str(finding.message) for finding in findings(code))


def test_a_total_of_nothing_but_missing_values_is_not_passed_off_as_zero(read, findings):
    dataset = read(visits=pd.DataFrame({"site": ["Mill", "Quay", "Quay"], "visits": [None, 4, 7]}))
    [doubt] = findings("result = df[df['site'] == 'Mill']['visits'].sum()", dataset=dataset)
    assert "visits is missing in these rows" in str(doubt.message)
