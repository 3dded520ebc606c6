"""Commands about earlier work: list, show, save, report, export, rename and delete."""

import sys
from argparse import BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from agent.cli.arguments import Commands, add_command
from agent.cli.opening import open_workspace
from agent.cli.terminal import BOLD, err, out, print_block, print_json, print_table
from agent.errors import InputError

if TYPE_CHECKING:
    from agent.workspace.workspace import Workspace


def register(commands: Commands) -> None:
    parser = add_command(commands, "list", list_runs, "list runs, the latest first", json=True)
    parser.add_argument("--search", metavar="TEXT", default="", help="in questions, titles and file names")
    parser.add_argument("--saved", action="store_true", help="list the saved analyses and reports instead")

    parser = add_command(commands, "show", show, "show a run again, with its attempts", json=True)
    parser.add_argument("id", metavar="ID")
    parser.add_argument("--sent", action="store_true", help="add what was sent to the model")
    parser.add_argument("--trace", action="store_true", help="add each step's time and tokens")

    parser = add_command(commands, "save", save, "save a run's analysis under a name, for replay")
    parser.add_argument("id", metavar="ID")
    parser.add_argument("name", metavar="NAME")

    parser = add_command(commands, "keep", keep, "make a run's result a table of its conversation")
    parser.add_argument("id", metavar="ID")
    parser.add_argument("name", metavar="NAME")

    parser = add_command(commands, "report", report, "save answers, in order, as one report")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("ids", metavar="ID", nargs="+")
    parser.add_argument("--title", metavar="TEXT", help="default: its name")
    parser.add_argument(
        "--appendix", action=BooleanOptionalAction, help="of method and code; a new report has it"
    )

    parser = add_command(commands, "export", export, "write an answer or a report to a file")
    parser.add_argument("id", metavar="ID|NAME")
    parser.add_argument(
        "out", metavar="OUT", type=Path, help="ends in .pdf, .docx, .html, .md, .ipynb, .xlsx or .csv"
    )

    parser = add_command(commands, "rename", rename, "give a run's conversation a title")
    parser.add_argument("id", metavar="ID")
    parser.add_argument("title", metavar="TITLE")

    parser = add_command(commands, "delete", delete, "delete a run's conversation, with its copies of files")
    parser.add_argument("id", metavar="ID")
    parser.add_argument("--yes", action="store_true", help="do not ask, even if it holds other runs")
    parser.add_argument("--saved", action="store_true", help="ID is the name of a saved analysis or a report")


def list_runs(arguments: Namespace) -> None:
    if arguments.saved:
        return _list_saved(arguments)
    with open_workspace() as workspace:
        titles = {found.id: found.title for found in workspace.conversations.search(arguments.search)}
        runs = [run for run in reversed(workspace.runs.summaries()) if run.conversation in titles]
    if arguments.json:
        print_json([run.model_dump(mode="json") | {"title": titles[run.conversation]} for run in runs])
    elif runs:
        rows = []
        for run in runs:
            started, title = f"{run.created.astimezone():%Y-%m-%d %H:%M}", titles[run.conversation]
            rows.append([run.id, started, run.status, run.question, "" if title == run.question else title])
        print_table(
            ["id", "started", "status", "question", "in" if any(row[4] for row in rows) else ""], rows
        )
    else:
        err("Nothing matches." if arguments.search else "There are no runs yet. `abacist ask` makes one.")


def _list_saved(arguments: Namespace) -> None:
    wanted = arguments.search.casefold()
    with open_workspace() as workspace:
        saved = [*workspace.analyses.all(), *(report.listed() for report in workspace.reports.all())]
    saved = [one for one in saved if wanted in f"{one.name} {one.question}".casefold()]
    if arguments.json:
        print_json([one.model_dump() for one in saved])
    elif saved:
        rows = [[one.name, one.question, ", ".join(one.files)] for one in saved]
        print_table(["name", "question", "files"], rows)
    else:
        err("Nothing matches." if wanted else "Nothing is saved yet. `abacist save ID NAME` saves a run.")


def show(arguments: Namespace) -> None:
    from agent.cli.answers import AnswerPrinter, print_attempts, print_ending

    with open_workspace() as workspace:
        run = workspace.runs.get(arguments.id)
        trace = workspace.runs.trace(arguments.id) if arguments.trace else []
        events = workspace.runs.events(arguments.id) if arguments.sent else []
    sent = [cast(list[dict[str, str]], event.data["messages"]) for event in events if event.kind == "request"]
    if arguments.json:
        document: dict[str, Any] = run.answer.model_dump(mode="json")
        extras = {"sent": sent, "trace": [step.model_dump() for step in trace]}
        return print_json(document | {key: part for key, part in extras.items() if getattr(arguments, key)})
    out(f"{run.answer.question}\n", BOLD)
    AnswerPrinter().print_rest(run)
    if not run.answer.pending and len(run.answer.attempts) > int(run.has_result):
        print_attempts(run.answer)
    for number, messages in enumerate(sent, 1):
        for message in messages:
            print_block(f"Request {number}, {message['role']}", message["content"])
    if arguments.sent and not sent:
        out("\nNothing was sent to a model.")
    if trace:
        out()
        counts = ("prompt_tokens", "cached_tokens", "completion_tokens")
        rows = [
            [step.step, f"{step.seconds:.2f}", *(f"{getattr(step.usage, count):,}" for count in counts)]
            for step in trace
        ]
        print_table(["step", "seconds", "tokens read", "cached", "written"], rows, range(1, 5))
    print_ending(run)


def save(arguments: Namespace) -> None:
    with open_workspace() as workspace:
        workspace.analyses.save(arguments.id, arguments.name)
    err(f"Saved as {arguments.name!r}. `abacist replay` runs it on new files.")


def keep(arguments: Namespace) -> None:
    with open_workspace() as workspace:
        workspace.runs.keep(arguments.id, arguments.name)
    err(f"Kept as {arguments.name.strip()}. Use it with: abacist ask QUESTION --continue {arguments.id}")


def report(arguments: Namespace) -> None:
    with open_workspace() as workspace:
        workspace.reports.save(arguments.name, arguments.ids, arguments.title, arguments.appendix)
    err(f"Saved as {arguments.name!r}. `abacist export` and `abacist replay` take that name.")


def export(arguments: Namespace) -> None:
    with open_workspace() as workspace:
        workspace.export(arguments.id, arguments.out)
    err(f"Wrote {arguments.out}")


def rename(arguments: Namespace) -> None:
    with open_workspace() as workspace:
        workspace.conversations.rename(_conversation_of(workspace, arguments.id), arguments.title)


def delete(arguments: Namespace) -> None:
    with open_workspace() as workspace:
        if arguments.saved:
            (workspace.reports if workspace.reports.find(arguments.id) else workspace.analyses).delete(
                arguments.id
            )
        else:
            conversation = _conversation_of(workspace, arguments.id)
            if (count := len(workspace.runs.summaries(conversation))) > 1 and not arguments.yes:
                _confirm(f"This deletes all {count} runs of the conversation.")
            stays = workspace.what_stays(conversation)
            workspace.conversations.delete(conversation)
    err("Deleted." if arguments.saved else f"Deleted. {stays}")


def _conversation_of(workspace: "Workspace", run_id: str) -> str:
    return workspace.runs.get(run_id).answer.conversation


def _confirm(warning: str) -> None:
    if not sys.stdin.isatty():
        raise InputError(f"{warning} Add --yes to do so.")
    err(f"{warning} Go on? [y/N] ", end="")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise KeyboardInterrupt
