"""A result is kept as a table: later questions use it, and replays and notebooks make it again."""

import nbformat
import pytest
from nbclient import NotebookClient

from agent import InputError
from agent.cli.main import main
from agent.tables.types import sources_at
from tests.workspace.script import fenced, sent

ROWS = "".join(f"{n},{'France' if n % 2 else 'Spain'},{n}k\n" for n in range(1, 13))
LEADS = f"id,country,size\n{ROWS}13,Frnace,ask\n14,Spain,big\n15,Spain,lots\n16,Spain,some\n12,Spain,12k\n"
CLEAN = """result = df.drop_duplicates().assign(
    country=lambda t: t['country'].replace({'Frnace': 'France'}),
    size=lambda t: pd.to_numeric(t['size'].str.removesuffix('k'), errors='coerce'))"""
COUNT = "result = sql('SELECT country, count(*) AS n FROM clean GROUP BY 1 ORDER BY 1')"


@pytest.fixture
def leads(tmp_path):
    (tmp_path / "leads.csv").write_text(LEADS)
    return tmp_path / "leads.csv"


@pytest.fixture
def cleaned(analyst, leads):
    return analyst.execute(CLEAN, leads)


@pytest.fixture
def counted(analyst, model, cleaned):
    analyst.keep(cleaned.id, "clean")
    model.reply(fenced(COUNT))
    return analyst.ask("How many leads has each country?", follows=cleaned.id, report=False)


def test_a_cleaning_tells_what_changed(cleaned):
    told = "\n".join(line.text for line in cleaned.method)
    assert "17 rows became 16; dropped: 1" in told and "'Frnace' → 'France'" in told
    assert "Values lost in size: 4, such as 'ask'" in told


def test_a_renamed_key_still_pairs_the_rows(analyst, leads):
    answer = analyst.execute(CLEAN + ".rename(columns={'id': 'lead'})", leads)
    assert any("'Frnace' → 'France'" in line.text for line in answer.method)


def test_later_questions_use_it_and_the_original_stays(analyst, workspace, model, cleaned, counted):
    assert (counted.status, counted.result[0]) == ("answered", {"country": "France", "n": 7})
    assert "use it instead" in sent(model.requests[0]) and "was kept from" in counted.assumptions[-1]
    tables = workspace.conversations.get(cleaned.conversation).dataset.tables
    assert [(table.name, table.rows) for table in tables] == [("leads", 17), ("clean", 16)]
    assert not workspace.runs.get(cleaned.id).stale

    model.respond = lambda messages: fenced("result = df['country'].nunique()")
    assert "and not clean" in analyst.ask("How many countries?", follows=cleaned.id, report=False).doubts[0]


def test_it_is_kept_by_asking(analyst, workspace, model, leads):
    model.respond = lambda messages: fenced(f"# keep: tidy\n{CLEAN}")
    answer = analyst.ask("Clean this file and keep it as tidy", leads, report=False)
    assert answer.assumptions == ["This result is kept as the table tidy, for later questions."]
    assert workspace.conversations.get(answer.conversation).dataset.tables[1].name == "tidy"


def test_a_replay_cleans_the_new_file_first_and_names_new_values(analyst, model, counted, tmp_path):
    analyst.save(counted.id, "by country")
    (tmp_path / "may.csv").write_text(LEADS + "17,Frnace,1k\n18,Spian,2k\n")
    again = analyst.replay("by country", tmp_path / "may.csv")
    assert [row["n"] for row in again.result] == [8, 9, 1] and len(model.requests) == 1
    assert any("has not met before (1): 'Spian'" in doubt for doubt in again.doubts)


def test_a_notebook_cleans_first(analyst, counted, tmp_path):
    analyst.export(counted.id, tmp_path / "a.ipynb")
    notebook = nbformat.read(tmp_path / "a.ipynb", 4)
    sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    assert "Frnace" in sources[2] and "('clean'," not in sources[0]
    NotebookClient(notebook).execute()  # this test's own code, and no model's
    [last] = [cell for cell in notebook.cells if cell.source == "result"]
    assert last.outputs[0].data["text/plain"].split()[-6:] == ["0", "France", "7", "1", "Spain", "9"]


