"""Splits a sheet that holds several tables, one under another or side by side."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from agent.messages import Message
from agent.tables.grid import Grid, Row
from agent.tables.layout.cells import TYPED, column_kinds, contents, filled, fit, is_remark, is_rule, kind_of
from agent.tables.layout.header import HEAD_ROWS, Header, find_header
from agent.tables.notes import note

MOST_ROWS = 20_000  # a longer sheet is one table
_MOST_TABLES = 60
MOST_BLOCKS = 300

Area = tuple[int, int, int, int]  # first and last line, first and last column


def find_sections(rows: list[Row]) -> list[list[Row]]:
    """The rows of each table, the largest first. Cells that belong to a table beside it are emptied."""
    sections = [
        part for section in _tagged(rows) or _one_under_another(rows) for part in _side_by_side(section)
    ]
    if not 1 < len(sections) <= _MOST_TABLES:
        return [rows]
    return _largest_first(sections)


def declared_sections(rows: list[Row], areas: list[Area]) -> list[list[Row]]:
    """The tables that a workbook declares, with what was typed right under or beside, and then the rest."""
    rest = {row.line: list(row.cells) for row in rows}
    sections = []
    for top, bottom, left, right in sorted(areas, reverse=True):
        section, line = [], top
        taken = {first for above, below, first, _ in areas if above <= top <= below}
        while right + 1 not in taken and filled(rest.get(top, [])[right + 1 : right + 2]):
            right += 1
        while line in rest and (line <= bottom or filled(rest[line][left : right + 1])):
            cells = rest[line]
            section.append(Row(line, [""] * left + cells[left : right + 1]))
            cells[left : right + 1] = [""] * len(cells[left : right + 1])
            line += 1
        sections += [section] if any(filled(row.cells) for row in section) else []
    others = [Row(line, cells) for line, cells in rest.items()]
    has_more = sum(len(filled(row.cells)) > 1 for row in others) > 1
    return _largest_first(sections[::-1]) + (find_sections(_trimmed(others)) if has_more else [])


def header_in(section: Iterable[Row], line: int | None) -> int | None:
    """The line that the user picked for a header, if it lies in this table."""
    return line if any(row.line == line and filled(row.cells) for row in section) else None


def _largest_first(sections: list[list[Row]]) -> list[list[Row]]:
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
    blocks = [block for solid, places in runs if solid for block in _cut_at_headers(rows, list(places))]
    opening = None  # where the titles of the next table start, if blank rows part them from it
    for block in blocks if 1 < len(blocks) <= MOST_BLOCKS else []:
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


def _heads_figures(rows: list[Row], at: int) -> bool:
    """Whether the row is all different words, in the very cells of the next, which has figures or dates."""
    cells = rows[at].cells
    if at + 1 == len(rows) or any(kind_of(cell) not in ("text", "empty") for cell in reversed(cells)):
        return False
    names, below = contents(cells), rows[at + 1].cells
    covers = set(filled(below)) <= set(filled(cells)) and len(filled(below)) * 2 > len(names)
    return len(set(names)) == len(names) > 1 and covers and any(kind_of(cell) in TYPED for cell in below)


def _cut_at_headers(rows: list[Row], block: list[int]) -> list[list[int]]:
    """With no blank row between them, a new table shows by words in all the figures' places above."""
    cuts = [
        place
        for place, at in enumerate(block[2:], 2)
        if _heads_figures(rows, at)
        and _starts_anew(*(rows[each].cells for each in (block[0], at - 1, at, at + 1)))
    ]
    return [block[start:end] for start, end in pairwise([0, *cuts, len(block)])]


def _starts_anew(header: list[str], above: list[str], cells: list[str], below: list[str]) -> bool:
    """Between two rows of one shape, and with no name of the header, `Hazel,absent,excused` is a record."""
    kinds = column_kinds([above])
    changes = filled(cells)[-1] != filled(above)[-1] or fit(below, kinds)[1] > 0
    misfits, echoes = fit(cells, kinds)[1], bool({*contents(header)} & {*contents(cells)})
    return misfits > 1 and (changes or echoes or (misfits > 2 and "date" in kinds))


def _tagged(rows: list[Row]) -> list[list[Row]]:
    """Sections whose headers all carry a tag, as in `Trades,Header,…` over `Trades,Data,…`."""
    for column in (0, 1):
        tags = [row.cells[column].strip() if len(row.cells) > column + 1 else "" for row in rows]
        tag = next(filter(None, tags), "")
        starts = [at for at, each in enumerate(tags) if each == tag]
        kinds = {tuple(contents(rows[at].cells)) for at in starts[:MOST_BLOCKS]}
        if not (
            len({cells[2:] for cells in kinds}) > 1
            and len(starts) * 2 <= len(rows)
            and starts[-1] + 1 < len(rows)
        ):
            continue
        worded = all(kind_of(cell) == "text" for cells in kinds for cell in cells)
        below = {tags[at + 1] for at in starts}
        if worded and len(below - {tag}) == 1 and sum(_heads_figures(rows, at) for at in starts) > 1:
            by_header: dict[tuple[str, ...], list[Row]] = {}
            for start, end in pairwise([*starts, len(rows)]):
                by_header.setdefault(tuple(contents(rows[start].cells)), []).extend(rows[start:end])
            first, *others = by_header.values()
            return [rows[: starts[0]] + first, *others]
    return []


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
