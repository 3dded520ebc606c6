"""Rows that lack what most have are summaries, if those that lack the same add up, all over the table."""

from collections import defaultdict

import numpy as np

from agent.tables.layout.cells import kind_of
from agent.tables.layout.outline.state import Outline
from agent.tables.layout.outline.sums import Run, Sums
from agent.tables.notes import RowOutcome

_MOST_SHAPES = 12
_TRIED_FIRST = 20
_DEPTH = 8  # groups that a sum may span, where only its shape marks it


def find_by_shape(outline: Outline, guess: bool) -> None:
    present, records = outline.figures.present, outline.sums().records
    if not records.any():
        return
    lacking = ~present[:, present[records].mean(axis=0) > 0.5] & records[:, None]
    packed = np.packbits(lacking[lacking.any(axis=1)], axis=1)
    shapes = [np.unpackbits(np.frombuffer(each, np.uint8)) for each in sorted(set(map(bytes, packed)))]
    for bits in sorted(shapes, key=np.sum)[-_MOST_SHAPES:]:
        shape = bits[: lacking.shape[1]].astype(bool)
        alike = (lacking == shape).all(axis=1)
        # With several details of its own, as an order above its lines has, a row is more than a sum.
        if (present[alike].all(axis=0) & ~present[records & ~alike].any(axis=0)).sum() < 2:
            _judge(outline, np.flatnonzero(alike).tolist(), lacking[:, shape].all(axis=1), guess)
    for rows in _followers(outline):
        _judge(outline, rows, np.isin(np.arange(outline.size), rows), guess)


def _followers(outline: Outline) -> list[list[int]]:
    """Rows with the same words, each right under a summary."""
    records, by_words = outline.records, defaultdict(list)
    for at in (np.flatnonzero(~records[:-1] & records[1:]) + 1).tolist():
        if outline.is_summary(at - 1):
            by_words[tuple(outline.figures.texts(at).items())].append(at)
    marked = sum(map(len, by_words.values()))
    return [
        rows for words, rows in by_words.items() if words and len(rows) > 1 and len(rows) * 3 > marked * 2
    ]


def _judge(outline: Outline, rows: list[int], no_records: np.ndarray, guess: bool) -> None:
    sums = outline.sums(no_records)
    summing: dict[int, Run] = {}
    describing: dict[int, Run] = {}
    certain = beside = False
    for tried, at in enumerate(rows):
        if tried == _TRIED_FIRST and (len(summing) + len(describing)) * 2 <= tried:
            return
        runs = sums.near(at, _DEPTH)
        follows = outline.is_summary(at - 1) or outline.is_summary(at + 1)
        is_beside = follows or at - 1 in summing or at - 1 in describing
        run, is_sure = sums.find(at, runs)
        if run:
            summing[at], certain = run, certain or is_sure
        elif run := _described(outline, sums, at, runs, is_beside):
            describing[at], beside = run, beside or is_beside
    if (len(summing) + len(describing)) * 3 <= len(rows) * 2:
        return
    lengths = {sums.count(run) for run in describing.values()}
    are_counts = len(describing) == len(rows) > 1 and min(lengths) > 0 and max(lengths) > 1
    if not (certain or beside or are_counts) or not (beside or _cover(sums, summing | describing)):
        return
    # With a date and a word of its own, it could be a payment that settles the invoices above it.
    like_records = {at for at, run in summing.items() if _is_like_record(outline, at, run)}
    if like_records and not guess:
        return
    outline.guessed |= like_records
    outline.outcomes |= dict.fromkeys(describing, RowOutcome.STATISTIC)
    for at, run in summing.items():
        outline.settle(at, run, sums)
        outline.groups |= {at: run} if run[0] > at and not sums.is_whole(run) else {}
    outline.unproven |= {at for at in rows if at not in outline.outcomes and outline.has_figures[at]}


def _described(outline: Outline, sums: Sums, at: int, runs: list[Run], is_beside: bool) -> Run | None:
    """The run that the row counts or, beside a summary, gives another statistic of."""
    count, likeliest = outline.figures.only_figure(at), [*runs[:2], runs[-1]]
    counted = (run for run in (runs if is_beside else likeliest) if sums.count(run) == count)
    described = (run for run in (runs[0], runs[-1]) if is_beside and sums.describes(at, run))
    return next(counted, None) or next(described, None)


def _cover(sums: Sums, runs: dict[int, Run]) -> bool:
    """Whether most records are summed. One row that equals the two above it is a coincidence."""
    covered = np.zeros(len(sums.records), bool)
    for run in runs.values():
        covered[slice(*run)] = True
    return bool((covered & sums.records).sum() * 3 > sums.records.sum() * 2)


def _is_like_record(outline: Outline, at: int, run: Run) -> bool:
    cells, neighbour = outline.figures.cells(at), outline.figures.cells(run[0] if run[0] > at else run[1] - 1)
    own = {
        column for column, cell in cells.items() if kind_of(cell) == "text" and neighbour.get(column) != cell
    }
    return bool(own) and "date" in map(kind_of, cells.values())
