"""Reads one question, or one follow-up, into conditions and requests."""

import re
from dataclasses import dataclass, field

from agent.tables.types import Dataset
from agent.workflow.meaning import Condition, Ref, Request
from agent.workflow.understanding.afterthoughts import read_afterthoughts
from agent.workflow.understanding.clause import CHARTS, Clause
from agent.workflow.understanding.conditions import read_conditions
from agent.workflow.understanding.derived import derive_measures
from agent.workflow.understanding.events import read_events
from agent.workflow.understanding.formulas import read_formulas
from agent.workflow.understanding.guessing import guess_columns, guess_measures
from agent.workflow.understanding.idioms import recast_cues
from agent.workflow.understanding.leftovers import loose_terms
from agent.workflow.understanding.linking import link
from agent.workflow.understanding.periods import PeriodReader
from agent.workflow.understanding.requests import PATTERNS
from agent.workflow.understanding.restating import drop_idle_words, drop_restatements
from agent.workflow.understanding.sentence import Item, Sentence
from agent.workflow.understanding.siblings import link_siblings
from agent.workflow.understanding.ties import break_ties
from agent.workflow.understanding.vetoes import is_vetoed

_NUMBERING = re.compile(r"\A\s*(?:question\s*)?\d{1,2}[.:)]\s", re.IGNORECASE)
SHORT = 220  # characters; a longer question sets its own rules, and only its opening is parsed
_MOST_PARTS = 3
_ASKERS = ("what", "which", "count", "who")


@dataclass
class Reading:
    sentence: Sentence
    concerned: list[Ref]
    requests: list[Request] = field(default_factory=list)

    @property
    def conditions(self) -> list[Condition]:
        """Those that are sure."""
        return [
            item.condition
            for item in self.sentence.each("condition")
            if item.condition and len(item.fields) == 1
        ]

    @property
    def chart(self) -> str:
        return next((item.cue for item in self.sentence.cues(*CHARTS[1:]) + self.sentence.cues("chart")), "")


def read(text: str, dataset: Dataset, fiscal: int) -> Reading:
    sentence, concerned = link(_NUMBERING.sub("", text), dataset)
    break_ties(sentence)
    link_siblings(sentence)
    guess_measures(sentence)
    spare = sentence.copy()
    reading = _parse(sentence, concerned, fiscal)
    is_qualified = any(item.is_open_word and sentence.near(item, -1).is_measure for item in sentence.items)
    if len(text) > SHORT or (reading.requests and not loose_terms(sentence) and not is_qualified):
        return reading
    guess_columns(spare)
    guessed = _parse(spare, concerned, fiscal)
    return guessed if guessed.requests and not loose_terms(spare) else reading


def _parse(sentence: Sentence, concerned: list[Ref], fiscal: int) -> Reading:
    read_afterthoughts(sentence)
    read_events(sentence)
    derive_measures(sentence)
    drop_restatements(sentence)
    recast_cues(sentence)
    PeriodReader(sentence, fiscal).read()
    read_formulas(sentence)
    read_conditions(sentence)
    drop_idle_words(sentence)
    requests = _requests(sentence, sentence.items, _MOST_PARTS) if len(sentence.items) < 60 else []
    if fiscal > 1 and any(key.part in ("year", "quarter") for request in requests for key in request.keys):
        requests = []
    concerned = [*(each.ref for item in sentence.items for each in item.fields), *concerned]
    return Reading(sentence, list(dict.fromkeys(concerned)), requests)


def _requests(sentence: Sentence, items: list[Item], most: int) -> list[Request]:
    """The whole as one request if possible, or else as several joined by "and"."""
    joints = [place for place, item in enumerate(items[:-1]) if item.is_word("and", ",", "?", ";", ".")]
    asks_again = any(items[place + 1].is_cue(*_ASKERS) for place in joints)
    if not asks_again and (found := _request(sentence, items)):
        sentence.assumptions += found[1]
        return [found[0]]
    for place in joints if most > 1 else ():
        is_preamble = items[place + 1].is_cue(*_ASKERS) and not any(i.is_cue(*_ASKERS) for i in items[:place])
        first = None if is_preamble and items[place].text == "," else _request(sentence, items[:place])
        if first and (rest := _requests(sentence, items[place + 1 :], most - 1)):
            sentence.assumptions += first[1]
            for request in rest:
                if not request.conditions and first[0].conditions:
                    request.conditions = first[0].conditions
                    words = ", ".join(condition.words for condition in request.conditions)
                    sentence.assumptions.append(
                        (
                            f"“{words}” applies to every part of the question.",
                            f"“{words}”适用于问题的各个部分。",
                        )
                    )
            return [first[0], *rest]
    found = _request(sentence, items) if asks_again else None
    return [found[0]] if found else []


def _request(sentence: Sentence, items: list[Item]) -> tuple[Request, list[tuple[str, str]]] | None:
    for pattern in PATTERNS:
        clause = Clause(sentence, items)
        if request := pattern(clause):
            request.conditions = clause.take_conditions()
            if clause.is_accounted_for() and not is_vetoed(request, clause):
                return request, clause.line.assumptions
    return None
