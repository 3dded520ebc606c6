"""Builds a typed table from a grid of untyped cells, with a note for every decision."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.messages import Message
from agent.tables import options
from agent.tables.grid import Batch, Grid
from agent.tables.layout.cells import CellKind, fit
from agent.tables.layout.footers import TAIL_ROWS, find_footers
from agent.tables.layout.group_labels import filler, labels_groups
from agent.tables.layout.scan import MOST_SUSPECTS, Scan, scan_grid
from agent.tables.layout.split_numbers import split_lines
from agent.tables.layout.totals import find_summaries
from agent.tables.layout.truncation import cut_line
from agent.tables.names import tidy, unique
from agent.tables.notes import (
    SHOWN,
    Remark,
    RowOutcome,
    listed,
    located,
    merge_remarks,
    note,
    open_point,
)
from agent.tables.profile import Chunk, Profiler
from agent.tables.spool import Spool
from agent.tables.types import Column, ColumnType, Loss, Note, OpenPoint, ReadOptions, Table
from agent.tables.values.columns import ColumnPlan, plan_column
from agent.tables.values.conversion import ConversionCounts, convert
from agent.tables.values.date_orders import settle_dates
from agent.tables.values.decimals import Prior, settle_decimals
from agent.tables.values.item_numbers import mark_item_numbers
from agent.tables.values.zones import settle_zones

_PERCENTAGE = re.compile(r"(?i)%|％|percent|(\b|_)pct(\b|_)|prozent|百分|占比")
_RATE = re.compile(r"(?i)(\b|_)(rate|share|margin|discount|growth)(\b|_)|率")
_KINDS: dict[ColumnType, CellKind] = {
    "integer": "number",
    "number": "number",
    "date": "date",
    "datetime": "date",
}
_DOUBTED = {
    "total_rows": (RowOutcome.FALSE_TOTAL, RowOutcome.LIKE_TOTAL),
    "heading_rows": (RowOutcome.LONE_LABEL, RowOutcome.SECOND_HEADER),
}


class Builder:
    def __init__(self, grid: Grid, read_options: ReadOptions, scratch: Path) -> None:
        self.grid = grid
        self.options = read_options
        self.given, self.kept = options.split(read_options)
        self.scratch = scratch
        self.spool = Spool(scratch)
        self.scan = scan_grid(grid, self.spool)
        self.notes: list[Note] = []
        self.spool.width = len(grid.names)
        self.names = self._name_columns(self.scan)
        self.aside = np.empty(0, np.int64)

    def build(self, path: Path, advance: Callable[[float], None], names: dict[int, str] | None) -> Table:
        """Write the table, which must have rows. `names` are those of another reading, to be kept."""
        grid, given = self.grid, self.given
        if grid.laid_out:
            self._set_rows_aside()
        seen = self._without(self.aside)
        self.names = names or self._name_columns(seen)
        plans = self._plan(seen)
        mark_item_numbers(plans, self.spool, self.aside)
        separator = grid.layout.get("separator")
        decimal = settle_decimals(plans, self._prior("decimal"), separator)
        european = decimal.value == "," or separator == ";" or any(p.unit in ("£", "€") for p in plans)
        order = settle_dates(plans, self.spool, self.aside, self._prior("date_order"), european)
        zones = settle_zones(plans, self.spool, self.aside, given.times)
        if grid.laid_out:
            self._look_for_second_header(plans)
        table, counts = self._write(plans, path, advance)
        grouped = grid.laid_out and labels_groups(table)
        if grouped and given.blank_labels == "fill":
            table, counts = self._write(plans, path, advance, filler(self.spool, plans[0].at, self.aside))
        self._note_emptied_cells()

        remarks = [(plan.name, remark) for plan in plans for remark in plan.remarks]
        for plan, column in zip(plans, table.columns, strict=True):
            column.unit = plan.unit
            remarks += [(column.name, remark) for remark in self._remarks(plan, column, counts)]
        if grouped and not given.blank_labels:
            grid.open_points.append(open_point("blank_labels", "keep", "fill", [plans[0].name]))
            said = Message("remark.blank_labels")
            remarks.append((table.columns[0].name, Remark(said, for_model=True)))
        column_notes = merge_remarks(remarks) + counts.notes(grid.row_log.place)
        table.notes = grid.notes + grid.row_log.notes() + self.notes + column_notes + table.notes
        table.sheet = grid.sheet
        table.rows_set_aside, table.rows_rejected = (
            grid.row_log.total("aside"),
            grid.row_log.total("rejected"),
        )
        found = {**grid.layout, "decimal": decimal.value, "date_order": order.value}
        types = {column.name: column.type for column in table.columns if column.missing < table.rows}
        types |= {name: kind for name, kind in given.column_types.items() if name in self.names.values()}
        table.decisions = options.record(given, found, types)
        for point, settled in (("date_order", order), ("decimal", decimal)):
            if settled.value and not (settled.guessed or getattr(given, point)):
                table.decisions = options.carried(table.decisions, point, settled.value, proven=True)
        table.guessed += ["date_order"] if order.guessed else []
        table.guessed += ["decimal"] if decimal.guessed else []
        table.losses = grid.losses + grid.row_log.losses() + counts.losses(grid.row_log.place)
        table.open_points = grid.open_points + self._doubted_rows()
        table.open_points += order.open_points + decimal.open_points + zones + _doubted_types(plans)
        table.names_guessed = grid.names_guessed and given.header_row is None and given.first_row is None
        return table

    def _name_columns(self, seen: Scan) -> dict[int, str]:
        """The columns that are kept, by position: all but those with neither a name nor a value."""
        self.notes = []
        written = dict(enumerate(map(tidy, self.grid.names)))
        empty = [at for at in written if not seen.filled[at] and not self.grid.typed]
        blank = [at for at in empty if not written[at]]
        for at in {*blank, *self.grid.spare.intersection(empty)}:
            del written[at]
        if blank:
            self.notes.append(note(Message("note.empty_columns", count=len(blank))))
        wanted = [name or f"column_{place}" for place, name in enumerate(written.values(), 1)]
        names = dict(zip(written, unique(wanted), strict=True))
        unnamed = [name for at, name in names.items() if not written[at]]
        if unnamed and self.grid.layout.get("header_row") != 0:
            self.notes.append(note(Message("note.blank_names", names=listed(unnamed))))
        if repeats := [name for at, name in names.items() if written[at] not in ("", name)]:
            self.notes.append(note(Message("note.repeated_names", names=listed(repeats))))
        return names

    def _without(self, lines: np.ndarray) -> Scan:
        return self.scan.without(self.spool.pick(lines)) if len(lines) else self.scan

    def _plan(self, seen: Scan) -> list[ColumnPlan]:
        plans = []
        for at, name in self.names.items():
            given, kept = self.given.column_types.get(name), self.kept.column_types.get(name)
            shape_counts = seen.column_shapes[at] if at < len(seen.column_shapes) else None
            plan = plan_column(at, name, shape_counts, given, kept)
            if self.grid.typed and not given and not (plan.dates and plan.plain):
                plan = ColumnPlan(at, name, holds_stored=False)
            plan.reading = replace(plan.reading, from_1904=self.grid.from_1904)
            plans.append(plan)
        return plans

    def _set_rows_aside(self) -> None:
        row_log = self.grid.row_log
        footers = find_footers(self.spool.tail(TAIL_ROWS), self.spool.rows, self.scan, self.grid.short_lines)
        row_log.add(RowOutcome.FOOTER, footers)
        self.aside = np.array(footers, np.int64)
        suspects = np.setdiff1d(np.array(self.scan.labelled + self.scan.unlabelled, np.int64), self.aside)
        if len(suspects) < self.spool.rows - len(footers):
            seen = self._without(np.concatenate([self.aside, suspects]))
            plans = self._plan(seen)
            settle_decimals(plans, self._prior("decimal"), self.grid.layout.get("separator"))
            outcomes = find_summaries(self.spool, plans, seen, suspects, self.aside)
            outcomes = {line: self._as_chosen(outcome) for line, outcome in outcomes.items()}
            for outcome in set(outcomes.values()):
                row_log.add(outcome, [line for line in outcomes if outcomes[line] == outcome])
            self.aside = np.array(
                footers + [line for line, outcome in outcomes.items() if outcome.aside], np.int64
            )
            if len(suspects) > MOST_SUSPECTS and RowOutcome.SUBTOTAL in outcomes.values():
                message = Message("note.many_subtotals", count=MOST_SUSPECTS)
                self.grid.notes.append(note(message, for_model=True))
                self.grid.losses.append(Loss.of(message))
        cut = cut_line(self.grid, self.spool, self.scan)
        cuts = [] if cut is None or cut in self.aside else [cut]
        row_log.add(RowOutcome.CUT, cuts)
        short = np.setdiff1d(np.array(self.grid.short_lines, np.int64), self.aside)
        short = short[~np.isin(short, cuts)]
        if len(short):
            row_log.add(RowOutcome.SHORT, self.spool.among(short).tolist())
            if self.grid.layout.get("separator") == "," and not self.grid.losses:
                row_log.add(RowOutcome.SPLIT, split_lines(self.spool, self._without(self.aside), self.aside))

    def _look_for_second_header(self, plans: list[ColumnPlan]) -> None:
        lines = self.spool.among(np.setdiff1d(np.array(self.scan.after_gap, np.int64), self.aside))
        if len(lines):
            kinds = {plan.at: _KINDS.get(plan.type, "text") for plan in plans}
            by_position = [kinds.get(at, "empty") for at in range(self.spool.width)]
            fits = {row.line: fit(row.cells, by_position) for row in self.spool.pick(lines).rows()}
            headers = [line for line, (good, bad) in fits.items() if bad > good == 0]
            self.grid.row_log.add(outcome := self._as_chosen(RowOutcome.SECOND_HEADER), headers)
            if outcome.aside:
                self.aside = np.append(self.aside, np.array(headers, np.int64))

    def _note_emptied_cells(self) -> None:
        for each in self.grid.emptied:
            lines = self.spool.among(np.setdiff1d(np.array(each.lines, np.int64), self.aside)).tolist()
            if lines and (name := self.names.get(each.column)):
                at = located(self.grid.row_log.place, lines[:SHOWN], len(lines))
                said = Message(
                    "note.emptied_cells", name=name, count=len(lines), cause=Message(each.cause), at=at
                )
                self.notes.append(note(said, name))
                self.grid.losses += [Loss.of(said, column=name)] if each.lost else []

    def _as_chosen(self, outcome: RowOutcome) -> RowOutcome:
        dropped = any(
            outcome in outcomes and getattr(self.given, key) == "drop" for key, outcomes in _DOUBTED.items()
        )
        return RowOutcome.DROPPED if dropped else outcome

    def _doubted_rows(self) -> list[OpenPoint]:
        return [
            open_point(option, "keep", "drop", at=at)
            for option, outcomes in _DOUBTED.items()
            if (at := self.grid.row_log.where(outcomes)) and not getattr(self.given, option)
        ]

    def _prior(self, point: str) -> Prior:
        kept = getattr(self.kept, point)
        proven = options.is_proven(self.options, point)
        return Prior(getattr(self.given, point), kept, kept if proven else None)

    def _write(
        self,
        plans: list[ColumnPlan],
        path: Path,
        advance: Callable[[float], None],
        mend: Callable[[Batch], Batch] | None = None,
    ) -> tuple[Table, ConversionCounts]:
        profiler = Profiler([plan.name for plan in plans])
        counts = ConversionCounts()

        def work(batch: Batch) -> tuple[Chunk, ConversionCounts]:
            arrays, lost = convert(mend(batch) if mend else batch, plans)
            return profiler.look(arrays), lost

        def chunks() -> Iterator[Chunk]:
            done = 0
            for chunk, lost in self.spool.map(work, self.aside):
                counts.absorb(lost)
                yield chunk
                done += len(chunk.arrays[0])
                advance(done / self.spool.rows)

        return profiler.write(chunks(), path, self.scratch), counts

    def _remarks(self, plan: ColumnPlan, column: Column, counts: ConversionCounts) -> Iterator[Remark]:
        if (
            self.grid.sheet
            and self.grid.laid_out
            and {date.open_order for date, _ in plan.dates} == {True, False}
        ):
            yield Remark(Message("remark.swapped_dates"), True)
        if plan.at in self.grid.hours:
            yield Remark(Message("remark.hours"), True)
        if plan.at in self.scan.padded:
            yield Remark(Message("remark.padding"))
        if plan.at in self.scan.respelt:
            yield Remark(Message("remark.respelt"))
        if len({str(value).casefold().rstrip(".") for value in column.values}) < len(column.values):
            yield Remark(Message("remark.near_duplicates"))
        if self.given.column_types.get(column.name) == "integer" and column.type == "number":
            yield Remark(Message("remark.not_integers"))
        kept = self.kept.column_types.get(column.name, "text")
        if kept != "text" and column.type == "text" and not plan.forced:
            yield Remark(Message("remark.now_text", type=Message(f"column_type.{kept}")), True)
        if "NA" in column.values and any("NA" in gaps.values for gaps in counts.missing.values()):
            yield Remark(Message("remark.na_is_text"), True)
        if (
            isinstance(column.maximum, int | float)
            and isinstance(column.minimum, int | float)
            and not plan.unit
        ):
            named = _PERCENTAGE.search(column.name)
            if 0 < max(column.maximum, -column.minimum) <= 1 and column.type == "number":
                # A workbook shows 0.725 as 72.5%, and only the number reaches us.
                if named or (self.grid.laid_out and self.grid.sheet and _RATE.search(column.name)):
                    yield Remark(Message("remark.fractions"), True)
            elif named and column.maximum > 2:
                yield Remark(Message("remark.points"), True)


def _doubted_types(plans: list[ColumnPlan]) -> list[OpenPoint]:
    """A point for each column. But each costs a reading of the file, so many share one."""
    names = [plan.name for plan in plans if plan.may_be_text]
    groups = [names] if len(names) > SHOWN else [[name] for name in names]
    return [open_point("column_types", "number", "text", group, names=listed(group)) for group in groups]
