"""Decides each column's type from the shapes of all its values."""

import re
from collections import Counter
from dataclasses import dataclass, field

from agent.messages import Message
from agent.tables.grid import STORED_NUMBER
from agent.tables.layout.scan import ShapeCounts
from agent.tables.names import is_identifier, words
from agent.tables.notes import Remark
from agent.tables.types import ColumnType
from agent.tables.values.dates import DateReading, DateShape, date_shape, is_iso
from agent.tables.values.numbers import EXACT_DIGITS, NumberShape, is_plain, number_shape
from agent.tables.values.shapes import NULL_MARKERS, is_placeholder

_NO_WORDS = {"na", "nan", "nat", "null"}
_TRUTHS = {"true", "false"}
_DATE_WORDS = {"date", "dt", "datum", "fecha", "dato", "дата", "dob", "ymd", "yyyymmdd"}
_DATE_ENDINGS = ("datum", "日期", "日付", "年月日", "일자", "날짜")
_PERIOD_WORDS = {"month", "period", "monat", "mois", "mes", "expiry"}
_NOT_DATE_WORDS = {"version", "ver", "release", "section", "chapter", "code", "sku", "sort"}


@dataclass
class ColumnPlan:
    """How a column is to be converted."""

    at: int
    name: str
    type: ColumnType = "text"
    values: int = 0  # cells that are neither empty nor placeholders
    spare: int = 0  # how many more of them may fail to convert before the column is better off as text
    forced: bool = False
    plain: bool = False  # Arrow's own cast reads every value
    numbers: list[tuple[NumberShape, int]] = field(default_factory=list)
    decimal: str = "."
    negative_side: str = "DR"  # or "CR"
    unit: str | None = None
    mixed_units: list[str] = field(default_factory=list)
    scaled: bool = False  # k, M and the like multiply
    flagged: bool = False  # marks such as (p) are taken off
    has_misfits: bool = False  # some cells say more than the type can hold
    may_be_numbers: bool = False  # it was kept as text, on a guess
    may_be_text: bool = False  # its numbers may be labels, or the letters after them units
    dates: list[tuple[DateShape, int]] = field(default_factory=list)
    reading: DateReading = field(default_factory=DateReading)
    otherwise: ColumnType | None = None  # 20240131 is a number after all, if its column holds 20249999
    missing: frozenset[str] = frozenset()  # what stands for a missing value in a text column
    holds_stored: bool = True  # it may hold numbers that the file stored as such
    remarks: list[Remark] = field(default_factory=list)

    def remark(self, message: Message, for_model: bool = False) -> None:
        self.remarks.append(Remark(message, for_model))

    def keep_as_text(self, why: str = "", for_model: bool = False) -> None:
        """`why` is the key of a message. Without one, nothing is remarked."""
        self.type, self.numbers, self.dates, self.unit = "text", [], [], None
        self.has_misfits = False
        if why:
            self.remark(Message("remark.kept_as_text", why=Message(why)), for_model)


def plan_column(
    at: int,
    name: str,
    shape_counts: ShapeCounts,
    given: ColumnType | None = None,
    kept: ColumnType | None = None,
) -> ColumnPlan:
    """`given` is the user's word, and `kept` the type that the column had in an earlier file."""
    plan = ColumnPlan(at, name, forced=given is not None)
    if shape_counts is None:
        plan.type, plan.missing = given or "text", NULL_MARKERS
        plan.reading = DateReading(eagerness=2)
        return plan
    placeholders = {shape for shape in shape_counts if is_placeholder(shape)}
    shapes = Counter({shape: count for shape, count in shape_counts.items() if shape not in placeholders})
    plan.values = shapes.total()
    plan.holds_stored = any(shape.endswith(STORED_NUMBER) for shape in shapes)
    if given in ("integer", "number"):
        _as_numbers(plan, shapes, given == "integer")
    elif given in ("date", "datetime"):
        _as_dates(plan, shapes, eagerness=2)
    elif given:
        plan.type = given
    elif not shapes:
        plan.type = kept or "text"
    else:
        _infer(plan, shapes, kept)
    if plan.type != "text" and shapes:  # `Unknown` and `None` are missing, but were also someone's answer
        plan.has_misfits |= any(shape.isalpha() and shape.lower() not in _NO_WORDS for shape in placeholders)
    if plan.type in ("integer", "number"):
        plan.plain = all(map(is_plain, shape_counts))
    else:
        plan.plain = all(map(is_iso, shape_counts))
    if given != "text":
        # Among codes made of digits, any placeholder is plainly no code.
        coded = bool(shapes) and all(shape.isdigit() for shape in shapes)
        plan.missing = frozenset(placeholders if coded else placeholders & NULL_MARKERS)
    return plan


