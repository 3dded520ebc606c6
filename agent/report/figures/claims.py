"""Statements that are wrong though each of their figures is real.

These checks are heuristics. A false alarm costs a rewrite, never an answer.
"""

import re
from collections.abc import Sequence
from itertools import permutations

from agent.report.figures.clauses import Cells, Mention, clauses_of
from agent.report.figures.evidence import Evidence
from agent.report.figures.pairing import from_another_table, mispaired, under_another_heading, without_its_row
from agent.report.figures.ranking import misranked
from agent.report.figures.trend import moves_against_its_figures, wrong_direction
from agent.report.figures.wording import FALLS, HIGHEST, LOWEST, MEAN, MEDIAN, NEGATED, RISES, TOTAL

_RIVAL_WORDS = [  # what is asked, and what may not be said in its place
    *permutations((HIGHEST, LOWEST)),
    *permutations((MEAN, MEDIAN, TOTAL), 2),
    (re.compile(rf"how much.*(?:{FALLS.pattern})", re.IGNORECASE), RISES),
]
_NO_DIRECTION = "Give the figures without saying that they rose or fell."


def wrong_claim(
    sentence: str,
    mentions: Sequence[Mention],
    earlier: Sequence[Sequence[Cells]],
    evidence: Evidence,
    complete: bool,
) -> str | None:
    """The cure for what is wrong. `earlier` holds the rows that each sentence before this one named.

    Labels in `sentence` are blanked, so that "Top Gear" claims nothing.
    """
    pairable = [
        mention for mention in mentions if not (mention.figure and evidence.is_timeless(mention.cells))
    ]
    by_table = [clauses_of(sentence, pairable, number) for number in range(len(evidence.tables))]
    if any(mispaired(sentence, clauses) for clauses in by_table) or from_another_table(by_table, evidence):
        return "Give each row the figure from its own line."
    if any(under_another_heading(sentence, mentions, *each) for each in enumerate(evidence.tables)):
        return "Call each figure by the name of its own column."
    if without_its_row(sentence, mentions, earlier, evidence):
        return "Give each figure with the name on its own line, spelled as in the result."
    if NEGATED.search(sentence):
        return None
    if not evidence.tables and _answers_another_question(sentence, evidence):
        return "Call the result what the question calls it."
    if moves_against_its_figures(sentence, mentions):
        return _NO_DIRECTION
    for number, (table, clauses) in enumerate(zip(evidence.tables, by_table, strict=True)):
        if misranked(clauses, table, evidence.question, complete):
            return "Rank the rows by their figures: the highest has the largest number."
        if wrong_direction(clauses, table, evidence.periods_of(number)):
            return _NO_DIRECTION
    return None


def _answers_another_question(sentence: str, evidence: Evidence) -> bool:
    """A lone value that was asked for as the highest is called the lowest, or a mean is called a median."""
    return any(
        asked.search(evidence.question)
        and not asked.search(sentence)
        and said.search(sentence)
        and not said.search(evidence.text)
        for asked, said in _RIVAL_WORDS
    )
