"""Decides each column's decimal mark."""

from collections import Counter
from dataclasses import dataclass, field

from agent.messages import Message
from agent.tables.names import is_identifier
from agent.tables.notes import open_point
from agent.tables.types import OpenPoint
from agent.tables.values.columns import ColumnPlan
from agent.tables.values.numbers import EXACT_DIGITS

_NEVER_THOUSANDTHS = {"€", "¥", "円", "₩", "원", "₫", "Rp", "Ft", "JPY", "KRW", "VND", "IDR", "CLP", "COP"}


@dataclass(frozen=True)
class Prior:
    """What is known of a point before the file is read."""

    given: str | None  # by the user
    kept: str | None  # from another file
    proven: str | None  # the same, unless that file had to guess


@dataclass(frozen=True)
class Settled:
    """A decision for the whole table; None where no column needed it."""

    value: str | None = None
    guessed: bool = False
    open_points: list[OpenPoint] = field(default_factory=list)


def settle_decimals(plans: list[ColumnPlan], prior: Prior, separator: str | None) -> Settled:
    """Goes by a column's own values, then the user, the other columns, an earlier file, and convention."""
    given, kept = prior.given, prior.kept
    plans = [plan for plan in plans if plan.type in ("integer", "number")]
    proofs = [_proof(plan) for plan in plans]
    proven = {mark for proof in proofs for mark in proof}
    agreed = next(iter(proven)) if len(proven) == 1 else None
    marks: Counter[str] = Counter()
    doubts: dict[str, list[str]] = {}
    for plan, proof in zip(plans, proofs, strict=True):
        unsure = {n.body.strip("09") for n, _ in plan.numbers if n.marked and len(n.marks) == 2}
        if given and (given in proof or not proof):
            plan.decimal = given
        elif proof:
            plan.decimal = proof.most_common(1)[0][0]
        else:
            plan.decimal = agreed or kept or _habit(plan, unsure, separator)
        if proof or unsure:
            marks[plan.decimal] += 1
        if len(proof) > 1:
            plan.remark(Message("remark.both_marks"))
        elif proof and given and given not in proof:
            plan.remark(Message("remark.only_point" if plan.decimal == "." else "remark.only_comma"))
        elif unsure and not (proof or given or agreed or prior.proven or _groups_thousands(plan, unsure)):
            doubts.setdefault(plan.decimal, []).append(plan.name)
            plan.remark(_guess(min(unsure), plan.decimal, bool(kept)))
        elif plan.decimal == "," and (proof or unsure):
            plan.remark(Message("remark.decimal_comma"))
        elif any(number.is_grouped(plan.decimal) for number, _ in plan.numbers):
            plan.remark(Message("remark.thousands"))
        _finish(plan)
    points = [open_point("decimal", mark, ".,".replace(mark, ""), names) for mark, names in doubts.items()]
    guessed = bool(points) or not (proven or given or prior.proven)
    return Settled(marks.most_common(1)[0][0], guessed, points) if marks else Settled()


def _groups_thousands(plan: ColumnPlan, unsure: set[str]) -> bool:
    """Whoever wrote thousandths would not write 818 beside 4,670. Nor is $1,250 a dollar and a quarter."""
    bare = [number.digits for number, _ in plan.numbers if number.body.isdigit()]
    money = plan.unit in {"$", "£", "₹", *_NEVER_THOUSANDTHS} - {"€"}  # fuel costs 1,459 €
    return plan.decimal not in unsure and (money or 0 < max(bare, default=0) <= 3)


def _proof(plan: ColumnPlan) -> Counter[str]:
    proof: Counter[str] = Counter()
    for number, count in plan.numbers:
        if number.marked and len(number.marks) == 1:
            proof[number.marks] += count
    return proof


def _habit(plan: ColumnPlan, unsure: set[str], separator: str | None) -> str:
    """Where a semicolon separates, the comma is usually the decimal mark, and 818 beside 4.670 is a count."""
    counts = any(number.body.isdigit() for number, _ in plan.numbers)
    if plan.unit in _NEVER_THOUSANDTHS or (counts and plan.unit not in (None, "%")):
        return "," if "." in unsure else "."
    return "," if separator == ";" and ("," in unsure or counts) else "."


def _guess(written: str, decimal: str, kept: bool) -> Message:
    basis = Message("remark.as_before" if kept else "remark.set_decimal")
    return Message(
        "remark.decimal_guessed", mark=written, meaning=1.25 if written == decimal else 1250, basis=basis
    )


def _settle_signs(plan: ColumnPlan) -> None:
    signs = {number.sign for number, _ in plan.numbers}
    if "(" in signs:
        plan.remark(Message("remark.brackets"))
    if "△" in signs:
        plan.remark(Message("remark.triangles"))
    # A card statement marks only its refunds, with CR. A balance is bare only where it is zero.
    unmarked = any(not number.sign and number.body.rstrip("9.,") != "0" for number, _ in plan.numbers)
    if "CR" in signs and "DR" not in signs and unmarked:
        plan.negative_side = "CR"
        plan.remark(Message("remark.cr_negative"), for_model=True)
    elif signs & {"CR", "DR"}:
        plan.remark(Message("remark.cr_positive"), for_model=True)


def _finish(plan: ColumnPlan) -> None:
    numbers = [number for number, _ in plan.numbers]
    plan.plain &= plan.decimal == "."
    if plan.type == "integer" and not all(
        n.is_whole(plan.decimal) and n.digits + 9 * bool(n.scale) <= EXACT_DIGITS for n in numbers
    ):
        plan.type = "number"
    if plan.unit == "%":
        plan.remark(Message("remark.percentages"), for_model=True)
    elif plan.unit:
        plan.remark(Message("remark.currency", unit=plan.unit))
    if plan.flagged:
        plan.remark(Message("remark.flagged"))
    if plan.scaled:
        plan.remark(Message("remark.scaled"))
    _settle_signs(plan)
    if any(not number.body for number in numbers):
        plan.remark(Message("remark.dash_zero"))
    if any(n.exponent and n.marked for n in numbers) and is_identifier(plan.name):
        plan.remark(Message("remark.lost_digits"), for_model=True)
