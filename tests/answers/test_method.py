from agent.workflow.explain.method import describe


def texts(task, run, code, question="?"):
    return [line.text for line in describe(task(question), run(code))]


def test_filters_are_told_with_their_rows_and_can_be_opened(task, run, rentals):
    trial = run(
        "rows = df[(df['insured'] == 'Yes') & ((df.age < 20) | (df.age >= 70))]\n"
        "result = rows['revenue'].mean()"
    )
    kept = len(rentals.query("insured == 'Yes' and (age < 20 or age >= 70)"))
    lines = describe(task("?"), trial)
    assert [line.text for line in lines] == [
        "Started from rentals: 1,360 rows",
        "Columns used: age, insured, revenue",
        f"Kept rows where insured is 'Yes' and (age is below 20 or age is at least 70): {kept} of 1,360",
        "Took the average of revenue",
    ]
    assert trial.execution.steps[lines[2].step].rows_out == kept


def test_joins_and_groups_tell_the_rows_they_lose(task, run, rentals):
    code = "result = df.merge(tables['boats'], on='boat').groupby('guide')['qty'].sum().nlargest(2)"
    rafts = (rentals.boat == "Raft").sum()
    *_, join, group, total, pick = texts(task, run, code)
    assert join.endswith(f"1,360 rows became {1360 - rafts:,}; {rafts} had no match and were left out")
    assert "by guide: 3 groups" in group
    assert group.endswith("rows have none and were left out")
    assert (total, pick) == ("Took the total of qty", "Kept the 2 highest")


def test_masks_in_variables_queries_and_sql_are_put_in_words(task, run):
    assert "Tested whether the year of day is 2023" in texts(
        task, run, "m = df.day.dt.year == 2023\nresult = m.sum()"
    )
    assert (
        "where age is above 30 and qty is 2:"
        in texts(task, run, "result = len(df.query('age > 30 & qty == 2'))")[2]
    )
    assert texts(task, run, "result = sql('select count(*) from rentals where age <= 30')")[-1].endswith(
        "age is at most 30"
    )


def test_a_chinese_question_gets_a_chinese_account(task, run):
    assert (
        texts(task, run, "result = (df.revenue / df.qty).max()", "最高单价是多少？")[-1]
        == "计算 (revenue ÷ qty) 的最大值"
    )
