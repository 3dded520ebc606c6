"""The `abacist` command. Commands import what is heavy only when they run, so `--help` is quick."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence

from agent.cli.arguments import Commands, Parser
from agent.cli.commands import history, learning, machine, running, tables, team
from agent.cli.statuses import BAD_INPUT, FAILED
from agent.errors import AbacistError

# Each has `register(commands)`, which adds its commands with `arguments.add_command`.
COMMAND_MODULES = [machine, running, tables, history, learning, team]
_NEW_OBJECTS = 200_000  # between collections; at Python's 700, they take a fifth of the start


def build_parser() -> tuple[Parser, Commands]:
    parser = Parser(
        prog="abacist",
        description="Ask questions about your tables. The code behind each answer runs in a sandbox.",
        epilog='Try: abacist ask "Which product sold best?" sales.csv',
    )
    parser.add_argument("--version", action="store_true", help="show the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in COMMAND_MODULES:
        module.register(commands)
    return parser, commands


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(_NEW_OBJECTS)
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        status = _run_or_explain(words)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED


def _run_or_explain(words: list[str]) -> int:
    status, ending = BAD_INPUT, "failed"
    try:
        arguments = _parse(words)
        return arguments.run(arguments) or 0
    except BrokenPipeError:
        raise
    except KeyboardInterrupt:
        problem, status, ending = "Cancelled.", FAILED, "cancelled"
    except AbacistError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except Exception as error:
        problem = f"Abacist met an error of its own ({type(error).__name__}). abacist.log tells where."
        status = FAILED
    from agent.cli.answers import print_problem

    print_problem(problem, ending, as_json="--json" in words)
    return status


def _parse(words: list[str]) -> argparse.Namespace:
    parser, commands = build_parser()
    if words and words[0] in commands.choices:
        # Unlike parse_args, this lets options stand between the question and the files.
        arguments: argparse.Namespace = commands.choices[words[0]].parse_intermixed_args(words[1:])
        return arguments
    if parser.parse_args(words).version:
        from importlib.metadata import version

        print(f"abacist {version('abacist')}")
        parser.exit()
    parser.print_help(sys.stderr)
    parser.exit(BAD_INPUT)