def test_a_table_that_was_made_from_a_replaced_file_is_a_doubt(workspace, leads, cleaned, counted):
    leads.write_text(LEADS + "17,Spain,1k\n")
    workspace.conversations.add_files(cleaned.conversation, sources_at(leads))
    assert (
        "Make it again" in workspace.runs.wait(workspace.runs.execute(cleaned.conversation, COUNT)).doubts[0]
    )
    with pytest.raises(InputError, match="Run it again first"):
        workspace.runs.keep(cleaned.id, "clean")


def test_what_cannot_be_kept_is_refused_with_the_cause(analyst, leads, cleaned):
    for name, cause in (
        ("LEADS", "already has"),
        ("leads", "another name"),
        ("a/b", "no slash"),
        (" ", "name"),
    ):
        with pytest.raises(InputError, match=cause):
            analyst.keep(cleaned.id, name)
    with pytest.raises(InputError, match="one table"):
        analyst.keep(analyst.execute("len(df)", leads).id, "n")


@pytest.fixture
def kept(analyst, workspace):
    """Runs code in a run's conversation, and keeps the result."""

    def keep(beside, code, name):
        answer = workspace.runs.wait(workspace.runs.execute(beside.conversation, code))
        analyst.keep(answer.id, name)
        return answer

    return keep


def test_a_table_far_down_a_chain_knows_its_file_and_its_ancestors(
    analyst, workspace, model, counted, kept, leads
):
    analyst.keep(counted.id, "counts")
    with pytest.raises(InputError, match="made from clean"):
        kept(counted, "result = tables['counts']", "clean")
    leads.write_text(f"{LEADS}17,Spain,1k\n")
    model.respond = lambda messages: fenced("result = tables['counts']['n'].sum()")
    assert (
        "made before leads.csv" in analyst.ask("In all?", leads, follows=counted.id, report=False).doubts[0]
    )


def test_a_doubt_goes_with_what_is_kept_and_a_part_does_not_stand_for_the_whole(analyst, model, leads):
    model.respond = lambda messages: fenced("result = df[df['country'] != 'spain']")
    part = analyst.ask("All but Spain", leads, report=False)
    analyst.keep(part.id, "rest")
    model.respond = lambda messages: fenced("result = len(tables['rest'])")
    assert analyst.ask("How many?", follows=part.id, report=False).doubts == [f"rest: {part.doubts[0]}"]
    model.respond = lambda messages: fenced("result = len(df)")
    assert analyst.ask("And in all?", follows=part.id, report=False).doubts == []


def test_names_that_came_from_values_are_not_sent_under_strict(model, cleaned, kept, monkeypatch, capsys):
    kept(cleaned, "result = df.pivot_table(index='id', columns='country', aggfunc='size')", "wide")
    monkeypatch.setenv("ABACIST_PRIVACY", "strict")
    assert main(["ask", "How many?", "--continue", cleaned.id]) == 2
    assert "Remove wide.parquet" in capsys.readouterr().err and not model.requests


def test_a_cleaning_that_names_no_column_names_new_values_in_every_replay(analyst, leads):
    answer = analyst.execute("result = df.replace({'Frnace': 'France'})", leads)
    leads.write_text(f"{LEADS}17,Spian,1k\n")
    for _ in range(2):
        answer = analyst.replay(answer.id, leads)
        assert "Spian" in answer.doubts[0]


@pytest.mark.parametrize(
    ("code", "told"),
    [
        (f"{CLEAN}.rename(columns=str.title)", "'Frnace' → 'France'"),
        (f"{CLEAN}.rename(columns={{'size': 'thousands'}})", "Values lost in size: 4"),
        ("result = sql('SELECT DISTINCT * FROM df')", "17 rows became 16"),
    ],
)
def test_what_changed_is_told_under_new_names_and_in_sql(analyst, leads, code, told):
    assert any(told in line.text for line in analyst.execute(code, leads).method)
