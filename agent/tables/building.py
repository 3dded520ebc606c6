"""Builds a typed table from a grid of untyped cells, with a note for every decision."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.messages import Message
from agent.tables import options
from agent.tables.grid import Batch, Grid
from agent.tables.layout.cells import CellKind, fit
from agent.tables.layout.group_labels import filler, labels_groups
from agent.tables.layout.records import ASIDE_IN_DOUBT, KEPT_IN_DOUBT, RowJudge, as_chosen
from agent.tables.layout.scan import Scan, scan_grid
from agent.tables.layout.split_numbers import split_lines
from agent.tables.layout.truncation import cut_line
from agent.tables.layout.window import Window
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
from agent.tables.saved_rows import write_saved_rows
from agent.tables.spool import Spool
from agent.tables.types import Column, ColumnType, Loss, Note, OpenPoint, ReadOptions, Table
from agent.tables.values.columns import ColumnPlan, plan_column
from agent.tables.values.conversion import ConversionCounts, convert
from agent.tables.values.date_orders import settle_dates
from agent.tables.values.decimals import Prior, settle_decimals
from agent.tables.values.item_numbers import mark_item_numbers
from agent.tables.values.remarks import remarks_on_values
from agent.tables.values.tick_lists import keep_tick_lists
from agent.tables.values.zones import settle_zones

_KINDS: dict[ColumnType, CellKind] = {
    "integer": "number",
    "number": "number",
    "date": "date",
    "datetime": "date",
}


class Builder:
    def __init__(self, grid: Grid, read_options: ReadOptions, scratch: Path) -> None:
        self.grid = grid
        self.options = read_options
        self.given, self.kept = options.split(read_options)
        self.scratch = scratch
        self.spool = Spool(scratch)
        self.window = Window()
        grid.batches = self.window.watch(grid.batches) if grid.laid_out else grid.batches
        self.scan = scan_grid(grid, self.spool)
        self.notes: list[Note] = []
        self.spool.width = len(grid.names)
        self.names = self._name_columns(self.scan)
        self.aside = np.empty(0, np.int64)
        self.restored: set[int] = set()

    def build(self, path: Path, advance: Callable[[float], None], names: dict[int, str] | None) -> Table:
        """Write the table, which must have rows. `names` are those of another reading, to be kept."""
        grid, given = self.grid, self.given
        if grid.laid_out:
            self._set_rows_aside()
        seen = self._without(self.aside)
        self.names = self._name_columns(seen)
        if names:  # one reading may have columns of groups that the other lacks
            added = {at: name for at, name in self.names.items() if at > max(names)}
            self.names = {at: name for at, name in names.items() if at < self.spool.width} | added
        plans = self._plan(seen)
        mark_item_numbers(plans, self.spool, self.aside)
        separator = grid.layout.get("separator")
        keep_tick_lists(plans, self.spool, self.aside, separator)
        decimal = settle_decimals(plans, self._prior("decimal"), separator)
        european = decimal.value == "," or separator == ";" or any(p.unit in ("£", "€") for p in plans)
        order = settle_dates(plans, self.spool, self.aside, self._prior("date_order"), european)
        zones = settle_zones(plans, self.spool, self.aside, given.times)
        if grid.laid_out:
            self._look_for_second_header(plans)
        copies = self._copies(plans)
        table, counts = self._write([*plans, *copies.values()], path, advance)
        grouped = grid.laid_out and labels_groups(table)
        fill = (
            filler(self.spool, plans[0].at, self.aside) if grouped and given.blank_labels == "fill" else None
        )
        if fill or counts.lost.keys() - copies.keys():  # such as 31 February, which has a date's shape
            for plan in plans:
                plan.has_misfits |= plan.name in counts.lost
            copies = self._copies(plans)
            table, counts = self._write([*plans, *copies.values()], path, advance, fill)
        for name, copy in zip(copies, table.columns[len(plans) :], strict=True):
            copy.copy_of = name
            self.notes.append(
                note(Message("note.as_written", name=name, copy=copy.name), name, for_model=True)
            )
        self._note_emptied_cells()
        for name, values in self._orders(plans).items():
            said = Message("note.ordered", name=name, values=values[:50])
            self.notes.append(Note.of(said, private="", column=name, for_model=True))

        remarks = [(plan.name, remark) for plan in plans for remark in plan.remarks]
        for plan, column in zip(plans, table.columns, strict=False):
            column.unit = plan.unit or (grid.units.get(plan.at) if plan.numbers else None)
            column.mixed_units = plan.mixed_units
            column.label = tidy(grid.labels.get(plan.at, "")) or None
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
        if grid.laid_out and not names:
            write_saved_rows(path, self.window.rows(grid))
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
        for name, own in self.given.renamed.items():
            if name not in written.values() and own in written.values():
                written = {at: name if each == own else each for at, each in written.items()}
                self.notes.append(note(Message("note.renamed", own=own, name=name), name))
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
            if at in self.grid.mixed_units and not given and (plan.type == "text" or plan.scaled):
                plan.remarks, plan.mixed_units, plan.may_be_text = [], self.grid.mixed_units[at], False
                plan.keep_as_text("why_text.mixed_units", for_model=True)
            elif at in self.grid.partly_marked and any(not number.unit for number, _ in plan.numbers):
                plan.has_misfits |= any(number.unit for number, _ in plan.numbers)
            plan.reading = replace(plan.reading, from_1904=self.grid.from_1904)
            plans.append(plan)
        return plans

    def _plan_without(self, lines: np.ndarray) -> tuple[list[ColumnPlan], Scan]:
        plans = self._plan(seen := self._without(lines))
        settle_decimals(plans, self._prior("decimal"), self.grid.layout.get("separator"))
        return plans, seen

    def _set_rows_aside(self) -> None:
        row_log = self.grid.row_log
        judge = RowJudge(self.grid, self.spool, self.scan, self.given)
        judge.judge(self._plan_without)
        for outcome in set(judge.outcomes.values()):
            row_log.add(outcome, [line for line, each in judge.outcomes.items() if each == outcome])
        self.aside, self.restored = judge.aside, judge.restored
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
            headers = [
                line for line, (good, bad) in fits.items() if bad > good == 0 and line not in self.restored
            ]
            self.grid.row_log.add(outcome := as_chosen(RowOutcome.SECOND_HEADER, self.given), headers)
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

    def _doubted_rows(self) -> list[OpenPoint]:
        return [
            open_point(option, *readings, at=at)
            for doubted, readings in ((KEPT_IN_DOUBT, ("keep", "drop")), (ASIDE_IN_DOUBT, ("drop", "keep")))
            for option, outcomes in doubted.items()
            if (at := self.grid.row_log.where(outcomes)) and not getattr(self.given, option)
        ]

    def _copies(self, plans: list[ColumnPlan]) -> dict[str, ColumnPlan]:
        """For each column with cells that do not fit, a text column that has them all as written.

        One that an earlier file had is there too, so that the code which was written for it still runs.
        """
        names = unique([*(plan.name for plan in plans), *(f"{plan.name} as written" for plan in plans)])
        return {
            plan.name: ColumnPlan(plan.at, name)
            for plan, name in zip(plans, names[len(plans) :], strict=True)
            if plan.has_misfits or name in self.kept.column_types
        }

    def _orders(self, plans: list[ColumnPlan]) -> dict[str, list[str]]:
        return {
            plan.name: self.grid.orders[plan.at]
            for plan in plans
            if plan.at in self.grid.orders and plan.type == "text"
        }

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
        profiler = Profiler([plan.name for plan in plans], self._orders(plans))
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
        if plan.at in self.grid.percentages and plan.numbers:
            yield Remark(Message("remark.shown_as_percent"), True)
        if plan.at in self.grid.hours:
            yield Remark(Message("remark.hours"), True)
        if plan.at in self.scan.padded:
            yield Remark(Message("remark.padding"))
        if plan.at in self.scan.respelt:
            yield Remark(Message("remark.respelt"))
        if self.given.column_types.get(column.name) == "integer" and column.type == "number":
            yield Remark(Message("remark.not_integers"))
        kept = self.kept.column_types.get(column.name, "text")
        if kept != "text" and column.type == "text" and not plan.forced:
            yield Remark(Message("remark.now_text", type=Message(f"column_type.{kept}")), True)
        if "NA" in column.values and any("NA" in gaps.values for gaps in counts.missing.values()):
            yield Remark(Message("remark.na_is_text"), True)
        if plan.at not in self.grid.percentages:
            yield from remarks_on_values(column)


def _doubted_types(plans: list[ColumnPlan]) -> list[OpenPoint]:
    """A point for each column. But each costs a reading of the file, so many share one."""
    names = [plan.name for plan in plans if plan.may_be_text]
    groups = [names] if len(names) > SHOWN else [[name] for name in names]
    points = [open_point("column_types", "number", "text", group, names=listed(group)) for group in groups]
    if names := [plan.name for plan in plans if plan.may_be_numbers]:
        points.append(open_point("column_types", "text", "number", names, names=listed(names)))
    return points
