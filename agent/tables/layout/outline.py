"""Finds by arithmetic and shape, never by a word, which rows of a report sum up or head which others."""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np

from agent.tables.layout.cells import kind_of
from agent.tables.layout.sums import Figures, Run, Sums, agree, beyond_chance
from agent.tables.layout.tiling import tile
from agent.tables.notes import RowOutcome

_MOST_SHAPES = 12
_MOST_MARKED = 5_000
_TRIED_FIRST = 20
_DEPTH = 8  # groups that a sum may span, where only its shape marks it
_DEPTH_IF_NAMED = 100
_MOST_TERMS = 4
_MOST_STATEMENT_SUMS = 60
_MOST_AFTERWORDS = 10
_ROUNDING = 0.005  # the share by which rounded parts may miss their total


@dataclass(frozen=True)
class Derivation:
    """A row such as a profit, which adds and subtracts sums."""

    at: int
    terms: list[tuple[int, int]]  # the sign and the place of each


class Outline:
    """Rows go by their place in the table. `known` is what their words or formulas have shown."""

    def __init__(self, figures: Figures, known: dict[int, RowOutcome], levels: np.ndarray) -> None:
        self.figures, self.levels, self.size = figures, levels, len(levels)
        self.outcomes = {at: outcome for at, outcome in known.items() if outcome.aside}
        self.unproven = {at for at, outcome in known.items() if outcome == RowOutcome.FALSE_TOTAL}
        self.runs: dict[int, Run] = {}  # what each summary sums up
        self.groups: dict[int, Run] = {}  # the rows that each label names
        self.derivations: list[Derivation] = []
        self.has_figures = np.isfinite(figures.values).any(axis=1)
        alone = np.flatnonzero((figures.present.sum(axis=1) == 1) & ~self.has_figures)[:_MOST_MARKED]
        self.lone = [at for at in alone.tolist() if at + 1 < self.size and figures.texts(at)]

    def find(self, guess: bool, all_headings: bool) -> None:
        """`guess` allows subtotals that nothing marks. `all_headings` takes any lone label for one."""
        self._by_levels()
        self._by_shape()
        tiled = self._by_tiling() if guess and RowOutcome.SUBTOTAL not in self.outcomes.values() else []
        self._in_order()
        if RowOutcome.TOTAL not in self.outcomes.values():  # which would confirm them
            self.outcomes |= dict.fromkeys(tiled, RowOutcome.LIKELY_SUBTOTAL)
        self._afterwords()
        self._headings(all_headings)
        self._doubts()

    @property
    def records(self) -> np.ndarray:
        records = np.ones(self.size, bool)
        records[[at for at, outcome in self.outcomes.items() if outcome.aside] + [*self.unproven]] = False
        return records

    def _sums(self, without: np.ndarray | None = None) -> tuple[Sums, np.ndarray]:
        """And the rows at which a run may begin or end."""
        records = self.records if without is None else self.records & ~without
        records[self.lone] = False
        return Sums(self.figures.values, records), np.flatnonzero(~records)

    def _settle(self, at: int, run: Run, sums: Sums) -> None:
        whole = sums.count(run) == sums.count((0, self.size))
        self.outcomes.setdefault(at, RowOutcome.TOTAL if whole else RowOutcome.SUBTOTAL)
        self.unproven.discard(at)
        self.runs[at] = run

    def _by_levels(self) -> None:
        """A row with indented or grouped rows under it heads them. One with them over it may sum them."""
        levels = np.concatenate([[-1], self.levels, [-1]])
        outer = np.flatnonzero((levels[2:] > self.levels) | (levels[:-2] > self.levels))[
            :_MOST_MARKED
        ].tolist()
        deeper = {at: self._deeper(at) for at in outer}
        failed = []
        for level in sorted({self.levels[at] for at in outer}, reverse=True):
            rows = [at for at in outer if self.levels[at] == level]
            sums, _ = self._sums()
            found = {at: sums.find(at, deeper[at]) for at in rows if self.has_figures[at]}
            usual = sum(run is not None for run, _ in found.values()) * 2 > len(found) > 1
            for at in rows:
                run, certain = found.get(at, (None, False))
                below = [each for each in deeper[at] if each[0] > at]
                if run and (certain or usual):
                    self._settle(at, run, sums)
                elif below and at in self.lone:
                    run, self.outcomes[at] = below[0], RowOutcome.HEADING
                elif below and at in found and sums.count(below[0]) > 1 and sums.describes(at, below[0]):
                    run, self.outcomes[at] = below[0], RowOutcome.STATISTIC
                else:
                    failed += [at] if below and at in found and at not in self.outcomes else []
                    continue
                if run[0] > at:
                    self.groups[at] = run
        # Text that is aligned to the right has many levels, and a stray indent makes no outline.
        if len(set(self.levels.tolist())) <= 4 and (self.levels > self.levels.min()).mean() >= 0.5:
            self.outcomes |= dict.fromkeys(failed, RowOutcome.FALSE_TOTAL)

    def _deeper(self, at: int) -> list[Run]:
        bounds = np.concatenate([[-1], np.flatnonzero(self.levels <= self.levels[at]), [self.size]])
        before, _, after = bounds[(place := int(np.searchsorted(bounds, at))) - 1 : place + 2].tolist()
        return [run for run in ((at + 1, after), (before + 1, at)) if run[0] < run[1]]

    def _by_shape(self) -> None:
        """Rows that lack what most have are summaries, if most of those that lack the same add up."""
        present, records = self.figures.present, self.records
        records[self.lone] = False
        if not records.any():
            return
        lacking = ~present[:, present[records].mean(axis=0) > 0.5] & records[:, None]
        marked = lacking[lacking.any(axis=1)]
        shapes = list(np.unique(marked, axis=0)) if 0 < len(marked) <= _MOST_MARKED else []
        for shape in sorted(shapes, key=sum)[-_MOST_SHAPES:]:
            alike = (lacking == shape).all(axis=1)
            own = present[alike].all(axis=0) & ~present[records & ~alike].any(axis=0)
            # With several details of its own, as an order above its lines has, a row is more than a sum.
            details = [
                cell
                for at in np.flatnonzero(alike)[:1]
                for c, cell in self.figures.cells(at).items()
                if own[c]
            ]
            if len(details) < 2:
                self._judge_alike(np.flatnonzero(alike).tolist(), lacking[:, shape].all(axis=1))

    def _judge_alike(self, rows: list[int], no_records: np.ndarray) -> None:
        sums, bounds = self._sums(no_records)
        summing: dict[int, Run] = {}
        describing: list[int] = []
        certain = 0.0
        for tried, at in enumerate(rows):
            if tried == _TRIED_FIRST and (len(summing) + len(describing)) * 2 <= tried:
                return
            runs = sums.near(at, bounds, _DEPTH)
            run, sure = sums.find(at, runs)
            beside = (
                at - 1 in summing
                or at - 1 in describing[-1:]
                or self._is_summary(at - 1)
                or self._is_summary(at + 1)
            )
            if run:
                summing[at], certain = run, certain + 2 * sure
            elif self._counts(at, sums, runs if beside else [*runs[:2], runs[-1]]):
                describing.append(at)
                certain += 2 if beside or not self.has_figures[at] else 0.5
            elif beside and any(sums.describes(at, run) for run in (runs[0], runs[-1])):
                describing.append(at)
                certain += 1
        if certain >= 2 and (len(summing) + len(describing)) * 3 > len(rows) * 2:
            self.outcomes |= dict.fromkeys(describing, RowOutcome.STATISTIC)
            for at, run in summing.items():
                self._settle(at, run, sums)
                if run[0] > at and self.outcomes[at] == RowOutcome.SUBTOTAL:
                    self.groups[at] = run
            self.unproven |= {at for at in rows if at not in self.outcomes and self.has_figures[at]}

    def _is_summary(self, at: int) -> bool:
        return at in self.unproven or self.outcomes.get(at, RowOutcome.HEADING) != RowOutcome.HEADING

    def _counts(self, at: int, sums: Sums, runs: list[Run]) -> bool:
        """Whether the row's only figure, alone in a cell or among words, is the length of one of the runs."""
        figures = set(re.findall(r"\d[\d.,]*", " ".join(self.figures.cells(at).values())))
        return len(figures) == 1 and re.sub(r"[.,]00?$|[.,]", "", figures.pop()) in {
            str(sums.count(run)) for run in runs
        }

    def _by_tiling(self) -> list[int]:
        places = np.flatnonzero(self.records & self.has_figures)
        runs = tile(self.figures.values[places]) if len(places) > 5 else {}
        for at, (first, end) in runs.items():
            whole = end - first == len(places) - 1
            self.outcomes[int(places[at])] = RowOutcome.TOTAL if whole else RowOutcome.SUBTOTAL
            self.runs[int(places[at])] = int(places[first]), int(places[end - 1]) + 1
        tiled = [at for at in places[list(runs)].tolist() if self.outcomes[at] == RowOutcome.SUBTOTAL]
        self.groups |= {at: self.runs[at] for at in tiled}
        return tiled

    def _in_order(self) -> None:
        """Finds each summary's run, tries named totals again, and follows a statement's arithmetic."""
        sums, bounds = self._sums()
        marked = [at for at in bounds.tolist() if self._is_summary(at)][:_MOST_MARKED]
        is_statement = len(marked) <= _MOST_STATEMENT_SUMS
        unsummed: list[int] = []
        while marked:
            at = marked.pop(0)
            if self._is_summary(at) and at not in self.runs:
                runs = sums.near(at, bounds, _DEPTH_IF_NAMED)
                run, certain = sums.find(at, runs)
                if run and (
                    certain
                    or at in self.outcomes
                    or run == runs[0]
                    or sums.count(run) == sums.count(runs[-1])
                ):
                    self._settle(at, run, sums)
            if at in self.runs:
                unsummed = [each for each in unsummed if each < self.runs[at][0]] + [at]
            elif is_statement and (terms := self._terms(at, unsummed)):
                self.outcomes[at] = RowOutcome.DERIVED
                self.unproven.discard(at)
                self.derivations.append(Derivation(at, terms))
                unsummed[-len(terms) :] = [at]
                sums, bounds = self._sums()
            else:
                continue
            if is_statement and at + 1 < self.size and sums.records[at + 1]:
                marked.insert(0, at + 1)

    def _terms(self, at: int, unsummed: list[int]) -> list[tuple[int, int]]:
        values, present = self.figures.values, self.figures.present
        if not unsummed or present[at].sum() > present[unsummed[-1]].sum():
            return []
        closes = (
            at + 1 == self.size or at + 1 in self.lone or self._is_summary(at) or self._is_summary(at + 1)
        )
        # A row that repeats one sum, right over another, is more likely that one's only record.
        for count in range(
            1 if closes and not self._is_summary(at + 1) else 2, min(len(unsummed), _MOST_TERMS) + 1
        ):
            for signs in product((1, -1), repeat=count):
                most, equal = agree(values[at], np.array(signs) @ np.nan_to_num(values[unsummed[-count:]]))
                if most and (beyond_chance(values[at], equal) or (closes and count > 1)):
                    return list(zip(signs, unsummed[-count:], strict=True))
        return []

    def _afterwords(self) -> None:
        """Tax and the like: rows that lack what every record has, under a total of everything above it."""
        records, present = self.records, self.figures.present
        for at in sorted(self.runs)[-_MOST_AFTERWORDS:]:
            above, below = np.flatnonzero(records[:at]), at + np.flatnonzero(records[at:])
            later_sums = any(each > at and run[0] > at for each, run in self.runs.items())
            if (
                later_sums
                or not (len(above) and 0 < len(below) <= _MOST_AFTERWORDS)
                or self.runs[at][0] > above[0]
            ):
                continue
            complete = present[above].all(axis=0)
            sums = Sums(self.figures.values, records & (np.arange(self.size) < at))
            if self.runs[at][1] <= at and all(
                (not present[row, complete].all() and len(self.figures.texts(row)) <= 1)
                or sums.describes(row, (0, at))
                or self._counts(row, sums, [(0, at)])
                for row in below.tolist()
            ):
                self.outcomes |= {at: RowOutcome.TOTAL} | dict.fromkeys(below.tolist(), RowOutcome.FOOTER)
                return

    def _headings(self, every: bool) -> None:
        """A lone label heads the run that a subtotal sums, as does any in a column not meant for labels."""
        sums, _ = self._sums()
        left = [at for at in self.lone if at not in self.outcomes]
        by_start: dict[int, list[int]] = {}
        for at in left:
            by_start.setdefault(sums.count((0, at)), []).append(at)
        for at, run in sorted(self.runs.items()):
            starting = by_start.get(sums.count((0, run[0])), []) if run[1] <= at else []
            label = " ".join(self.figures.texts(at).values()).casefold()
            named = [each for each in starting if self._label(each).casefold() in label]
            is_part = sums.count(run) < sums.count((0, self.size))
            if heading := named[-1:] or starting[: int(is_part)]:
                starting.remove(heading[0])
                self.outcomes[heading[0]], self.groups[heading[0]] = RowOutcome.HEADING, (heading[0] + 1, at)
        left = [at for at in left if at not in self.outcomes]
        records = np.flatnonzero(sums.records)[:50].tolist()
        for column in {int(self.figures.present[at].argmax()) for at in left}:
            rows = [at for at in left if self.figures.present[at, column]]
            cells = [self.figures.table.columns[column][at].as_py() or "" for at in records]
            is_foreign = (
                len(rows) > 1 and bool(records) and rows[0] < records[0] and "text" not in map(kind_of, cells)
            )
            for at, end in zip(rows, [*rows[1:], self.size], strict=True):
                if is_foreign or (every and self._tops_records(at)):
                    self.outcomes[at], self.groups[at] = RowOutcome.HEADING, (at + 1, end)

    def _label(self, at: int) -> str:
        return next(iter(self.figures.texts(at).values()))

    def _tops_records(self, at: int) -> bool:
        return bool(self.figures.present[at + 1].sum() > 2)

    def _doubts(self) -> None:
        """Rows that may be no data, where nothing proves it: `World` over its countries, or a heading."""
        doubts = dict.fromkeys(self.unproven, RowOutcome.FALSE_TOTAL)
        doubts |= {at: RowOutcome.LONE_LABEL for at in self.lone if self._tops_records(at)}
        places = np.flatnonzero(self.records)
        for at in places[[0, -1]].tolist() if len(places) > 3 else []:
            sums, whole = (
                Sums(self.figures.values, self.records & (np.arange(self.size) != at)),
                [(0, self.size)],
            )
            if sums.find(at, whole, _ROUNDING)[1]:
                doubts[at] = RowOutcome.LIKE_TOTAL if sums.find(at, whole)[0] else RowOutcome.FALSE_TOTAL
        self.outcomes = doubts | self.outcomes
