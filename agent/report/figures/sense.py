"""Whether a figure is used as what it is. An amount is no percentage, rise, multiple or count of units."""

import re

from agent.report.figures.evidence import Evidence, Fact
from agent.report.figures.numbers import Figure
from agent.report.figures.wording import FALLS, RISES, last_of, words


def _stems(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# What a heading or a question says of a number.
_SAYS_PERCENT = _stems("%|percent|pct|百分")
_SAYS_SHARE = _stems(
    r"%|per ?cent|pct|share|\brat(?:e|io)|proportion|fraction|margin|discount|probab|chance|likel|accura"
    r"|yield|\broi\b|inflation|unemploy|humid|anteil|prozent|quote|taux|pourcent|porcent|ta[sx]a|率|比|折扣|割合"
)
_SAYS_SIGNED = _stems(
    r"gr[eo]w|chang|delta|\b(?:yoy|mom|qoq|cagr)\b|wachs|cre[cs]c?i|croiss|增长|变化|环比|同比"
)
_SAYS_CHANGE = _stems(
    rf"{_SAYS_SIGNED.pattern}|{RISES.pattern}|{FALLS.pattern}|diff|\bgap|gain|loss|varia|lift|slope|coef|effect"
    r"|profit|surplus|deficit|delay|[增减差涨跌降]"
)
_SAYS_COMPARISON = _stems(r"\b(?:than|more|less|fewer|above|below|vs|versus)\b|compar|exceed|比|多(?!少)")
_SAYS_RATIO = _stems(r"\bratio|times|multiple|factor|odds|lift|倍|比[值率例]")
_SAYS_MONEY = _stems(
    r"^(?!.*(?:count|number|quantity|数)).*(?:revenue|price|cost|profit|income|额|收入|价|利润)"
)

# What the words on either side of a figure say of it.
_AFTER_CHANGE = _stems(
    r"(?:(?<!followed )\bby|\b(?:up|down|rose|fell|grew|(?:in|de)creased|dropped|declined|gained)"
    r"|\b(?:(?:in|de)crease|rise|drop|fall|gain|decline|gap|difference|lead) of"
    r"|(?:增长|增加|上升|上涨|下降|下滑|减少|高出|(?<![最至])[高低多少])了?) ?$"
)
_BEFORE_CHANGE = _stems(
    r"(?: units| orders| points?)? "
    r"(?:more|less|fewer|higher|lower|(?:in|de)crease|rise|drop|decline|reduction)\b(?! than \d)"
)
_BEFORE_TIMES = _stems(r"(?: times (?:as|the|that|more|\w+er)|x|-fold)\b|×|倍")
_BEFORE_UNITS = _stems(r" (?:units|items|pieces|orders|transactions)\b| ?[件单笔]")
_AFTER_VERB = _stems(
    r"(?:\b(?:is|are|was|were|made|ha[ds]|have|earned|sold|totall?ed|reached|averaged)|[为是有达共]到?) ?$"
)
_BELOW_ZERO = words(r"loss\w*|lost|deficit|less|lower|fewer|below|short\w*|behind|negative\w*", "亏|负|少|低")
_ABOVE_ZERO = words(r"positive\w*", "正相关")
_NEGATIVE = words(r"negative\w*", "负相关")


def is_multiple(figure: Figure) -> bool:
    return bool(_BEFORE_TIMES.match(figure.after))


def is_stated(figure: Figure) -> bool:
    """As in "there were 5", where "orders above 5" only repeats a condition."""
    return bool(_AFTER_VERB.search(figure.before))


def has_size(figure: Figure, fact: Fact, evidence: Evidence) -> bool:
    size = abs(fact.value)
    if figure.fits(size):
        # 0.25 is not "0.25%", unless something says that it is a percentage already.
        is_small = figure.percent and 0 < size < 1
        return not is_small or bool(_SAYS_PERCENT.search(evidence.text)) or _is_too_large(fact, evidence)
    is_share = size <= 1 or (size < 10 and size % 1 > 0 and not _SAYS_PERCENT.search(fact.heading))
    return figure.percent and is_share and figure.fits(size * 100) and not _is_too_large(fact, evidence)


def has_sense(figure: Figure, fact: Fact, evidence: Evidence) -> bool:
    if not _has_sign(figure, fact, evidence):
        return False
    if fact.written and not fact.in_result:
        return _is_quoted(figure, fact.written)
    if figure.percent and abs(fact.value) > 1 and not _may_be_percentage(fact, evidence):
        return False
    if is_multiple(figure):
        return evidence.describes(fact, _SAYS_RATIO)
    if _BEFORE_UNITS.match(figure.after) and _SAYS_MONEY.search(fact.heading):
        return False
    return not _is_difference(figure) or _may_be_difference(figure, fact, evidence)


def _is_too_large(fact: Fact, evidence: Evidence) -> bool:
    """For a column of shares."""
    return any(abs(value or 0) >= 10 for value in evidence.column_of(fact))


def _may_be_percentage(fact: Fact, evidence: Evidence) -> bool:
    return evidence.describes(fact, _SAYS_SHARE) or evidence.describes(fact, _SAYS_CHANGE)


def _is_difference(figure: Figure) -> bool:
    return bool(_AFTER_CHANGE.search(figure.before) or _BEFORE_CHANGE.match(figure.after))


def _may_be_difference(figure: Figure, fact: Fact, evidence: Evidence) -> bool:
    column = evidence.column_of(fact)
    if fact.value < 0 or _SAYS_CHANGE.search(fact.heading):
        return True
    if len(column) < 2:
        is_another = any(_SAYS_CHANGE.search(other.heading) for other in evidence.facts)
        return not is_another and any(
            evidence.describes(fact, said) for said in (_SAYS_CHANGE, _SAYS_COMPARISON)
        )
    # "How did sales change?" is mostly answered with each month's sales, which are no changes.
    are_levels = (
        fact.cell and evidence.periods_of(fact.cell.table) and all(value and value > 0 for value in column)
    )
    return evidence.describes(fact, _SAYS_CHANGE) and (figure.percent or not are_levels)


def _has_sign(figure: Figure, fact: Fact, evidence: Evidence) -> bool:
    # The words nearest to the figure decide: "up 5%, while costs fell" has a rise.
    following = re.match(r"(?: ?[^\W\d]+){0,2}", figure.after.split(" and ")[0].split(" while ")[0])
    near = figure.before + " " + (following[0] if following else "")
    own = re.split(r"\d", near)[-1]
    if fact.value < 0:
        if figure.negative:
            return last_of(own, _ABOVE_ZERO, _NEGATIVE) is not _ABOVE_ZERO
        return last_of(near, RISES, FALLS, _BELOW_ZERO, _ABOVE_ZERO) in (FALLS, _BELOW_ZERO)
    if figure.negative or (0 < fact.value <= 1 and _NEGATIVE.search(own) and not figure.percent):
        return fact.value == 0
    if fact.in_result and fact.value and _is_difference(figure) and last_of(near, RISES, FALLS) is FALLS:
        # The answer to "by how much did it fall?" has no sign. A growth has one.
        return not (_SAYS_SIGNED.search(fact.heading) or evidence.describes(fact, _SAYS_SIGNED)) or bool(
            FALLS.search(fact.heading)
        )
    return True


def _is_quoted(figure: Figure, source: Figure) -> bool:
    """A number of the question or a note may be repeated, but not passed off as a finding."""
    if figure.percent and not source.percent and source.readings[0].size > 1:
        return False
    if {figure.hedge, source.hedge} == {"over", "under"} or is_multiple(figure) > is_multiple(source):
        return False
    if (
        source.hedge in ("over", "under")
        and figure.is_bare
        and re.search(r"(?i)\b(with|has|had|have) $", figure.before)
    ):
        return False  # "with 300 orders", when asked for at least 300
    is_finding = (is_stated(figure) or _is_difference(figure)) and not (figure.hedge and source.hedge)
    return not is_finding or bool(_neighbours(figure) & _neighbours(source))


def _neighbours(figure: Figure) -> set[str]:
    word = r"[a-z]+|[^\W\d]"
    before = re.findall(word, _AFTER_VERB.sub("", figure.before).casefold())[-1:]
    after = re.findall(word, figure.after.casefold())[:1]
    return {f"{each} _" for each in before if each != "there"} | {
        f"_ {each.removesuffix('s')}" for each in after
    }
