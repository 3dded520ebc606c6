"""Tells the records of a grid that was laid out for people from its totals, headings and footers."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from agent.messages import Message
from agent.tables.grid import Batch, Grid
from agent.tables.layout.footers import TAIL_ROWS, find_footers
from agent.tables.layout.marks import locate
from agent.tables.layout.outline.finding import find_outline
from agent.tables.layout.outline.group_columns import group_columns
from agent.tables.layout.outline.state import Outline
from agent.tables.layout.outline.sums import Figures, agree, beyond_chance, numbers_of
from agent.tables.layout.scan import MOST_SUSPECTS, Scan
from agent.tables.layout.totals import find_totals
from agent.tables.layout.undated import Undated, find_undated
from agent.tables.limits import Unreadable
from agent.tables.names import tidy, unique
from agent.tables.notes import SHOWN, RowOutcome, listed, note
from agent.tables.spool import Spool
from agent.tables.types import Loss, Note, ReadOptions
from agent.tables.values.columns import ColumnPlan
from agent.tables.values.shapes import Shapes

REPORT_CELLS = 1_000_000  # a larger table was not laid out for reading, and its outline is not sought
_MOST_COLUMNS = 40

# The rows that each option decides: those that are kept unless it says otherwise, and those that are not.
KEPT_IN_DOUBT = {
    "total_rows": (RowOutcome.FALSE_TOTAL, RowOutcome.LIKE_TOTAL),
    "heading_rows": (RowOutcome.LONE_LABEL, RowOutcome.SECOND_HEADER),
    "hidden_rows": (RowOutcome.HIDDEN,),
}
ASIDE_IN_DOUBT = {"summary_rows": (RowOutcome.LIKELY_SUBTOTAL, RowOutcome.UNDATED)}

Planner = Callable[[np.ndarray], tuple[list[ColumnPlan], Scan]]  # for the table without these lines


def as_chosen(outcome: RowOutcome, given: ReadOptions) -> RowOutcome:
    chosen = any(outcome in kept and getattr(given, key) == "drop" for key, kept in KEPT_IN_DOUBT.items())
    return RowOutcome.DROPPED if chosen else outcome


class RowJudge:
    def __init__(self, grid: Grid, spool: Spool, scan: Scan, given: ReadOptions) -> None:
        self.grid, self.spool, self.scan, self.given = grid, spool, scan, given
        self.outcomes: dict[int, RowOutcome] = {}  # by line
        self.dropped, self.restored = (self._locate(each) for each in ("dropped", "restored"))

    @property
    def aside(self) -> np.ndarray:
        return np.array([line for line, outcome in self.outcomes.items() if outcome.aside], np.int64)

    def judge(self, plan: Planner) -> None:
        """From the surest sign to the least: footers, formulas, words, shape. The user has the last word."""
        footers = find_footers(self.spool.tail(TAIL_ROWS), self.spool.rows, self.scan, self.grid.short_lines)
        self._add(
            dict.fromkeys(footers, RowOutcome.FOOTER) | dict.fromkeys(self._formulas(), RowOutcome.FORMULA)
        )
        ends = (
            find_undated(self.spool, self.scan, {*self.outcomes}) if self.given.summary_rows != "keep" else []
        )
        suspects = np.array(
            sorted({*self.scan.labelled, *self.scan.unlabelled} - {*self.outcomes} - self.restored), np.int64
        )
        unlike = {
            *self.outcomes,
            *suspects.tolist(),
            *self.dropped,
            *(row.line for end in ends for row in end.rows),
        }
        if len(unlike) < self.spool.rows:
            plans, seen = plan(np.array(list(unlike), np.int64))
            if numeric := [each for each in plans if each.numbers][-_MOST_COLUMNS:]:
                rows = max(seen.filled[each.at] for each in numeric)
                described = [each.at for each in plans if not each.numbers and seen.filled[each.at] >= rows]
                self._add(find_totals(self.spool, suspects, numeric, described, self.aside))
                for end in ends:
                    self._judge_undated(end, numeric)
                if self.spool.rows * self.spool.width <= REPORT_CELLS:
                    self._find_outline(numeric, [each.at for each in plans if each.type == "text"])
        if len(suspects) > MOST_SUSPECTS and RowOutcome.SUBTOTAL in self.outcomes.values():
            message = Message("note.many_subtotals", count=MOST_SUSPECTS)
            self.grid.notes.append(note(message, for_model=True))
            self.grid.losses.append(Loss.of(message))
        hidden = self.spool.among(np.array(list(self.grid.hidden - {*self.aside.tolist()}), np.int64))
        self._add(dict.fromkeys(hidden.tolist(), RowOutcome.HIDDEN))
        self.outcomes = {line: as_chosen(outcome, self.given) for line, outcome in self.outcomes.items()}
        self.outcomes |= dict.fromkeys(self.restored, RowOutcome.RESTORED)
        self.outcomes |= dict.fromkeys(
            self.spool.among(np.array(list(self.dropped), np.int64)).tolist(), RowOutcome.CHOSEN
        )
        if len(self.aside) == self.spool.rows:
            raise Unreadable("would have no rows left")

    def _add(self, outcomes: dict[int, RowOutcome]) -> None:
        self.outcomes |= {line: outcome for line, outcome in outcomes.items() if line not in self.restored}

    def _locate(self, choice: str) -> set[int]:
        lines, unsure = locate(getattr(self.grid.chosen, choice), self.scan.marked)
        if unsure:
            self.grid.notes.append(
                note(message := Message("note.marks_unsure", count=unsure), for_model=True)
            )
            self.grid.losses.append(Loss.of(message))
        return lines

    def _formulas(self) -> list[int]:
        """Rows whose formulas add up other rows of this table."""
        lines = self.spool.among(np.array(sorted(self.grid.sums), np.int64))
        if not 0 < len(lines) < self.spool.rows:
            return []
        first, last = self.spool.head(1)[0].line, self.spool.tail(1)[0].line
        found = [
            line
            for line in lines.tolist()
            if any(
                s.first <= last and s.last >= first and self.scan.filled[s.column] > 1
                for s in self.grid.sums[line]
            )
        ]
        return (
            found if len(found) * 4 < self.spool.rows * 3 else []
        )  # else each row follows from those before

    def _judge_undated(self, end: Undated, numeric: list[ColumnPlan]) -> None:
        """A row that a total takes in is a record. A block that holds a column's sum is surely a summary."""
        totals = [line for line, outcome in self.outcomes.items() if outcome == RowOutcome.TOTAL]
        rows = [row for row in end.rows if row.line > max(totals, default=0)]
        if not rows:
            return
        lines = np.array([row.line for row in rows], np.int64)
        sums = sum(
            self.spool.map(
                lambda batch: np.nansum(numbers_of(batch, numeric), axis=0),
                np.concatenate([self.aside, lines]),
            )
        )
        cells = pa.array([cell for row in rows for cell in row.cells], pa.string())
        figures = numbers_of(Batch([cells] * self.spool.width, lines), numeric)
        is_summary = end.is_last and any(
            beyond_chance(row, agree(row, np.asarray(sums))[1]) for row in figures
        )
        is_summary |= bool(totals) and end.is_last
        for line in lines.tolist():
            if is_summary or line not in self.outcomes:
                self._add({line: RowOutcome.FOOTER if is_summary else RowOutcome.UNDATED})

    def _find_outline(self, numeric: list[ColumnPlan], text_columns: list[int]) -> None:
        whole = self.spool.whole(np.empty(0, np.int64))
        apart = [
            line
            for line, outcome in self.outcomes.items()
            if outcome in (RowOutcome.FOOTER, RowOutcome.UNDATED)
        ]
        inside = ~np.isin(whole.lines, apart)
        table = whole.where(inside)
        lines = table.lines.tolist()
        known = {at: self.outcomes[line] for at, line in enumerate(lines) if line in self.outcomes}
        outline = find_outline(
            Figures.of(table, numeric), known, self._levels(lines, text_columns), self.given
        )
        self._add({lines[at]: outcome for at, outcome in outline.outcomes.items()})
        self._note_derivations(outline)
        if columns := group_columns(outline):
            places = pa.array(np.cumsum(inside) - 1, mask=~inside)
            self._put(whole, {at: column.take(places) for at, column in columns.items()})

    def _levels(self, lines: list[int], text_columns: list[int]) -> np.ndarray:
        """By the first sign that varies: a column's indents, spaces before the labels, or grouped rows."""
        signs = [self.grid.indents.get(at, {}) for at in text_columns[:3]]
        signs += [self.scan.indents] * (0 in text_columns) + [self.grid.outline]
        for sign in filter(None, signs):
            levels = np.array([sign.get(line, 0) for line in lines])
            if levels.min() < levels.max():
                return levels
        return np.zeros(len(lines), int)

    def _note_derivations(self, outline: Outline) -> None:
        def label(at: int) -> str:
            return tidy(outline.figures.label(at)) or f"({outline.figures.table.lines[at]})"

        for each in outline.derivations[: 2 * SHOWN]:
            terms = " ".join(f"{'+' if sign > 0 else '-'} {label(at)}" for sign, at in each.terms)
            said = Message("note.derived", name=label(each.at), formula=terms.removeprefix("+ "))
            self.grid.notes.append(Note.of(said, private="", for_model=True))

    def _put(self, whole: Batch, columns: dict[int, pa.Array]) -> None:
        cells, names = list(whole.columns), self.grid.names
        for at, column in columns.items():
            if at >= len(cells):
                names.append(unique([*map(tidy, names), "group"])[-1])
                cells.append(column)
                self.scan.column_shapes.append(None)
            cells[at] = column
            self.scan.column_shapes[at] = Shapes.of(column).shape_counts()
            self.scan.filled[at] = len(column) - column.null_count
        self.spool.replace(Batch(cells, whole.lines))
        named = [tidy(names[at]) or f"#{at + 1}" for at in columns]
        self.grid.notes.append(note(Message("note.groups", names=listed(named)), for_model=True))
