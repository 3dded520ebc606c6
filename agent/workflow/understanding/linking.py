"""Chooses, for each word of a question, its best reading: a column, a value, a cue, or none."""

import re
from collections.abc import Iterator
from typing import cast

from agent.tables.types import Dataset, Table
from agent.workflow.meaning import DatePart, Ref
from agent.workflow.understanding.columns import PARTIAL, ColumnFinder
from agent.workflow.understanding.fields import Field, fields_of, name_words
from agent.workflow.understanding.lexicon import lexicon
from agent.workflow.understanding.relinking import relink
from agent.workflow.understanding.sentence import Item, Match, Sentence
from agent.workflow.understanding.values import value_matches, vocabularies
from agent.workflow.understanding.words import Token, singular, tokenize

_TIE = 0.002
_SWALLOWED = ("sum", "mean", "median", "count", "highest", "lowest")


def link(text: str, dataset: Dataset) -> tuple[Sentence, list[Ref]]:
    """The question in items, and every column that it may concern."""
    fields = [field for table in dataset.tables for field in fields_of(table)]
    known = vocabularies(fields)
    names = {run for field in fields for run in re.findall(r"[\u4e00-\u9fff]+", field.name)}
    tokens = tokenize(text, names.union(*(vocabulary.chinese for vocabulary in known.values())))
    finder = ColumnFinder(text, tokens)
    matches = [match for field in fields for match in finder.matches(field)]
    events = {match.places for match in matches if match.field and match.field.is_date}
    # "Started" is nearer to `start_date` than to a plan called Starter.
    values = [
        each for each in value_matches(text, tokens, known) if each.quality > 0.6 or each.places not in events
    ]
    matches = [match for match in matches if not _yields_to_a_value(match, values, tokens)] + values
    matches.sort(key=lambda match: (-match.score, match.places))

    tables = _tables_needed(dataset, tokens, matches)
    scope: dict[str, Field] = {}
    for field in sorted(
        (f for f in fields if f.table.name in tables), key=lambda f: tables.index(f.table.name)
    ):
        scope.setdefault(field.name, field)
    sentence = Sentence(text, [], list(scope.values()))
    inside = [match for match in matches if match.field and scope.get(match.field.name) is match.field]
    _fill(sentence, tokens, inside + list(_cue_matches(tokens, sentence.fields, inside)))
    foreign = {
        tokens[place].start
        for match in matches
        if match.quality > 0.8 and match.field and match.field.name not in scope
        for place in match.places
    }
    for item in sentence.each("word"):
        item.elsewhere = item.start in foreign
    linked = [field for item in sentence.items for field in item.fields]
    concerned = [field.ref for field in (*linked, *(match.field for match in inside + matches)) if field]
    return sentence, list(dict.fromkeys(concerned))


def _yields_to_a_value(column: Match, values: list[Match], tokens: list[Token]) -> bool:
    """ "Employed" is a value of `employment`, and "overdue invoices" have a status, not `days_overdue`."""
    spelt = [value for value in values if value.places == column.places and value.quality > 0.83]
    is_before_things = any(
        token.text != singular(token.text) for token in tokens[column.places[-1] + 1 :][:1]
    )
    is_own = any(value.field is column.field for value in spelt)
    return (is_own and column.quality < 0.9) or (bool(spelt) and is_before_things and column.quality < 0.97)


def _tables_needed(dataset: Dataset, tokens: list[Token], matches: list[Match]) -> list[str]:
    """The fewest tables that account for the question's words, the one with the most rows first."""
    cover: dict[str, dict[int, float]] = {table.name: {} for table in dataset.tables}
    for match in matches:
        for place in match.places if match.field else ():
            scores = cover[cast(Field, match.field).table.name]
            scores[place] = max(scores.get(place, 0), match.score / len(match.places))
    words = [singular(token.text) for token in tokens]

    def worth(table: Table, covered: dict[int, float]) -> float:
        gains = (score - covered.get(place, 0) for place, score in cover[table.name].items())
        return round(sum(gain for gain in gains if gain > 0.3), 1)

    pairs = [{join.left_table, join.right_table} for join in dataset.joins]

    def is_named(table: Table) -> bool:
        """A look-up table shares its name with a column of the first, which is what is meant."""
        is_look_up = {table.name, dataset.tables[0].name} in pairs and table.rows < dataset.tables[0].rows
        return not is_look_up and all(singular(word) in words for word in name_words(table.name))

    first = max(
        dataset.tables, key=lambda table: (worth(table, {}), is_named(table), bool(table.stacked_from))
    )
    needed, covered = [first], dict(cover[first.name])
    for table in sorted(dataset.tables, key=lambda each: -worth(each, covered)):
        is_joined = table is not first and {first.name, table.name} in pairs
        if is_joined and worth(table, covered):
            needed.append(table)
            covered |= cover[table.name]
    return [table.name for table in sorted(needed, key=lambda table: -table.rows)]


