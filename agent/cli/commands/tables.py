"""Commands about files: inspect and define."""

from argparse import ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from agent.cli.arguments import Commands, add_command, add_files, sources
from agent.cli.opening import open_workspace
from agent.cli.terminal import BOLD, StatusLine, out, print_json, print_list, print_table
from agent.errors import InputError

if TYPE_CHECKING:
    from agent.tables.types import Dataset, Table

SHOWN_VALUES = 5


def register(commands: Commands) -> None:
    add_files(add_command(commands, "inspect", inspect, "show how files are read", json=True))

    parser = add_command(
        commands, "define", define, "define your terms for tables with these columns", json=True
    )
    add_files(parser)
    parser.add_argument("--term", metavar="TEXT", action="append", help='such as "our year starts in April"')
    parser.add_argument(
        "--column", metavar="NAME=TEXT", type=_description, action="append", help="what a column holds"
    )
    parser.add_argument("--clear", action="store_true", help="forget the earlier definitions")


def inspect(arguments: Namespace) -> None:
    with (
        open_workspace() as workspace,
        StatusLine() as status,
        sources(arguments, workspace, status) as files,
    ):
        dataset = workspace.conversations.inspect(files, status.show)
    if arguments.json:
        print_json(_document(dataset))
        return
    for place, table in enumerate(dataset.tables):
        if place:
            out()
        _print_profile(table)
    joins = (f"{j.left_table}.{j.left_column} = {j.right_table}.{j.right_column}" for j in dataset.joins)
    print_list("Likely joins", joins)


def define(arguments: Namespace) -> None:
    from agent.workspace.types import Definitions

    terms, described = arguments.term or [], dict(arguments.column or [])
    with open_workspace() as workspace:
        with StatusLine() as status, sources(arguments, workspace, status) as files:
            dataset = workspace.conversations.inspect(files, status.show)
        known = {column.name.casefold() for table in dataset.tables for column in table.columns}
        if unknown := [name for name in described if name.casefold() not in known]:
            raise InputError(f"There is no column {unknown[0]!r}. `abacist inspect` lists the columns.")
        for table in dataset.tables if terms or described or arguments.clear else []:
            kept = Definitions() if arguments.clear else workspace.glossary.get(table)
            names = {column.name.casefold(): column.name for column in table.columns}
            own = {
                names[name.casefold()]: text for name, text in described.items() if name.casefold() in names
            }
            merged = Definitions(terms=list(dict.fromkeys(kept.terms + terms)), columns=kept.columns | own)
            workspace.glossary.set(table, merged)
        lines = workspace.glossary.lines(dataset)
    if arguments.json:
        print_json(lines)
    else:
        out("\n".join(lines) or "Nothing is defined for these columns. Add --term or --column.")


def _description(text: str) -> tuple[str, str]:
    name, equals, description = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not NAME=TEXT")
    return name, description


def _document(dataset: "Dataset") -> dict[str, Any]:
    keyed = {"message"}  # `text` says the same, and the catalogs' keys are not public
    hidden: dict[str, Any] = {
        "path": True,
        "losses": {"__all__": keyed},
        "open_points": {"__all__": {"used": keyed, "other": keyed}},
    }
    tables = [
        table.model_dump(mode="json", exclude=hidden) | {"notes": [note.text for note in table.notes]}
        for table in dataset.tables
    ]
    return {"tables": tables, "joins": [join.model_dump() for join in dataset.joins]}


def _print_profile(table: "Table") -> None:
    from agent.report.results import format_value

    origin = ", ".join(table.stacked_from) or table.file + (f", sheet {table.sheet}" if table.sheet else "")
    counts = {"rows": table.rows, "set aside": table.rows_set_aside, "rejected": table.rows_rejected}
    counts["columns"] = len(table.columns)
    out(f"{table.name} ({origin}): " + ", ".join(f"{n:,} {what}" for what, n in counts.items() if n), BOLD)
    rows = []
    for column in table.columns:
        if column.minimum is None or column.type in ("text", "boolean"):
            shown = column.values[:SHOWN_VALUES]
            values = ", ".join(map(format_value, shown)) + (", …" if column.distinct > len(shown) else "")
        else:
            values = " to ".join(format_value(end, column.name) for end in (column.minimum, column.maximum))
        kind = f"{column.type} ({column.unit})" if column.unit else column.type
        rows.append([column.name, kind, f"{column.missing:,}", f"{column.distinct:,}", values])
    print_table(["column", "type", "missing", "distinct", "values"], rows, {2, 3})
    print_list("How it was read", (note.text for note in table.notes))
