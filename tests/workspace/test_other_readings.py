import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from agent import ReadOptions
from agent.tables.grid import Row
from agent.tables.layout.marks import marks_of
from agent.tables.types import SheetChoices, sources_at
from tests.workspace.script import QUESTION, RIGHT, fenced

DATES = "day,amount\n01/03/2024,1\n02/03/2024,20\n03/04/2024,300\n03/05/2024,4000\n"
MARCH = "result = df[df['day'].dt.month == 3]['amount'].sum()"


@pytest.fixture
def write(tmp_path):
    def write(text, name="sales.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("text", "code", "both"),
    [
        (DATES, MARCH, {4300, 21}),
        ("item,amount\na,1.250\nb,2.500\nc,2.750\n", RIGHT, {6.5, 6500}),
        ("item,amount\na,100\nb,200\nTotal,301\n", RIGHT, {601, 300}),
        ("item,amount\n1.1,1\n1.2,2\n1.10,3\n1.20,4\n", "result = df['item'].nunique()", {2, 4}),
    ],
)
def test_a_point_that_changes_the_result_shows_both_and_one_choice_settles_it(
    analyst, write, text, code, both
):
    answer = analyst.execute(code, write(text))
    assert answer.status == "doubtful" and "two ways" in answer.doubts[0]
    assert {each.result for each in answer.alternatives} == both
    assert answer.alternatives[0].result == answer.result

    settled = analyst.resume(answer.id, choose=2)
    assert (settled.status, settled.result) == ("answered", answer.alternatives[1].result)
    later = analyst.replay(settled.id, write(text, "later.csv"))
    assert (later.status, later.result) == ("answered", settled.result)


def test_the_reading_that_was_used_can_be_confirmed(analyst, write):
    answer = analyst.execute(MARCH, write(DATES))
    settled = analyst.resume(answer.id, choose=1)
    assert (settled.status, settled.result, settled.alternatives) == ("answered", answer.result, [])


def test_a_point_that_changes_nothing_adds_nothing(analyst, write):
    answer = analyst.execute(RIGHT, write(DATES))
    assert (answer.status, answer.result, answer.alternatives) == ("answered", 4321, [])


@pytest.mark.parametrize(
    "code", ["df.sort_values('day').amount", "sql('select amount from df order by day')"]
)
def test_a_point_that_changes_only_the_order_of_a_sorted_result_is_a_doubt(analyst, write, code):
    answer = analyst.execute(code, write("day,amount\n01/03/2024,1\n02/01/2024,20\n"))
    assert (answer.status, len(answer.alternatives)) == ("doubtful", 2)


def rows(amounts):
    return "item,amount\n" + "".join(f"i{n},{amount}\n" for n, amount in enumerate(amounts))


def test_lost_values_are_a_doubt_only_where_the_code_uses_their_column(analyst, write):
    file = write(rows([5] * 97 + ["ERROR"] * 3))
    answer = analyst.execute(RIGHT, file)
    assert answer.status == "doubtful" and "3" in answer.doubts[0]
    assert analyst.execute("df['item'].nunique()", file).status == "answered"


def test_code_that_reads_the_cells_as_written_has_lost_none(analyst, write):
    answer = analyst.execute(
        "len(df[df['amount as written'] == 'Ground'][['amount']])", write(rows([5] * 9 + ["Ground"]))
    )
    assert (answer.status, answer.result) == ("answered", 1)


def test_a_replay_leaves_out_the_row_that_the_user_dropped(analyst, write):
    file = write("item,amount\na,1\nTest,50\nb,2\n")
    dropped = [marks_of([Row(3, ["Test", "50"])])[3]]
    first = analyst.execute(RIGHT, file, read=ReadOptions(sheets={"": SheetChoices(dropped=dropped)}))
    again = analyst.replay(first.id, write("item,amount\nTest,70\na,10\nc,20\n", "may.csv"))
    assert (first.result, again.result, again.status) == (3, 30, "answered")


def test_sql_sees_the_same_types_in_a_parquet_file_that_was_not_rewritten(analyst, tmp_path):
    columns = {"day": [datetime.date(2024, 1, 2)], "n": pa.array([2**30], pa.int32())}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    code = "sql('SELECT typeof(day), n * n FROM df').iloc[0].tolist()"
    assert analyst.execute(code, tmp_path / "a.parquet").result[0] == "TIMESTAMP"