def _infer(plan: ColumnPlan, shapes: Counter[str], kept: ColumnType | None) -> None:
    if len(shapes) <= 6 and all(shape.lower() in _TRUTHS for shape in shapes):
        plan.type = "boolean"
        return
    commonest = [shape for shape, _ in shapes.most_common(50)]
    name = words(plan.name)
    dated = bool(name & _DATE_WORDS and "to" not in name)  # not "sales to date"
    dated |= plan.name.casefold().endswith(_DATE_ENDINGS)
    eagerness = int(dated or kept in ("date", "datetime"))
    if any(date_shape(shape, eagerness) for shape in commonest):
        strays = _as_dates(plan, shapes, eagerness)
        coded = bool(name & _NOT_DATE_WORDS) and not name & _DATE_WORDS
        plan.spare = _tolerance(plan, strays, kept, numbered=0.1) - strays.total()
        coded &= any(date.open_order for date, _ in plan.dates)
        coded |= not (eagerness or name & _PERIOD_WORDS) and _is_one_prefix(plan.dates)
        if plan.spare >= 0 and not coded:
            if all(number_shape(shape) and shape[0] != "0" for shape in shapes):
                plan.otherwise = "integer" if all(map(str.isdigit, shapes)) else "number"
            if kept == "text":
                plan.keep_as_text("why_text.text_before")
            return
        mostly = strays.total() * 2 < plan.values and not coded and not all(map(number_shape, commonest))
        plan.keep_as_text("why_text.not_all_dates" if mostly else "", for_model=True)
    if any(number_shape(shape, scaled=True) for shape in commonest):
        _infer_numbers(plan, shapes, kept)


def _is_one_prefix(dates: list[tuple[DateShape, int]]) -> bool:
    """SET-01, SET-02 and so on are codes, though `set` is short for a month in Italian."""
    return len({date.month for date, _ in dates}) == 1 and all(
        date.month and date.whole_month and date.short_year for date, _ in dates
    )


def _infer_numbers(plan: ColumnPlan, shapes: Counter[str], kept: ColumnType | None) -> None:
    strays = _as_numbers(plan, shapes, whole=False)
    measured = plan.scaled or any(n.marked or n.stored or n.unit for n, _ in plan.numbers)
    bare = [number for number, _ in plan.numbers if not (number.marked or number.stored or number.unit)]
    # Among whole numbers, `C1003` or `12A` is one more code, not a number gone wrong.
    allowed = _tolerance(plan, strays, kept, numbered=0.05 if measured else 0)
    if strays and is_identifier(plan.name) and not measured and "year" not in words(plan.name):
        allowed = 0
    units = {number.unit for number, _ in plan.numbers}
    fractions = any(not number.unit and number.body.startswith(("0.", "0,")) for number, _ in plan.numbers)
    if _signs_are_no_signs(plan, strays) or _is_dotted_code(plan):
        plan.keep_as_text()
    elif strays.total() > allowed:
        mostly = strays.total() * 2 < plan.values and not is_identifier(plan.name)
        plan.keep_as_text("why_text.not_all_numbers" if mostly else "", for_model=True)
    elif not measured and any(number.body.startswith("09") for number in bare):
        plan.keep_as_text("why_text.leading_zeros")
    elif any(number.digits > EXACT_DIGITS for number in bare) and (not measured or is_identifier(plan.name)):
        plan.keep_as_text("why_text.inexact")
    elif not measured and any(_is_code(number, plan.name) for number in bare):
        plan.keep_as_text()
    elif len(units - {""}) > 1:
        plan.keep_as_text("why_text.mixed_units", for_model=True)
        plan.mixed_units = sorted(units - {""})
    elif "%" in units and fractions:
        plan.keep_as_text("why_text.mixed_percentages", for_model=True)
    elif kept == "text":
        plan.keep_as_text("why_text.text_before", for_model=True)
    else:
        plan.type = "number" if kept == "number" else plan.type
        plan.may_be_text = plan.scaled and _may_be_units(plan)


def _signs_are_no_signs(plan: ColumnPlan, strays: Counter[str]) -> bool:
    """`4DR` is a car with four doors, and outside Japan ▲ marks a rise, as ▼ does a fall."""
    signs = {number.sign for number, _ in plan.numbers}
    if "△" in signs:
        return "" not in signs or any("▼" in shape or "▽" in shape for shape in strays)
    return len(signs & {"CR", "DR"}) == 1 and not any(n.marked or n.unit or n.stored for n, _ in plan.numbers)


