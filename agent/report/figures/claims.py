"""Statements that are wrong though each of their figures is real.

These checks are heuristics. A false alarm costs a rewrite, never an answer.
"""

import re
from collections.abc import Sequence

from agent.report.figures.clauses import (
    Cells,
    Clause,
    Mention,
    amounts_meant,
    clauses_of,
    columns_of,
    rows_of,
    words,
)
from agent.report.figures.evidence import Evidence
from agent.report.figures.trend import wrong_direction
from agent.report.shapes import Section

_HIGHEST = words(r"highest|largest|biggest|greatest|strongest|the most|maximum|peak\w*", "最高|最多|最大")
_LOWEST = words(r"lowest|smallest|fewest|weakest|the least|minimum", "最低|最少|最小")
_BEST = words(r"best|top|leads?|led|leading|leader", "最好|最佳|最畅销|领先|居首|第一(?!季)")
_ABOVE = words(r"(?:higher|more|greater|larger)\b.*\bthan|outsold|outsells|exceed\w*", "高于|多于|大于|超过")
_BELOW = words(r"(?:lower|less|fewer|smaller)\b.*\bthan", "低于|少于|小于")
_QUALIFIED = words(
    r"second|third|fourth|fifth|next|\d+(?:nd|rd|th)|among|one of|after|behind|other|except|than"
    r"|remaining|recent\w*|increase|decrease|drop|rise|gain|jump|growth|decline|change"
    r"|(?:top|best) (?:\d+|two|three|four|five|ten)|(?:\d+|two|three|four|five|ten) (?:top|best|\w+est)",
    "第[二三四五2-9]|其次|之一|前[\\d两三四五十]|除|仅次|[增涨降跌]幅",
)
_NEGATED = words(r"not|no|never|neither|without|\w+n['’]t", "没有|未|并非|不是")
_IN_ORDER = words("respectively", "分别")
# In "A rose from 5", the figure need not be A's. In "from 5 in March", it is March's.
_COMPARED = words(r"(?:from|than|ahead of|behind)\b(?![^\0]*\b(?:in|on|for) \0)", "比")
_STATISTIC = words(
    r"(?:max|min)(?:imum)?|mean|avg|average|median|total|sum|count|std|top|(?:high|low|larg|small|b)est|peak",
    "最|平均|总",
)


def wrong_claim(sentence: str, mentions: Sequence[Mention], evidence: Evidence, complete: bool) -> str | None:
    """The cure for what is wrong. Labels in `sentence` are blanked, so that "Top Gear" claims nothing."""
    by_table = [list(clauses_of(sentence, mentions, number)) for number in range(len(evidence.tables))]
    in_order = bool(_IN_ORDER.search(sentence))
    if any(_mispaired(clauses, in_order) for clauses in by_table) or _from_another_table(by_table, evidence):
        return "Give each row the figure from its own line."
    for number, (table, clauses) in enumerate(zip(evidence.tables, by_table, strict=True)):
        if any(_under_another_heading(clause, table) for clause in clauses):
            return "Call each figure by the name of its own column."
        if _NEGATED.search(sentence):
            continue
        miscompared = any(_miscompared(clause, table) for clause in clauses)
        if miscompared or _misranked(clauses, table, evidence.question, complete):
            return "Rank the rows by their figures: the highest has the largest number."
        periods = {cell.row: period for cell, period in evidence.row_periods.items() if cell.table == number}
        if wrong_direction(clauses, table, periods):
            return "Give the figures without saying that they rose or fell."
    return None


def _pair_up(names: list[Cells], figures: list[Cells]) -> bool:
    return all(rows_of(name) & rows_of(figure) for name, figure in zip(names, figures, strict=True))


