"""Declare and read the arguments that several commands share."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import decode_source
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from agent.errors import InputError

if TYPE_CHECKING:
    from agent.cli.terminal import StatusLine
    from agent.tables.types import ReadOptions, Source
    from agent.workspace.workspace import Workspace

Commands: TypeAlias = "argparse._SubParsersAction[Parser]"
Handler = Callable[[argparse.Namespace], int | None]  # returns the exit status; None is 0

COLUMN_TYPES = ("integer", "number", "text", "date", "datetime", "boolean")


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break with the next new flag.
        super().__init__(**options, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")


def add_command(commands: Commands, name: str, run: Handler, summary: str, *, json: bool = False) -> Parser:
    parser = commands.add_parser(name, help=summary, description=f"{summary[:1].upper()}{summary[1:]}.")
    parser.set_defaults(run=run, json=False)
    if json:
        parser.add_argument("--json", action="store_true", help="print one JSON document")
    return parser


def add_files(parser: Parser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="*", default=[], help="a table or workbook")
    group = parser.add_argument_group("to read from PostgreSQL")
    group.add_argument(
        "--database", metavar="NAME|URL", help="a name from ABACIST_SOURCES, or a PostgreSQL URL"
    )
    group.add_argument("--table", metavar="NAME", action="append", help="or SCHEMA.NAME; may be repeated")
    group.add_argument("--query", metavar="SQL", help="one SELECT, whose rows are the table `query`")
    group = parser.add_argument_group("to overrule how the files are read")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8, cp1252 or gb18030")
    group.add_argument("--separator", metavar="CHAR", type=_separator, help="one character, or 'tab'")
    group.add_argument("--header-row", metavar="N", type=int, help="the header's line, from 1; 0 for none")
    group.add_argument("--date-order", choices=["dmy", "mdy", "ymd"], help="of day, month and year")
    group.add_argument("--decimal", choices=[".", ","], metavar=".|,", help="the decimal mark")
    group.add_argument("--times", choices=["local", "utc"], help="for times with an offset or a zone")
    group.add_argument(
        "--type",
        metavar="COLUMN=TYPE",
        type=_column_type,
        action="append",
        help=f"{', '.join(COLUMN_TYPES)}; may be repeated",
    )


def read_options(arguments: argparse.Namespace) -> "ReadOptions":
    from agent.tables.types import ReadOptions

    names = ("encoding", "separator", "header_row", "date_order", "decimal", "times")
    return ReadOptions(
        **{name: getattr(arguments, name) for name in names}, column_types=dict(arguments.type or [])
    )


def names_data(arguments: argparse.Namespace) -> bool:
    return bool(arguments.files or arguments.database or arguments.table or arguments.query)


@contextmanager
def sources(
    arguments: argparse.Namespace, workspace: "Workspace", status: "StatusLine", *, required: bool = True
) -> "Iterator[list[Source]]":
    from agent.tables.types import sources_at

    if required and not names_data(arguments):
        raise InputError("Give at least one FILE, or --database with --table or --query.")
    if any("://" in file for file in arguments.files):
        # Taken for a file, it would be quoted in an error, password and all.
        raise InputError("A URL is not a file. For PostgreSQL, give --database with --table or --query.")
    options, tables = read_options(arguments), arguments.table or []
    with workspace.databases.snapshots(
        arguments.database, tables, arguments.query, options, status.show
    ) as taken:
        yield [*sources_at(arguments.files, options), *taken]


def read_code(path: str) -> str:
    """A Python file as Python itself would decode it; "-" is standard input."""
    try:
        return decode_source(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    except (SyntaxError, UnicodeDecodeError):
        raise InputError(f"{path} is not Python code in UTF-8.") from None


def _separator(text: str) -> str:
    return "\t" if text.lower() in ("tab", "\\t") else text


def _column_type(text: str) -> tuple[str, str]:
    column, _, kind = text.rpartition("=")
    if not column or kind not in COLUMN_TYPES:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not COLUMN=TYPE, with one of {', '.join(COLUMN_TYPES)}"
        )
    return column, kind