def _is_dotted_code(plan: ColumnPlan) -> bool:
    """Version 3.10 is not 3.1. But 1001.0 is how pandas saves a whole number in a column with gaps."""
    bodies = [n.body for n, _ in plan.numbers if "." in n.body and not (n.stored or n.exponent or n.unit)]
    if is_identifier(plan.name) and any(
        body.index(".") > EXACT_DIGITS and "," not in body for body in bodies
    ):
        return True
    named = re.search(r"(?i)(\b|_)(code|version|sku|phone|tel)$", plan.name)
    return bool(named) and not all(re.fullmatch(r"[09]+\.9", body) for body in bodies)


def _is_code(number: NumberShape, name: str) -> bool:
    """A telephone number, or a code such as 12E3."""
    spaced = not number.body.isdigit()
    dialled = number.sign == "+" and number.digits >= 10
    return dialled or (spaced and is_identifier(name)) or bool(re.fullmatch("[eE]9+", number.exponent))


def _tolerance(plan: ColumnPlan, strays: Counter[str], kept: ColumnType | None, numbered: float) -> int:
    """How many values may be lost for the rest to get their type. `numbered` is the share with digits."""
    with_digits = sum(count for shape, count in strays.items() if "9" in shape or "0" in shape)
    if with_digits > max(plan.values * numbered, bool(numbered) and plan.values >= 10):
        return 0
    share = 0.49 if kept not in (None, "text") else 0.2 if len(strays) <= 3 else 0.1
    return max(int(plan.values * share), int(plan.values >= 4))


def _as_numbers(plan: ColumnPlan, shapes: Counter[str], whole: bool) -> Counter[str]:
    """Returns the shapes that are not numbers. Whether the rest are whole depends on the decimal mark."""
    plan.type = "integer" if whole or not plan.forced else "number"
    plan.scaled = _has_scales(plan, shapes)
    numbers = {shape: number for shape in shapes if (number := number_shape(shape, plan.scaled))}
    if numbers and not is_identifier(plan.name):
        every = {shape: number for shape in shapes if (number := number_shape(shape, plan.scaled, True))}
        plan.flagged, numbers = len(every) > len(numbers), every
    plan.has_misfits = plan.flagged or len(numbers) < len(shapes)
    plan.numbers = [(number, shapes[shape]) for shape, number in numbers.items()]
    units = {number.unit for number, _ in plan.numbers} - {""}
    plan.unit = next(iter(units)) if len(units) == 1 else None
    if plan.forced and len(units) > 1:
        plan.remark(Message("remark.several_units"), True)
    return Counter({shape: count for shape, count in shapes.items() if shape not in numbers})


def _has_scales(plan: ColumnPlan, shapes: Counter[str]) -> bool:
    """Alone, 5m may be metres, 12B a seat, 10K a race and 6M half a year."""
    numbers = [number for shape in shapes if (number := number_shape(shape, scaled=True))]
    scaled = [number for number in numbers if number.scale]
    if not scaled or (is_identifier(plan.name) and not plan.forced):
        return False
    letters = {number.scale for number in scaled}
    if any(number.unit not in ("", "%") for number in numbers) or letters - set("KmMbB"):
        return True
    measured = plan.forced or any(number.marked for number in numbers)
    among_figures = len(scaled) < len(numbers) and all(number.digits <= 3 for number in scaled)
    if letters >= {"K", "M"} or (measured and letters & set("KMB")):
        return True
    return among_figures and letters <= set("KM")


def _may_be_units(plan: ColumnPlan) -> bool:
    """400m, 512B, 77K and 2M are also measures, unless they are money or the exception among figures."""
    letters = {number.scale for number, _ in plan.numbers} - {"", "k"}  # kilo is a thousand of any unit
    spelt_out = letters - {"K", "m", "M", "MM", "mn", "b", "B"}
    scaled = sum(count for number, count in plan.numbers if number.scale)
    return bool(letters) and not (spelt_out or plan.unit) and scaled * 2 > plan.values


def _as_dates(plan: ColumnPlan, shapes: Counter[str], eagerness: int) -> Counter[str]:
    plan.type = "datetime"
    plan.reading = DateReading(eagerness=eagerness)
    plan.dates = [(date, count) for shape, count in shapes.items() if (date := date_shape(shape, eagerness))]
    return Counter({shape: count for shape, count in shapes.items() if not date_shape(shape, eagerness)})
