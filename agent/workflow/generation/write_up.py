"""Has the model write the prose, and shows each sentence only after it is checked."""

import logging
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace

from agent.messages import Language
from agent.models.types import ModelError
from agent.report.compose import assemble
from agent.report.excerpt import LONG, SHORT, Excerpt, excerpt
from agent.report.figures import FigureCheck, SentenceCheck, take_workings
from agent.report.figures.quotations import invented_quotation
from agent.report.sentences import Sentences
from agent.report.text import plain, sanitize
from agent.types import Privacy, Redactable
from agent.workflow.gateway import Gateway, Parts
from sandbox.contract import Result

_log = logging.getLogger(__name__)

_SHORT_NOTES, _LONG_NOTES = 400, 3000  # characters
# The table stands beside the prose already, and a heading or a rule says nothing.
_NOT_PROSE = re.compile(r"#{1,6} |.*\|.*\||\W*$")


class NotRevised(Exception):
    """A revision that is not whole takes nothing away. Its text says why, for the user."""


@dataclass(frozen=True)
class ResultPart:
    result: Result

    def render(self, privacy: Privacy) -> str:
        result = self.result
        if privacy != "strict":
            return excerpt(result.value, result.truncated, result.rows).text
        if not isinstance(result.value, list | dict):
            return "a single value"
        size = len(result.value) if result.rows is None else result.rows
        kind = {"frame": "DataFrame", "series": "Series"}.get(result.kind, result.kind)
        return f"a {kind} of length {size}"


def write_prose(
    gateway: Gateway,
    *,
    question: str,
    language_code: str,
    result: Result,
    assumptions: list[str],
    notes: list[str],
    on_sentence: Callable[[str], None],
    previous: str | None = None,
    comment: str | None = None,
    code: str = "",
    is_summary: bool = False,
) -> str:
    """Safe Markdown: the pieces given to `on_sentence`, joined. With `previous` and `comment`, a revision."""
    seen = _excerpt_for(gateway, result)
    if seen:
        parts = _parts(gateway, question, language_code, seen, assumptions, notes, code, previous, comment)
        parts["summary"] = is_summary
        check = FigureCheck(seen, [question, *assumptions, *notes], code)
        sources = "".join([seen.text, question, *assumptions, *notes])
        write_up = _WriteUp(gateway, parts, check, sources, on_sentence)
        prose = write_up.write()
        if previous and write_up.problem:
            raise NotRevised(write_up.problem)
        if prose:
            return prose
    if previous:
        raise NotRevised("The model gave no other wording of this result.")
    prose = assemble(Language.of(language_code), result.value, result.truncated, result.rows)
    on_sentence(prose)
    return prose


def expect_prose(
    gateway: Gateway,
    *,
    question: str,
    language_code: str,
    result: Result,
    assumptions: list[str],
    notes: list[str],
    code: str,
) -> None:
    """Lets the reply that `write_prose` will want be fetched meanwhile. Nothing of it is shown."""
    if seen := _excerpt_for(gateway, result):
        gateway.expect("report", _parts(gateway, question, language_code, seen, assumptions, notes, code))


def _excerpt_for(gateway: Gateway, result: Result) -> Excerpt | None:
    """None where the model may not see the result, or there is nothing to write about."""
    seen = excerpt(
        result.value, result.truncated, result.rows, SHORT if gateway.model.profile.small else LONG
    )
    return seen if gateway.privacy != "strict" and seen.has_findings else None


def _parts(
    gateway: Gateway,
    question: str,
    language_code: str,
    seen: Excerpt,
    assumptions: list[str],
    notes: list[str],
    code: str,
    previous: str | None = None,
    comment: str | None = None,
) -> dict[str, Parts]:
    small = gateway.model.profile.small
    briefing = _within(assumptions, _SHORT_NOTES) if small else _within(assumptions + notes, _LONG_NOTES)
    return {
        "small": small,
        "question": Redactable.public(question),
        "result": _from_data(seen.text),
        "code": None if small else _from_data(code.strip()),
        "notes": [_from_data(line) for line in briefing],
        "previous": _from_data(plain(previous or "")),
        "comment": Redactable.public(comment or ""),
        "language": _language_request(language_code) if small and not comment else None,
        "summary": False,
        "kept": None,
        "objections": [],
    }


def _from_data(text: str) -> Redactable:
    return Redactable(text=text, private="")


