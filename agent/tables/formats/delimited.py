"""Reads CSV, TSV and other delimited text."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from agent.messages import Message
from agent.tables import limits
from agent.tables.formats.ragged import Fitter
from agent.tables.formats.splitting import Dialect, cut_outside_quotes, halves, split_regular, split_rows
from agent.tables.formats.text import TextFile
from agent.tables.grid import Batch, Grid, OpenEnd, Row, batched
from agent.tables.layout.cells import TYPED, column_kinds, filled, fit, kind_of
from agent.tables.layout.header import HEAD_ROWS, Header, find_header
from agent.tables.layout.sections import MOST_BLOCKS, MOST_ROWS, find_sections, header_in, tell_apart
from agent.tables.limits import Unreadable
from agent.tables.notes import RowLog, RowOutcome, note
from agent.tables.options import choices_for
from agent.tables.types import Loss, ReadOptions, SheetChoices

BLOCK_BYTES = 8 * 2**20
_SMALLEST_BLOCK = 2**16
_SEPARATORS = "\t;,|，\x1f^~ "  # on a tie, the earlier is less likely to be part of a value
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)


def read_delimited(text: TextFile, start: str, given: ReadOptions) -> Iterator[Grid]:
    """`start` is the first lines, which have been taken from `text` already."""
    hint = _HINT.match(start)
    start, first_line = (start[hint.end() :], 2) if hint else (start, 1)
    start += text.read_lines(BLOCK_BYTES // 8)  # a longer file is one table
    more = text.read_lines(1)
    start, ended = start + more, not more
    chosen = choices_for(given, None, alone=True)
    header_row = given.header_row if chosen.header_row is None else chosen.header_row
    wanted = HEAD_ROWS + (header_row or 0)
    while start.count("\n") < wanted and len(start) < BLOCK_BYTES * 4 and (more := text.read_lines(2**20)):
        start += more
    lines = start.split("\n", wanted)
    sample = "\n".join(lines[:wanted])
    dialect = _find_dialect(sample, _given_separator(given.separator) or (hint[1] if hint else None))
    head = split_rows(sample, dialect, first_line, final=len(lines) <= wanted).rows
    if not any(filled(row.cells) for row in head):
        raise Unreadable("is empty" if not start.strip() or len(lines) <= wanted else "starts with no table")
    limits.check_columns(max(len(row.cells) for row in head))
    if ended and given.header_row is None and _may_have_sections(start, head, dialect):
        split = split_rows(start, dialect, first_line, final=True)
        if len(sections := find_sections(split.rows)) > 1:
            for section in sections:
                header = find_header(
                    section[:wanted], header_in(section, header_row), first_row=given.first_row
                )
                grid, fitter = _grid(header, text, dialect, chosen)
                grid.row_log.add(RowOutcome.TITLE, [1] if hint and section is sections[0] else [])
                grid.row_log.add(
                    RowOutcome.STRAY_QUOTE, sorted({row.line for row in section} & {*split.irregular})
                )
                grid.batches = batched(fitter.fitted(header.body + section[wanted:]))
                tell_apart(grid, section, len(sections))
                yield grid
            return

    header = find_header(head, header_row, first_row=given.first_row)
    grid, fitter = _grid(header, text, dialect, chosen, _has_row_names(header, lines))
    grid.row_log.add(RowOutcome.TITLE, [1] if hint else [])
    if fitter.width == 1 and given.separator and _find_dialect(sample, None).separator in grid.names[0]:
        grid.notes.append(note(Message("note.one_column")))

    above = header.titles + header.rows + header.rule
    body_line = above[-1].line + 1 + "".join(above[-1].cells).count("\n") if above else first_line
    body = "".join(start.split("\n", body_line - first_line)[body_line - first_line :])
    grid.batches = _Body(dialect, fitter, body_line).batches(text, body, grid)
    yield grid


def _grid(
    header: Header, text: TextFile, dialect: Dialect, chosen: SheetChoices, row_names: bool = False
) -> tuple[Grid, Fitter]:
    width = _width(header)
    limits.check_columns(width)
    names = ([""] * row_names + header.names() + [""] * width)[:width]
    layout = {"encoding": text.encoding, "separator": dialect.separator}
    grid = Grid(names, [], RowLog(), notes=text.notes(), layout=layout, chosen=chosen)
    header.describe(grid)
    named = max((len(row.cells) for row in header.rows), default=width)
    if not row_names and width > named and any(filled(row.cells[named:]) for row in header.body):
        said = Message("note.wide_rows")
        grid.notes.append(note(said, for_model=True))
        grid.losses.append(Loss.of(said))
    kinds = column_kinds([row.cells for row in header.body[:50] if len(row.cells) == width])
    fitter = Fitter(width, kinds, dialect.separator, grid.row_log)
    grid.short_lines, grid.unfitted = fitter.short, fitter.unfitted
    return grid, fitter


def _may_have_sections(whole: str, head: list[Row], dialect: Dialect) -> bool:
    """Whether it has a blank line or column, or a second line of words. Others are split quickly."""
    used = {at for row in head for at in filled(row.cells)}
    blank_line = re.search(rf'\n[ "{re.escape(dialect.separator)}]*\n', whole.strip())
    worded = 1 < len(re.findall(r"(?m)^[^\d\n]+$", whole)) <= MOST_BLOCKS
    return whole.count("\n") <= MOST_ROWS and bool(blank_line or worded or len(used) <= max(used) - min(used))


def _has_row_names(header: Header, lines: list[str]) -> bool:
    """R's write.table opens each row with a quoted name of its own, and leaves that out of the header."""
    if len(header.rows) != 1 or not header.body:
        return False
    longer = all(len(row.cells) == len(header.rows[0].cells) + 1 for row in header.body)
    distinct = len({row.cells[0] for row in header.body if row.cells}) == len(header.body)
    quoted = all(line.startswith('"') for line in lines[:HEAD_ROWS] if line)
    bare_end = any(line and line[-1].isalnum() for line in lines[:HEAD_ROWS])  # R quotes no numbers
    return longer and distinct and quoted and bare_end and all(row.cells[-1] for row in header.body)


