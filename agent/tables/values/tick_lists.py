"""Detects lists of ticked choices such as `1,3`, which look like numbers with a decimal comma."""

import re

import numpy as np
import pyarrow.compute as pc

from agent.tables.spool import Spool
from agent.tables.values.columns import ColumnPlan

_LIST = re.compile(r"[1-9]\d?(,[1-9]\d?)+")


def keep_tick_lists(plans: list[ColumnPlan], spool: Spool, aside: np.ndarray, separator: str | None) -> None:
    """The file's other decimals settle it. Where it has none, the separator gives a guess."""
    found = {
        plan.at: lists for plan in plans if _may_be_lists(plan) and (lists := _lists(plan, spool, aside))
    }
    others = [number for plan in plans if plan.at not in found for number, _ in plan.numbers]
    marks = {"." if each.stored else each.marks for each in others if "." in each.body or "," in each.body}
    for plan in plans:
        if plan.at in found:
            certain = ("." in marks and "," not in marks) or any(len(each) > 2 for each in found[plan.at])
            if certain or not ("," in marks or separator == ";"):
                plan.keep_as_text("why_text.tick_lists", for_model=True)
                plan.may_be_numbers = not certain
            elif "," not in marks:
                plan.may_be_text = True


def _may_be_lists(plan: ColumnPlan) -> bool:
    numbers = [number for number, _ in plan.numbers]
    bare = not any(n.stored or n.unit or n.sign or n.exponent or n.scale for n in numbers)
    short = all(re.fullmatch(r"[09]9?(,99?)?", number.body) for number in numbers)
    return bare and short and any(number.marked for number in numbers) and not plan.forced


def _lists(plan: ColumnPlan, spool: Spool, aside: np.ndarray) -> list[list[int]]:
    """The column's lists; none unless each rises, and they draw on a few codes from 1 up."""
    parts = spool.map(lambda batch: pc.unique(batch.columns[plan.at]).drop_null().to_pylist(), aside)
    values = {value for part in parts for value in part if re.fullmatch(r"[\d,]+", value)}
    written = [value for value in values if "," in value]
    if len(written) < 2 or not all(map(_LIST.fullmatch, written)):
        return []
    lists = [[int(code) for code in value.split(",")] for value in written]
    codes = {int(code) for value in values for code in value.split(",")}
    rising = all(each == sorted(set(each)) for each in lists)
    is_halves = {each[-1] for each in lists} == {5}
    return lists if rising and max(codes) <= 2 * len(codes) and not is_halves else []
