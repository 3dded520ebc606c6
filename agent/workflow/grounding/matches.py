"""Finds the column names and cell values that a question mentions, by spelling alone."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import fuzz, process

from agent.messages import clipped
from agent.tables.query import distinct_values
from agent.tables.types import Table
from agent.types import Privacy, Redactable
from agent.workflow.grounding.survey import survey
from agent.workflow.task import Task

ColumnName = tuple[str, str]  # of the table, and of the column

# Scripts that are written without spaces are taken a character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LONGEST_PHRASE = 8  # words
_WORDS_READ = 120
_COLUMNS_SEARCHED = 60
_ALIKE = 88  # of 100
_SHORTEST_MISSPELT = 5
_COMMON_PART = 0.02  # of a column's values; a word in fewer is there by chance
_SHOWN = 8


@dataclass(frozen=True)
class _Match:
    column: ColumnName
    value: str
    phrase: str  # of the question, folded
    exact: bool = False
    listed: bool = False  # the value is an item of the lists that the column holds
    part: str = ""  # set where the phrase is only a part of the value


def value_facts(task: Task) -> list[Redactable]:
    several = len(task.dataset.tables) > 1
    facts = []
    for match in _value_matches(task)[:_SHOWN]:
        table, column = match.column
        place = f'"{table}"."{column}"' if several else f'"{column}"'
        value = repr(clipped(match.value, 200))
        held = f"{match.part!r} inside longer values, such as {value}" if match.part else value
        facts.append(
            Redactable(text=f"{place} holds {held}" + " inside its lists" * match.listed, private="")
        )
    return facts


def concerned_columns(task: Task, privacy: Privacy) -> list[ColumnName]:
    """Best first. Under strict privacy the cells play no part: the choice would tell what they hold."""
    earlier = [text for turn in task.history for text in (turn.question, turn.code.render(privacy))]
    words = set(_fold(_HUMP.sub(" ", " ".join([_asked(task), *earlier, *task.definitions]))).split())

    def share_matched(name: str) -> float:
        parts = _fold(_HUMP.sub(" ", name)).split()
        found = sum(bool(process.extractOne(p, words, scorer=fuzz.ratio, score_cutoff=_ALIKE)) for p in parts)
        return found / max(len(parts), 1)

    shares = {
        (table.name, column.name): share + share_matched(table.name)
        for table in task.dataset.tables
        for column in table.columns
        if (share := share_matched(column.name)) or share_matched(table.name) == 1
    }
    if privacy != "strict":
        for match in _value_matches(task):
            shares[match.column] = max(shares.get(match.column, 0), 0.9)
    return sorted(shares, key=lambda name: -shares[name])


def _asked(task: Task) -> str:
    return " ".join([task.question, *task.guidance])


def _value_matches(task: Task) -> list[_Match]:
    """Longest first, and none that lies inside a longer one."""
    names = (column.name for table in task.dataset.tables for column in table.columns)
    uses = Counter(word for name in names for word in set(_fold(_HUMP.sub(" ", name)).split()))
    # A word that several columns are named with, such as "hotel", tells of the rows, not of one value.
    phrases = {phrase: written for phrase, written in _phrases(_asked(task)).items() if uses[phrase] < 2}
    columns = [(table, c.name) for table in task.dataset.tables for c in table.columns if c.type == "text"]
    found = [match for table, name in columns[:_COLUMNS_SEARCHED] for match in _in(table, name, phrases)]
    whole = {match.phrase for match in found if not match.part}
    exact = {match.phrase for match in found if match.exact}
    longest = [
        match
        for match in found
        if (match.exact or match.phrase not in exact)
        and not any(f" {match.phrase} " in f" {other} " for other in whole - {match.phrase})
        and not any(_inside(match, other) for other in found)
    ]
    return sorted(longest, key=lambda match: -len(match.phrase))


def _inside(match: _Match, other: _Match) -> bool:
    same_cell = (match.column, match.value) == (other.column, other.value)
    return same_cell and match.phrase != other.phrase and f" {match.phrase} " in f" {other.phrase} "


def _phrases(question: str) -> dict[str, str]:
    """Each run of words, folded, with the way that it was written."""
    words = list(_WORD.finditer(question))[:_WORDS_READ]
    runs = (
        question[first.start() : last.end()]
        for start, first in enumerate(words)
        for last in words[start : start + _LONGEST_PHRASE]
    )
    return {_fold(run): run for run in runs}


def _in(table: Table, column: str, phrases: dict[str, str]) -> list[_Match]:
    cells, listed = distinct_values(table, column) or (), column in survey(table).lists
    if listed:
        cells = list(dict.fromkeys(item.strip(" '\"") for cell in cells for item in cell[1:-1].split(",")))
    spellings = _spellings(tuple(cells))
    folded, name = list(spellings), (table.name, column)
    matches: dict[str, _Match] = {}
    for place, (phrase, written) in enumerate(phrases.items()):
        values = spellings.get(phrase, [])
        if len(phrase) <= 2:  # too short to be told from an ordinary word, but by its case
            values = [value for value in values if value == written and not value.isdigit()]
        elif not values and len(phrase) >= _SHORTEST_MISSPELT:
            close = process.extractOne(phrase, folded, scorer=fuzz.ratio, score_cutoff=_ALIKE)
            if close and close[0] not in phrases and _digits(close[0]) == _digits(phrase):
                values = spellings[close[0]]
        for value in values:
            matches.setdefault(value, _Match(name, value, phrase, phrase in spellings, listed))
        # A capital, past the first word, marks a name, which may be a part of longer values.
        if not values and place >= _LONGEST_PHRASE and len(phrase) > 2 and written[0].isupper():
            holders = [each for each in folded if f" {phrase} " in f" {each} "]
            if len(holders) > _COMMON_PART * len(folded):
                matches[written[:3]] = _Match(name, spellings[holders[0]][0], phrase, part=written)
    return list(matches.values())


@lru_cache(maxsize=128)
def _spellings(values: tuple[str, ...]) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for value in values:
        spellings.setdefault(_fold(value[:300]), []).append(value)
    return spellings


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _fold(text: str) -> str:
    """Without case, accents or punctuation."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(_WORD.findall(text.casefold()))
