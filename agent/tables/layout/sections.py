"""Splits a sheet that holds several tables, one under another or side by side."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from agent.messages import Message
from agent.tables.grid import Grid, Row
from agent.tables.layout.cells import TYPED, column_kinds, contents, filled, fit, is_remark, is_rule
from agent.tables.layout.header import HEAD_ROWS, Header, find_header
from agent.tables.notes import note

MOST_ROWS = 20_000  # a longer sheet is one table
_MOST_TABLES = 30
_MOST_BLOCKS = 300


def find_sections(rows: list[Row]) -> list[list[Row]]:
    """The rows of each table, the largest first. Cells that belong to a table beside it are emptied."""
    sections = [part for section in _one_under_another(rows) for part in _side_by_side(section)]
    if not 1 < len(sections) <= _MOST_TABLES:
        return [rows]
    return sorted(sections, key=lambda section: -sum(len(filled(row.cells)) for row in section))


def tell_apart(grid: Grid, section: list[Row], count: int) -> None:
    solid = [row.line for row in section if filled(row.cells)]
    span = Message("place.range", first=solid[0], last=solid[-1])
    at = Message(f"place.{grid.row_log.place}", count=len(solid), numbers=span)
    grid.notes.append(note(Message("note.section", count=count, at=at), for_model=True))


def _one_under_another(rows: list[Row]) -> Iterator[list[Row]]:
    start = 0
    above: Header | None = None
    runs = groupby(range(len(rows)), key=lambda at: bool(filled(rows[at].cells)))
    blocks = [list(places) for solid, places in runs if solid]
    opening = None  # where the titles of the next table start, if blank rows part them from it
    for block in blocks if 1 < len(blocks) <= _MOST_BLOCKS else []:
        head = [rows[at] for at in block[:HEAD_ROWS]]
        if all(len(filled(row.cells)) == 1 for row in head):
            opening = block[0] if opening is None else opening
            continue
        header = _header_of_table(head, least_rows=1 if above else 2)
        if header and above and _differs(header, above):
            cut = block[0] if opening is None else opening
            yield rows[start:cut]
            start, above = cut, header
        above, opening = above or header, None
    yield rows[start:]


def _header_of_table(head: list[Row], least_rows: int) -> Header | None:
    """The block's header, if it plainly has one: different words over columns of figures or dates."""
    if len(head) <= least_rows:
        return None
    header = find_header(head, None)
    if not header.rows or any(len(filled(row.cells)) > 1 and not is_rule(row.cells) for row in header.titles):
        return None
    names, body = contents(header.names()), [row.cells for row in header.body]
    if len(body) < least_rows or len(set(names)) < max(len(names), 2) or is_remark(header.rows[0].cells):
        return None
    kinds = column_kinds(body)
    named = len(names) >= sum(kind != "empty" for kind in kinds) - 1
    return header if named and any(kind in TYPED for kind in kinds) else None


def _differs(header: Header, above: Header) -> bool:
    """A repeated header is no new table, and nor is a row that says `pending` where its figure should be."""
    names, earlier_names = ([name.casefold() for name in contents(each.names())] for each in (header, above))
    # The first name may be that of the group, as in `North,Units,Sales`.
    if names == earlier_names or (len(names) > 2 and names[1:] == earlier_names[1:]):
        return False
    kinds, earlier = (column_kinds([row.cells for row in each.body[:40]]) for each in (header, above))
    figures, earlier_figures = (
        {c for c, kind in enumerate(each) if kind in TYPED} for each in (kinds, earlier)
    )
    fitting, misfits = fit(header.rows[-1].cells, earlier)
    if figures <= earlier_figures and len(names) == len(earlier_names):
        return misfits > (0 if header.titles else 1) and not fitting
    return bool(fit(header.rows[-1].cells, kinds)[1]) or not figures <= earlier_figures


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """A blank column may be a mere spacer. It parts two tables if each has labels and a length of its own."""
    head = rows[:HEAD_ROWS]
    used = sorted({at for row in head if len(places := filled(row.cells)) > 1 for at in places})
    starts = [right for left, right in pairwise(used) if right > left + 1]
    for cut in starts[:_MOST_TABLES]:
        if any(row.cells[cut - 1 : cut] not in ([], [""]) for row in rows[HEAD_ROWS:]):
            continue
        left = [Row(row.line, row.cells[:cut]) for row in rows]
        right = [Row(row.line, [""] * cut + row.cells[cut:]) for row in rows]
        shorter, longer = sorted((_length(left), _length(right)))
        if 0 < shorter <= min(longer - 2, longer * 0.8):
            return [_trimmed(left), *_side_by_side(_trimmed(right))]
    return [rows]


def _length(rows: list[Row]) -> int:
    """How many rows the table here has, if they follow its header without a gap; else 0."""
    solid = [row for row in rows if len(filled(row.cells)) > 1]
    header = _header_of_table(solid[:HEAD_ROWS], least_rows=2)
    if not header:
        return 0
    first = filled(solid[0].cells)[0]
    body = solid[len(header.rows) :]
    labelled = [row for row in body if first in filled(row.cells)]
    unbroken = len(labelled) * 2 > len(body) and solid[-1].line - solid[0].line <= len(solid) * 1.1
    own_labels = first == 0 or column_kinds([row.cells[first : first + 1] for row in body]) != ["number"]
    return len(body) if unbroken and own_labels else 0


def _trimmed(rows: list[Row]) -> list[Row]:
    solid = [at for at, row in enumerate(rows) if filled(row.cells)]
    return rows[solid[0] : solid[-1] + 1]
