"""Traces every number, date and name of a sentence to its source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.report.figures.claims import wrong_claim
from agent.report.figures.clauses import Mention
from agent.report.figures.evidence import CODE, Cell, Evidence, Fact
from agent.report.figures.numbers import Figure, blank, read_figures
from agent.report.figures.periods import Period, read_periods
from agent.report.figures.trend import FALLS
from agent.report.language import recognise
from agent.report.shapes import Section

_LIST_NUMBER = re.compile(r"^\s*\d{1,2}(?:[.)] |、)")
_BELOW_ZERO = re.compile(
    r"\b(?:loss\w*|lost|deficit|less|lower|fewer|below|short\w*|behind|negative\w*)\b|亏|负|少|低", re.I
)
_RANK_BEFORE = re.compile(
    r"(?:\b(?:top|bottom|first|last|next|other|no\.|rank\w*)[ -]|[#第前后]|其[他余]|另外) ?$", re.I
)
_RANK_AFTER = re.compile(r"(?:st|nd|rd|th)\b| (?:best|worst|top|most|least|\w+est)\b", re.I)
_NAME = re.compile(r"(?<=[a-z,] )(?!Pearson|Spearman|Welch|Shapiro|Student)[A-Z][a-z]{2,}")
_ALREADY_PERCENT = re.compile(r"%|percent|百分", re.I)


@dataclass(frozen=True)
class Verdict:
    cure: str | None = None  # what to do differently; None where the sentence holds
    states_result: bool = False
    untraced: str = ""


@dataclass
class _Sentence:
    """What has been read of a sentence is blanked in `rest`."""

    rest: str
    mentions: list[Mention] = field(default_factory=list)
    states_result: bool = False

    def take(self, start: int, end: int, cells: Sequence[Cell] = ()) -> None:
        self.rest = blank(self.rest, start, end)
        self.mentions.append(Mention(start, frozenset(cells), is_figure=False))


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

    def check(self, text: str) -> Verdict:
        """`text` is one sentence or list item, as plain text."""
        sentence = _Sentence(_LIST_NUMBER.sub("", text))
        self._read_labels(sentence)
        for read in (self._read_periods, self._read_codes, self._read_names, self._read_figures):
            if untraced := read(sentence):
                return Verdict(
                    "Write only names, dates and numbers that the result shows.", untraced=untraced
                )
        cure = wrong_claim(sentence.rest, sentence.mentions, self.evidence, self._complete)
        return Verdict(cure, states_result=not cure and sentence.states_result)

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
        return next((name for name in names if name.casefold()[:-1] not in self.evidence.text), None)

    def _read_figures(self, sentence: _Sentence) -> str | None:
        text = sentence.rest
        below_zero = bool(FALLS.search(text) or _BELOW_ZERO.search(text))
        for figure in read_figures(text, decimal_comma=self._decimal_comma):
            written = text[figure.start : figure.end]
            if len(written) == 4 and figure.whole and self._is_known(Period(figure.whole)):
                self._take_period(sentence, figure.start, figure.end, [Period(figure.whole)])
                sentence.states_result |= not self.evidence.tables and self._is_result(figure)
                continue
            if self._is_rank(figure, text):
                continue
            facts = [fact for fact in self.evidence.facts if self._traces(figure, fact, below_zero)]
            counts_rows = figure.whole in self._row_counts
            if not facts and not counts_rows:
                return written
            sentence.states_result |= any(fact.in_result for fact in facts)
            cells = [fact.cell for fact in facts if fact.cell]
            if len(cells) == len(facts) and not counts_rows:
                sentence.mentions.append(Mention(figure.start, frozenset(cells), is_figure=True))
        return None

    def _is_result(self, figure: Figure) -> bool:
        return any(fact.in_result and figure.fits(fact.value) for fact in self.evidence.facts)

    def _is_rank(self, figure: Figure, text: str) -> bool:
        ranks = _RANK_BEFORE.search(text[: figure.start]) or _RANK_AFTER.match(text[figure.end :])
        return bool(ranks and figure.whole and figure.whole <= self._last_rank)

    def _traces(self, figure: Figure, fact: Fact, below_zero: bool) -> bool:
        if figure.negative != (fact.value < 0) and (figure.negative or not below_zero):
            return False
        size = abs(fact.value)
        if figure.fits(size):
            # 0.25 is not "0.25%", unless something says that it is a percentage already.
            return not (figure.percent and 0 < size < 1) or self._is_percentage(fact, loosely=True)
        is_share = size <= 1 or (isinstance(size, float) and size < 10 and not size.is_integer())
        return figure.percent and is_share and not self._is_percentage(fact) and figure.fits(size * 100)

    def _is_percentage(self, fact: Fact, *, loosely: bool = False) -> bool:
        """Its column has amounts too large for shares or, `loosely`, some text speaks of percentages."""
        if loosely and (_ALREADY_PERCENT.search(self.evidence.text) or "pct" in self.evidence.text):
            return True
        if not fact.cell or self.evidence.tables[fact.cell.table].is_named_values:
            return False
        column = (fact.cell.table, fact.cell.column)
        others = (f.value for f in self.evidence.facts if f.cell and (f.cell.table, f.cell.column) == column)
        return any(abs(value) >= 10 for value in others)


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
