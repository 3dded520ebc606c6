"""Finds the footer lines under a table: sources, notes and row counts."""

import re

from agent.tables.grid import Row
from agent.tables.layout.cells import (
    TOTAL_WORDS,
    TYPED,
    column_kinds,
    contents,
    filled,
    fit,
    is_remark,
    kind_of,
)
from agent.tables.layout.scan import Scan

TAIL_ROWS = 60
_ROW_COUNT = re.compile(
    r"(total |number of |no\.? of )?((rows?|records?|lines|entries)( count)?|count)\W*[\d,]*|共\s*\d+\s*条.*",
    re.IGNORECASE,
)
_TRAILER = re.compile(r"t|tr?l|trailer|eof|end|footer|anzahl|件数|笔数", re.IGNORECASE)
_CLOSING = re.compile(
    rf"((closing|ending|final) balance|endsaldo|solde final|saldo final)\b.*|({TOTAL_WORDS}): *\W?\d\S*",
    re.IGNORECASE,
)


def find_footers(tail: list[Row], rows: int, scan: Scan, short_lines: list[int]) -> list[int]:
    """Lines at the end that are no rows of the table. A last row that merely lacks its values is one."""
    widest = max(len(filled(row.cells)) for row in tail)
    full = [row.cells for row in tail if len(filled(row.cells)) * 2 > widest]
    kinds = column_kinds(full)
    suspects = {*scan.labelled, *scan.unlabelled}
    footers: list[int] = []
    undecided: list[int] = []  # footers only if a blank line or a total comes before them
    for below, row in enumerate(reversed(tail[1:]), 1):
        used = filled(row.cells)
        first = row.cells[used[0]]
        fitting = fit(row.cells, kinds)[0]
        sparse = len(used) < widest
        counts_rows = (
            widest > 1 and len(used) <= 2 and _ROW_COUNT.fullmatch(first) and (sparse or ":" in first)
        )
        closes = (sparse and len(used) <= 2 and _CLOSING.fullmatch(first)) or "=SUM(" in "".join(row.cells)
        ends_table = counts_rows or closes or _is_trailer(row, rows - below, sparse)
        if row.line in suspects and not ends_table and any(kind_of(row.cells[at]) == "number" for at in used):
            if row.line in scan.labelled:
                footers, undecided = footers + undecided, []
            continue
        if any(cells[used[0]] == first for cells in full if cells is not row.cells):
            break  # a value of its column, so the row is data
        words = len(first.split()) if kind_of(first) == "text" else 0
        alone = len(used) == 1 and words > 0
        misplaced = kinds[used[0]] in TYPED and (sparse or words > 2)
        prose = sparse and (words > 5 or (words > 2 and row.line in short_lines[-TAIL_ROWS:]))
        unlike_data = (words > 0 or row.line in short_lines[-TAIL_ROWS:]) and not fitting
        # `Exchange rate,,,1.08`, under the only blank line
        unlike_data |= bool(words) and widest > 3 and scan.after_gap == [row.line]
        if ends_table or (sparse and is_remark(row.cells)) or (alone and (misplaced or prose)):
            footers, undecided = [*footers, *undecided, row.line], []
        elif alone and words == 1 and row.line not in suspects and row.line not in short_lines[-TAIL_ROWS:]:
            break  # more likely a name that lacks its values
        elif sparse and len(used) <= 2 and unlike_data and (alone or TYPED[0] in kinds):
            undecided.append(row.line)
        else:
            break
        if row.line in scan.after_gap or (alone and row.line in suspects and words == 1):
            footers, undecided = footers + undecided, []
    return footers


def _is_trailer(row: Row, above: int, sparse: bool) -> bool:
    """`Rows,2` or `TRAILER,000002`, where the count is right, with or without the header and itself."""
    label, *values = contents(row.cells)
    counts = [int(value) for value in values[:1] if re.fullmatch("[0-9]{1,12}", value)]
    if sparse and (_TRAILER.fullmatch(label) or _ROW_COUNT.fullmatch(label)):
        return any(above <= count <= above + 2 for count in counts)
    return len(values) == 1 and counts == [above] and bool(_ROW_COUNT.fullmatch(label))
