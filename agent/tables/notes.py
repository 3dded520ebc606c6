"""Reading notes, the points that a file leaves open, and the log of rows that were set aside or mended."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum

from agent.tables.names import tidy
from agent.tables.types import Loss, Note, OpenPoint, Reading

SHOWN = 5


def plain(text: str, column: str | None = None, for_model: bool = False) -> Note:
    """A note that holds no value from the data."""
    return Note(text=text, private=text, column=column, for_model=for_model)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], total: int | None = None) -> str:
    shown = list(items[:SHOWN])
    if more := (total or len(items)) - len(shown):
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def cited(value: str) -> str:
    value = tidy(value)
    return f"'{value if len(value) <= 40 else value[:39] + '…'}'"


def located(place: str, lines: Sequence[int], total: int) -> str:
    """`line 4`, or `lines 4, 9 and 12`."""
    return f"{place}{'' if total == 1 else 's'} {listed([str(line) for line in sorted(lines)], total)}"


@dataclass(frozen=True)
class Remark:
    """A sentence about a column, with no value from the data. Columns with the same one share a note."""

    text: str
    for_model: bool = False


def merge_remarks(remarks: Iterable[tuple[str, Remark]]) -> list[Note]:
    columns: dict[Remark, list[str]] = {}
    for column, remark in remarks:
        columns.setdefault(remark, []).append(column)
    return [
        plain(f"{listed(names)}: {remark.text}.", names[0] if len(names) == 1 else None, remark.for_model)
        for remark, names in columns.items()
    ]


class RowOutcome(Enum):
    """What became of a row: its noun, the rest of the sentence, and the count that it goes to."""

    TITLE = "title row", "above the table set aside{at}", "aside"
    BLANK = "blank row", "set aside{at}", "aside"
    REPEATED_TITLE = "repeated title row", "set aside{at}", "aside"
    REPEATED_HEADER = "repeated header row", "set aside{at}", "aside"
    RULE = "row", "of dashes set aside{at}", "aside"
    REMARK = "comment row", "set aside{at}", "aside"
    FOOTER = "footer row", "below the table set aside{at}", "aside"
    TOTAL = "total row", "set aside{at}; {it_matches} the sum", "aside"
    SUBTOTAL = "subtotal row", "set aside{at}; {it_matches} the sum of the group", "aside"
    AVERAGE = "average row", "set aside{at}; {it_matches} the mean", "aside"
    DROPPED = "row", "that may be a total or a heading set aside, as you chose{at}", "aside"
    LONG = "row", "rejected for having more fields than the header{at}", "rejected"
    BROKEN = "line", "rejected for not being a JSON record{at}", "rejected"
    SHORT = "row", "with too few fields kept, with the last values missing{at}", "kept"
    CUT = "row", "kept that seems cut off, since the file ends inside it{at}", "damaged"
    REJOINED = "row", "kept by reading an unquoted separator as part of the text{at}", "kept"
    CLIPPED = "row", "kept without the extra text after the last column{at}", "kept"
    UNWRAPPED = "row", "kept by taking off quote marks around the whole line{at}", "kept"
    STRAY_QUOTE = "row", "with irregular quote marks read with those marks as text{at}", "kept"
    FALSE_TOTAL = "row", "labelled as a total kept as data, since the sum does not match{at}", "doubted"
    LIKE_TOTAL = "row", "kept as data, though it equals the sum of all the others{at}", "doubted"
    LONE_LABEL = "row", "kept with only a label, as a group's heading would have{at}", "doubted"
    SECOND_HEADER = "row", "kept that may be the header of another table{at}", "doubted"

    @property
    def aside(self) -> bool:
        return self.value[2] == "aside"


@dataclass
class _Entry:
    count: int = 0
    lines: list[int] = field(default_factory=list)


class RowLog:
    """Counts rows by their outcome, and remembers where the first few were."""

    def __init__(self, place: str = "line") -> None:
        self.place = place  # what this format calls a position
        self._entries: dict[RowOutcome, _Entry] = {}

    def add(self, outcome: RowOutcome, lines: Sequence[int]) -> None:
        if len(lines):
            entry = self._entries.setdefault(outcome, _Entry())
            entry.count += len(lines)
            entry.lines = sorted([*entry.lines, *lines])[:SHOWN]

    def total(self, account: str) -> int:
        return sum(entry.count for outcome, entry in self._entries.items() if outcome.value[2] == account)

    def where(self, outcomes: Iterable[RowOutcome]) -> str:
        """` (line 4)`, or nothing if no row met these fates."""
        entries = [self._entries[outcome] for outcome in outcomes if outcome in self._entries]
        lines, count = [line for each in entries for line in each.lines], sum(each.count for each in entries)
        return (
            f" ({located(self.place, list(set(lines)), count - len(lines) + len(set(lines)))})"
            if entries
            else ""
        )

    def notes(self) -> list[Note]:
        told = ("rejected", "damaged", "doubted")
        return [plain(text, for_model=account in told) for account, text in self._sentences()]

    def losses(self) -> list[Loss]:
        return [Loss(text=text) for account, text in self._sentences() if account in ("rejected", "damaged")]

    def _sentences(self) -> Iterator[tuple[str, str]]:
        for outcome in RowOutcome:
            if entry := self._entries.get(outcome):
                noun, rest, account = outcome.value
                matches = "it matches" if entry.count == 1 else "each matches"
                rest = rest.format(at=self.where([outcome]), it_matches=matches)
                yield account, f"{counted(entry.count, noun)} {rest}."


_READINGS = {
    "date_order": {
        "dmy": "dates day-first (01/03 as 1 March)",
        "mdy": "dates month-first (01/03 as 3 January)",
        "ymd": "dates year-first (24/01/03 as 3 January 2024)",
    },
    "decimal": {
        ".": "a decimal point (1.250 as 1.25, and 1,250 as 1250)",
        ",": "a decimal comma (1.250 as 1250, and 1,250 as 1.25)",
    },
    "times": {"utc": "times converted to UTC", "local": "times as local clocks showed them"},
    "first_row": {"header": "the first row as column names", "record": "the first row as a record"},
    "total_rows": {"keep": "what may be a total{at} as data", "drop": "what may be a total{at} left out"},
    "blank_labels": {"keep": "blank labels as missing", "fill": "blank labels as the label above"},
    "heading_rows": {
        "keep": "what may be a heading{at} as data",
        "drop": "what may be a heading{at} left out",
    },
}


def open_point(option: str, used: str, other: str, columns: Iterable[str] = (), at: str = "") -> OpenPoint:
    """Its `other_file` is named once the file has been read the other way."""
    readings = [
        Reading(text=_READINGS[option][value].format(at=at), options={option: value})
        for value in (used, other)
    ]
    return OpenPoint(columns=list(columns), used=readings[0], other=readings[1], other_file="")
