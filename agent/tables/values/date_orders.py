"""Decides the order of day, month and year, by trying every order on every value."""

import datetime
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from agent.messages import Message
from agent.tables.grid import Batch
from agent.tables.names import words
from agent.tables.notes import open_point
from agent.tables.spool import Spool
from agent.tables.values.columns import ColumnPlan
from agent.tables.values.dates import DAY, NO_DATE, ZERO_DATES, to_moments
from agent.tables.values.decimals import Prior, Settled

_ORDERS = {
    "mdy": Message("remark.month_first"),
    "dmy": Message("remark.day_first"),
    "ymd": Message("remark.year_first"),
}
_BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob", "geburtsdatum", "出生日期", "生日"}


@dataclass
class _Trial:
    """How a column fares under one order."""

    valid: int = 0
    days: set[int] = field(default_factory=set)  # the first and last of each batch
    in_sequence: bool = True
    month_starts: bool = True

    @classmethod
    def of(cls, moments: np.ndarray) -> "_Trial":
        days = moments[moments != NO_DATE] // DAY
        if not len(days):
            return cls()
        steps, dates = np.diff(days), days[:1000].astype("M8[D]")
        in_sequence = bool((steps >= 0).all() or (steps <= 0).all())
        return cls(len(days), {days.min(), days.max()}, in_sequence, (dates.astype("M8[M]") == dates).all())

    def absorb(self, other: "_Trial") -> None:
        self.valid += other.valid
        self.days |= other.days
        self.in_sequence &= other.in_sequence
        self.month_starts &= other.month_starts

    @property
    def span(self) -> int:
        return max(self.days, default=0) - min(self.days, default=0)


def settle_dates(
    plans: list[ColumnPlan], spool: Spool, aside: np.ndarray, prior: Prior, european: bool
) -> Settled:
    """A column's own values speak first, then the user, the other columns, an earlier file, and habit."""
    given, kept = prior.given, prior.kept
    plans = [plan for plan in plans if plan.dates]
    for plan in plans:
        if words(plan.name) & _BIRTH_WORDS:
            plan.reading = replace(plan.reading, last_year=datetime.date.today().year)
    trials = _try_orders(plans, spool, aside) if plans else {}
    possible = {plan.at: _possible(plan, trials[plan.at], given) for plan in plans}
    plans = [plan for plan in plans if plan.dates]
    open_plans = [plan for plan in plans if len(trials[plan.at]) > 1]
    proven = {possible[plan.at][0] for plan in open_plans if len(possible[plan.at]) == 1}
    agreed = next(iter(proven)) if len(proven) == 1 else None
    habit = None
    doubts: dict[tuple[str, str], list[str]] = {}
    for plan in open_plans:
        orders = possible[plan.at]
        order = next((each for each in (given, agreed, kept, habit) if each in orders), None)
        order = order or _habit(plan, {each: trials[plan.at][each] for each in orders}, european)
        plan.reading = replace(plan.reading, order=order)
        said = Message("remark.date_order", order=_ORDERS[order])
        if len(orders) > 1 and order not in (given, agreed, prior.proven):
            habit = order
            for other in orders:
                if other != order and not _is_monthly(trials[plan.at][order], trials[plan.at][other]):
                    doubts.setdefault((order, other), []).append(plan.name)
            basis = Message("remark.as_before" if order == kept else "remark.set_date_order")
            said = Message("remark.date_order_guessed", order=_ORDERS[order], basis=basis)
        elif order != (given or kept or order):
            said = Message(
                "remark.date_order_forced", order=_ORDERS[order], other=_ORDERS[given or kept or order]
            )
        plan.remark(said)
    for plan in plans:
        _remark_on_forms(plan)
    used = Counter(plan.reading.order for plan in open_plans)
    points = [open_point("date_order", *orders, names) for orders, names in doubts.items()]
    return Settled(used.most_common(1)[0][0], habit is not None, points) if used else Settled()


def _is_monthly(trial: _Trial, other: _Trial) -> bool:
    """The first of the month for over a year, against the first days of one January after another."""
    return trial.month_starts and not other.month_starts and trial.valid > 12 and trial.span > 366


def _try_orders(plans: list[ColumnPlan], spool: Spool, aside: np.ndarray) -> dict[int, dict[str, _Trial]]:
    trials = {
        plan.at: {
            order: _Trial() for order in (_ORDERS if any(d.open_order for d, _ in plan.dates) else ["ymd"])
        }
        for plan in plans
    }

    def on_batch(batch: Batch) -> list[tuple[_Trial, _Trial]]:
        results = []
        for plan in plans:
            values = batch.columns[plan.at]
            zeros = 0 if plan.plain else pc.is_in(values, ZERO_DATES).true_count
            for order, whole in trials[plan.at].items():
                part = _Trial.of(to_moments(values, replace(plan.reading, order=order), plan.plain))
                part.valid += zeros  # they become missing, and speak against no order
                results.append((whole, part))
        return results

    for results in spool.map(on_batch, aside):
        for whole, part in results:
            whole.absorb(part)
    return trials


def _possible(plan: ColumnPlan, trials: dict[str, _Trial], given: str | None) -> list[str]:
    """The orders that read the most values. A column that no order reads well becomes text."""
    best = max(trial.valid for trial in trials.values())
    orders = [order for order, trial in trials.items() if trial.valid == best]
    shaped = sum(count for _, count in plan.dates)
    mixed = len(trials) > 1 and shaped - best > max(1, 0.02 * shaped)
    if given in trials and best < shaped and trials[given].valid * 2 >= best and (mixed or given in orders):
        return [given]
    if not plan.forced and (mixed or shaped - best > (0 if plan.otherwise else plan.spare)):
        if plan.otherwise:
            plan.type, plan.dates = plan.otherwise, []
        elif mixed and best * 2 > shaped:
            plan.keep_as_text("why_text.mixed_date_orders", True)
        else:
            plan.keep_as_text("why_text.not_all_dates" if best * 2 > shaped else "", True)
    if "ymd" in orders and len(orders) > 1 and given != "ymd":
        # Most two-digit days also pass for years, but then they scatter over decades.
        narrowest = min(trials[order].span for order in orders if order != "ymd")
        if trials["ymd"].span * 3 >= narrowest:
            orders.remove("ymd")
    return orders


def _habit(plan: ColumnPlan, trials: dict[str, _Trial], european: bool) -> str:
    if "ymd" in trials:
        return "ymd"
    gaps = {date.gap for date, _ in plan.dates if date.open_order}
    if gaps == {"."} and "dmy" in trials:
        return "dmy"
    american = gaps == {"/"} and (not european or any(date.half for date, _ in plan.dates))
    widest = max(trial.span for trial in trials.values())

    def likelihood(order: str) -> tuple[bool, ...]:
        trial = trials[order]
        monthly = trial.month_starts and (trial.span > 300 or 2 < trial.valid <= trial.span // 28 + 1)
        close_together = trial.valid > 2 and trial.span * 5 < widest
        return monthly, close_together, trial.in_sequence and trial.valid > 4, (order == "mdy") == american

    return max(trials, key=likelihood)


def _remark_on_forms(plan: ColumnPlan) -> None:
    dates = [date for date, _ in plan.dates]
    if any(date.short_year for date in dates):
        last = plan.reading.last_year
        plan.remark(Message("remark.short_years", first=last - 99, last=last))
    if any(date.era for date in dates):
        plan.remark(Message("remark.era"))
    if any(date.whole_month for date in dates):
        plan.remark(Message("remark.no_day"))
    if any("serial" in date.fields for date in dates):
        plan.remark(Message("remark.serial_dates"))
