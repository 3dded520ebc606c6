"""What a workbook's number format says that the stored number does not."""

import re
from functools import lru_cache
from locale import windows_locale
from typing import NamedTuple

from babel.numbers import get_currency_symbol, get_territory_currencies, is_currency

# Those of the formats with a fixed number that say something. A workbook spells out its own currency.
BUILT_IN = {9: "0%", 10: "0.00%", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"}
BUILT_IN |= dict.fromkeys((5, 6, 7, 8, 42, 44), "$0")

_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<money>[^\]-]*)-?(?P<place>[^\]]*)\]|[_*].|\[[^\]]*\]|General|.',
    re.I,
)
_SIDES = ("DR", "CR")
_DECORATION = " \u00a0\u202f()+-,.'"


class NumberFormat(NamedTuple):
    before: str = ""  # such as a currency
    after: str = ""  # such as Dr or kg
    percent: bool = False
    duration: bool = False
    digits: tuple[str, ...] = ()  # for a code such as 000-0000: what stands before, between and after them

    @property
    def mark(self) -> str:
        return self.before + self.after

    @property
    def side(self) -> str:
        return self.after.upper() if self.after.upper() in _SIDES else ""

    def spell(self, number: int) -> str:
        text = str(number).zfill(places := len(self.digits) - 1)
        spare = len(text) - places
        shown = [text[: spare + 1], *text[spare + 1 :], ""]
        return "".join(between + digit for between, digit in zip(self.digits, shown, strict=True))


def says_something(code: str) -> bool:
    return parse(code) != NumberFormat()


@lru_cache(maxsize=1000)
def parse(code: str) -> NumberFormat:
    sections: list[list[tuple[str, bool]]] = [[]]  # tokens, and whether each is literal text
    for token in _TOKEN.finditer(code[:500]):
        literal = token["quoted"] or token["escaped"] or _currency(token["money"], token["place"])
        if token[0] == ";":
            sections.append([])
        elif literal or (len(token[0]) == 1 and not re.match(r"(?i)[0#?.,%@/:a-z]", token[0])):
            sections[-1].append((literal or token[0], True))
        elif token.lastgroup is None and not re.match(r"[_*]|\[(?!(?i:h+|m+|s+)\])", token[0]):
            sections[-1].append(("#" if token[0].lower() == "general" else token[0].lower(), False))
    first, *others = map(_section, sections)
    if others and any(text in "0#?" for text, literal in sections[1] if not literal):
        # What differs between the positive and the negative form, as Dr and Cr may, only shows the sign.
        same = {name: "" for name in ("before", "after") if getattr(first, name) != getattr(others[0], name)}
        first = first._replace(**same)  # type: ignore[arg-type]
    return first


def _section(tokens: list[tuple[str, bool]]) -> NumberFormat:
    pattern = "".join(text for text, literal in tokens if not literal)
    if re.search("[ymdhs]", pattern):
        return NumberFormat(duration=bool(re.match(r"\[|m+:s", pattern)))
    places = [at for at, (text, literal) in enumerate(tokens) if text in "0#?" and not literal]
    if not places:
        return NumberFormat()
    if re.fullmatch("00+", pattern) and tokens[-1] == ("0", False):
        return NumberFormat(
            digits=tuple("".join(text if is_text else "\0" for text, is_text in tokens).split("\0"))
        )
    before, after = (
        "".join(text for text, literal in part if literal).strip(_DECORATION)
        for part in (tokens[: places[0]], tokens[places[-1] :])
    )
    scaled = bool(re.search("[0#?],+(?![0#?,])", pattern))  # shown in thousands: the K is not the value's
    if before.upper() in _SIDES and not after:
        before, after = "", before
    return NumberFormat(_symbol(before), "" if scaled else _symbol(after), "%" in pattern)


def _currency(sign: str | None, place: str | None) -> str | None:
    """Many countries write $, and a format says which is meant."""
    if sign != "$" or not place:
        return sign
    name = windows_locale.get(int(place, 16) & 0xFFFF, "") if re.fullmatch("[0-9A-Fa-f]+", place) else place
    return next(iter(get_territory_currencies(name[-2:].upper())), sign)


def _symbol(mark: str) -> str:
    """One spelling for USD and $, and for EUR and €."""
    return get_currency_symbol(mark, "en_US") if is_currency(mark) else mark
