"""Commands that serve others: serve, worker, mcp and user."""

from argparse import ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path

from agent.cli.arguments import Commands, add_command
from agent.cli.commands.machine import add_host, port
from agent.cli.opening import open_backend
from agent.cli.terminal import err, out, print_table
from agent.errors import InputError
from agent.extras import require


def register(commands: Commands) -> None:
    parser = add_command(commands, "serve", serve, "serve the HTTP API")
    add_host(parser)
    parser.add_argument("--port", type=port, default=8600, help="default: %(default)s")

    parser = add_command(commands, "worker", worker, "take runs from the team's queue")
    parser.add_argument(
        "--concurrency", metavar="N", type=_count, default=4, help="runs at once (default: %(default)s)"
    )

    parser = add_command(commands, "mcp", mcp, "serve tools to another model, on standard input and output")
    parser.add_argument(
        "folders", metavar="FOLDER", nargs="*", help="what it may read (default: the current one)"
    )

    parser = add_command(commands, "user", user, "manage tokens for the API and the app")
    parser.add_argument("action", choices=["add", "renew", "revoke", "list"])
    parser.add_argument("name", metavar="NAME", nargs="?")


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def serve(arguments: Namespace) -> None:
    require("server", "abacist serve")
    from agent.server import api

    with open_backend() as backend, suppress(KeyboardInterrupt):
        api.serve(backend, arguments.host, arguments.port)


def worker(arguments: Namespace) -> None:
    require("team", "abacist worker")
    from agent.settings import Settings
    from agent.team.worker import run_worker

    def ready(sandbox: str) -> None:
        err(
            f"The worker is ready for {arguments.concurrency} runs at once, under {sandbox} (Ctrl+C stops it)"
        )

    run_worker(Settings.load(), arguments.concurrency, ready)


def mcp(arguments: Namespace) -> None:
    require("mcp", "abacist mcp")
    from agent.server import mcp_tools

    given = arguments.folders or ["."]
    folders = [Path(folder).expanduser() for folder in given]
    with open_backend(folders, any_folder=True) as backend, suppress(KeyboardInterrupt):
        mcp_tools.serve(backend, given)


def user(arguments: Namespace) -> None:
    action, name = arguments.action, arguments.name
    if (action == "list") != (name is None):
        raise InputError("`abacist user list` takes no name, and add, renew and revoke take one.")
    with open_backend() as backend:
        users = backend.users
        if action == "list":
            rows = [[known, "valid" if valid else "revoked"] for known, valid in users.all().items()]
            print_table(["user", "token"], rows)
        elif action == "revoke":
            users.revoke(name)
            err(f"{name} can no longer sign in. Their conversations are kept.")
        else:
            out(users.add(name) if action == "add" else users.renew(name))
            err(f"This is {name}'s token for the API and the app. It is not shown again.")
