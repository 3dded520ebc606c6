"""Finds where a table starts, and its column names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise, takewhile, zip_longest

from agent.messages import Message
from agent.tables.grid import STORED_NUMBER, Grid, Row
from agent.tables.layout.cells import (
    TYPED,
    CellKind,
    column_kinds,
    contents,
    filled,
    fit,
    is_remark,
    is_rule,
    kind_of,
)
from agent.tables.layout.first_row import FirstRow, is_address, is_worded_like, judge_first_row
from agent.tables.limits import Unreadable
from agent.tables.names import tidy, words
from agent.tables.notes import RowOutcome, located, note, open_point

HEAD_ROWS = 200
_LONGEST_TITLE = 60
_MOST_LABEL_ROWS = 3

Spans = dict[tuple[int, int], int]  # a merged cell's line and column, to its width


@dataclass
class Header:
    titles: list[Row]  # what stands above it, blank rows too
    rows: list[Row]  # none to three
    body: list[Row]  # the rest of the head
    spans: Spans = field(default_factory=dict)
    given: bool = False
    rule: list[Row] = field(default_factory=list)  # a row of dashes under it, or of more about the columns
    in_doubt: bool = False  # the first row may be the header or a record
    like_title: bool = False  # the names may have been taken from a title

    def names(self) -> list[str]:
        if not self.rows:
            return []
        *uppers, lowest = self.rows
        names = [self._label(lowest, at) if not uppers else cell for at, cell in enumerate(lowest.cells)]
        for upper in reversed(uppers):
            names = self._under(upper, names)
        return names

    def _under(self, upper: Row, lower: list[str]) -> list[str]:
        names, group = [], ""
        for at, (above, below) in enumerate(zip_longest(upper.cells, lower, fillvalue="")):
            below = below if below.strip(" -–") else ""
            # Without merged cells to say how far a label reaches, it reaches to the next one.
            group = self._label(upper, at) or ("" if self.spans or not below.strip() else group)
            names.append(below if tidy(above) == tidy(below) and above else f"{group} {below}".strip())
            if not below.strip():
                group = ""
        return names

    def describe(self, grid: Grid) -> None:
        """Enter in the grid what was made of the rows down to the header."""
        grid.laid_out = True
        grid.names_guessed = bool(self.rows) and not self.given and (self.in_doubt or self.like_title)
        grid.above, grid.header_lines = self.titles + self.rows + self.rule, [row.line for row in self.rows]
        if self.in_doubt:
            readings = ("header", "record") if self.rows else ("record", "header")
            grid.open_points.append(open_point("first_row", *readings))
        grid.header_rows = [[cell.strip() for cell in row.cells] for row in self.rows]
        titles = [row.cells for row in self.titles[:10] if any(kind_of(cell) == "text" for cell in row.cells)]
        grid.title_rows = [[cell.strip() for cell in cells] for cells in titles]
        grid.layout["header_row"] = self.rows[0].line if self.rows else 0
        grid.row_log.add(RowOutcome.TITLE, [row.line for row in self.titles if filled(row.cells)])
        grid.row_log.add(RowOutcome.BLANK, [row.line for row in self.titles if not filled(row.cells)])
        for row in self.rule:
            grid.row_log.add(RowOutcome.RULE if is_rule(row.cells) else RowOutcome.UNDER_HEADER, [row.line])
        if len(self.rows) > 1:
            lines = located(grid.row_log.place, [row.line for row in self.rows], len(self.rows))
            grid.notes.append(note(Message("note.header_rows", at=lines)))
        if not self.rows and not self.given:
            grid.notes.append(note(Message("note.no_header")))

    def _label(self, row: Row, at: int) -> str:
        for (line, start), width in self.spans.items():
            if line == row.line and start < at < start + width:
                return row.cells[start].strip()
        return row.cells[at].strip() if at < len(row.cells) else ""


def find_header(
    head: list[Row], given: int | None, spans: Spans | None = None, first_row: FirstRow | None = None
) -> Header:
    """`head` is the first rows of a file or sheet; at least one of them is not blank."""
    if given == 0:
        return Header([], [], head, given=True)
    search = _Search(head, spans or {})
    first, count = search.run(given)
    verdict = search.judge_first_row(first, count) if given is None and count < 2 else "header"
    count = 0 if (verdict or first_row) == "record" else count or int((verdict or first_row) == "header")
    rows = head[first : first + count]
    spans = {key: width for key, width in (spans or {}).items() if key[0] in [row.line for row in rows]}
    body = head[first + count :]
    rule = body[:1] if count and body and (is_rule(body[0].cells) or _says_nothing(body[0].cells)) else []
    if count > 1 and given is None:
        rule = rule or body[: search.count_label_rows(first + count)]
    header = Header(head[:first], rows, body[len(rule) :], spans, given is not None, rule)
    header.in_doubt = not (verdict or first_row)
    header.like_title = bool(count) and search.is_like_title(first)
    return header


class _Search:
    def __init__(self, head: list[Row], spans: Spans) -> None:
        self.head = head
        self.spans = spans
        self.used = [[] if is_rule(row.cells) else filled(row.cells) for row in head]
        if not any(self.used):
            self.used = [filled(row.cells) for row in head]
        self.solid = [at for at, used in enumerate(self.used) if used]
        widths = Counter(len(self.used[at]) for at in self.solid)
        self.width = max(widths, key=lambda width: (widths[width] * min(width, 3) ** 2, width))
        full = [at for at in self.solid if len(self.used[at]) * 2 > self.width]
        self.body = [head[at].cells for at in full[max(1, len(full) // 4) :][:40]]
        self.kinds: list[CellKind] = column_kinds(self.body)
        self.typed = [at for at, kind in enumerate(self.kinds) if kind in TYPED]

    def run(self, given: int | None) -> tuple[int, int]:
        """The header's first row in the head, and how many rows it has."""
        if given is not None:
            at = next((at for at in self.solid if self.head[at].line == given), None)
            if at is None:
                raise Unreadable(f"has nothing on line {given} to use as the header")
            return at, self._depth(at) if self._heads_groups(at) and self._is_lower(at + 1) else 1
        if self._ends_in_header():
            return self.solid[-1], 1
        if self._is_only_record():
            return self.solid[0], 0
        near = self.solid[:_LONGEST_TITLE]
        at = next((at for at in near if not self._is_title(at)), near[0])
        for later in near:
            if later > at and self._supersedes(later, at):
                at = later
        if self._is_data(at):
            return at, 0
        if (
            at
            and self._heads_groups(at - 1)
            and not self._is_under_form(at, [row for row in near if row < at])
        ):
            at -= 1
        elif not (self._is_lower(at + 1) and (self._heads_groups(at) or self._has_merged_cells(at))):
            # A row that the next goes on from describes the columns too.
            return at, 2 if self._goes_on(at + 1, at) or (
                self._is_labels(at + 1) and self._goes_on(at + 2, at)
            ) else 1
        return (at - 1, 3) if at and self._tops(at - 1) else (at, self._depth(at))

    def judge_first_row(self, at: int, count: int) -> FirstRow | None:
        """What the row is that `run` took for a header of `count` rows; None if it may be either."""
        cells, body = self.head[at].cells, [row.cells for row in self.head[at + 1 :]]
        fitting, misfits = fit(cells, self.kinds)
        if not count:
            # `shop,10,20` names its columns by numbers.
            named = self._is_whole_numbers(at) and judge_first_row(contents(cells)[:1], body) == "header"
            return None if named else "record"
        if misfits == 1 and self._is_like_record(cells):
            return None
        if misfits > fitting or self._is_series(at) or at == self.solid[-1] or is_rule(body[0]):
            return "header"
        return judge_first_row(cells, body)

    def count_label_rows(self, at: int) -> int:
        """How many rows from here on still describe the columns, as a survey's row of import codes does."""
        rows = range(at, min(at + _MOST_LABEL_ROWS, self.solid[-1]))
        return len(list(takewhile(lambda row: self._goes_on(row, at - 1), rows)))

    def _goes_on(self, at: int, header: int) -> bool:
        """Whether the row says more about the columns: units, their names again, or codes of one make."""
        if at >= self.solid[-1] or fit(self.head[at].cells, self.kinds)[0]:
            return False
        cells, is_labels = contents(self.head[at].cells), self._is_labels(at)
        echoes = len(self._spelling(at) & self._spelling(header))
        of_one_make = (
            len(set(cells)) == len(cells) >= max(self.width, 2) and len({cell[:6] for cell in cells}) == 1
        )
        of_one_make = (
            of_one_make
            and not cells[0][0].isalnum()
            and not self._cell(at + 1, self.used[at][0]).startswith(cells[0][:2])
        )
        is_repeat = echoes == len(self.used[header])
        return (is_labels and self._is_units(at)) or (not is_repeat and echoes > 1 - is_labels) or of_one_make

    def _spelling(self, at: int) -> set[tuple[int, frozenset[str]]]:
        """The words in each column, which are the same for `StartDate` and `Start Date`."""
        return {
            (column, frozenset(found)) for column in self.used[at] if (found := words(self._cell(at, column)))
        }

    def _is_only_record(self) -> bool:
        """Whether the file is one row, with an amount: names may be years or days, but not that."""
        cells = contents(self.head[self.solid[0]].cells)
        kinds = list(map(kind_of, cells))
        amounts = any(
            kind == "number" and not cell.isdigit() for cell, kind in zip(cells, kinds, strict=True)
        )
        return len(self.solid) == 1 and (amounts or {*TYPED} <= {*kinds})

    def _is_like_record(self, cells: list[str]) -> bool:
        """`Ann Lee,pending` over `Bo Ng,20`. Names are spelt in one style, and unlike their values."""
        columns = zip(cells, zip_longest(*self.body, fillvalue=""), strict=False)
        figures = [cell.strip() for cell, kind in zip(cells, self.kinds, strict=False) if kind in TYPED]
        lower = any(word[:1].islower() and kind_of(word) == "text" for word in figures)
        return lower and any(is_worded_like(cell.strip(), contents(below)) for cell, below in columns)

    def is_like_title(self, at: int) -> bool:
        """Whether the header's first row holds values, leaves most names out, or tops a whole header."""
        cells = contents(self.head[at].cells)
        if any(is_address(cell) or re.search(r"[^\W\d][:：] *[^\W\d]+ \w", cell) for cell in cells):
            return True
        if at == self.solid[-1]:
            return False
        below = self.solid[self.solid.index(at) + 1]
        lower = self.head[below].cells
        if not self._is_labels(below) and len(cells) * 2 <= self.width > 2:
            return True
        names = contents(lower)
        whole = len(set(names)) == len(names) >= self.width and {*map(kind_of, names)} == {"text"}
        if not whole or names == cells:
            return False
        body = [row.cells for row in self.head[below + 1 :]]
        return (
            self._is_labels(below)
            if self.typed
            else len(body) > 1 and judge_first_row(lower, body) == "header"
        )

    def _is_whole_numbers(self, at: int) -> bool:
        """Whether all cells but the first are whole numbers, and differ."""
        _, *rest = [cell.strip() for cell in self.head[at].cells]
        return all(map(str.isdigit, rest)) and 1 < len(rest) == len(set(rest))

    def _ends_in_header(self) -> bool:
        """Whether there are only titles, a gap and names, as in a statement for a month with no payments."""
        *above, last = self.solid
        names = contents(self.head[last].cells)
        titles = all(len(self.used[at]) == 1 or is_remark(self.head[at].cells) for at in above)
        worded = len(names) > 2 and all(kind_of(name) == "text" for name in names)
        return 0 < len(above) < 10 and titles and worded and not self.used[last - 1]

    def _depth(self, at: int) -> int:
        """How many rows a header has whose first two are known."""
        third = at + 2
        if third >= self.solid[-1] or not self.used[third]:
            return 2
        if self._heads_groups(at + 1) and self._is_labels(third):
            return 3
        # pandas writes the names of the index on a line of their own.
        columns = self.used[third]
        unnamed = not any(self._cell(row, column) for row in (at, at + 1) for column in columns)
        leading = columns == list(range(len(columns))) and all(self._cell(third + 1, c) for c in columns)
        return 3 if unnamed and leading and len(self.used[at]) == len(self.used[at + 1]) else 2

    def _tops(self, at: int) -> bool:
        """Whether the row stands over a header of two rows as a third level, and not as a title."""
        upper = self.used[at]
        if len(upper) < 2 or is_remark(self.head[at].cells):
            return False
        groups = [self._cell(at + 1, column) for column in self.used[at + 1]]
        return len(set(groups)) < len(groups) or upper[0] < self.used[at + 2][0]

    def _has_merged_cells(self, at: int) -> bool:
        return any(line == self.head[at].line and width > 1 for (line, _), width in self.spans.items())

    def _is_lower(self, at: int) -> bool:
        """Whether the row could finish a header: it has labels, or fills just the gaps in the names."""
        if self._is_labels(at):
            return True
        if at >= len(self.head) or not self.typed or set(self.used[at]) & {0, *self.typed}:
            return False
        return bool(set(self.used[at]) - set(self.used[at - 1]))

    def _cell(self, row: int, column: int) -> str:
        cells = self.head[row].cells
        return cells[column].strip() if column < len(cells) else ""

    def _is_title(self, at: int) -> bool:
        used, cells = self.used[at], self.head[at].cells
        paged = any(re.fullmatch(r"(?i)(page|seite|página):? \d+( ?(of|von|de|/) ?\d+)?", c) for c in cells)
        if len(used) < self.width and (is_remark(cells) or paged):
            return True
        if len(used) * 2 > self.width:
            return False
        # A header can be mostly blank, as `,value` is. Then the data follows at once.
        heads_data = at + 1 < len(self.head) and self._is_data(at + 1) and not self._is_labels(at + 1)
        return not (heads_data and (len(used) > 1 or used[0] in self.typed[-1:]))

    def _is_labels(self, at: int) -> bool:
        """Whether the row names the columns of numbers and dates, rather than filling them."""
        if at >= len(self.head) or not self.typed or not self.used[at]:
            return False
        fitting, misfits = fit(self.head[at].cells, self.kinds)
        return (misfits > 0 and not fitting) or self._is_series(at)

    def _is_series(self, at: int) -> bool:
        """Whether the row's numbers or dates are labels: years, days, sizes or steps."""
        columns = [c for c in self.typed if kind_of(self._cell(at, c)) == self.kinds[c] == "number"]
        cells = [self._cell(at, c).removesuffix(STORED_NUMBER) for c in columns]
        if not cells or not all(re.fullmatch(r"[0-9]{1,8}", cell) for cell in cells):
            return False
        below = [row[c].strip() for row in self.body for c in columns[:20] if c < len(row)]
        if all(map(_is_year, cells)):
            leading = [row[columns[0]].strip() for row in self.body] if columns[0] == 0 else below
            dated = any(sum(map(_is_year, each)) >= 0.8 * len(each) for each in (below, leading))
            return not dated and (len(cells) > 1 or self.width <= 3)
        steps = {int(b) - int(a) for a, b in pairwise(cells)}
        if len(cells) < 3 or min(steps) <= 0:
            return False
        rising = sum(_rises(row, columns) for row in self.body)
        periods = all(_is_year(cell[:4]) and len(cell) in (6, 8) for cell in cells)
        return (len(steps) == 1 or periods or len(cells) >= 6) and rising * 2 < len(self.body)

    def _is_data(self, at: int) -> bool:
        fitting, misfits = fit(self.head[at].cells, self.kinds)
        if not fitting or misfits or self._is_series(at):
            return False
        # Over a column of codes or of a few repeated words, a word that is neither is a name.
        return not any(self._is_odd(at, c) for c, kind in enumerate(self.kinds) if kind == "text")

    def _is_odd(self, at: int, column: int) -> bool:
        cell = self._cell(at, column)
        below = [row[column].strip() for row in self.body if column < len(row)]
        coded = all(re.search(r"\d", value) for value in below) and not re.search(r"\d", cell)
        return bool(cell) and len(below) >= 3 and coded

    def _supersedes(self, later: int, at: int) -> bool:
        """Whether a later row is the header, and all from `at` down to it a preamble."""
        width, cells = len(self.used[later]), self.head[later].cells
        above = [row for row in self.solid if at <= row < later]
        if width * 2 <= self.width or later == self.solid[-1] or is_remark(cells):
            return False
        if any(contents(self.head[row].cells) == contents(cells) for row in above):
            return False
        apart = not self.used[later - 1]
        minor = all(len(self.used[row]) < width or is_remark(self.head[row].cells) for row in above)
        if not self.typed:
            shorter = all(len(self.head[row].cells) < len(cells) for row in above)
            return minor and (apart or shorter or all(is_remark(self.head[row].cells) for row in above))
        if self._is_labels(later) and self._is_under_form(later, above):
            return True
        if not self._is_labels(later) or (self._heads_groups(later - 1) and later - 1 == at):
            return False
        first = self.used[at]
        one_gap = first[-1] == self.used[later][-1] and len(first) == width - 1
        captioned = any(re.search(r"\w[:：]", cell) for cell in self.head[at].cells)  # `Unit: EUR`
        if one_gap and not apart and not captioned and self._is_labels(at):
            return False  # a header that leaves one column unnamed
        data = sum(self._is_data(row) for row in above)
        if minor:
            return apart or data < 2 or width >= self.width
        return apart and len(above) <= 12 and (not data or (width <= 2 and not self._is_labels(at)))

    def _is_under_form(self, at: int, above: list[int]) -> bool:
        """Whether the row names every column, and those above it are labels, each with its value."""
        names = contents(self.head[at].cells)
        if len(set(names)) < max(len(names), self.width) or not all(name[0].isalpha() for name in names):
            return False
        fields = {row: contents(self.head[row].cells) for row in above if len(self.used[row]) > 1}
        if any(len(cells) % 2 or {*map(kind_of, cells[::2])} != {"text"} for cells in fields.values()):
            return False
        spelt = [self._spelling(row) for row in [*fields, at]]  # rows about the same columns agree somewhere
        if any(one & spelt[-1] for one in spelt[:-1]) or any(
            len(a & b) > 1 for a, b in combinations(spelt, 2)
        ):
            return False
        figures = any(kind_of(value) in TYPED for cells in fields.values() for value in cells[1::2])
        is_titled = (
            len(fields) == 1 and self.solid[0] < min(fields) and all(name[0].isupper() for name in names)
        )
        return not any(map(self._is_data, fields)) and (len(fields) > 1 or figures or is_titled)

    def _heads_groups(self, at: int) -> bool:
        """Whether the row holds labels that each stand over several columns of the next row."""
        if at + 1 >= len(self.head) or not self.used[at] or not self.used[at + 1]:
            return False
        upper, lower = self.used[at], self.used[at + 1]
        if is_remark(self.head[at].cells) or upper[-1] <= min(upper[0], lower[0]) == upper[0]:
            return False
        below = [self._cell(at + 1, column) for column in lower]
        repeats = len(set(below)) < len(below)
        line = self.head[at].line
        merged = [range(c, c + width) for (row, c), width in self.spans.items() if row == line and width > 1]
        if merged:
            # One wide cell over names that can stand alone is a title, unless all under it are figures.
            needed = repeats or bool(set(upper) - set(lower))
            return needed or len(merged) > 1 or set(merged[0]) <= set(self.typed)
        above = [self._cell(at, column) for column in upper]
        if len(set(above)) < len(above):
            return repeats or any(a == b for a, b in pairwise(above))
        reaching = [c for c in upper if c + 1 in lower and c + 1 not in upper and c in lower]
        if not reaching:
            return False
        completes = bool(set(upper) - set(lower))
        return repeats or completes or (upper == reaching and upper[0] > lower[0] and upper[0] in self.typed)

    def _is_units(self, at: int) -> bool:
        """Whether the row carries on the names above it, as `kg` does under `Weight`."""
        cells = [cell for column in self.typed if (cell := self._cell(at, column))]
        bracketed = all(re.fullmatch(r"[(\[].*[)\]]|[%$€£]|°.", cell) for cell in cells)
        if any(kind_of(cell) == "number" for cell in cells):
            return False
        others = [column for column in self.used[at] if column not in self.typed]
        return at != self.solid[-1] and (
            bracketed or (not others and len(self.typed) > 1) or len(set(cells)) > 2
        )


def _says_nothing(cells: Sequence[str]) -> bool:
    """As a row of units does where no column has one: a dash or two, and the rest blank."""
    written = contents(cells)
    return 0 < len(written) < len(cells) and all(cell in ("-", "–", "—") for cell in written)


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(1[89]|2[01])[0-9][0-9]", cell))


def _rises(cells: Sequence[str], columns: list[int]) -> bool:
    values = [cells[column].strip() for column in columns if column < len(cells)]
    return all(re.fullmatch(r"[0-9]{1,18}", value) for value in values) and all(
        int(a) < int(b) for a, b in pairwise(values)
    )
