"""Commands about what Abacist remembers of a business: confirm, remembered and evaluate."""

from argparse import Namespace
from itertools import product
from pathlib import Path

from agent.cli.arguments import Commands, add_command
from agent.cli.opening import open_workspace
from agent.cli.statuses import FAILED
from agent.cli.terminal import StatusLine, err, out, print_json, print_table

OURS = "default"


def register(commands: Commands) -> None:
    parser = add_command(
        commands, "confirm", confirm, "mark an answer as right, as an example for like questions"
    )
    parser.add_argument("id", metavar="ID")

    parser = add_command(
        commands, "remembered", remembered, "list the confirmed answers and definitions", json=True
    )
    parser.add_argument("--forget", metavar="ID", help="remove one of them")

    parser = add_command(
        commands, "evaluate", evaluate, "ask the confirmed questions again, and score the model", json=True
    )
    parser.add_argument(
        "--model", metavar="NAME", action="append", help="in place of ABACIST_MODEL; repeat it to compare"
    )
    parser.add_argument(
        "--prompts",
        metavar="FOLDER",
        action="append",
        help=f"of templates, or `{OURS}`; repeat it to compare",
    )


def confirm(arguments: Namespace) -> None:
    with open_workspace() as workspace:
        workspace.runs.confirm(arguments.id)
    err(f"Confirmed. To undo it: abacist remembered --forget {arguments.id}")


def remembered(arguments: Namespace) -> None:
    with open_workspace() as workspace:
        if arguments.forget:
            workspace.forget(arguments.forget)
        kept = workspace.remembered()
    if arguments.json:
        print_json([each.model_dump() for each in kept])
    elif kept:
        print_table(
            ["id", "kind", "tables", "text"],
            [[each.id, each.kind, ", ".join(each.tables), each.text] for each in kept],
        )
    else:
        err("Nothing is remembered. `abacist confirm` and `abacist define` add to it.")


def evaluate(arguments: Namespace) -> int:
    from agent.workspace.scoring import summary

    trials = list(product(arguments.model or [None], arguments.prompts or [None]))
    with open_workspace() as workspace, StatusLine() as status:
        scores = [
            workspace.evaluator.score(model, None if folder in (None, OURS) else Path(folder), status.show)
            for model, folder in trials
        ]
    if arguments.json:
        print_json([score.model_dump() for score in scores])
    else:
        names = [
            " with ".join(filter(None, trial)) or score.versions.get("model", "")
            for trial, score in zip(trials, scores, strict=True)
        ]
        by_question = zip(*(score.outcomes for score in scores), strict=False)
        print_table(
            ["confirmed run", "question", *names],
            [[row[0].key, row[0].question, *(each.verdict for each in row)] for row in by_question],
        )
        out()
        figures = [
            summary(score.outcomes) | {f"version of the {k}": v for k, v in sorted(score.versions.items())}
            for score in scores
        ]
        labels = dict.fromkeys(label for each in figures for label in each)
        print_table(["", *names], [[label, *(each.get(label, "") for each in figures)] for label in labels])
        for line in scores[0].skipped:
            err(f"Skipped {line}")
    return 0 if all(outcome.right for score in scores for outcome in score.outcomes) else FAILED
