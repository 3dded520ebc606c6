"""Statements that are wrong though each of their figures is real.

These checks are heuristics. A false alarm costs a rewrite, never an answer.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from agent.report.evidence import Cell, Evidence
from agent.report.shapes import Section, is_number


def _words(english: str, others: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{others}", re.IGNORECASE)


RISES = _words(
    r"rose|ris(?:e|es|en|ing)|gr[eo]w(?:s|n|ing|th)?|increas\w+|climb\w*|upwards?"
    r"|(?<!made )(?<!make )(?<!makes )(?<!making )up(?! to)"
    r"|jump\w*|surg\w+|stieg\w*|gestiegen|aument\w+|subi\w+|augment\w+|hausse|cres?c[ei]\w+",
    "上升|上涨|增长|增加|攀升|走高|回升|上昇|増加",
)
FALLS = _words(
    r"fell|fall(?:s|en|ing)?|declin\w+|decreas\w+|drop\w*|down(?:wards?)?|dip\w*|shr[aiu]nk\w*|sank\w*"
    r"|gesunken|rückgang|baj[óa]\w*|disminu\w+|diminu\w+|baiss\w+|ca(?:yó|iu|ída)|queda",
    "下降|下跌|下滑|减少|降低|回落|走低|降至|減少",
)
_HIGHEST = _words(r"highest|largest|biggest|greatest|the most|maximum|peak\w*", "最高|最多|最大")
_LOWEST = _words(r"lowest|smallest|fewest|the least|minimum", "最低|最少|最小")
_BEST = _words(r"best|top|leads?|led|leading|leader", "最好|最佳|最畅销|领先|居首|第一(?!季)")
_QUALIFIED = _words(
    r"second|third|fourth|fifth|next|\d+(?:nd|rd|th)|among|one of|after|behind|other|except"
    r"|remaining|recent\w*"
    r"|(?:top|best) (?:\d+|two|three|four|five|ten)|(?:\d+|two|three|four|five|ten) (?:top|best|\w+est)|than",
    "第[二三四五2-9]|其次|之一|前[\\d两三四五十]|除|仅次",
)
_NEGATED = _words(r"not|no|never|neither|without|\w+n['’]t", "没有|未|并非|不是")
_STEADY = _words(
    r"steadily|steady|consistent\w*|continu\w+|(?:every|each) \w+", "持续|逐[月年季日步]|连续|稳步"
)
_IN_ORDER = _words("respectively", "分别")
_CLAUSE_BREAK = _words(
    r"and|but|while|whereas|versus|vs|compared|followed|then|to|und|et|y", r"[,;](?!\d)|[，；、和而与]|其次"
)


@dataclass(frozen=True)
class Mention:
    """Words that name rows, or a figure, with the cells they could stand for."""

    start: int
    cells: frozenset[Cell]
    is_figure: bool


@dataclass
class _Clause:
    text: str
    names: list[frozenset[Cell]] = field(default_factory=list)
    figures: list[frozenset[Cell]] = field(default_factory=list)

    @property
    def rows(self) -> set[int]:
        """The rows that have a named value in every column that is named."""
        columns = {min(cell.column for cell in name) for name in self.names}
        groups = [
            [name for name in self.names if min(c.column for c in name) == column] for column in columns
        ]
        choices = [_rows(frozenset().union(*group)) for group in groups]
        return set.intersection(*choices) or set.union(*choices) if choices else set()


def wrong_claim(sentence: str, mentions: Sequence[Mention], evidence: Evidence, complete: bool) -> str | None:
    """The cure for what is wrong. Labels in `sentence` are blanked, so that "Top Gear" claims nothing."""
    for number, table in enumerate(evidence.tables):
        clauses = list(_clauses(sentence, mentions, number))
        if _mispaired(clauses, in_order=bool(_IN_ORDER.search(sentence))):
            return "Give each row the figure from its own line."
        if _NEGATED.search(sentence):
            continue
        if _misranked(clauses, table, evidence.question, complete):
            return "Call a row highest or lowest only if its figure is."
        if _wrong_direction(sentence, clauses, evidence, number):
            return "Give the figures without saying that they rose or fell."
    return None


def _rows(cells: frozenset[Cell]) -> set[int]:
    return {cell.row for cell in cells}


def _clauses(sentence: str, mentions: Sequence[Mention], table: int) -> Iterator[_Clause]:
    breaks = [0, *(match.end() for match in _CLAUSE_BREAK.finditer(sentence)), len(sentence)]
    for start, end in pairwise(breaks):
        clause = _Clause(sentence[start:end])
        for mention in sorted(mentions, key=lambda mention: mention.start):
            cells = frozenset(cell for cell in mention.cells if cell.table == table)
            # A figure that another table holds too may be that table's.
            if start <= mention.start < end and cells and (cells == mention.cells or not mention.is_figure):
                (clause.figures if mention.is_figure else clause.names).append(cells)
        yield clause


def _mispaired(clauses: list[_Clause], in_order: bool) -> bool:
    names = [name for clause in clauses for name in clause.names]
    figures = [figure for clause in clauses for figure in clause.figures]
    # "A and B sold 5 and 3": the last names pair with the figures in order.
    last = names[-len(figures) :]
    if len(last) == len(figures) > 1:
        paired = all(_rows(name) & _rows(figure) for name, figure in zip(last, figures, strict=True))
        if paired or in_order:
            return not paired
    subject: set[int] = set()
    stated: set[int] = set()  # the columns already given for the subject
    for clause in clauses:
        if clause.names:
            subject, stated = clause.rows, set()
        for figure in clause.figures:
            columns = {cell.column for cell in figure}
            about_another_row = columns <= stated and not clause.names
            compared = re.search(r"\b(?:from|than|ahead of|behind)\b|从|比", clause.text, re.IGNORECASE)
            if subject and not subject & _rows(figure) and not about_another_row and not compared:
                return True
            stated |= columns
    return False


def _series(table: Section, clauses: Sequence[_Clause], skip: set[int]) -> list[dict[int, float]]:
    """The columns that the clauses could be about, each as its amounts by row."""
    measures = {column for column in range(len(table.columns)) if table.is_measure(column)} - skip
    text = " ".join(clause.text for clause in clauses).casefold()
    named = {column for column in measures if table.columns[column].casefold().replace("_", " ") in text}
    quoted = {cell.column for clause in clauses for figure in clause.figures for cell in figure}
    return [
        {row: value for row, cells in enumerate(table.rows) if is_number(value := cells[column])}
        for column in (named | quoted) & measures or measures
    ]


def _misranked(clauses: list[_Clause], table: Section, question: str, complete: bool) -> bool:
    naming_columns = sum(not table.is_measure(column) for column in range(len(table.columns)))
    for position, clause in enumerate(clauses):
        highest, lowest, best = (bool(words.search(clause.text)) for words in (_HIGHEST, _LOWEST, _BEST))
        follows_a_bare_name = position and clauses[position - 1].names and not clauses[position - 1].figures
        if len(clause.rows) != 1 or (highest or best) == lowest or follows_a_bare_name:
            continue
        row = min(clause.rows)
        # In "the best product in the North", or for a row called "max", the rivals are not the other rows.
        grouped = naming_columns > 1 and len(clause.names) > 1
        if grouped or _QUALIFIED.search(clause.text) or _names_statistics(table):
            continue
        if best and not highest and row == 0 and not _is_date(table.rows[0][0]) and _BEST.search(question):
            continue  # the best may be the lowest, and the code put it first
        series = _series(table, [clause], {cell.column for name in clause.names for cell in name})
        if series and not any(_is_extreme(values, row, not lowest, complete) for values in series):
            return True
    return False


def _is_date(value: object) -> bool:
    return bool(re.match(r"(?:19|20)\d\d", str(value)))


def _names_statistics(table: Section) -> bool:
    statistic = r"max|maximum|min|minimum|mean|avg|average|median|total|sum|count|std|top|best|peak"
    names = " ".join(str(cells[0]) for cells in table.rows).replace("_", " ").casefold()
    return bool(re.search(rf"\b(?:{statistic})\b|(?:high|low|larg|small)est|最|平均|总", names))


def _is_extreme(values: dict[int, float], row: int, highest: bool, complete: bool) -> bool:
    amounts = list(values.values())
    # The first rows of a longer table hold its extreme only if they are sorted towards it.
    known = complete or amounts == sorted(amounts, reverse=highest)
    return known and values.get(row) == (max if highest else min)(amounts)


def _wrong_direction(sentence: str, clauses: list[_Clause], evidence: Evidence, number: int) -> bool:
    table = evidence.tables[number]
    periods = {cell.row: period for cell, period in evidence.row_periods.items() if cell.table == number}
    rises, falls = bool(RISES.search(sentence)), bool(FALLS.search(sentence))
    is_series = len(set(periods.values())) == len(table.rows) > 1
    if (
        rises == falls
        or not is_series
        or re.search("growth|change|diff|增|变化", " ".join(table.columns), re.I)
    ):
        return False
    # Months with no year may run over a new year, so they keep the order they came in.
    timeline = sorted(periods, key=lambda row: periods[row].order if periods[row].year else (row,))
    named = [row for row in timeline if any(row in clause.rows for clause in clauses)]
    spans = [timeline]
    if len(named) > 1:
        spans = [timeline[timeline.index(named[0]) : timeline.index(named[-1]) + 1]]
    elif named:
        at = timeline.index(named[0])
        spans = [timeline[max(at - 1, 0) : at + 1], timeline[: at + 1]]
        spans += (
            [timeline[at:]] if not at or re.search(r"\b(?:from|after|since)\b|从|后", sentence, re.I) else []
        )
    series = _series(table, clauses, {cell.column for cell in evidence.row_periods if cell.table == number})
    for values in series:
        for span in spans:
            amounts = [values[row] for row in span if row in values]
            steps = list(pairwise(amounts if _STEADY.search(sentence) else amounts[:1] + amounts[1:][-1:]))
            if steps and all(after > before if rises else after < before for before, after in steps):
                return False
    return bool(series)
