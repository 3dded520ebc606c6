"""Traces every number, date and name of a sentence to its source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.report.figures.claims import wrong_claim
from agent.report.figures.clauses import Cells, Mention
from agent.report.figures.evidence import CODE, Cell, Evidence
from agent.report.figures.numbers import Figure, blank, read_figures
from agent.report.figures.periods import Period, read_periods
from agent.report.figures.sense import has_sense, has_size, is_multiple, is_stated
from agent.report.figures.wording import NEGATED
from agent.report.language import recognise
from agent.report.shapes import Section

_ONLY_WHAT_IS_SHOWN = "Write only names, dates and numbers that the result shows, as it shows them."
_LIST_NUMBER = re.compile(r"^\s*\d{1,2}(?:[.)] |、)")
_RANK_BEFORE = re.compile(
    r"(?:\b(?:top|bottom|first|last|next|other|no\.|rank\w*)[ -]|[#第前后]|其[他余]|另外) ?$", re.I
)
_RANK_AFTER = re.compile(r"(?:st|nd|rd|th)\b| (?:best|worst|top|most|least|\w+est)\b", re.I)
_NAME = re.compile(
    r"(?<=[a-z,] )(?!Pearson|Spearman|Welch|Shapiro|Student)[A-Z][a-z]{2,}"
    # A first word has a capital anyway, so only one that is ranked is taken for a name.
    r"|^(?!Th(?:is|at|ey)|Both|Each|None|Neither)[A-Z][a-z]{2,}"
    r"(?= (?:came|rank|follow|leads|led|trail|(?:had|has) the \w+st\b|(?:is|was) (?:second|third|next)))"
)
_P_VALUE = re.compile(r"\bp\b|\bp ?val", re.I)
_P_VALUE_IS = re.compile(r"\bp(?:[- ]?value)?(?: is| was| of)? ?$|p ?值 ?$|\0(?: is| was| of)? ?$", re.I)
_LEVEL = re.compile(r" (?:significance )?level")


@dataclass(frozen=True)
class Verdict:
    cure: str | None = None  # what to do differently; None where the sentence holds
    states_result: bool = False
    names: tuple[Cells, ...] = ()  # the rows that it speaks of, which a later sentence may call "it"
    untraced: str = ""


@dataclass
class _Sentence:
    """What has been read of a sentence is blanked in `rest`."""

    rest: str
    mentions: list[Mention] = field(default_factory=list)
    states_result: bool = False

    def take(self, start: int, end: int, cells: Sequence[Cell] = ()) -> None:
        self.rest = blank(self.rest, start, end)
        self.mentions.append(Mention(start, frozenset(cells)))


class FigureCheck:
    """`parts` is the result as the model saw it, and `complete` says that its extremes are there."""

    def __init__(
        self,
        question: str,
        parts: Sequence[Section],
        notes: Sequence[str] = (),
        *,
        row_counts: Sequence[int] | None = None,
        complete: bool = True,
    ) -> None:
        self.evidence = Evidence(question, parts, notes)
        shown = [len(part.rows) for part in parts if part.is_table]
        self._row_counts = shown if row_counts is None else list(row_counts)
        self._last_rank = max([0, *shown, *self._row_counts])
        self._complete = complete
        language = recognise(question)
        self._is_english = language is not None and language.code == "en"
        # A model that writes German may still copy "1,234" from the result.
        self._decimal_comma = False if language and not language.decimal_comma else None

    def check(self, text: str, earlier: Sequence[Verdict] = ()) -> Verdict:
        """`text` is one sentence or list item, as plain text. `earlier` are the sentences before it."""
        sentence = _Sentence(_LIST_NUMBER.sub("", text))
        self._read_labels(sentence)
        for read in (self._read_periods, self._read_codes, self._read_names, self._read_figures):
            if untraced := read(sentence):
                return Verdict(_ONLY_WHAT_IS_SHOWN, untraced=untraced)
        named = [verdict.names for verdict in earlier if verdict.names]
        cure = wrong_claim(sentence.rest, sentence.mentions, named, self.evidence, self._complete)
        names = tuple(mention.cells for mention in sentence.mentions if mention.cells and not mention.figure)
        return Verdict(cure, not cure and sentence.states_result, names)

    def _read_labels(self, sentence: _Sentence) -> None:
        for label in sorted(self.evidence.labels, key=len, reverse=True):
            cells = self.evidence.labels[label]
            if label not in sentence.rest.lower() or _is_amount(label):
                continue
            for match in list(re.finditer(_label_pattern(label), sentence.rest, re.IGNORECASE)):
                sentence.take(*match.span(), list(filter(self.evidence.identifies_row, cells)))
                sentence.states_result |= not cells or any(map(self._is_finding, cells))

    def _is_finding(self, cell: Cell) -> bool:
        """The keys of {"mean": 5, "median": 4} repeat the question. Those of {"Oslo": 5} may answer it."""
        table = self.evidence.tables[cell.table]
        if not table.is_named_values or cell.column:
            return True
        words = re.findall(r"[^\W_]+", str(table.rows[cell.row][0]).casefold())
        return table.is_numeric(1) and not any(word in self.evidence.question.casefold() for word in words)

    def _read_periods(self, sentence: _Sentence) -> str | None:
        for written in read_periods(sentence.rest):
            if not any(map(self._is_known, written.readings)):
                return sentence.rest[written.start : written.end]
            self._take_period(sentence, written.start, written.end, written.readings)
        return None

    def _is_known(self, period: Period) -> bool:
        known = self.evidence.periods
        if period.year and not any(other.year == period.year for other in known):
            return False
        quarter = Period(period.year, period.quarter)
        in_quarter = not period.day and any(not other.month and quarter.names(other) for other in known)
        return in_quarter or any(period.names(other) for other in known)

    def _take_period(self, sentence: _Sentence, start: int, end: int, readings: Sequence[Period]) -> None:
        rows = self.evidence.row_periods
        cells = [cell for cell, period in rows.items() if any(reading.names(period) for reading in readings)]
        # "In Q4" or "in 2024" over all the rows picks none of them.
        picks = len(cells) < len(rows) or len(rows) == 1
        sentence.take(start, end, list(filter(self.evidence.identifies_row, cells)) if picks else ())
        in_result = any(
            reading.names(period) for reading in readings for period in self.evidence.result_periods
        )
        sentence.states_result |= in_result and (picks or not rows)

    def _read_codes(self, sentence: _Sentence) -> str | None:
        for match in list(CODE.finditer(sentence.rest)):
            if not re.search(
                rf"(?<![a-z0-9]){re.escape(match[0].casefold())}(?![a-z0-9])", self.evidence.text
            ):
                return match[0]
            sentence.take(*match.span())
        return None

    def _read_names(self, sentence: _Sentence) -> str | None:
        """In English a capital inside a sentence marks a name, and a name needs a source as a figure does."""
        names = _NAME.findall(sentence.rest) if self._is_english and self.evidence.labels else []
        stems = {name: re.sub(r"ern$|.$", "", name.casefold()) for name in names}
        return next((name for name in names if stems[name] not in self.evidence.text), None)

    def _read_figures(self, sentence: _Sentence) -> str | None:
        text = sentence.rest
        for figure in read_figures(text, decimal_comma=self._decimal_comma):
            written = text[figure.start : figure.end]
            if len(written) == 4 and figure.whole and self._is_known(Period(figure.whole)):
                self._take_period(sentence, figure.start, figure.end, [Period(figure.whole)])
                sentence.states_result |= not self.evidence.tables and self._is_result(figure)
                continue
            if self._is_rank(figure, text) or self._bounds_a_p_value(figure):
                continue
            sized = [fact for fact in self.evidence.facts if has_size(figure, fact, self.evidence)]
            facts = [fact for fact in sized if has_sense(figure, fact, self.evidence)]
            counts_rows = self._counts_rows(figure)
            if not facts and not counts_rows:
                return written
            sentence.states_result |= any(fact.in_result for fact in facts)
            cells = [fact.cell for fact in facts if fact.cell]
            if len(cells) == len(facts) and not counts_rows:
                sentence.mentions.append(Mention(figure.start, frozenset(cells), figure))
        return None

    def _is_result(self, figure: Figure) -> bool:
        return any(fact.in_result and figure.fits(fact.value) for fact in self.evidence.facts)

    def _is_rank(self, figure: Figure, text: str) -> bool:
        ranks = _RANK_BEFORE.search(text[: figure.start]) or _RANK_AFTER.match(text[figure.end :])
        return bool(ranks and figure.whole and figure.whole <= self._last_rank)

    def _counts_rows(self, figure: Figure) -> bool:
        """As in "of the 4 regions", and not in "South made 4 sales"."""
        if figure.whole not in self._row_counts or is_multiple(figure):
            return False
        noun = re.match(r" ?([a-z]{3,}?)(?:ies|e?s)?\b", figure.after)
        is_of_a_row = "\0" in figure.before and is_stated(figure)
        return not is_of_a_row or bool(noun and noun[1] in f"row {self.evidence.question.casefold()}")

    def _bounds_a_p_value(self, figure: Figure) -> bool:
        """As in "p < 0.05" and "at the 5% level", whose figure is a convention."""
        values = [fact.value for fact in self.evidence.facts if _P_VALUE.search(fact.heading)]
        if figure.percent and _LEVEL.match(figure.after):
            return any(
                (value < figure.value / 100) != bool(NEGATED.search(figure.before)) for value in values
            )
        is_bound = figure.hedge in ("over", "under") and _P_VALUE_IS.search(figure.before)
        return bool(is_bound) and any((value < figure.value) == (figure.hedge == "under") for value in values)


def _is_amount(label: str) -> bool:
    """Checked as a figure, though the result holds it as text. A long run of digits is an identifier."""
    return bool(re.fullmatch(r"-?[\d\s.,%$€£¥]+", label)) and not (label.isdigit() and len(label) >= 4)


def _label_pattern(label: str) -> str:
    if len(label) <= 2:  # the grade "A" is not the article, nor the state "IN" the preposition
        spelling = f"(?-i:{re.escape(label.upper())}|{re.escape(label.title())})"
    else:
        spelling = re.escape(label) + ("(?:e?s)?" if label[-1].isalpha() else "")
    before = r"(?<![a-z0-9])(?<!\d[.,])" if label[0].isascii() else ""
    after = r"(?![a-z0-9%]|[.,]\d)" if label[-1].isascii() else ""
    return before + spelling + after
