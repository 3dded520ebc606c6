"""A result as figures and sortable tables."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import pandas as pd
import streamlit as st
from pydantic import JsonValue

from agent.report.results import Section, format_value
from agent.report.styles import CellStyles, formatted
from agent.report.text import escape
from sandbox.contract import TableStyle

LONGEST_FIGURE = 28
MOST_SECTIONS = 30
NARROW_TABLE = 3  # columns; stretched across the page, a name would stand far from its number
FULL_WIDTH = 2000  # cut to the page's; unlike "stretch", it takes a line of its own
UNSCROLLED_ROWS = 12
EXACT_IN_A_BROWSER = 2**53


def is_slim(parts: Sequence[Section]) -> bool:
    """Whether the result is narrow enough for a chart to stand beside it."""
    return 0 < len(parts) <= 3 and all(_is_figure(part) or 0 < len(part.columns) <= 2 for part in parts)


def show_sections(parts: Sequence[Section], styles: Sequence[TableStyle] = ()) -> None:
    with st.container(horizontal=True):
        for part in parts[:MOST_SECTIONS]:
            if _is_figure(part):
                figure = escape(format_value(part.value, part.title))
                st.metric(_title(part) or "Result", figure, border=True, width="content")
                continue
            narrow = 0 < len(part.columns) <= NARROW_TABLE
            with st.container(width=170 * len(part.columns) + 40 if narrow else FULL_WIDTH, gap="xsmall"):
                _show_section(part, CellStyles.of(styles, part.title))
    if len(parts) > MOST_SECTIONS:
        st.caption(f"{len(parts) - MOST_SECTIONS:,} more parts are not shown. The export holds them.")


def _show_section(part: Section, styles: CellStyles) -> None:
    if part.title:
        st.caption(f"**{_title(part)}**")
    if part.is_table:
        frame, config = table_frame(part)
        height: Literal["content", "auto"] = "content" if len(frame) <= UNSCROLLED_ROWS else "auto"
        st.dataframe(
            _styled(frame, part, styles, config),
            hide_index=True,
            column_config=config,
            height=height,
            placeholder="–",
        )
    else:
        st.code(format_value(part.value), language=None, wrap_lines=True)


def _styled(frame: pd.DataFrame, part: Section, styles: CellStyles, config: dict[str, Any]) -> Any:
    if not (styles.highlights or styles.formats):
        return frame

    def css(row: int, name: str) -> str:
        look = styles.highlights.get((row, name))
        if look is None:
            return ""
        colour = look.color or (look.fill and "#1b252c")  # a fill is chosen for dark text, in either theme
        said = {"background-color": look.fill, "color": colour, "font-weight": look.bold and "bold"}
        return "; ".join(f"{key}: {value}" for key, value in said.items() if value)

    looks = [[css(row, name) for name in part.columns] for row in frame.index]
    styler = frame.style.apply(lambda _: pd.DataFrame(looks, frame.index, frame.columns), axis=None)
    for key, name in zip(frame.columns, part.columns, strict=True):
        if name in styles.formats and frame[key].dtype.kind == "f":
            styler.format(partial(formatted, pattern=styles.formats[name]), subset=[key], na_rep="–")
            config[key] = st.column_config.NumberColumn(name or " ", alignment="right")
    return styler


def table_frame(table: Section) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Numbers stay numbers, so that they sort as numbers, and get the decimals that the report gives them."""
    texts, columns, config = table.formatted(), {}, {}
    for place, name in enumerate(table.columns):
        key, shown = f"column {place}", [row[place] for row in texts]
        values = [row[place] for row in table.rows]
        if table.is_numeric(place) and (pattern := _number_format(table, place, shown)):
            columns[key] = pd.Series(values, dtype="float64")
            config[key] = st.column_config.NumberColumn(name or " ", format=pattern, alignment="right")
        else:
            columns[key] = pd.Series(shown, dtype="str")
            alignment: Literal["left", "right"] = "right" if table.is_numeric(place) else "left"
            config[key] = st.column_config.TextColumn(name or " ", alignment=alignment)
    return pd.DataFrame(columns), config


def _number_format(table: Section, place: int, shown: list[str]) -> str | None:
    """None where one format would misstate some value, and the column is better shown as text."""
    values = [row[place] for row in table.rows]
    if any(isinstance(value, int | float) and abs(value) >= EXACT_IN_A_BROWSER for value in values):
        return None
    if not table.is_measure(place):
        return "%d"
    if any("e" in text for text in shown):
        return "%.3e" if all("e" in text or text == "–" for text in shown) else None
    decimals = {len(text.partition(".")[2]) for text in shown if text != "–"}
    if table.columns == ["name", "value"] and shown != [_grouped(value, max(decimals)) for value in values]:
        return None
    return f"%,.{max(decimals)}f"


def _grouped(value: JsonValue, decimals: int) -> str:
    return f"{value:,.{decimals}f}" if value is not None else "–"


def _is_figure(part: Section) -> bool:
    return not part.is_table and len(format_value(part.value, part.title)) <= LONGEST_FIGURE


def _title(part: Section) -> str:
    return escape(part.title.replace("_", " "))
