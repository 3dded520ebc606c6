"""Commands that run code: ask, exec, resume, replay and branch."""

import gc
from argparse import ArgumentTypeError, Namespace
from importlib import import_module
from pathlib import Path

from agent.cli.arguments import Commands, add_command, add_files, names_data, read_code, read_options, sources
from agent.cli.opening import open_workspace
from agent.cli.terminal import StatusLine, err, print_json, print_table
from agent.errors import InputError


def register(commands: Commands) -> None:
    parser = add_command(commands, "ask", ask, "answer a question about files", json=True)
    parser.add_argument("question", metavar="QUESTION")
    add_files(parser)
    parser.add_argument(
        "--continue", dest="follows", metavar="ID", help="follow up on that run; files join its conversation"
    )
    parser.add_argument(
        "--effort",
        choices=["quick", "thorough"],
        default="quick",
        help="thorough investigates step by step (default: %(default)s)",
    )
    parser.add_argument("--no-report", action="store_true", help="give the result without prose")
    parser.add_argument("--max-attempts", metavar="N", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--review", action="store_true", help="pause before any code runs")

    parser = add_command(
        commands, "exec", execute, "run your own code in the sandbox, with no model", json=True
    )
    parser.add_argument("script", metavar="SCRIPT", help="Python that sets `result`; - is standard input")
    add_files(parser)

    parser = add_command(
        commands, "resume", resume, "go on with a paused or stopped run, or change a finished one", json=True
    )
    parser.add_argument("id", metavar="ID")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--choose", type=int, metavar="N", help="of two calculations that differ, take and confirm 1 or 2"
    )
    choice.add_argument(
        "--approve", action="store_true", help="run the code that waits for review, or accept a cost"
    )
    choice.add_argument(
        "--code", metavar="FILE", help="run this code instead; outside a review, as a new run"
    )
    choice.add_argument(
        "--reply",
        metavar="TEXT",
        help="reject the code, answer a question back, steer an investigation, or revise the report",
    )

    parser = add_command(
        commands, "replay", replay, "run the same code on new files, with no model", json=True
    )
    parser.add_argument(
        "analysis",
        metavar="ID|NAME",
        help="a run, a saved analysis or a report; with no FILE, its database is read afresh",
    )
    add_files(parser)
    parser.add_argument(
        "--set",
        metavar="NAME=VALUE",
        type=_pair,
        action="append",
        help="a value that the code marks with param; may be repeated",
    )
    parser.add_argument(
        "--rename",
        metavar="OLD=NEW",
        type=_pair,
        action="append",
        help="a column's new name, which is remembered",
    )
    parser.add_argument("--rewrite", action="store_true", help="have the model write the prose")
    parser.add_argument("--out", metavar="FILE", type=Path, help="export the new answer or report")

    parser = add_command(commands, "branch", branch, "start a new run from a step of an old one", json=True)
    parser.add_argument("id", metavar="ID")
    parser.add_argument("point", metavar="POINT", type=int, nargs="?", help="leave out to list the points")
    parser.add_argument("--reply", metavar="TEXT", help="what to do differently")
    parser.add_argument("--review", action="store_true", help="pause before any code runs")


def ask(arguments: Namespace) -> int:
    from agent.cli.following import follow_run
    from agent.workflow.grounding.survey import survey_ahead
    from agent.workspace.inputs import check_question

    check_question(arguments.question, arguments.effort, arguments.max_attempts)
    if not names_data(arguments) and arguments.follows is None:
        raise InputError("Give a file after the question, or --continue ID to follow up on a run.")
    _refuse_options_without_data(arguments)
    with open_workspace() as workspace:
        if arguments.follows is None:
            with StatusLine() as status, sources(arguments, workspace, status) as files:
                conversation = workspace.conversations.create(files, status.show).id
        else:
            conversation = workspace.runs.get(arguments.follows).answer.conversation
            if names_data(arguments):
                with StatusLine() as status, sources(arguments, workspace, status) as files:
                    workspace.conversations.add_files(conversation, files, status.show)
        survey_ahead(workspace.conversations.get(conversation).dataset.tables[:1])
        _load_the_workflow()
        run_id = workspace.runs.ask(
            conversation,
            arguments.question,
            follows=arguments.follows,
            effort=arguments.effort,
            report=not arguments.no_report,
            max_attempts=arguments.max_attempts,
            review=arguments.review,
        )
        return follow_run(workspace, run_id, as_json=arguments.json)


def _load_the_workflow() -> None:
    """Beside the survey. Imports make many objects, and next to no garbage."""
    gc.disable()
    try:
        for module in ("agent.workflow.graph", "agent.models.chat"):
            import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def execute(arguments: Namespace) -> int:
    from agent.cli.following import follow_run

    code = read_code(arguments.script)
    if not code.strip():
        raise InputError(f"{arguments.script} is empty.")
    with open_workspace() as workspace:
        with StatusLine() as status, sources(arguments, workspace, status) as files:
            conversation = workspace.conversations.create(files, status.show)
        return follow_run(workspace, workspace.runs.execute(conversation.id, code), as_json=arguments.json)


def resume(arguments: Namespace) -> int:
    from agent.cli.following import follow_run

    code = None if arguments.code is None else read_code(arguments.code)
    with open_workspace() as workspace:
        seen = len(workspace.runs.events(arguments.id))
        run_id = workspace.runs.resume(
            arguments.id, approve=arguments.approve, code=code, reply=arguments.reply, choose=arguments.choose
        )
        return follow_run(
            workspace, run_id, as_json=arguments.json, after=seen if run_id == arguments.id else 0
        )


def replay(arguments: Namespace) -> int:
    from agent.cli.answers import print_report
    from agent.cli.following import follow_run
    from agent.report.export import writer_for
    from agent.workspace.replay.replaying import NewData

    _refuse_options_without_data(arguments)
    if arguments.out:
        writer_for(arguments.out)
    with open_workspace() as workspace:
        with StatusLine() as status, sources(arguments, workspace, status, required=False) as files:
            data = NewData(files, dict(arguments.set or []), dict(arguments.rename or []), status.show)
            made = workspace.replay(arguments.analysis, data)
            if arguments.rewrite:
                status.show("The model is writing")
                workspace.write_afresh(made)
        if not workspace.reports.find(made):
            if code := follow_run(workspace, made, as_json=arguments.json):
                return code
        elif arguments.json:
            print_json(workspace.reports.answer(made).model_dump(mode="json"))
        else:
            print_report(made, workspace.document(made))
        if arguments.out:
            workspace.export(made, arguments.out)
            err(f"Wrote {arguments.out}")
    return 0


def branch(arguments: Namespace) -> int:
    from agent.cli.following import follow_run

    with open_workspace() as workspace:
        if arguments.point is None and arguments.reply is None and not arguments.review:
            points = workspace.runs.branch_points(arguments.id)
            if arguments.json:
                print_json([point.model_dump() for point in points])
            else:
                print_table(["point", "after"], [[str(point.number), point.after] for point in points], {0})
            return 0
        point = 1 if arguments.point is None else arguments.point
        run_id = workspace.runs.branch(arguments.id, point, comment=arguments.reply, review=arguments.review)
        return follow_run(workspace, run_id, as_json=arguments.json)


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise ArgumentTypeError(f"{text!r} needs a name, an equals sign and a value")
    return name, value


def _refuse_options_without_data(arguments: Namespace) -> None:
    if not names_data(arguments) and read_options(arguments).model_dump(exclude_defaults=True):
        raise InputError("To read a file in another way, name it again.")