def _given_separator(separator: str | None) -> str | None:
    separator = _SEPARATOR_WORDS.get((separator or "").lower(), separator)
    if separator and (len(separator) > 1 or separator in '"\r\n'):
        raise Unreadable(f"cannot be split on {separator!r}: give one character, or 'tab'")
    return separator


def _find_dialect(sample: str, separator: str | None) -> Dialect:
    if not separator:
        short = "\n".join(sample.split("\n")[: max(5, 2**18 * sample.count("\n") // (len(sample) + 1))])
        scores = {each: _score(short, each) for each in _SEPARATORS if each in short}
        best = max(scores, key=scores.__getitem__, default=",")
        # In a file of one column, a comma is part of the value.
        separator = best if scores.get(best) else _separator_without_data(short) or "\x1f"
    quoted = re.search(rf"(?m)(^|{re.escape(separator)})'[^'\n]*'{re.escape(separator)}'[^'\n]*'", sample)
    return Dialect(separator, "'" if quoted and '"' not in sample else '"')


def _separator_without_data(sample: str) -> str | None:
    """Of a file that is all separators, or that ends at its header, under titles and a gap."""
    *above, last = sample.strip().split("\n")
    bare = not sample.strip(",;\n ") or (1 < len(above) < 10 and not above[-1])
    return next((each for each in "\t;," if last.count(each) > 1), None) if bare else None


def _score(sample: str, separator: str) -> float:
    """How well the separator makes a table of the sample; 0 if it does not."""
    split = split_rows(sample, Dialect(separator), 1, final=True)
    rows = [row.cells for row in split.rows if "".join(row.cells).strip()]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0
    width = max(widths, key=lambda width: (widths[width], width))
    first = next(at for at, cells in enumerate(rows) if len(cells) > 1)
    share = (widths[width] + widths.total()) / 2 / len(rows)
    regular = [cells for cells in rows if len(cells) == width]
    kinds = column_kinds(regular[1:20])
    headed = first == 0 or any(fit(cells, kinds)[1] for cells in rows[:60] if len(cells) > 1)
    if not headed and first == 1 and (separator == "," or TYPED[0] not in kinds):
        return 0  # a lone name over values such as `1,50` or `Smith, Ann`
    if first > 0 and TYPED[0] not in kinds and widths[width] < 0.6 * len(rows):
        return 0
    if separator in " ^~，" and (widths[width] < 0.9 * len(rows) or len(rows[0]) != width):
        return 0
    if separator == " " and (not fit(regular[-1], kinds)[0] or not fit(regular[0], kinds)[1]):
        return 0
    cells = [cell for row in regular[:20] for cell in row[:50]]
    # A wrong separator leaves the right one inside the cells.
    unsplit = sum(kind_of(cell) == "text" and bool(re.search(r"[\t;|]|,\S", cell)) for cell in cells)
    clean = 1 - 0.5 * unsplit / len(cells) - 0.5 * len(split.irregular) / len(rows)
    return share * clean * (1 if headed else 0.9) * (0.3 if separator == " " else 1)


def _width(header: Header) -> int:
    """The header's, unless nearly every row goes further, as with a trailing separator."""
    lengths = sorted(len(row.cells) for row in header.body if len(filled(row.cells)) > 1)
    named = max((len(row.cells) for row in header.rows), default=0)
    if not lengths:
        return named or 1
    if not named:
        return Counter(lengths).most_common(1)[0][0]
    usual = lengths[len(lengths) // 10]
    last_name = max(filled(header.names()), default=0) + 1
    return max(named, usual) if usual > named else max(last_name, min(named, lengths[-1]))


class _Body:
    def __init__(self, dialect: Dialect, fitter: Fitter, line: int) -> None:
        self.dialect = dialect
        self.fitter = fitter
        self.line = line
        self.open_row = b""

    def batches(self, text: TextFile, start: str, grid: Grid) -> Iterator[Batch]:
        size = BLOCK_BYTES * min(4, 1 + self.fitter.width // 500)
        block = start.encode()
        while more := text.read_lines(size).encode():
            block += more
            cut = cut_outside_quotes(block, self.dialect.quote)
            yield from _joined(list(self._split(block[:cut])))
            block = block[cut:]
        if block and not block.endswith(b"\n"):
            last, quote = block[block.rfind(b"\n") + 1 :], self.dialect.quote.encode()
            if not last.endswith(quote):
                opened = last.rpartition(quote)[0]
                in_quotes = last.count(quote) % 2 == 1 and opened[-1:] in self.dialect.separator.encode()
                grid.open_end = OpenEnd(self.line + (self.open_row + block).count(b"\n"), in_quotes)
            block += b"\n"
        yield from _joined([*self._split(block), *self._split_slowly(b"", final=True)])

    def _split(self, block: bytes) -> Iterator[Batch]:
        """Halving keeps the slow splitter to the neighbourhood of an irregular row."""
        if not block:
            return
        batch = None if self.open_row else split_regular(block, self.dialect, self.fitter.width, self.line)
        if batch:
            self.line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # beats `count`
            yield batch
        elif len(block) > _SMALLEST_BLOCK and len(parts := list(halves(block, self.dialect.quote))) == 2:
            for part in parts:
                yield from self._split(part)
        else:
            yield from self._split_slowly(block, final=False)

    def _split_slowly(self, block: bytes, final: bool) -> Iterator[Batch]:
        block = self.open_row + block
        split = split_rows(block.decode(), self.dialect, self.line, final)
        self.open_row = split.rest.encode()
        limits.check_row(len(self.open_row))
        self.line += block.count(b"\n") - self.open_row.count(b"\n")
        self.fitter.row_log.add(RowOutcome.STRAY_QUOTE, split.irregular)
        yield from batched(self.fitter.fitted(split.rows))


def _joined(batches: list[Batch]) -> Iterator[Batch]:
    if batches:
        yield Batch.joined(batches)
