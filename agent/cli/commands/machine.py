"""Commands about this installation: app and doctor."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from agent.cli.arguments import Commands, Parser, add_command
from agent.cli.opening import open_backend
from agent.cli.statuses import BAD_INPUT
from agent.cli.terminal import BOLD, RED, YELLOW, StatusLine, out, print_json
from agent.errors import SetupError


def register(commands: Commands) -> None:
    parser = add_command(commands, "app", app, "open the app in a browser")
    add_host(parser)
    parser.add_argument("--port", type=port, help="default: 8501, or the next free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")

    add_command(commands, "doctor", doctor, "check the model, the sandbox and its caps", json=True)


def add_host(parser: Parser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="default: %(default)s; beyond loopback it needs users"
    )


def port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 2**16):
        raise ArgumentTypeError(f"{text!r} is not a number from 1 to 65535")
    return int(text)


def app(arguments: Namespace) -> None:
    from agent.ui.launch import launch

    with suppress(KeyboardInterrupt):  # the ordinary way to stop it
        launch(arguments.host, arguments.port, not arguments.no_browser)


def doctor(arguments: Namespace) -> int:
    with open_backend() as backend, StatusLine() as status:

        def probe() -> dict[str, Any]:
            found = backend.probe(status.show)
            return {"detail": f"{found.kind} ({found.version})", **found.model_dump()}

        settings = backend.settings
        status.show("Checking the model")
        model = _examine(lambda: {"detail": backend.check_model()})
        status.show("Checking the sandbox")
        sandbox = _examine(probe)
        parts = {"model": model, "sandbox": sandbox}
        if settings.functions and sandbox["ok"] and not settings.redis_url:
            parts["functions"] = _examine(lambda: {"detail": backend.check_functions()})
    if arguments.json:
        print_json({**parts, "privacy": settings.privacy, "home": str(settings.home)})
    else:
        out(f"Data     {settings.home}\nPrivacy  {settings.privacy}")
        for name, part in parts.items():
            out(
                f"{name.capitalize():<8} {'' if part['ok'] else 'NOT READY: '}{part['detail']}",
                BOLD if part["ok"] else RED,
            )
        for cap in sandbox.get("caps", []):
            verdict, style = ("holds", "") if cap["holds"] else ("DOES NOT HOLD", YELLOW)
            out(f"  {cap['name']}: {verdict}. {cap['detail']}", style)
    return 0 if all(part["ok"] for part in parts.values()) else BAD_INPUT


def _examine(check: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    try:
        return {"ok": True, **check()}
    except SetupError as error:
        return {"ok": False, "detail": str(error)}
