"""The model's prose, shown a sentence at a time and only after that sentence is checked."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass

from agent.models.types import ModelError
from agent.records import Privacy, Worded
from agent.report.compose import assemble
from agent.report.excerpt import excerpt
from agent.report.figures import FigureCheck, Verdict, without_invented_currency
from agent.report.language import is_in_language_of, recognise
from agent.report.sentences import Sentences
from agent.report.text import plain, sanitize
from agent.workflow.gateway import Gateway, Parts
from agent.workflow.unchecked import is_small
from sandbox.contract import Result

_log = logging.getLogger(__name__)

_LOCAL_TOKENS = 160
_MOST_SENTENCES = 12
_NOTE_CHARACTERS = 400
# The table stands beside the prose already, and a heading or an echo of the prompt says nothing.
_NOT_PROSE = re.compile(r"#{1,6} |.*\|.*\||(?:Question|Note):|\W*$")
_LEAD_IN = re.compile(r"^(?:Answer|Result|答案|回答|答)[:：]\s*")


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
    result: Result,
    assumptions: list[str],
    notes: list[str],
    on_sentence: Callable[[str], None],
    previous: str | None = None,
    comment: str | None = None,
) -> str:
    """Safe Markdown: the pieces given to `on_sentence`, joined. With `previous` and `comment`, a revision."""
    seen = excerpt(result.value, result.truncated, result.rows)
    check = FigureCheck(
        question, seen.parts, [*assumptions, *notes], row_counts=seen.row_counts, complete=seen.complete
    )
    prose = _Prose(check, question, comment, on_sentence)
    # A very small model garbles an account of several tables, and takes long over it.
    is_beyond_it = is_small(gateway.model.name) and _has_several_tables(result) and not comment
    if gateway.privacy != "strict" and check.evidence.has_findings and not is_beyond_it:
        parts: dict[str, Parts] = {
            "question": Worded.public(question),
            "result": ResultPart(result),
            "notes": _briefing(assumptions),
            "previous": Worded(text=plain(previous), private="") if previous else None,
            "comment": Worded.public(comment) if comment else None,
            "language": _language_request(question, comment),
        }
        try:
            cure = prose.draft(gateway, parts, None)
            if cure is None or prose.draft(gateway, parts, cure) is None:
                return prose.shown
        except ModelError as error:
            _log.warning("The model failed while it wrote the report: %s", error)
    if previous and not prose.shown:  # a revision that fails takes nothing away
        prose.show(previous)
        return previous
    gap = "\n\n".removeprefix(prose.shown[len(prose.shown.rstrip("\n")) :]) if prose.shown else ""
    prose.show(gap + assemble(question, result.value, result.truncated, result.rows))
    return prose.shown


def _has_several_tables(result: Result) -> bool:
    parts = result.value.values() if isinstance(result.value, dict) else ()
    return sum(isinstance(part, list) for part in parts) > 1


def _briefing(assumptions: list[str]) -> list[Worded]:
    lines, room = [], _NOTE_CHARACTERS
    for line in assumptions:
        if len(line) <= room:
            lines.append(Worded(text=line, private=""))
            room -= len(line)
    return lines


def _language_request(question: str, comment: str | None) -> Worded | None:
    language = recognise(question)
    if comment or (language and language.code == "en"):
        return None
    return Worded.public(language.request if language else "Write in the language of the question.")


class _Prose:
    """Holds sentences back until one states the result, since what is shown cannot be taken back."""

    def __init__(
        self, check: FigureCheck, question: str, comment: str | None, on_sentence: Callable[[str], None]
    ) -> None:
        self.shown = ""
        self._check, self._question, self._comment = check, question, comment
        self._on_sentence = on_sentence
        self._held: list[str] = []
        self._passed: list[Verdict] = []
        self._cure: str | None = None
        self._sentences = 0

    def show(self, piece: str) -> None:
        self.shown += piece
        self._on_sentence(piece)

    def draft(self, gateway: Gateway, parts: dict[str, Parts], cure: str | None) -> str | None:
        """Streams one reply. Returns what a rewrite should do differently, if one is needed."""
        self._held, self._cure, self._sentences = [], None, 0
        self._passed = self._passed if self.shown else []
        sentences, stopped = Sentences(), False

        def on_text(text: str) -> bool:
            nonlocal stopped
            stopped = stopped or not all(self._take(*sentence) for sentence in sentences.feed(text))
            return not stopped

        local = gateway.model.profile.small
        retry = {"written": plain(self.shown), "cure": cure}
        reply = gateway.ask(
            "report",
            parts | {name: Worded(text=text, private="") if text else None for name, text in retry.items()},
            # A hosted model may spend its limit on reasoning; the cap on sentences bounds its prose.
            max_tokens=_LOCAL_TOKENS if local else None,
            temperature=0 if local else None,
            on_text=on_text,
        )
        if not stopped and not reply.cut_off:
            self._take(sentences.unfinished.strip(), "")
        return self._cure or (None if self.shown else "State the result itself.")

    def _take(self, sentence: str, separator: str) -> bool:
        """Whether to go on reading."""
        self._sentences += 1
        if self._sentences > _MOST_SENTENCES or sentence.startswith("```"):
            return False
        if _NOT_PROSE.match(sentence):
            return True
        evidence = self._check.evidence
        markdown = sanitize(without_invented_currency(_LEAD_IN.sub("", sentence), evidence.text))
        if not markdown or (self.shown and markdown in self.shown):
            return True
        words = plain(markdown)
        verdict = self._check.check(words, self._passed)
        self._cure = verdict.cure
        # A comment may ask for a translation.
        if not self._comment and not is_in_language_of(self._question, words, quoting=evidence.names):
            self._cure = "Write in the language of the question."
        if self._cure:
            return False
        self._passed.append(verdict)
        self._held.append(markdown + separator)
        # "The top three are:" waits for what it announces.
        if (self.shown or verdict.states_result) and not words.endswith((":", "：")):
            for piece in self._held:
                self.show(piece)
            self._held = []
        return True