def _mispaired(clauses: list[Clause], in_order: bool) -> bool:
    names = [name for clause in clauses for name in clause.names]
    figures = [figure for clause in clauses for figure in clause.figures]
    # "A and B sold 5 and 3": the last names pair with the figures in order.
    last = names[-len(figures) :]
    if len(last) == len(figures) > 1 and (in_order or _pair_up(last, figures)):
        return not _pair_up(last, figures)
    subject: set[int] = set()
    stated: set[int] = set()  # a second figure from one of these columns is about some other row
    for clause in clauses:
        if clause.names:
            subject, stated = clause.rows, set()
        side_by_side = len(clause.names) == len(clause.figures) == len(subject) > 1  # "A (5) beats B (3)"
        if side_by_side and not _pair_up(clause.names, clause.figures):
            return True
        stated.update(cell.column for figure in clause.figures for cell in figure if cell.row in subject)
        strays = (
            not subject & rows_of(figure) and not columns_of(figure) <= stated for figure in clause.figures
        )
        if subject and any(strays) and not _COMPARED.search(clause.text):
            return True
    return False


def _from_another_table(by_table: list[list[Clause]], evidence: Evidence) -> bool:
    """A clause names a row of one table, and its only figure is from a row of another."""
    for views in zip(*by_table, strict=True):
        pairs = zip(views, evidence.tables, strict=True)
        listings = [view for view, table in pairs if not table.is_named_values and len(table.rows) > 1]
        quoted = [view for view in listings if view.figures]
        if len(quoted) == 1 and not quoted[0].names and any(view.names for view in listings):
            return True
    return False


def _under_another_heading(clause: Clause, table: Section) -> bool:
    """As in "a revenue of 412", where 412 is the number of units."""
    for column, name in enumerate(table.columns):
        heading = re.escape(name.replace("_", " "))
        before_a_figure = rf"(?<![a-z]){heading}(?: of| was| is|:|为|是|达到?|：) ?\d(?![\d.,]*%)"
        is_elsewhere = len(clause.figures) == 1 and column not in columns_of(clause.figures[0])
        if (
            is_elsewhere
            and table.is_measure(column)
            and re.search(before_a_figure, clause.text, re.IGNORECASE)
        ):
            return True
    return False


def _miscompared(clause: Clause, table: Section) -> bool:
    above, below = _ABOVE.search(clause.text), _BELOW.search(clause.text)
    comparison = above or below
    if not comparison or (above and below) or [len(rows_of(name)) for name in clause.names] != [1, 1]:
        return False
    first, second = (min(rows_of(name)) for name in clause.names)
    if first == second or "\0" not in clause.text[: comparison.start()]:
        return False
    larger, smaller = (first, second) if above else (second, first)
    series = [values for values in amounts_meant(table, [clause]) if first in values and second in values]
    return bool(series) and not any(values[larger] > values[smaller] for values in series)


def _misranked(clauses: list[Clause], table: Section, question: str, complete: bool) -> bool:
    # A row called "max" has no rivals among rows called "count" and "mean".
    if table.is_named_values and any(_STATISTIC.search(str(row[0]).replace("_", " ")) for row in table.rows):
        return False
    for position, clause in enumerate(clauses):
        highest, lowest, best = (bool(pattern.search(clause.text)) for pattern in (_HIGHEST, _LOWEST, _BEST))
        follows_a_bare_name = position and clauses[position - 1].names and not clauses[position - 1].figures
        if len(clause.rows) != 1 or (highest or best) == lowest or follows_a_bare_name:
            continue
        row = min(clause.rows)
        within_a_group = len(clause.names) > 1  # "the best product in the North"
        if within_a_group or _QUALIFIED.search(clause.text):
            continue
        is_date = re.match(r"(?:19|20)\d\d", str(table.rows[0][0]))
        if best and not highest and row == 0 and not is_date and _BEST.search(question):
            continue  # the best may be the lowest, and the code put it first
        # A row of totals is no rival either.
        totals = {
            n
            for n, cells in enumerate(table.rows)
            if str(cells[0]).lower() in ("total", "all", "合计", "总计")
        }
        series = [
            {n: amount for n, amount in values.items() if n not in totals - {row}}
            for values in amounts_meant(table, [clause])
        ]
        if series and not any(_is_extreme(values, row, not lowest, complete) for values in series):
            return True
    return False


def _is_extreme(values: dict[int, float], row: int, highest: bool, complete: bool) -> bool:
    amounts = list(values.values())
    # The first rows of a longer table hold its extreme only if they are sorted towards it.
    known = complete or amounts == sorted(amounts, reverse=highest)
    return known and row in values and values[row] == (max if highest else min)(amounts)
