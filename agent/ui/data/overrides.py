"""Fields in which a user overrules how a file is read. What is left empty is worked out."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from agent.report.text import escape
from agent.tables.types import ColumnType, ReadOptions, Table

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (cp949)",
}
SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Vertical bar", " ": "Space"}
DATE_ORDERS = {"dmy": "Day first (31/12)", "mdy": "Month first (12/31)", "ymd": "Year first"}
DECIMALS = {".": "Point (1,234.5)", ",": "Comma (1.234,5)"}
# Set by choosing a reading under an answer, and offered here so that the choice can be undone.
SETTLED = {
    "times": ("Times", {"local": "As written", "utc": "In UTC"}),
    "first_row": ("First row", {"header": "Column names", "record": "A record"}),
    "total_rows": ("Doubtful totals", {"keep": "Keep", "drop": "Leave out"}),
    "heading_rows": ("Doubtful headings", {"keep": "Keep", "drop": "Leave out"}),
    "blank_labels": ("Blank labels", {"keep": "Keep blank", "fill": "Fill from above"}),
    "summary_rows": ("Doubtful summaries", {"keep": "Keep", "drop": "Leave out"}),
    "hidden_rows": ("Hidden rows", {"keep": "Keep", "drop": "Leave out"}),
}
TYPES: dict[ColumnType, str] = {
    "text": "Text",
    "integer": "Whole number",
    "number": "Number",
    "date": "Date",
    "datetime": "Date and time",
    "boolean": "Yes or no",
}


def layout_fields(key: str, given: ReadOptions, found: ReadOptions | None = None) -> ReadOptions:
    def automatic(field: str, names: Mapping[Any, str]) -> str:
        value = getattr(found, field, None)
        unknown = value is None or getattr(given, field) is not None
        return "Automatic" if unknown else f"Automatic: {names.get(value, value)}"

    def choice(label: str, field: str, names: Mapping[Any, str], typed: bool = False) -> Any:
        was = getattr(given, field) or ""
        options = list(dict.fromkeys(["", *names, was]))
        chosen = st.selectbox(
            label,
            options,
            index=options.index(was),
            format_func=lambda value: names.get(value, value) or automatic(field, names),
            accept_new_options=typed,
            key=f"{field}-{key}",
        )
        return chosen or None

    with st.grid(3):
        chosen = {
            "encoding": choice("Encoding", "encoding", ENCODINGS, typed=True),
            "separator": choice("Separator", "separator", SEPARATORS, typed=True),
            "header_row": st.number_input(
                "Header row",
                min_value=0,
                value=given.header_row,
                placeholder=automatic("header_row", {0: "none"}),
                help="The line that holds the column names, from 1. Give 0 if there is none.",
                key=f"header_row-{key}",
            ),
            "date_order": choice("Date order", "date_order", DATE_ORDERS),
            "decimal": choice("Decimal mark", "decimal", DECIMALS),
        }
        for field, (label, names) in SETTLED.items():
            if getattr(given, field):
                chosen[field] = choice(label, field, names)
    return given.model_copy(update=chosen)


def type_fields(key: str, given: ReadOptions, tables: Sequence[Table]) -> dict[str, ColumnType]:
    found = {column.name: column.type for table in tables for column in table.columns if not column.copy_of}
    found |= given.column_types
    names = st.multiselect(
        "Columns whose type to set",
        list(found),
        default=list(given.column_types),
        placeholder="None: every type is worked out",
        key=f"typed-{key}",
    )
    kinds = list(TYPES)
    with st.grid(3):
        return {
            name: st.selectbox(
                f"Type of {escape(name)}",
                kinds,
                index=kinds.index(found[name]),
                format_func=TYPES.__getitem__,
                key=f"type-{key}-{name}",
            )
            for name in names
        }
