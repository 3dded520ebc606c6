"""`Outline`: what has been made of each row so far. Rows go by their place in the table."""

from dataclasses import dataclass

import numpy as np

from agent.tables.layout.outline.sums import Figures, Run, Sums
from agent.tables.notes import RowOutcome


@dataclass(frozen=True)
class Derivation:
    """A row such as a profit, which adds and subtracts sums."""

    at: int
    terms: list[tuple[int, int]]  # the sign and the place of each


class Outline:
    def __init__(self, figures: Figures, known: dict[int, RowOutcome]) -> None:
        """`known` is what the rows' words or formulas have shown."""
        self.figures, self.size = figures, len(figures.values)
        self.outcomes = {at: outcome for at, outcome in known.items() if outcome.aside}
        self.unproven = {at for at, outcome in known.items() if outcome == RowOutcome.FALSE_TOTAL}
        self.guessed: set[int] = set()  # subtotals that could as well be records
        self.runs: dict[int, Run] = {}  # what each summary sums up
        self.groups: dict[int, Run] = {}  # the rows that each label names
        self.derivations: list[Derivation] = []
        self.has_figures = np.isfinite(figures.values).any(axis=1)
        alone = np.flatnonzero((figures.present.sum(axis=1) == 1) & ~self.has_figures).tolist()
        self.lone = {at for at in alone if at + 1 < self.size and figures.texts(at)}  # a label and no more

    @property
    def records(self) -> np.ndarray:
        records = np.ones(self.size, bool)
        records[[at for at, outcome in self.outcomes.items() if outcome.aside] + [*self.unproven]] = False
        return records

    def sums(self, without: np.ndarray | None = None) -> Sums:
        records = self.records if without is None else self.records & ~without
        records[[*self.lone]] = False
        return Sums(self.figures.values, records)

    def is_summary(self, at: int) -> bool:
        outcome = self.outcomes.get(at)
        return at in self.unproven or bool(outcome and outcome.aside and outcome != RowOutcome.HEADING)

    def settle(self, at: int, run: Run, sums: Sums) -> None:
        self.outcomes.setdefault(at, RowOutcome.TOTAL if sums.is_whole(run) else RowOutcome.SUBTOTAL)
        self.unproven.discard(at)
        self.runs[at] = run

    def set_aside(self, at: int, outcome: RowOutcome) -> None:
        self.outcomes[at] = outcome
        self.unproven.discard(at)
