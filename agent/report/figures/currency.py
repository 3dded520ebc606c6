"""Takes away a currency that nobody gave: models add "$" or "元" to amounts that are otherwise right."""

import re

_AMOUNT_END = r"(?:(?<=[\d万亿千kKM])|(?<=illion)|(?<=thousand))"
# For each currency: what stands before an amount, and what stands after one.
_CURRENCIES = [
    (r"(?:US)?\\?\$|USD ?", r"\$|USD|(?:US )?[Dd]ollars?|dólares|美元|美金|ドル"),
    (r"€|EUR ?", r"€|EUR|[Ee]uros?|欧元"),
    (r"£|GBP ?", r"£|GBP|英镑"),
    (r"[¥￥]|RMB ?|CNY ?|JPY ?|人民币", r"元?人民币|(?<![美欧日港])元|RMB|CNY|yuan|JPY|yen|日元|円"),
    (r"₹|INR ?", r"INR|rupees"),
    (r"R\$ ?|BRL ?", r"BRL|reais"),
]


def without_invented_currency(text: str, sources: str) -> str:
    """`sources` is the text of the question, the notes and the result."""
    for before, after in _CURRENCIES:
        if not re.search(rf"(?<![a-z])(?:{before}|{after})(?![a-z])", sources, re.IGNORECASE):
            text = re.sub(rf"(?<![A-Za-z])(?:{before}) ?(?=\**-?\d)", "", text)
            text = re.sub(rf"{_AMOUNT_END}(\**) ?(?:{after})(?![A-Za-z])", r"\1", text)
    return text
