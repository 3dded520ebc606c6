"""Reading notes, the points that a file leaves open, and the log of rows that were set aside or mended."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from pydantic import JsonValue

from agent.messages import Message, Text
from agent.tables.names import tidy
from agent.tables.types import Loss, Note, OpenPoint, Reading

SHOWN = 5
_REMEMBERED = 2_000
Place = Literal["line", "row", "record"]  # what a format calls a position


def note(message: Message, column: str | None = None, for_model: bool = False) -> Note:
    """A note that holds no value from the data."""
    return Note.of(message, private=str(message), column=column, for_model=for_model)


def listed(items: Sequence[str], total: int | None = None) -> Text:
    shown: list[Text] = list(items[:SHOWN])
    if more := (total or len(items)) - len(shown):
        shown.append(Message("list.more", count=more))
    return Message("list.and", items=shown[:-1], last=shown[-1]) if len(shown) > 1 else shown[0]


def cited(value: str) -> str:
    value = tidy(value)
    return f"'{value if len(value) <= 40 else value[:39] + '…'}'"


def located(place: Place, lines: Sequence[int], total: int) -> Message:
    """`line 4`, or `lines 4, 9 and 12`."""
    return Message(
        f"place.{place}", count=total, numbers=listed([str(line) for line in sorted(lines)[:SHOWN]], total)
    )


@dataclass(frozen=True)
class Remark:
    """A sentence about a column, with no value from the data. Columns with the same one share a note."""

    message: Message
    for_model: bool = False


def merge_remarks(remarks: Iterable[tuple[str, Remark]]) -> list[Note]:
    alike: dict[tuple[str, bool], tuple[Message, list[str]]] = {}
    for column, remark in remarks:
        alike.setdefault((str(remark.message), remark.for_model), (remark.message, []))[1].append(column)
    return [
        note(
            Message("note.remark", names=listed(names), remark=message),
            names[0] if len(names) == 1 else None,
            for_model,
        )
        for (_, for_model), (message, names) in alike.items()
    ]


class RowOutcome(Enum):
    """What became of a row: the key of its note, and the count that it goes to."""

    TITLE = "row_outcome.title", "aside"
    BLANK = "row_outcome.blank", "aside"
    REPEATED_TITLE = "row_outcome.repeated_title", "aside"
    REPEATED_HEADER = "row_outcome.repeated_header", "aside"
    RULE = "row_outcome.rule", "aside"
    REMARK = "row_outcome.remark", "aside"
    FOOTER = "row_outcome.footer", "aside"
    TOTAL = "row_outcome.total", "aside"
    SUBTOTAL = "row_outcome.subtotal", "aside"
    AVERAGE = "row_outcome.average", "aside"
    FORMULA = "row_outcome.formula", "aside"
    STATISTIC = "row_outcome.statistic", "aside"
    DERIVED = "row_outcome.derived", "aside"
    HEADING = "row_outcome.heading", "aside"
    UNDER_HEADER = "row_outcome.under_header", "aside"
    LIKELY_SUBTOTAL = "row_outcome.likely_subtotal", "aside"
    UNDATED = "row_outcome.undated", "aside"
    CHOSEN = "row_outcome.chosen", "aside"
    DROPPED = "row_outcome.dropped", "aside"
    LONG = "row_outcome.long", "rejected"
    BROKEN = "row_outcome.broken", "rejected"
    RESTORED = "row_outcome.restored", "kept"
    SHORT = "row_outcome.short", "kept"
    CUT = "row_outcome.cut", "damaged"
    SPLIT = "row_outcome.split", "damaged"
    REJOINED = "row_outcome.rejoined", "kept"
    CLIPPED = "row_outcome.clipped", "kept"
    UNWRAPPED = "row_outcome.unwrapped", "kept"
    STRAY_QUOTE = "row_outcome.stray_quote", "kept"
    FALSE_TOTAL = "row_outcome.false_total", "doubted"
    LIKE_TOTAL = "row_outcome.like_total", "doubted"
    HIDDEN = "row_outcome.hidden", "doubted"
    LONE_LABEL = "row_outcome.lone_label", "doubted"
    SECOND_HEADER = "row_outcome.second_header", "doubted"

    def __init__(self, key: str, account: str) -> None:
        self.key, self.account = key, account

    @property
    def aside(self) -> bool:
        return self.account == "aside"


@dataclass
class _Entry:
    count: int = 0
    lines: list[int] = field(default_factory=list)


class RowLog:
    """Counts rows by their outcome, and remembers where the first and the last of them were."""

    def __init__(self, place: Place = "line") -> None:
        self.place = place
        self._entries: dict[RowOutcome, _Entry] = {}

    def add(self, outcome: RowOutcome, lines: Sequence[int]) -> None:
        if len(lines):
            entry = self._entries.setdefault(outcome, _Entry())
            entry.count += len(lines)
            entry.lines += lines
            if len(entry.lines) > 4 * _REMEMBERED:
                entry.lines.sort()
                del entry.lines[_REMEMBERED:-_REMEMBERED]

    def outcomes(self) -> dict[int, RowOutcome]:
        """By line. Where a row has several, the one that says most."""
        entries = sorted(self._entries.items(), key=lambda each: each[0].account != "kept")
        return {line: outcome for outcome, entry in entries for line in entry.lines}

    def total(self, account: str) -> int:
        return sum(entry.count for outcome, entry in self._entries.items() if outcome.account == account)

    def where(self, outcomes: Iterable[RowOutcome]) -> Message | None:
        """Such as `line 4`. None if no row had one of these outcomes."""
        entries = [self._entries[outcome] for outcome in outcomes if outcome in self._entries]
        lines, count = [line for each in entries for line in each.lines], sum(each.count for each in entries)
        return (
            located(self.place, list(set(lines)), count - len(lines) + len(set(lines))) if entries else None
        )

    def notes(self) -> list[Note]:
        told = ("rejected", "damaged", "doubted")
        return [note(message, for_model=account in told) for account, message in self._messages()]

    def losses(self) -> list[Loss]:
        return [
            Loss.of(message) for account, message in self._messages() if account in ("rejected", "damaged")
        ]

    def _messages(self) -> Iterator[tuple[str, Message]]:
        for outcome in RowOutcome:
            if entry := self._entries.get(outcome):
                yield outcome.account, Message(outcome.key, count=entry.count, at=self.where([outcome]))


_READINGS = {
    "date_order": {"dmy": "reading.dmy", "mdy": "reading.mdy", "ymd": "reading.ymd"},
    "decimal": {".": "reading.point", ",": "reading.comma"},
    "column_types": {"number": "reading.as_numbers", "text": "reading.as_text"},
    "times": {"utc": "reading.utc", "local": "reading.local"},
    "first_row": {"header": "reading.header", "record": "reading.record"},
    "total_rows": {"keep": "reading.total_kept", "drop": "reading.total_dropped"},
    "blank_labels": {"keep": "reading.labels_missing", "fill": "reading.labels_filled"},
    "heading_rows": {"keep": "reading.heading_kept", "drop": "reading.heading_dropped"},
    "summary_rows": {"keep": "reading.summary_kept", "drop": "reading.summary_dropped"},
    "hidden_rows": {"keep": "reading.hidden_kept", "drop": "reading.hidden_dropped"},
}


def open_point(option: str, used: str, other: str, columns: Iterable[str] = (), **values: Text) -> OpenPoint:
    """Its `other_file` is named once the file has been read the other way."""
    names = list(columns)

    def reading(value: str) -> Reading:
        chosen: JsonValue = dict.fromkeys(names, value) if option == "column_types" else value
        return Reading.of(Message(_READINGS[option][value], **values), options={option: chosen})

    return OpenPoint(columns=names, used=reading(used), other=reading(other), other_file="")
