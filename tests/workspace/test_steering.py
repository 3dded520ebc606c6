"""Review, editing, revising and branching."""

import pytest

from agent import Analyst, InputError
from tests.scripted_model import Error
from tests.workspace.script import BROKEN, LOSSY, PROSE, QUESTION, RIGHT, fenced, sent

NORTH = "result = df[df['region'] == 'North']['amount'].sum()"


def test_a_review_survives_a_restart_and_every_attempt_pauses(model, orders):
    model.reply(fenced(BROKEN), fenced(RIGHT))
    events = []
    with Analyst() as analyst:
        paused = analyst.ask(QUESTION, orders, review=True, report=False, on_event=events.append)
    assert (paused.status, paused.pending.kind, paused.pending.text) == ("needs_input", "review", BROKEN)
    assert "execute" not in {event.step for event in events}

    with Analyst() as analyst:
        assert analyst.resume(paused.id).pending.text == BROKEN
        assert analyst.resume(paused.id, approve=True).pending.text == RIGHT
        answer = analyst.resume(paused.id, approve=True)

    assert (answer.status, answer.result, answer.pending, len(model.requests)) == ("answered", 815, None, 2)


def test_edited_code_is_warned_about_but_not_overruled(analyst, model, orders):
    model.reply(fenced(RIGHT))
    paused = analyst.ask(QUESTION, orders, review=True, report=False)

    answer = analyst.resume(paused.id, code=LOSSY)

    assert (answer.status, answer.code, len(model.requests)) == ("doubtful", LOSSY, 1)


def test_a_typo_in_edited_code_goes_back_to_its_author(analyst, model, orders):
    model.reply(fenced(NORTH))
    paused = analyst.ask(QUESTION, orders, review=True, report=False)

    again = analyst.resume(paused.id, code=RIGHT + ")")
    assert (again.status, again.pending.text) == ("needs_input", RIGHT + ")")
    assert "SyntaxError" in again.attempts[0].error
    assert (analyst.resume(paused.id, code=RIGHT).result, len(model.requests)) == (815, 1)


def test_a_revision_that_meets_an_outage_keeps_the_prose_and_is_not_counted(workspace, conversation, model):
    model.reply(fenced(RIGHT), PROSE, Error(401))
    run_id = workspace.runs.wait(workspace.runs.ask(conversation, QUESTION)).id
    workspace.runs.wait(workspace.runs.resume(run_id, reply="shorter"))

    run = workspace.runs.get(run_id)
    assert (run.prose, run.revisions_left) == (PROSE, 5) and "key" in run.unrevised


def test_a_reply_is_listed_with_its_question(analyst, model, orders):
    model.reply("ASK: With returns?", fenced(RIGHT))
    answer = analyst.resume(analyst.ask(QUESTION, orders, report=False).id, reply="Yes")
    assert answer.assumptions == ["Asked “With returns?”, you replied: “Yes”"]


def test_an_export_never_overwrites_the_input(analyst, orders):
    before = orders.read_bytes()
    with pytest.raises(InputError, match="another name"):
        analyst.export(analyst.execute(RIGHT, orders).id, orders)
    assert orders.read_bytes() == before


def test_a_question_that_found_no_model_counts_in_the_totals(workspace, conversation, model):
    model.reply(Error(401))
    list(workspace.runs.follow(workspace.runs.ask(conversation, QUESTION)))
    assert [run.status for run in workspace.runs.finished_questions()] == ["failed"]


def test_a_value_that_the_data_lacks_is_named(analyst, model, orders):
    model.respond = lambda messages: "```sql\nSELECT avg(amount) FROM df WHERE region = 'Atlantis'\n```"
    answer = analyst.ask("The average in Atlantis?", orders, report=False)
    assert "'Atlantis' in region, which holds no such value" in answer.doubts[0]


def test_a_rejection_sends_the_comment_and_costs_no_attempt(analyst, model, orders):
    model.reply(fenced(RIGHT), fenced(NORTH))
    paused = analyst.ask(QUESTION, orders, review=True, report=False, max_attempts=1)

    assert analyst.resume(paused.id, reply="Only the North region").pending.text == NORTH
    answer = analyst.resume(paused.id, approve=True)

    assert (answer.status, answer.result) == ("answered", 475)
    assert "Only the North region" in sent(model.requests[1])


def test_a_finished_answer_is_rerun_as_a_new_run(analyst, model, orders):
    model.reply(fenced(RIGHT))
    first = analyst.ask(QUESTION, orders, report=False)

    edited = analyst.resume(first.id, code="result = df['amount'].sum() / 1000")
    broken = analyst.resume(first.id, code=BROKEN)

    assert (edited.result, broken.status, len(model.requests)) == (0.815, "failed", 1)
    assert analyst.resume(first.id) == first


def test_a_report_is_revised_five_times_with_its_figures_checked(analyst, model, orders):
    model.reply(fenced(RIGHT), PROSE, "Total: 999.", "Total: 815.", *["In all, 815."] * 4)
    first = analyst.ask(QUESTION, orders)

    revised = analyst.resume(first.id, reply="shorter, for the board")
    assert (revised.id, revised.result) == (first.id, 815)
    assert revised.report.startswith("Total: 815.")
    assert "shorter, for the board" in sent(model.requests[2])

    for _ in range(4):
        assert analyst.resume(first.id, reply="again").report.startswith("In all, 815.")
    with pytest.raises(InputError, match="5 times"):
        analyst.resume(first.id, reply="once more")


def test_a_branch_can_start_after_every_step_and_the_old_run_stays(workspace, model, conversation):
    model.respond = lambda messages: PROSE if "from the result" in messages[0]["content"] else fenced(RIGHT)
    run = workspace.runs.ask(conversation, QUESTION)
    original = workspace.runs.wait(run)
    points = workspace.runs.branch_points(run)
    assert [point.after for point in points] == ["ground", "generate", "execute", "validate", "settle"]

    for point in points:
        branch = workspace.runs.wait(workspace.runs.branch(run, point.number))
        assert (branch.result, branch.report) == (815, original.report)
        assert branch.usage.model_calls == (2 if point.after == "ground" else 1)

    assert workspace.runs.get(run).answer == original


def test_a_branch_takes_a_comment_or_a_review(workspace, model, conversation):
    model.reply(fenced(RIGHT), fenced(NORTH))
    run = workspace.runs.ask(conversation, QUESTION, report=False)
    workspace.runs.wait(run)

    assert workspace.runs.wait(workspace.runs.branch(run, 1, comment="Only the North region")).result == 475
    assert workspace.runs.wait(workspace.runs.branch(run, 2, review=True)).pending.text == RIGHT
    with pytest.raises(InputError, match="no 9"):
        workspace.runs.branch(run, 9)