def _within(lines: list[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        if len(line) <= room:
            kept.append(line)
            room -= len(line)
    return kept


def _language_request(code: str) -> Redactable | None:
    """A small model follows the English examples unless it is asked in the language itself."""
    if code == Language.EN:
        return None
    if code in list(Language):
        return Redactable.public(Language(code).say("prompt.language"))
    return Redactable.public("Write in the language of the question.")


@dataclass(frozen=True)
class _Sentence:
    markdown: str
    separator: str
    verdict: SentenceCheck


class _WriteUp:
    """What is shown cannot be taken back, so sentences wait until one states the result, and behind a gap."""

    def __init__(
        self,
        gateway: Gateway,
        parts: dict[str, Parts],
        check: FigureCheck,
        sources: str,
        on_sentence: Callable[[str], None],
    ) -> None:
        self._gateway, self._parts, self._on_sentence = gateway, parts, on_sentence
        self._check, self._sources = check, sources
        self._shown = ""
        self.problem = ""  # why the prose is not all that the model meant to write
        self._waiting: list[_Sentence] = []

    def write(self) -> str:
        """Empty if no prose survives."""
        try:
            self._ask(self._add)
            self._retry()
        except ModelError as error:
            _log.warning("The model failed while it wrote the report: %s", error)
            self.problem = str(error)
        if not self.problem and any(each.verdict.objection for each in self._waiting):
            self.problem = "The new wording gave a figure that the result does not hold."
        self._release()
        return self._shown

    def _add(self, sentence: _Sentence) -> None:
        self._waiting.append(sentence)
        if not any(each.verdict.objection for each in self._waiting):
            self._release()

    def _retry(self) -> None:
        gaps = [number for number, each in enumerate(self._waiting) if each.verdict.objection]
        objections = [
            f"Removed: “{plain(each.markdown)}” {each.verdict.objection}"
            for each in self._waiting
            if each.verdict.objection
        ]
        if not self._has_answer():
            self._waiting = []
            self._ask(self._add, objections or ["State the result itself."])
        elif gaps:

            def fill(sentence: _Sentence) -> None:
                if gaps:
                    gap = gaps.pop(0)
                    self._waiting[gap] = replace(sentence, separator=self._waiting[gap].separator)

            self._ask(fill, objections, kept=plain(self._kept()))

    def _has_answer(self) -> bool:
        return bool(self._shown) or any(each.verdict.states_result for each in self._waiting)

    def _kept(self) -> str:
        passed = (each for each in self._waiting if not each.verdict.objection)
        return self._shown + "".join(each.markdown + each.separator for each in passed)

    def _release(self) -> None:
        if not self._has_answer():
            return
        # "The top three are:" waits for what it announces.
        end = len(self._waiting)
        while end and (
            self._waiting[end - 1].verdict.objection or self._waiting[end - 1].markdown.endswith((":", "："))
        ):
            end -= 1
        for each in self._waiting[:end]:
            piece = each.markdown + each.separator
            if each.verdict.objection:  # only its line break is left
                is_needed = self._shown and not self._shown.endswith(each.separator)
                piece = each.separator.strip(" ") if is_needed else ""
            if piece:
                self._shown += piece
                self._on_sentence(piece)
        del self._waiting[:end]

    def _ask(
        self, take: Callable[[_Sentence], None], objections: list[str] | None = None, kept: str = ""
    ) -> None:
        profile = self._gateway.model.profile
        sentences, room = Sentences(), profile.prose_sentences

        def read(text: str, separator: str) -> None:
            nonlocal room
            room = 0 if text.startswith("```") else room
            text, workings = take_workings(text)
            if room and (markdown := self._cleaned(text)):
                verdict = self._check.check(plain(markdown), workings)
                if invented_quotation(plain(markdown), self._sources):
                    verdict = SentenceCheck(
                        "Its quotation is not in the result. Quote word for word, or not at all."
                    )
                take(_Sentence(markdown, separator, verdict))
            room = max(0, room - 1)

        def on_text(text: str) -> bool:
            for sentence in sentences.feed(text):
                read(*sentence)
            return room > 0

        retry: dict[str, Parts] = {
            "kept": _from_data(kept),
            "objections": [*map(_from_data, objections or [])],
        }
        reply = self._gateway.ask(
            "report",
            self._parts | retry,
            max_tokens=profile.prose_tokens,
            temperature=0 if profile.small else None,
            on_text=on_text,
        )
        self.problem = "The model's reply was cut off." * (reply.cut_off and room > 0)
        if not reply.cut_off:
            read(sentences.unfinished.strip(), "")

    def _cleaned(self, text: str) -> str:
        """Safe Markdown, or nothing for what is not prose or was said already."""
        if _NOT_PROSE.match(text):
            return ""
        if self._gateway.model.profile.small:  # it puts "$" before any amount
            text = "".join(
                char for char in text if unicodedata.category(char) != "Sc" or char in self._sources
            )
        markdown = sanitize(text)
        return "" if markdown in self._kept() else markdown
