import pytest

from agent import InputError, ReadOptions
from agent.workspace.replay.fixed_dates import fixed_dates
from tests.workspace.script import ORDERS, QUESTION, RIGHT, fenced

DAY_FIRST = "x,day\n1,25/04/2025\n"


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_a_saved_analysis_runs_on_a_new_file_with_no_model(analyst, workspace, model, orders, write):
    model.reply(fenced("result = tables['orders']['amount'].sum()"), "Orders came to 815.")
    first = analyst.ask(QUESTION, orders)
    analyst.save(first.id, "weekly total")
    workspace.conversations.delete(first.conversation)

    again = analyst.replay("weekly total", write("export (2).csv", ORDERS + "2025-03-30,West,Kettle,5\n"))

    assert (again.status, again.result, again.usage.model_calls) == ("answered", 820, 0)
    assert "820" in again.report
    assert "815" not in again.report
    assert len(model.requests) == 2
    assert [(saved.name, saved.files) for saved in workspace.analyses.all()] == [
        ("weekly total", ["orders.csv"])
    ]


def test_tables_keep_their_names_whatever_the_order_of_the_files(analyst, orders, write):
    prices = "product,price\nKettle,2\nToaster,3\nBlender,4\n"
    code = "m = df.merge(tables['prices'])\nresult = (m['amount'] * m['price']).sum()"
    first = analyst.execute(code, [orders, write("prices.csv", prices)])

    again = analyst.replay(first.id, [write("a.csv", prices), write("b.csv", ORDERS)])

    assert (again.status, again.result) == ("answered", first.result)


@pytest.mark.parametrize(
    ("old", "new", "code", "expected"),
    [
        (
            "day;n;zip\n04/25/2025;1,5;02139\n04/26/2025;2.000,5;02140\n",
            "day;n;zip\n05/03/2025;1.250;60614\n05/04/2025;3;60615\n",
            "{'month': df['day'].dt.month[0], 'n': df['n'].sum(), 'zip': df['zip'][0]}",
            {"month": 5, "n": 1253, "zip": "60614"},
        ),
        (DAY_FIRST, "Weekly export\n\nx;day\n1;05/03/2025\n", "df['day'].dt.month[0]", 3),
    ],
    ids=["month first, a decimal comma and codes", "day first, under a new title and separator"],
)
def test_reading_decisions_are_kept_where_the_new_file_leaves_them_open(
    analyst, write, old, new, code, expected
):
    first = analyst.execute(code, write("old.csv", old))

    again = analyst.replay(first.id, write("new.csv", new))

    assert (again.status, again.result) == ("answered", expected)


def test_a_decision_that_the_new_file_contradicts_gives_way(analyst, write):
    first = analyst.execute("df['day'].dt.month.tolist()", write("old.csv", DAY_FIRST))

    again = analyst.replay(first.id, write("new.csv", "x,day\n1,04/25/2025\n2,05/06/2025\n"))

    assert (again.status, again.result) == ("answered", [4, 5])
    assert any("month-first" in note for note in again.notes)


def test_the_users_overrides_are_kept(analyst, write):
    first = analyst.execute("len(df)", write("old.csv", "a,b\nc,d\n"), read=ReadOptions(header_row=0))

    assert analyst.replay(first.id, write("new.csv", "a,b\nc,d\ne,f\n")).result == 3

    typed = ReadOptions(column_types={"code": "text"})
    first = analyst.execute("df['code'][0]", write("old.csv", "x,code\na,7\n"), read=typed)

    assert analyst.replay(first.id, write("new.csv", "x,code\na,8\n")).result == "8"
    assert "'code' of old is missing" in analyst.replay(first.id, write("new.csv", "x,y\na,8\n")).error


def test_a_changed_schema_is_named_column_by_column(analyst, orders, write):
    first = analyst.execute(RIGHT, orders)

    again = analyst.replay(first.id, write("new.csv", "day,region,product,net\nsoon,North,Kettle,1\n"))

    assert (again.status, again.result) == ("failed", None)
    assert "'amount' of orders is missing" in again.error
    assert "'net' of orders is new" in again.error
    assert "'day' of orders was date and is now text" in again.error


def test_fixed_dates_and_the_checks_warn_again(analyst, model, orders, write):
    model.reply(
        fenced("result = df[(df['day'] >= '2025-03-01') & (df['region'] == 'North')]['amount'].sum()")
    )
    first = analyst.ask("Total amount in the North since 2025-03-01", orders, report=False, max_attempts=1)

    again = analyst.replay(first.id, write("new.csv", ORDERS.replace("North", "Nord")))

    assert again.status == "doubtful"
    assert any("fixed dates (2025-03-01)" in doubt for doubt in again.doubts)
    assert any("North" in doubt for doubt in again.doubts)


def test_only_an_answer_can_be_saved(analyst, orders):
    with pytest.raises(InputError, match="has no answer"):
        analyst.save(analyst.execute("1 / 0", orders).id, "broken")
    with pytest.raises(InputError, match="no run or saved analysis"):
        analyst.replay("broken", orders)


def test_fixed_dates_are_told_from_other_numbers():
    assert fixed_dates("df[df.day.between('2024-01-01', '2024-03-31') & (df.day.dt.year == 2023)]") == [
        "2024-01-01",
        "2024-03-31",
        "2023",
    ]
    assert fixed_dates("sql('select * from t where year(day) = 2022')") == ["2022"]
    assert fixed_dates("df[df.revenue > 2000].plot(title='Since 2024-01')") == []
    assert fixed_dates("not python (") == []