@pytest.mark.parametrize("amounts", [[100] * 5 + ["1,000"] * 5, [5] * 52 + ["ERROR"] * 48])
def test_a_replay_that_would_lose_rows_or_values_fails_and_names_its_file(analyst, write, amounts):
    first = analyst.execute(RIGHT, write(rows([1, 2, 3])))
    again = analyst.replay(first.id, write(rows(amounts), "week2.csv"))
    assert (again.status, again.result) == ("failed", None)
    assert "week2.csv" in again.error


@pytest.mark.parametrize("code", ["df.dropna()['qty'].sum()", "df.iloc[:, 2].sum() / df['qty'].sum()"])
def test_lost_values_are_a_doubt_where_the_code_reaches_their_column_without_its_name(analyst, write, code):
    file = write("item,qty,amount\n" + "".join(f"i{n},1,{5 if n > 2 else 'ERROR'}\n" for n in range(50)))
    assert "amount" in analyst.execute(code, file).doubts[0]


@pytest.mark.parametrize("code", ["df.amount.sum() / np.float64(0)", "df.assign(r=1 / (df.amount - 1))"])
def test_a_script_is_told_of_infinity_also_past_the_rows_shown(analyst, write, code):
    assert "infinity" in analyst.execute(code, write(rows([2] * 300 + [1]))).doubts[0]


def test_a_replaced_file_is_told_and_what_was_computed_on_it_is_doubted(analyst, model, write, tmp_path):
    model.reply(fenced(RIGHT), fenced(RIGHT))
    first = analyst.ask(QUESTION, write(rows([1, 2])), report=False)
    later = analyst.ask("And now?", write(rows([100, 200])), follows=first.id, report=False)
    assert (later.status, later.result) == ("answered", 300)
    assert any(note.startswith("sales.csv was replaced") for note in later.notes)

    edited = analyst.resume(first.id, code=f"{RIGHT} + 0")
    assert (edited.status, edited.result) == ("doubtful", 3) and "since been replaced" in edited.doubts[0]
    analyst.export(first.id, tmp_path / "old.md")
    assert "since been replaced" in (tmp_path / "old.md").read_text()


def test_an_answer_names_its_data(analyst, write):
    first = analyst.execute(MARCH, write(DATES, "week1.csv"), read=ReadOptions(date_order="dmy"))
    told = [
        line.text for line in analyst.replay(first.id, write(DATES + "04/03/2024,5\n", "week2.csv")).method
    ]
    assert told[0] == "Started from week2: 5 rows"
    assert told[-1].startswith("Data: week2.csv, version ") and told[-1].endswith("date order 'dmy'")
    assert told[-1].split()[3] != first.method[-1].text.split()[3]


@pytest.mark.own_sandboxes
def test_an_answer_on_earlier_data_is_marked_and_can_be_run_again(workspace, write):
    conversation = workspace.conversations.create(sources_at(write(rows([1, 2])))).id
    first = workspace.runs.wait(workspace.runs.execute(conversation, RIGHT)).id
    assert not workspace.runs.get(first).stale

    workspace.conversations.add_files(conversation, sources_at(write(rows([1, 2, 4]))))
    again = workspace.runs.wait(workspace.runs.again(first))
    assert (again.result, workspace.runs.get(first).answer.result) == (7, 3)
    assert (workspace.runs.get(first).stale, workspace.runs.get(again.id).stale) == (True, False)

    workspace.conversations.add_files(conversation, sources_at(write("x,y\n1,2\n", "other.csv")))
    assert workspace.runs.get(again.id).stale


def test_an_edit_drops_the_old_codes_assumptions_and_keeps_a_replays_doubts(analyst, model, orders):
    model.reply(fenced("# Since March\nresult = df[df['day'] >= '2025-03-01']['amount'].sum()"))
    first = analyst.ask(QUESTION, orders, report=False)
    edited = analyst.resume(first.id, code=f"# Since March\n# Every order\n{RIGHT}")
    assert (first.assumptions, edited.assumptions) == (["Since March"], ["Every order"])

    replayed = analyst.replay(first.id, orders)
    assert replayed.doubts and analyst.resume(replayed.id, code=first.code + " + 0").doubts == replayed.doubts


def test_a_huge_cell_is_not_stored_with_each_question(workspace, write):
    conversation = workspace.conversations.create(
        sources_at(write(f"note,amount\n{'x' * 100_000},1\nshort,2\n"))
    )
    assert len(conversation.dataset.model_dump_json()) < 10_000
