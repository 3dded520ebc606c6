"""Write the generated parts of the docs: `python -m docs.generate`.

Each part lies between `<!-- generated: NAME -->` and `<!-- end generated -->`. A test fails on drift.
"""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from agent.cli.arguments import Parser, add_files
from agent.cli.main import build_parser
from agent.settings import Settings
from agent.workflow.graph import build_graph

DOCS = Path(__file__).parent
_PART = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end generated -->)", re.DOTALL)


def commands() -> str:
    shared = {flag for action in _file_options() for flag in action.option_strings} | {"--help", "--json"}
    subparsers, lines = build_parser()[1], []
    for command in subparsers._choices_actions:
        actions = subparsers.choices[command.dest]._actions
        words = [_usage(action) for action in actions if not action.option_strings]
        words += ["[--json]" for action in actions if "--json" in action.option_strings]
        lines.append(f"- **`{' '.join([command.dest, *words])}`**: {command.help}")
        lines += [
            f"  - `{_usage(action)}`: {_help(action)}"
            for action in actions
            if action.help and action.dest != "files" and shared.isdisjoint(action.option_strings)
        ]
    return "\n".join(lines)


def file_options() -> str:
    return "\n".join(f"- `{_usage(action)}`: {_help(action)}" for action in _file_options())


def settings() -> str:
    lines = ["| Name | Default | Meaning |", "|---|---|---|"]
    for field in Settings.model_fields.values():
        default = f"`{field.default}`" if isinstance(field.default, str | int | float) else ""
        lines.append(f"| `{field.alias}` | {default} | {field.description} |")
    return "\n".join(lines)


def graph() -> str:
    edges = sorted(build_graph().get_graph().edges, key=lambda edge: (edge.source, edge.target))
    names = {"__start__": "question([question])", "__end__": "answer([answer])"}
    lines = [
        f"  {names.get(edge.source, edge.source)} {'-.->' if edge.conditional else '-->'} "
        + names.get(edge.target, edge.target)
        for edge in edges
    ]
    return "\n".join(["```mermaid", "flowchart TD", *lines, "```"])


PARTS: dict[str, Callable[[], str]] = {
    "commands": commands,
    "file options": file_options,
    "settings": settings,
    "graph": graph,
}


def regenerated(page: str) -> str:
    return _PART.sub(lambda found: f"{found[1]}{PARTS[found[2]]()}\n{found[3]}", page)


def _file_options() -> list[argparse.Action]:
    parser = Parser(add_help=False)
    add_files(parser)
    return [action for action in parser._actions if action.option_strings]


def _usage(action: argparse.Action) -> str:
    value = str(action.metavar or "|".join(action.choices or []) or action.dest.upper())
    if action.option_strings:
        return "`, `".join(action.option_strings) + ("" if action.nargs == 0 else f" {value}")
    return {"?": f"[{value}]", "*": f"[{value}…]"}.get(str(action.nargs), value)


def _help(action: argparse.Action) -> str:
    return (action.help or "") % vars(action)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        text = path.read_text(encoding="utf-8")
        if (fresh := regenerated(text)) != text:
            path.write_text(fresh, encoding="utf-8", newline="\n")
            print(f"Wrote {path}")
