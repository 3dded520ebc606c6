"""The points that a file may leave open, and the wording of their readings. None quotes the data."""

from collections.abc import Iterable

from agent.tables.types import OpenPoint, Reading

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
