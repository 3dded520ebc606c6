"""Checks a sentence: each figure must have a source, and a row's figure must go with that row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from agent.report.excerpt import Excerpt
from agent.report.figures.facts import Fact, TableFacts, facts_in
from agent.report.figures.labels import Mention, RowLabels, labels_of
from agent.report.figures.numbers import Figure, read_figures
from agent.report.figures.workings import Working
from agent.report.results import Section

# The ends of scales, and the levels that statistics uses without saying so.
_CONVENTIONS = frozenset(["0", "1", "100%", "95%", "0.05", "0.01", "0.001", "0.0001"])
_SIGNIFICANCE_LEVELS = frozenset(["1%", "5%"])  # only where the result has something that could be a p-value
_MONTH_ENDS = frozenset(["28", "30", "31"])  # only in a sentence with a year
_FACTORS = frozenset(["365", "1024", "1440", "86400", "1.96"])  # in a working, beside any round number

_Traced = list[tuple[Figure, list[Fact]]]


@dataclass(frozen=True)
class SentenceCheck:
    objection: str | None = None
    states_result: bool = False


def untraced(text: str, sources: Iterable[str]) -> list[str]:
    """The figures in `text`, as written, that match no figure in any of the sources."""
    facts = list(facts_in(sources))
    return list(dict.fromkeys(figure.text for figure in read_figures(text) if not _is_among(figure, facts)))


def _is_among(figure: Figure, facts: list[Fact]) -> bool:
    if any(fact.is_given_by(figure) for fact in facts):
        return True
    return bool(figure.parts) and all(_is_among(part, facts) for part in figure.parts)


class FigureCheck:
    """`context` is the text that may also give figures: the question, assumptions and notes."""

    def __init__(self, seen: Excerpt, context: Iterable[str], code: str = "") -> None:
        tables = [part for part in seen.parts if part.is_table]
        scalars = [part for part in seen.parts if not part.is_table]
        self._tables = [_Table(table, table not in seen.partial) for table in tables]
        if scalars:
            row = [part.value for part in scalars]
            self._tables.append(_Table(Section(columns=[part.title for part in scalars], rows=[row]), True))
        headings = [text for part in seen.parts for text in (part.title, *part.columns)]
        # In code [100,200] is two numbers, and "1,000" in a comment is one.
        literals = [code, code.replace(",", "; ").replace("_", "")]
        self._context = list(facts_in([*context, *headings, *literals]))
        self._context += [Fact(1 - fact.value, "ratio") for fact in self._context if 0.5 < fact.value < 1]
        self._context += [Fact(count) for count in seen.row_counts]
        # Ranks, and counts of rows: "the top 3", "7 of the 12 months".
        self._free = {str(count + 1) for table in tables for count in range(len(table.rows))} | _CONVENTIONS
        self._cells = [cell for table in self._tables for cell in table.facts.cells]
        if any(0 < cell.value < 1 for cell in self._cells):
            self._free |= _SIGNIFICANCE_LEVELS

    def check(self, sentence: str, workings: Iterable[Working] = ()) -> SentenceCheck:
        figures = read_figures(sentence)
        sound = [working for working in workings if self._has_sources(working, sentence)]
        traced = [table.trace(sentence, figures, sound) for table in self._tables]
        states_result = any(labels.mentions(sentence) for table in self._tables for labels in table.labels)
        free = self._free | _MONTH_ENDS if any(figure.is_year for figure in figures) else self._free
        for number, figure in enumerate(figures):
            objections = [
                table.misplaced(sentence, found, number)
                for table, found in zip(self._tables, traced, strict=True)
                if found[number][1]
            ]
            if None in objections:
                states_result = True
            elif not self._is_given(figure, free):
                return SentenceCheck(
                    objections[0] if objections else f"{figure.text} does not follow from the result."
                )
        return SentenceCheck(None, states_result)

    def _has_sources(self, working: Working, sentence: str) -> bool:
        traced = [table.trace(sentence, working.operands, []) for table in self._tables]
        return all(
            not operand.is_precise
            or operand.text in _FACTORS
            or _is_among(operand, self._context)
            or any(found[number][1] for found in traced)
            for number, operand in enumerate(working.operands)
        )

    def _is_given(self, figure: Figure, free: set[str]) -> bool:
        spelled = figure.text.replace(",", ".").translate(str.maketrans("", "", " \u00a0\u202f"))
        if spelled in free or _is_among(figure, self._context):
            return True
        return bool(figure.parts) and all(
            _is_among(part, self._context + self._cells) for part in figure.parts
        )


class _Table:
    def __init__(self, table: Section, whole: bool) -> None:
        self.facts, self.labels = TableFacts(table, whole), labels_of(table)
        self._amounts = {column for column in range(len(table.columns)) if table.is_measure(column)}
        self._amounts |= {1} if table.is_named_values else set()

    def trace(self, sentence: str, figures: list[Figure], workings: list[Working]) -> _Traced:
        """Every fact that each figure could be."""
        rows = {row for cell in self._quoted(figures) for row in cell.rows}
        for labels in self.labels:
            rows.update(labels.hinted(sentence), *(mention.rows for mention in labels.mentions(sentence)))
        derived = list(self.facts.derived(rows, [group for labels in self.labels for group in labels.groups]))
        worked = [fact for working in workings if (fact := self._worked(working, derived))]
        traced = []
        for figure in figures:
            facts = [fact for fact in self.facts.cells + worked if fact.is_given_by(figure)]
            # The digits of a cell are that cell. A short figure may also be derived, as it stands.
            is_cell = bool(
                self._quoted(
                    [replace(figure, negative=False, has_unit=figure.has_unit and figure.is_precise)]
                )
            )
            if not (is_cell and figure.is_precise):
                read = replace(figure, has_unit=False) if is_cell else figure
                facts += [fact for fact in derived if fact.is_given_by(read)]
            traced.append((figure, facts))
        return traced

    def _worked(self, working: Working, derived: list[Fact]) -> Fact | None:
        """Nothing unless it uses this table. It is a row's figure if it uses that row alone."""
        cells = self._quoted([each for each in working.operands if each.is_precise] or working.operands)
        if len({cell.rows for cell in cells}) == 1:
            return Fact(working.value, "amount", cells[0].rows, cells[0].column)
        is_used = cells or any(_is_among(operand, derived) for operand in working.operands)
        return Fact(working.value, "amount") if is_used else None

    def _quoted(self, figures: list[Figure]) -> list[Fact]:
        cells = [cell for cell in self.facts.cells if cell.column in self._amounts]
        return [cell for figure in figures for cell in cells if cell.is_given_by(figure)]

    def misplaced(self, sentence: str, traced: _Traced, number: int) -> str | None:
        figure, facts = traced[number]
        for labels in self.labels:
            # A row may be named by another column that tells the rows apart: its name, and not its id.
            others = [other for other in self.labels if other is not labels]
            named = {
                row
                for other in others
                for mention in other.mentions(sentence)
                if len(mention.rows) == 1
                for row in mention.rows
            }
            if (mentions := labels.mentions(sentence)) and not any(fact.rows & named for fact in facts):
                wrong = [self._wrong_row(fact, figure, traced, labels, mentions, sentence) for fact in facts]
                if all(wrong):
                    owner = labels.names[min(facts[0].rows)]
                    return f"{figure.text} is a figure of “{owner}”, not of “{wrong[0]}”."
        return None

    def _wrong_row(
        self,
        fact: Fact,
        figure: Figure,
        traced: _Traced,
        labels: RowLabels,
        mentions: list[Mention],
        sentence: str,
    ) -> str | None:
        """The name that the figure is wrongly put with, if it is `fact`."""
        if not fact.rows or fact.column not in self._amounts:
            return None
        if len({mention.rows for mention in mentions}) == 1:
            named = mentions[0]
            # Beside the row's own figure, another is a comparison: "500, against 300 for the next".
            is_compared = any(
                other.column == fact.column and other.rows & named.rows
                for each, found in traced
                if each is not figure
                for other in found
            )
            return None if is_compared or fact.rows & (named.rows | labels.hinted(sentence)) else named.text
        # Where names and one column's cells take turns, they pair off, whichever comes first.
        cells = [
            each
            for each, found in traced
            if any(other.kind == "stated" and other.column == fact.column for other in found)
        ]
        turns = sorted([(each.start, "n") for each in mentions] + [(each.start, "f") for each in cells])
        if figure in cells and "".join(kind for _, kind in turns) in ("nf" * len(cells), "fn" * len(cells)):
            named = mentions[cells.index(figure)]
            return None if fact.kind == "stated" and fact.rows & named.rows else named.text
        return None
