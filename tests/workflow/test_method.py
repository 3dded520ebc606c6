import pytest

from agent.messages import Language
from agent.workflow.explain.method import describe, describe_briefly


def texts(task, run, code, question="?"):
    return [line.text for line in describe(task(question), run(code))]


def test_filters_are_told_with_their_rows_and_can_be_opened(task, run, rentals):
    attempt = run(
        "rows = df[(df['insured'] == 'Yes') & ((df.age < 20) | (df.age >= 70))]\n"
        "result = rows['revenue'].mean()"
    )
    kept = len(rentals.query("insured == 'Yes' and (age < 20 or age >= 70)"))
    lines = describe(task("?"), attempt)
    assert [line.text for line in lines] == [
        "Started from rentals: 1,360 rows",
        "Columns used: age, insured, revenue",
        f"Kept rows where insured is 'Yes' and (age is below 20 or age is at least 70): {kept} of 1,360",
        "Took the average of revenue",
    ]
    assert attempt.execution.steps[lines[2].step].rows_out == kept


def test_joins_and_groups_tell_the_rows_they_lose(task, run, rentals):
    code = "result = df.merge(tables['boats'], on='boat').groupby('guide')['qty'].sum().nlargest(2)"
    rafts = (rentals.boat == "Raft").sum()
    *_, join, group, total, pick = texts(task, run, code)
    assert join.endswith(f"1,360 rows became {1360 - rafts:,}; {rafts} had no match and were left out")
    assert "by guide: 3 groups" in group
    assert group.endswith("rows have none and were left out")
    assert (total, pick) == ("Took the total of qty", "Kept the 2 highest")


def test_masks_in_variables_and_queries_are_put_in_words(task, run):
    assert "Tested whether the year of day is 2023" in texts(
        task, run, "m = df.day.dt.year == 2023\nresult = m.sum()"
    )
    assert (
        "where age is above 30 and qty is 2:"
        in texts(task, run, "result = len(df.query('age > 30 & qty == 2'))")[2]
    )


def test_sql_is_told_with_the_rows_that_its_joins_and_filters_leave(task, run, rentals):
    attempt = run(
        '''result = sql("""WITH young AS (SELECT * FROM df WHERE "age" <= 30 AND guide IS NOT NULL)
        SELECT b.power, round(avg(revenue / qty), 2) AS price FROM young y JOIN boats b ON y.boat = b.boat
        GROUP BY 1 HAVING count(*) > 5 ORDER BY price DESC LIMIT 2""")'''
    )
    young = rentals[(rentals.age <= 30) & rentals.guide.notna()]
    rafts = (young.boat == "Raft").sum()
    lines = describe(task("?"), attempt)
    assert [line.text for line in lines] == [
        "Started from rentals: 1,360 rows",
        "Started from boats: 4 rows",
        "Columns used: boat, power, guide, age, qty, revenue",
        f"Kept rows where age is at most 30 and guide is not missing: {len(young)} of 1,360",
        f"Joined two tables on boat: {len(young)} rows became {len(young) - rafts}; "
        f"{rafts} had no match and were left out",
        "Grouped by power",
        "Took the average of (revenue ÷ qty)",
        "Kept the groups where the number of rows > 5",
        "Kept the 2 highest by the average of (revenue ÷ qty)",
    ]
    assert [line.step for line in lines[3:5]] == [0, 1]


@pytest.mark.parametrize(
    ("code", "line"),
    [
        (
            "result = df[df.insured == 'Yes'].groupby('boat').qty.mean().idxmax()",
            "Kept rows where insured is 'Yes'; grouped by boat; took the average of qty; kept the highest",
        ),
        (
            "result = sql('select boat from df group by boat order by sum(revenue) limit 1')",
            "Grouped by boat; kept the lowest by the total of revenue",
        ),
        ("result = bool(df.age.mean() > 35)", "Tested whether the average of age > 35"),
        ("result = sql('select median(age) > 35 from df')", "Tested whether the median of age > 35"),
        (
            "result = sql('select count(distinct boat) from df')",
            "Took the number of different values of boat",
        ),
        (
            "result = df.sort_values('age', ascending=False).head(3).qty",
            "Sorted by age, highest first; kept the first 3; using qty",
        ),
        ("result = len(tables['boats'])", "Counted the rows; using boats"),
        (
            "result = sql('select max(n) as n from (select count(*) as n from df group by boat)')",
            "Grouped by boat; counted the rows; took the highest value of the number of rows",
        ),
        (
            "result = sql('from df where age > (select avg(age) from df where qty = 1)')",
            "Kept rows where age > the average of age (where qty is 1)",
        ),
        ("result = 5", ""),
    ],
)
def test_a_reading_is_one_line_without_counts(task, run, code, line):
    assert describe_briefly(task("?"), run(code), Language.EN) == line


def test_a_chinese_question_gets_a_chinese_account(task, run):
    assert (
        texts(task, run, "result = (df.revenue / df.qty).max()", "最高单价是多少？")[-1]
        == "计算 (revenue ÷ qty) 的最大值"
    )
