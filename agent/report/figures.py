"""Traces every figure of a sentence to the result, the question or the notes.

This shows that a figure came from the code. It does not show that the code is right.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.report.claims import FALLS, Mention, wrong_claim
from agent.report.evidence import CODE, Cell, Evidence, Fact
from agent.report.language import recognise
from agent.report.numbers import Figure, blank, read_figures
from agent.report.periods import Period, read_periods
from agent.report.shapes import Section

_LIST_NUMBER = re.compile(r"^\s*\d{1,3}(?:[.)] |、)")
_BELOW_ZERO = re.compile(
    r"\b(?:loss\w*|lost|deficit|less|lower|fewer|below|short\w*|behind)\b|亏|少|低", re.I
)
_RANK_BEFORE = re.compile(
    r"(?:\b(?:top|bottom|first|last|next|other|no\.|rank\w*)[ -]|[#第前后]|其[他余]|另外) ?$", re.I
)
_RANK_AFTER = re.compile(r"(?:st|nd|rd|th)\b| (?:best|worst|top|most|least|\w+est)\b", re.I)
_ALREADY_PERCENT = re.compile(r"%|percent|百分", re.I)


@dataclass(frozen=True)
class Verdict:
    cure: str | None = None  # what to do differently; None where the sentence holds
    states_result: bool = False


@dataclass
class _Sentence:
    """What has been read of a sentence is blanked in `rest`."""

    rest: str
    mentions: list[Mention] = field(default_factory=list)
    names_result: bool = False
    quotes_result: bool = False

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
        row_counts: Sequence[int] = (),
        complete: bool = True,
    ) -> None:
        self.evidence = Evidence(question, parts, notes)
        self._row_counts = list(row_counts) or [len(part.rows) for part in parts if part.is_table]
        self._complete = complete
        language = recognise(question)
        # A model that writes German may still copy "1,234" from the result.
        self._decimal_comma = False if language and not language.decimal_comma else None

    def check(self, text: str) -> Verdict:
        """`text` is one sentence or list item, as plain text."""
        sentence = _Sentence(_LIST_NUMBER.sub("", text))
        self._read_labels(sentence)
        if (
            untraced := self._read_periods(sentence)
            or self._read_codes(sentence)
            or self._read_figures(sentence)
        ):
            return Verdict(f'Use only figures that the result shows: "{untraced}" is not one.')
        cure = wrong_claim(sentence.rest, sentence.mentions, self.evidence, self._complete)
        only_numbers = not self.evidence.labels and not self.evidence.result_periods
        is_scalar = not self.evidence.tables
        named = sentence.names_result and not only_numbers and (is_scalar or not self._is_named_values())
        return Verdict(cure, states_result=not cure and (sentence.quotes_result or named))

    def _is_named_values(self) -> bool:
        """The keys of {"mean": 5, "median": 4} repeat the question, and answer nothing."""
        tables = self.evidence.tables
        return all(table.columns == ["name", "value"] and table.is_numeric(1) for table in tables)

    def _read_labels(self, sentence: _Sentence) -> None:
        for label in sorted(self.evidence.labels, key=len, reverse=True):
            cells = self.evidence.labels[label]
            if not re.search(r"[^\d\s.,%$€£¥-]|\d-\d", label) and not (cells and self._is_key(cells[0])):
                continue  # a number kept as text is checked as a figure
            # A grade "A" is not the article, and a state "IN" is not the preposition.
            spelling = (
                re.escape(label)
                if len(label) > 2
                else f"(?-i:{re.escape(label.upper())}|{re.escape(label.title())})"
            )
            plural = "(?:e?s)?" if len(label) > 2 and label[-1].isalpha() else ""
            pattern = rf"(?<![a-z0-9])(?<!\d[.,]){spelling}{plural}(?![a-z0-9%]|[.,]\d)"
            for match in list(re.finditer(pattern, sentence.rest, re.IGNORECASE)):
                if label.isdigit() and len(label) < 4:
                    continue  # too like a count to tell
                sentence.take(*match.span(), cells)
                sentence.names_result = True
                # Text in the last column, as in {"best": "Widget"}, is the finding itself.
                sentence.quotes_result |= any(cell.column and self._is_last(cell) for cell in cells)

    def _is_key(self, cell: Cell) -> bool:
        return not self._is_last(cell)

    def _is_last(self, cell: Cell) -> bool:
        return cell.column == len(self.evidence.tables[cell.table].columns) - 1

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
        sentence.take(start, end, cells if picks else ())
        in_result = any(
            reading.names(period) for reading in readings for period in self.evidence.result_periods
        )
        sentence.names_result |= in_result and (picks or not rows)

    def _read_codes(self, sentence: _Sentence) -> str | None:
        for match in list(CODE.finditer(sentence.rest)):
            if not re.search(
                rf"(?<![a-z0-9]){re.escape(match[0].casefold())}(?![a-z0-9])", self.evidence.text
            ):
                return match[0]
            sentence.take(*match.span())
        return None

    def _read_figures(self, sentence: _Sentence) -> str | None:
        text = sentence.rest
        below_zero = bool(FALLS.search(text) or _BELOW_ZERO.search(text))
        for figure in read_figures(text, decimal_comma=self._decimal_comma):
            written = text[figure.start : figure.end]
            if len(written) == 4 and figure.whole and self._is_known(Period(figure.whole)):
                self._take_period(sentence, figure.start, figure.end, [Period(figure.whole)])
                sentence.quotes_result |= not self.evidence.tables and self._is_result(figure)
                continue
            if self._is_rank(figure, text):
                continue
            facts = [fact for fact in self.evidence.facts if self._traces(figure, fact, below_zero)]
            counts_rows = figure.whole in self._row_counts
            if not facts and not counts_rows:
                return written
            sentence.quotes_result |= any(fact.in_result for fact in facts)
            cells = [fact.cell for fact in facts if fact.cell]
            if len(cells) == len(facts) and not counts_rows:
                sentence.mentions.append(Mention(figure.start, frozenset(cells), is_figure=True))
        return None

    def _is_result(self, figure: Figure) -> bool:
        return any(fact.in_result and figure.fits(fact.value) for fact in self.evidence.facts)

    def _is_rank(self, figure: Figure, text: str) -> bool:
        ranks = _RANK_BEFORE.search(text[: figure.start]) or _RANK_AFTER.match(text[figure.end :])
        return bool(ranks and figure.whole and figure.whole <= max(self._row_counts, default=0))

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
        if not fact.cell or self.evidence.tables[fact.cell.table].columns == ["name", "value"]:
            return False
        column = (fact.cell.table, fact.cell.column)
        others = (f.value for f in self.evidence.facts if f.cell and (f.cell.table, f.cell.column) == column)
        return any(abs(value) >= 10 for value in others)
