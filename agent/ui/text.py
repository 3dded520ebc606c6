"""Formats plain text for Streamlit, which reads nearly every string as Markdown."""

from collections.abc import Iterable

from agent.report.text import escape


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in dict.fromkeys(lines))


def paragraphs(text: str) -> str:
    return "\n\n".join(escape(line) for line in text.splitlines() if line.strip())


def clipped(text: str, longest: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= longest else line[: longest - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
