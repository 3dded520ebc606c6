"""Detects lists of ticked choices such as `1,3`, which look like numbers with a decimal comma."""

import re

import numpy as np
import pyarrow.compute as pc

from agent.tables.spool import Spool
from agent.tables.values.columns import ColumnPlan

_MOST_CODES = 24
_LIST = re.compile(r"[1-9]\d?(,[1-9]\d?)+")


def keep_tick_lists(plans: list[ColumnPlan], spool: Spool, aside: np.ndarray, separator: str | None) -> None:
    """The file's other decimals settle it. Where it has none, the codes and the separator give a guess."""
    found = {
        plan.at: ticks for plan in plans if _may_be_lists(plan) and (ticks := _ticks(plan, spool, aside))
    }
    others = [number for plan in plans if plan.at not in found for number, _ in plan.numbers]
    marks = {"." if each.stored else each.marks for each in others if "." in each.body or "," in each.body}
    has_points = "." in marks and "," not in marks
    for plan in (plan for plan in plans if plan.at in found):
        lists = found[plan.at]
        codes = {code for each in lists for code in each}
        is_typical = max(codes) <= 2 * len(codes) and all(each == sorted(each) for each in lists)
        has_longer = any(len(each) > 2 for each in lists)
        if has_points or has_longer or (is_typical and "," not in marks and separator != ";"):
            plan.keep_as_text("why_text.tick_lists", for_model=True)
            plan.may_be_numbers = not (has_longer or (has_points and is_typical))
        elif is_typical and "," not in marks:
            plan.may_be_text = True


def _may_be_lists(plan: ColumnPlan) -> bool:
    numbers = [number for number, _ in plan.numbers]
    bare = not any(n.stored or n.unit or n.sign or n.exponent or n.scale for n in numbers)
    short = all(re.fullmatch(r"[09]9?(,99?)?", number.body) for number in numbers)
    return bare and short and any(number.marked for number in numbers) and not plan.forced


def _ticks(plan: ColumnPlan, spool: Spool, aside: np.ndarray) -> list[list[int]]:
    """The column's values as lists of small, different codes; none unless all can be read so."""
    parts = spool.map(lambda batch: pc.unique(batch.columns[plan.at]).drop_null().to_pylist(), aside)
    values = {value for part in parts for value in part if re.fullmatch(r"\d+(,\d+)*", value)}
    lists = [[int(code) for code in value.split(",")] for value in values]
    longer = [value for value in values if "," in value]
    is_halves = all(value.endswith(",5") for value in longer)
    are_codes = all(len(set(each)) == len(each) and max(each) <= _MOST_CODES for each in lists)
    return (
        lists if len(longer) > 1 and all(map(_LIST.fullmatch, longer)) and are_codes and not is_halves else []
    )
