"""A real figure that is given to the wrong row or column, or to none."""

import re
from collections.abc import Sequence

from agent.report.figures.clauses import Cells, Clause, Mention, columns_of, rows_of
from agent.report.figures.evidence import Cell, Evidence
from agent.report.figures.wording import FALLS, HIGHEST, LOWEST, MEAN, RISES, TOTAL, last_of, words
from agent.report.shapes import Section, is_number

_IN_ORDER = words("respectively", r"分别|\0,? and \0+ [^\0]*\d%?,? and \d[^\0]*$")
# In "A rose from 5", the figure need not be A's. In "from 5 in March", it is March's.
_COMPARED = words(r"(?:from|than|ahead of|behind)\b(?![^\0]*\b(?:in|on|for) \0)", "比")
_SPAN = words(r"from|between|rang\w+|start\w*|began|end(?:s|ed|ing)|finish\w*", "从|由|之间|介于")
_LOOKS_BACK = words("earlier|before|previous|prior|ago", "上[年月]")
_CALLS_SOMEONE = words(r"(?:is|was|has|had) (?:the|\w+est(?=,))", r"最\w[，,]|最\w的")
_PRONOUN = words(r"^(?:its?|this|that|they|their)", "^[其该它这]")
_LINKS = (
    r"(?:[\0 :：(为是达到]|\b(?:of|is|are|was|were|at|in|made|had|rose|fell|grew|peaked|reached|from|to)\b)*"
)
_HEADING_TO_FIGURE = re.compile(rf"{_LINKS}(?:from [\d.,]+ (?:in \0+ )?to )?", re.IGNORECASE)


def mispaired(sentence: str, clauses: list[Clause]) -> bool:
    names = [name for clause in clauses for name in clause.names]
    figures = [figure for clause in clauses for figure in clause.figures]
    # "A and B sold 5 and 3": the last names pair with the figures in order.
    last = names[-len(figures) :]
    if len(last) == len(figures) > 1 and (_IN_ORDER.search(sentence) or _pair_up(last, figures)):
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


def _pair_up(names: list[Cells], figures: list[Cells]) -> bool:
    return all(rows_of(name) & rows_of(figure) for name, figure in zip(names, figures, strict=True))


def from_another_table(by_table: list[list[Clause]], evidence: Evidence) -> bool:
    """A clause names a row of one table, and its only figure is from a row of another."""
    for views in zip(*by_table, strict=True):
        pairs = zip(views, evidence.tables, strict=True)
        listings = [view for view, table in pairs if not table.is_named_values and len(table.rows) > 1]
        quoted = [view for view in listings if view.figures]
        if len(quoted) == 1 and not quoted[0].names and any(view.names for view in listings):
            return True
    return False


def without_its_row(
    sentence: str, mentions: Sequence[Mention], earlier: Sequence[Sequence[Cells]], evidence: Evidence
) -> bool:
    """One row's figure, given as if it were the total, the average, or that of a name that nobody has."""
    names = [mention.cells for mention in mentions if mention.cells and not mention.figure]
    if _PRONOUN.search(sentence) or not (TOTAL.search(sentence) or MEAN.search(sentence)):
        names += [name for named in (earlier if names else earlier[-1:]) for name in named]
    return any(
        not any(_is_placed(cell, names, sentence, mention.start, evidence) for cell in mention.cells)
        for mention in mentions
        if mention.figure and mention.cells
    )


def _is_placed(cell: Cell, names: list[Cells], sentence: str, start: int, evidence: Evidence) -> bool:
    table = evidence.tables[cell.table]
    value = table.rows[cell.row][cell.column]
    if cell.table not in evidence.listings or not is_number(value):
        return True
    named = [{each.row for each in name if each.table == cell.table} for name in names]
    fitting = [rows for rows in named if cell.row in rows]
    rows = sorted(set(range(len(table.rows))).intersection(*fitting))
    rivals = [rival for row in rows if is_number(rival := table.rows[row][cell.column])]
    if len(set(rivals)) == 1:
        return True
    if _LOOKS_BACK.search(sentence) and sentence[:start].endswith("from "):
        return True
    periods = {period for row, period in evidence.periods_of(cell.table).items() if row in rows}
    if len(periods) == len(rows) and len({(period.month or period, period.day) for period in periods}) == 1:
        return True  # only its year is left out
    arrives = sentence[:start].endswith(" to ") and last_of(sentence[:start], RISES, FALLS)
    if (arrives or _SPAN.search(sentence)) and value in (rivals[0], rivals[-1], min(rivals), max(rivals)):
        return True
    extreme = last_of(sentence[:start], HIGHEST, LOWEST)
    if not extreme or (not fitting and _CALLS_SOMEONE.search(sentence[:start])):
        return bool(fitting) and not extreme and bool(re.search(r"\b(?:led|leads|top|best)\b", sentence))
    return value == (max if extreme is HIGHEST else min)(rivals)


def under_another_heading(sentence: str, mentions: Sequence[Mention], number: int, table: Section) -> bool:
    """As in "a revenue of 412" or "146 orders", where those are units and returns."""
    headings = {
        column: re.escape(name.replace("_", " ").removesuffix("s")) + "s?"
        for column, name in enumerate(table.columns)
        if table.is_measure(column) and len(name) > 1 and not name.isdigit()
    }
    if table.is_named_values or len(headings) < 2:
        return False
    longest_first = sorted(headings, key=lambda column: -len(headings[column]))
    choices = "|".join(f"(?P<c{column}>{headings[column]})" for column in longest_first)
    found = list(re.finditer(rf"(?<![a-z])(?:{choices})(?![a-z])", sentence, re.IGNORECASE))
    for mention in mentions:
        figure = mention.figure
        if not figure or figure.percent or any(cell.table != number for cell in mention.cells):
            continue
        after = (m for m in found if sentence[figure.end : m.start()] in (" ", " in "))
        before = (
            m
            for m in reversed(found)
            if m.end() <= figure.start
            and _HEADING_TO_FIGURE.fullmatch(sentence[m.end() : figure.start])
            and not re.search(r"(?:\d|average|mean|median|most) $", sentence[: m.start()])
        )
        heading = next(after, None) or next(before, None)
        if heading is None or re.match(r" (?:per|on average)", sentence[heading.end() :]):
            continue
        own = " ".join(table.columns[column].replace("_", " ") for column in columns_of(mention.cells))
        if not re.search(headings[int((heading.lastgroup or "")[1:])], own, re.IGNORECASE):
            return True
    return False
