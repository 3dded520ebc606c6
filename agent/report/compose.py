"""Builds the report's Markdown, with no model."""

from collections.abc import Sequence

from pydantic import JsonValue

from agent.messages import Language
from agent.report.results import Section, format_value, lone_value, sections
from agent.report.text import escape

_LISTED_LINES = 12
_LONGEST_TEXT = 600


def assemble(language: Language, result: JsonValue, truncated: bool, rows: int | None) -> str:
    """One line: a lone value, or a lead to the table. `rows` counts the whole of a truncated result."""
    if lone := lone_value(result, truncated):
        return _stated(lone, language)
    first, *others = sections(result)
    count = rows if truncated else len(first.rows)
    if others or first.is_named_values or not count or count == 1:
        return language.say("result.below")
    return language.say("result.rows", count=count)


def compose(
    language: Language, prose: str, *, doubts: Sequence[str], assumptions: Sequence[str], notes: Sequence[str]
) -> str:
    """The whole report. `prose` is Markdown that is already safe; the rest is plain text."""
    blocks = [prose.strip()]
    if doubts:
        blocks.append(doubts_box(language.say("heading.doubts"), doubts))
    blocks.append(headed_list(language.say("heading.assumptions"), assumptions))
    blocks.append(headed_list(language.say("heading.notes"), notes))
    return "\n\n".join(filter(None, blocks))


def doubts_box(heading: str, doubts: Sequence[str]) -> str:
    return "\n".join([f"> **⚠ {heading}**", ">", *(f"> {line}" for line in _items(doubts))])


def headed_list(heading: str, lines: Sequence[str], repeats: bool = False) -> str:
    return "\n".join([f"### {heading}", "", *_items(lines, repeats)]) if lines else ""


def _items(lines: Sequence[str], repeats: bool = False) -> list[str]:
    return [f"- {escape(line)}" for line in (lines if repeats else dict.fromkeys(lines))]


def _clipped(text: str) -> str:
    return (
        escape(text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT].rsplit(" ", 1)[0] + " …") or "–"
    )


def _stated(lone: Section, language: Language) -> str:
    value = lone.value
    if value is None or (isinstance(value, str) and not value.strip()):
        return language.say("result.empty")
    if isinstance(value, bool):
        return language.say("result.yes" if value else "result.no")
    if isinstance(value, str) and (len(value) > 80 or "\n" in value.strip()):
        return _printed(value, language)
    shown = _clipped(format_value(value, lone.title, language=language))
    return language.say("result.value", value=f"**{shown}**")


def _printed(text: str, language: Language) -> str:
    """Text has no table to stand under the line, so it is given itself."""
    lines = [_clipped(line) for line in text.splitlines() if line.strip()]
    if len(lines) == 1:
        return lines[0]
    listed, left = "\n".join(f"- {line}" for line in lines[:_LISTED_LINES]), len(lines) - _LISTED_LINES
    return f"{listed}\n\n{language.say('result.more', count=left)}" if left > 0 else listed