def _cue_matches(tokens: list[Token], fields: list[Field], linked: list[Match]) -> Iterator[Match]:
    dates = [field for field in fields if field.is_date]
    named = [match.field for match in linked if match.field in dates and match.quality >= PARTIAL]
    dated = next(iter(named or dates), None)
    words = [token.text for token in tokens]
    for first in range(len(words)):
        for stop in range(first + 1, min(first + 5, len(words)) + 1):
            phrase, places = tuple(words[first:stop]), tuple(range(first, stop))
            # In "over 30 and under 50", "and under" does not close the first limit.
            opens_another = (
                phrase[0] in ("and", "or")
                and stop < len(words)
                and (tokens[stop].number is not None or words[stop] in ("average", "median", "the"))
            )
            is_status = phrase[-1].endswith("ed") and any(m.places == places and m.value for m in linked)
            if (cue := lexicon().cues.get(phrase)) and not (opens_another or is_status):
                yield Match(places, 0.88 * len(places), cue=cue)
            part = cast(DatePart, lexicon().time.get(phrase, ""))
            is_value = any(match.places == places and match.value for match in linked)  # an "annual" plan
            is_value &= not any(
                match.places[0] == stop and match.field and match.field.is_measure for match in linked
            )
            if is_value and (phrase[0].endswith("ly") or phrase[0] == "annual"):
                continue
            has_hours = any(field.words == ("hour",) for field in fields)
            if part and dated and (part != "hour" or (dated.column.type == "datetime" and not has_hours)):
                yield Match(places, 0.95 * len(places), dated, part=part)
            elif part == "hour" and len(places) > 1:
                for match in linked:
                    if match.places == places[:1] and match.value is None:
                        yield Match(places, match.score * len(places), match.field, match.quality)


def _fill(sentence: Sentence, tokens: list[Token], matches: list[Match]) -> None:
    matches.sort(key=lambda match: (-match.score, match.places))
    taken: set[int] = set()
    chosen: dict[int, list[Match]] = {}
    for match in matches:
        rivals = chosen.get(match.places[0], [])
        if taken.isdisjoint(match.places):
            taken.update(match.places)
            chosen[match.places[0]] = [match]
        elif rivals and _is_tie(rivals[0], match):
            rivals.append(match)

    values: dict[Item, list[Match]] = {}
    for place, token in enumerate(tokens):
        if place in chosen:
            sentence.items.append(item := _item(tokens, chosen[place]))
            if chosen[place][0].value is not None:
                values[item] = chosen[place]
        elif place not in taken:
            item = Item(
                "word", token.text, token.start, token.end, ordinal=token.ordinal, implied=token.implied
            )
            if token.number is not None:
                item.kind, item.number = "number", token.number
            sentence.items.append(item)
    for item in values:
        item.kind = "condition"  # so that none is taken for the name of its neighbour's column
    for item, readings in values.items():
        _settle_value(sentence, item, readings)
    relink(sentence)


def _is_tie(best: Match, other: Match) -> bool:
    is_same_kind = best.field and other.field and (best.value is None) == (other.value is None)
    margin = _TIE if best.value is None else 0.03
    return bool(is_same_kind) and best.places == other.places and best.score - other.score < margin


def _item(tokens: list[Token], readings: list[Match]) -> Item:
    best = readings[0]
    span = [tokens[place] for place in best.places]
    item = Item("cue", " ".join(token.text for token in span), span[0].start, span[-1].end, cue=best.cue)
    item.implied = span[0].implied
    if best.field:
        item.kind, item.part, item.quality = "column", best.part, best.quality
        item.fields = list(dict.fromkeys(match.field for match in readings if match.field))
        cue = lexicon().cues.get((span[0].text,)) or ("count" if item.text.startswith("number of") else "")
        item.cue = cue if cue in _SWALLOWED else ""
    return item


def _settle_value(sentence: Sentence, item: Item, readings: list[Match]) -> None:
    """A value becomes a condition, and takes in its column's name where that stands beside it."""
    labels = [each for each in (sentence.beside(item, 1), sentence.near(item, -1)) if each.kind == "column"]
    named = [field for label in labels for field in label.fields if field in item.fields]
    named += [field for each in sentence.each("column") for field in each.fields if field in item.fields]
    named += [field for field in item.fields if field.meanings & {"sex", "gender"}]
    few = [field for field in item.fields if field.column.distinct <= 50]
    fields = named[:1] or few or item.fields
    values = list(
        dict.fromkeys(match.value for match in readings if match.field is fields[0] and match.value)
    )
    best = next(match for match in readings if match.field is fields[0])
    used = [
        item,
        *(label for label in labels if fields[0] in label.fields and not _is_asked(sentence, label)),
    ]
    settled = sentence.settle(used, fields[0], "contains" if best.contained else "==", list(values))
    settled.fields, settled.quality, settled.text = fields, best.quality, sentence.written(item)


def _is_asked(sentence: Sentence, column: Item) -> bool:
    return sentence.near(column, -1).is_cue("which", "by", "per", "count", "distinct")
