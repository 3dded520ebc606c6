"""Finds the rows that a sentence names, by the spelling of their labels."""

import re
from dataclasses import dataclass
from datetime import date

from agent.report.results import Section, is_number

# These scripts put no spaces between words, so a name may touch its neighbours.
_LETTER = r"[^\W\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"
_MONTH = re.compile(r"\d{4}-(0[1-9]|1[0-2])(?:-01)?")
_STEM = 4


@dataclass(frozen=True)
class Mention:
    start: int
    text: str
    rows: frozenset[int]


class RowLabels:
    """One column of names."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._rows: dict[str, set[int]] = {}
        for row, name in enumerate(names):
            month = _MONTH.fullmatch(name)
            for spelling in [name, *([f"{date(2000, int(month[1]), 1):%B}"] if month else [])]:
                if re.search(r"\w", spelling):
                    self._rows.setdefault(spelling.replace("_", " "), set()).add(row)

    @property
    def groups(self) -> list[list[int]]:
        """The rows under each name that is repeated."""
        return [sorted(rows) for rows in self._rows.values() if 1 < len(rows) < len(self.names)]

    def mentions(self, sentence: str) -> list[Mention]:
        found, sentence = [], sentence.replace("_", " ")
        for name in sorted(self._rows, key=len, reverse=True):
            before = rf"(?<!{_LETTER})(?<!\d[.,])" if re.match(_LETTER, name) else ""
            after = rf"(?!{_LETTER}|[.,]\d)" if re.match(_LETTER, name[-1]) else ""
            # In another case, a short name such as "A", "IN" or "May" is an ordinary word.
            pattern = re.compile(
                before + re.escape(name) + after, re.IGNORECASE if len(name) > 3 or name.islower() else 0
            )
            found += [
                Mention(each.start(), name, frozenset(self._rows[name]))
                for each in pattern.finditer(sentence)
            ]
            sentence = pattern.sub("\0" * len(name), sentence)
        return sorted(found, key=lambda mention: mention.start)

    def hinted(self, sentence: str) -> frozenset[int]:
        """Rows that may be named in another form: "child" for `children`, "smokers" for `is_smoker`."""
        stems, written = [_stems(name) for name in self.names], _stems(sentence)
        telling = {
            stem
            for stem in written
            if len({n for n, own in zip(self.names, stems, strict=True) if stem in own}) == 1
        }
        return frozenset(row for row, own in enumerate(stems) if own & telling)


def labels_of(table: Section) -> list[RowLabels]:
    cells = table.formatted()
    if table.is_named_values and all(row[0].islower() for row in cells):
        return []  # keys such as "mean" and "orders" name measures, and are ordinary words
    return [
        RowLabels([row[column] for row in cells])
        for column in range(1 if table.is_named_values else len(table.columns))
        if not table.is_measure(column)
        # A small number in prose is more often a count than the name of a row.
        and not any(is_number(value := row[column]) and value < 100 for row in table.rows)
    ]


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in re.findall(r"[^\W\d_]{3,}", text.casefold())}
