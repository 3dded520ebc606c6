"""A row that is given the wrong place: highest, second, above another, or next in line."""

import re

from agent.report.figures.clauses import Clause, amounts_meant, rows_of
from agent.report.figures.wording import BEST, HIGHEST, LOWEST, WORST, words
from agent.report.shapes import Section

_ABOVE = words(
    r"(?:higher|more|greater|larger)\b.*\bthan|outsold|outsells|exceed\w*|surpass\w*",
    r"高于|多于|大于|超过|比\0+[^\0]{0,6}[高多大]",
)
_BELOW = words(r"(?:lower|less|fewer|smaller)\b.*\bthan", r"低于|少于|小于|比\0+[^\0]{0,6}[低少小]")
_BETTER = words(r"ahead of|beats?|outperform\w*", "领先于|优于")
_WORSE = words(r"trail(?:s|ed)|behind", "落后")
_HIGHER, _LOWER = words("higher", "较高|更高"), words("lower", "较低|更低")
_LESS_IS_BETTER = re.compile(
    r"time|cost|price|delay|error|rank|days|hours|minutes|seconds|duration|churn|defect|return|complaint|时|成本|价",
    re.IGNORECASE,
)
_PLACES = {"second": 2, "third": 3, "fourth": 4, "fifth": 5, "二": 2, "三": 3, "四": 4, "五": 5}
_PLACE = re.compile(
    r"(?<!\ba )(?<!one.)\b(second|third|fourth|fifth)(?=[- ](?:\w+est|most|least|place|with|at)\b|\W*$)"
    r"|第([二三四五])(?=[名位高大，。]|$)"
)
_QUALIFIED = words(
    r"second|third|fourth|fifth|next|\d+(?:nd|rd|th)|among|one of|after|behind|other|except|than"
    r"|remaining|recent\w*|increase|decrease|drop|rise|gain|jump|growth|decline|change"
    r"|(?:top|best) (?:\d+|two|three|four|five|ten)|(?:\d+|two|three|four|five|ten) (?:top|best|\w+est)",
    "第[二三四五2-9]|其次|之一|前[\\d两三四五十]|除|仅次|[增涨降跌]幅",
)
_STATISTIC = words(
    r"(?:max|min)(?:imum)?|mean|avg|average|median|total|sum|count|std|top|(?:high|low|larg|small|b)est|peak"
    r"|change|growth|diff\w*",
    "最|平均|总",
)
_FOLLOWED = words("followed$", "其次$")
_GOES_ON = re.compile(r"\W*(?:by |是|为)?(?:the )?\0|\W*(?:and|then|和)$")


def misranked(clauses: list[Clause], table: Section, question: str, complete: bool) -> bool:
    if any(_miscompared(clause, table) for clause in clauses):
        return True
    # A row called "max" has no rivals among rows called "count" and "mean".
    if table.is_named_values and any(_STATISTIC.search(str(row[0]).replace("_", " ")) for row in table.rows):
        return False
    follow_a_bare_name = (
        position and clauses[position - 1].is_a_bare_name for position in range(len(clauses))
    )
    return _out_of_line(clauses, table) or any(
        len(clause.rows) == 1 and not listed and _misplaced(clause, table, question, complete)
        for clause, listed in zip(clauses, follow_a_bare_name, strict=True)
    )


def _merit_is_size(table: Section) -> bool:
    return not _LESS_IS_BETTER.search(" ".join([table.title, *table.columns]))


def _miscompared(clause: Clause, table: Section) -> bool:
    above, below = _ABOVE.search(clause.text), _BELOW.search(clause.text)
    if not (above or below) and _merit_is_size(table):
        above, below = _BETTER.search(clause.text), _WORSE.search(clause.text)
    comparison = above or below
    if not comparison or (above and below) or [len(rows_of(name)) for name in clause.names] != [1, 1]:
        return False
    first, second = (min(rows_of(name)) for name in clause.names)
    if first == second or "\0" not in clause.text[: comparison.start()]:
        return False
    larger, smaller = (first, second) if above else (second, first)
    series = [values for values in amounts_meant(table, [clause]) if first in values and second in values]
    return bool(series) and not any(values[larger] > values[smaller] for values in series)


def _misplaced(clause: Clause, table: Section, question: str, complete: bool) -> bool:
    text, row = clause.text, min(clause.rows)
    is_a_pair = len(table.rows) == 2
    high = bool(HIGHEST.search(text) or (is_a_pair and _HIGHER.search(text)))
    low = bool(LOWEST.search(text) or (is_a_pair and _LOWER.search(text)))
    best = bool(BEST.search(text))
    low = low or bool(WORST.search(text) and _merit_is_size(table))
    if ordinal := _PLACE.search(text):
        place = _PLACES[ordinal[1] or ordinal[2]]
    elif (high or best) == low or _QUALIFIED.search(text):
        return False
    else:
        place = 1
    # The best may be the lowest, and the code put it first.
    is_date = re.match(r"(?:19|20)\d\d", str(table.rows[0][0]))
    asked_for_least = BEST.search(question) or LOWEST.search(question) or not _merit_is_size(table)
    if not (high or low or is_date) and row == place - 1 and asked_for_least:
        return False
    totals = {
        n for n, cells in enumerate(table.rows) if str(cells[0]).lower() in ("total", "all", "合计", "总计")
    }
    # "The best product in the North" has only that region's rows for rivals.
    groups = [rows for rows in (*map(rows_of, clause.names), clause.scope) if len(rows) > 1 and row in rows]
    series = [
        {n: amount for n, amount in values.items() if n in group and n not in totals - {row}}
        for values in amounts_meant(table, [clause])
        for group in groups or [set(values)]
    ]
    ends = (True, False) if not (high or low or _merit_is_size(table)) else (not low,)
    return bool(series) and not any(
        _has_place(values, row, place, from_top, complete) for values in series for from_top in ends
    )


def _has_place(values: dict[int, float], row: int, place: int, from_top: bool, complete: bool) -> bool:
    amounts = list(values.values())
    ranked = sorted(amounts, reverse=from_top)
    # The first rows of a longer table hold its extreme only if they are sorted towards it.
    return (complete or amounts == ranked) and row in values and ranked[place - 1 : place] == [values[row]]


def _out_of_line(clauses: list[Clause], table: Section) -> bool:
    """In "A, followed by B and C", the three are neighbours in size, or in the table's own order."""
    start = next((n for n, clause in enumerate(clauses) if _FOLLOWED.search(clause.text)), None)
    if start is None or any(len(clause.rows) > 1 for clause in clauses):
        return False
    line = [min(clause.rows) for clause in clauses[: start + 1] if clause.rows][-1:]
    for clause in clauses[start + 1 :]:
        if not _GOES_ON.match(clause.text) or re.search(r"\b(?:is|was|has|had|last)\b|最", clause.text):
            break
        line += clause.rows
    if len(line) < 2 or any(LOWEST.search(clause.text) for clause in clauses[start + 1 : start + 2]):
        return False
    is_date = re.match(r"(?:19|20)\d\d", str(table.rows[0][0]))
    if is_date and line == list(range(line[0], line[0] + len(line))):
        return False
    series = [values for values in amounts_meant(table, clauses) if values.keys() >= set(line)]
    return bool(series) and not any(
        ranked[first : first + len(line)] == [values[row] for row in line]
        for values in series
        for ranked in (sorted(values.values()), sorted(values.values(), reverse=True))
        for first in range(len(ranked))
    )
