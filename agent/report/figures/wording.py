"""Words that several checks listen for. A label or date that has been read stands as NULs in a sentence."""

import re


def words(spaced: str, unspaced: str) -> re.Pattern[str]:
    """Whole words of a language that writes spaces, or words of one that does not."""
    return re.compile(rf"\b(?:{spaced})\b|{unspaced}", re.IGNORECASE)


def last_of(text: str, *patterns: re.Pattern[str]) -> re.Pattern[str] | None:
    """The pattern that is found nearest to the end of `text`."""
    found = {match.end(): pattern for pattern in patterns for match in pattern.finditer(text)}
    return found[max(found)] if found else None


HIGHEST = words(
    r"highest|largest|biggest|greatest|longest|strongest|busiest|the most|maximum|peak\w*|high of",
    "最高|最多|最大|峰值|高峰",
)
LOWEST = words(
    r"lowest|smallest|fewest|shortest|cheapest|weakest|quietest|the least|minimum|low of",
    "最低|最少|最小|低谷",
)
BEST = words(
    r"best|fastest(?![- ]grow)|top|leads?|led|leading|leader", "最好|最佳|最畅销|领先|居首|第一(?!季)"
)
WORST = words(r"worst|(?:trails|trailed)(?! (?:behind )?(?:the )?\0)", "最差|垫底")
MEAN = words(r"mean|avg|averag\w+", "均")
MEDIAN = words("median", "中位")
TOTAL = words(r"total\w*|sum|together|combined|altogether|overall|in all", "总|合计|一共")
NEGATED = words(r"not|no|never|neither|without|\w+n['’]t", "没有|未|并非|不是")
RISES = words(
    r"rose|ris(?:e|es|en|ing)|gr[eo]w(?:s|n|ing|th)?|increas\w+|climb\w*|jump\w*|surg\w+|recover\w*|rebound\w*"
    r"|gained|soar\w*|upwards?|(?<!made )(?<!make )(?<!makes )(?<!making )up(?! to)"
    r"|stieg\w*|gestiegen|aument\w+|subi\w+|augment\w+|hausse|cres?c[ei]\w+",
    "上升|上涨|增长|增加|攀升|走高|回升|升至|增至|上昇|増加",
)
FALLS = words(
    r"fell|fall(?:s|en|ing)?|declin\w+|decreas\w+|drop\w*|down(?:wards?)?|dip\w*|shr[aiu]nk\w*|sank\w*"
    r"|slipp\w+|slid|slump\w*|plung\w+|eased|easing|softened|weakened|contract(?:ed|ion)|reduc\w+"
    r"|gesunken|rückgang|baj[óa]\w*|disminu\w+|diminu\w+|baiss\w+|ca(?:yó|iu|ída)|queda",
    "下降|下跌|下滑|减少|降低|回落|走低|降至|跌至|降幅|跌幅|減少",
)
