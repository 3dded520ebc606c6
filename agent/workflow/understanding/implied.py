"""Measures that a question does not name, because the table has only one that it could mean."""

from agent.workflow.understanding.amounts import link_amount
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import COMPARISONS, EDGE, Item, Sentence
from agent.workflow.understanding.words import singular, stem

_LASTING = {"duration", "runtime"}


def link_implied_measures(sentence: Sentence) -> None:
    _tally(sentence)
    _counted_unit(sentence)
    _duration(sentence)
    _extent(sentence)
    link_amount(sentence)
    _only_measure(sentence)
    _party(sentence)
    _people(sentence)
    _indicator(sentence)
    _age_by_date(sentence)


def _tally(sentence: Sentence) -> None:
    """Where each row holds a count, "how many visits" adds that up and does not count rows."""
    tallies = [
        field for field in sentence.fields if field.is_measure and among(field.name.casefold(), "tallies")
    ]
    if not tallies or any(item.is_measure and item.field.is_additive for item in sentence.items):
        return
    for item in sentence.items:
        is_things = item.kind == "word" and item.text != singular(item.text)
        is_things &= not among(singular(item.text), "lines")
        is_counted = sentence.near(item, -1).is_cue("count", "most", "least", "sum", "mean")
        is_counted |= sentence.beside(item, -1).text == "by how many"
        is_counted |= sentence.near(item, -1).kind == "condition" and item.text == "cases"
        if item.text == "count of" or (is_things and is_counted and (item.text,) not in lexicon().time):
            item.kind, item.fields, item.quality = "column", tallies[:1], 0.8
            return


def _counted_unit(sentence: Sentence) -> None:
    """In "how many units did we make", the unit and the verb together name `units_made`."""
    for unit in (sentence.beside(cue, 1) for cue in sentence.cues("count")):
        word = singular(unit.text)
        if (unit.kind != "word" and unit.quality >= 0.9) or not (word == "unit" or among(word, "generic")):
            continue
        names = {word, "quantity"} if word == "unit" else {word}
        said = {stem(lexicon().plurals.get(item.text, item.text)) for item in sentence.items} - set(names)
        fields = [
            field
            for field in sentence.fields
            if field.is_additive and field.meanings & names and said & {*map(stem, field.meanings - names)}
        ]
        named = [item for item in sentence.items if item.is_measure]
        if len(fields) == 1 and all(item.fields == fields for item in named):
            unit.kind, unit.fields, unit.quality = "column", fields, 0.84
            sentence.remove(*named)


def _duration(sentence: Sentence) -> None:
    """ "The longest call", "how long" and "lasted" speak of the one column that holds a length of time."""
    spans = [field for field in sentence.fields if field.is_measure and field.meanings & _LASTING]
    if len(spans) != 1 or any(spans[0] in item.fields for item in sentence.items):
        return
    for place, item in enumerate(sentence.items):
        span = Item("column", "duration", item.start, item.end, fields=spans, quality=0.8, implied=True)
        after = sentence.near(item, 1)
        if item.is_word("lasted", "lasting", "lasts"):
            sentence.items[place] = span
        elif item.is_word("long") and (asker := sentence.beside(item, -1)).is_word("how"):
            sentence.items[place], asker.kind, asker.cue = span, "cue", "how_much"
        elif item.text in ("longest", "shortest") and not (
            after.is_measure or after.kind == "cue" or after.text in ("title", "name")
        ):
            sentence.items.insert(place + 1, span)
        else:
            continue
        return


def _extent(sentence: Sentence) -> None:
    """ "The longest fish" speaks of the column of lengths, and "the fastest run" of the one of times."""
    for item in list(sentence.items):
        end, after = sentence.beside(item, -1), sentence.near(item, 1)
        if item.kind == "cue" and (after.is_open_word or after.text in ("?", "")) and not after.fields:
            names = lexicon().extents.get(item.text, [])
            fields = _named_one_of(sentence, names)
            is_named = any(each.fields == fields or each.text == "duration" for each in sentence.items)
            asked = [sentence.beside(cue, 1) for cue in sentence.cues("which")]
            is_of_groups = any(
                each.is_sure_column and not sentence.tells_rows_apart(each.field) for each in asked
            )
            if fields and not (is_named or is_of_groups or sentence.cues("by")):
                extent = Item("column", fields[0].words[0], item.start, item.end, fields=fields, quality=0.8)
                extent.implied = True
                sentence.items.insert(sentence.items.index(item) + 1, extent)
        elif item.is_word("speed") and item.implied and not any(each.is_measure for each in sentence.items):
            fields = [field for field in sentence.fields if field.is_measure and "time" in field.meanings]
            if len(fields) == 1 and end.is_cue("highest", "lowest"):
                item.kind, item.fields, item.quality = "column", fields, 0.8
                end.cue = "lowest" if end.cue == "highest" else "highest"


def _named_one_of(sentence: Sentence, names: list[str]) -> list[Field]:
    """The measure with just such a name, or else the only one whose name ends so."""
    measures = [field for field in sentence.fields if field.is_measure and field.words]
    plain = [
        field for name in names for field in measures if len(field.words) == 1 and name in field.meanings
    ]
    longer = [
        field for field in measures if field.words[-1] in names and field.words[-1] not in ("time", "size")
    ]
    return plain[:1] or longer[: len(longer) == 1]


def _only_measure(sentence: Sentence) -> None:
    """Where a table holds one figure, "when was Acme above 50" and "how much did Acme rise" speak of it."""
    measures = [field for field in sentence.fields if field.is_measure]
    if len(measures) != 1 or any(item.is_measure for item in sentence.items):
        return
    if any(item.is_open_word and not among(item.text, "months") for item in sentence.items):
        return
    for cue in sentence.cues("rise", "drop", *COMPARISONS):
        counted = sentence.beside(sentence.beside(cue, 1), 1)
        if sentence.near(cue, -1).kind == "condition" and counted.kind != "column":
            figure = Item("column", "value", cue.start, cue.start, fields=measures, quality=0.9)
            sentence.items.insert(sentence.items.index(cue), figure)
            sentence.assumptions.append(
                (
                    f"The figure meant is taken to be {measures[0].name}.",
                    f"所指的数值按 {measures[0].name} 理解。",
                )
            )
            return


def _party(sentence: Sentence) -> None:
    """ "Parties of four"."""
    sizes = [field for field in sentence.fields if field.is_measure and "size" in field.meanings]
    for item in sentence.each("word") if len(sizes) == 1 else ():
        joint = sentence.beside(item, 1)
        is_group = singular(item.text) in ("party", "group", "table", "family", "household")
        if is_group and joint.is_word("of") and sentence.beside(joint, 1).kind == "number":
            item.kind, item.fields, item.quality = "column", sizes, 0.8


def _people(sentence: Sentence) -> None:
    """Where rows are places or events, "how many people" live there, or died in them."""
    words = sentence.each("word")
    people = next((w for w in words if w.text in ("people", "inhabitants", "residents", "lives")), EDGE)
    died = [word for word in words if word.implied and word.text in ("not", "survived")]
    wanted = {"death", "fatality"} if died else {"population"}
    fields = [field for field in sentence.fields if field.is_measure and field.meanings & wanted]
    fields = [field for field in fields if {*field.words} <= wanted | {"pop", "total"}] or fields
    if len(fields) != 1 or (sentence.ages and not died):
        return
    is_counted = sentence.near(people, -1).is_cue("count", "most", "least", "higher", "lower", "sum")
    is_counted |= sentence.beside(people, -1).kind == "number"
    named = [item for item in sentence.items if item.is_measure]
    if is_counted:
        if named and named[0].fields == fields:
            sentence.remove(people)
        elif not named:
            people.kind, people.fields, people.quality = "column", fields, 0.8
            sentence.remove(*died)
    elif died and people is EDGE:
        died[0].kind, died[0].fields, died[0].quality = "column", fields, 0.8
        sentence.remove(*died[1:])


def _indicator(sentence: Sentence) -> None:
    """In a long table, "rent" picks the rows of one variable, and stands for their values."""
    values = [field for field in sentence.fields if field.is_measure and field.is_about("readings")]
    chosen = [item for item in sentence.each("condition") if item.field.is_about("indicators")]
    if len(values) != 1 or len(chosen) != 1 or any(item.is_measure for item in sentence.items):
        return
    if not sentence.cues("count", "share", "fraction") or sentence.cues(">", ">=", "<", "<="):
        value = Item("column", "value", chosen[0].start, chosen[0].end, fields=values, quality=0.9)
        sentence.items.insert(sentence.items.index(chosen[0]) + 1, value)


def _age_by_date(sentence: Sentence) -> None:
    """With no column of ages, the oldest is the earliest."""
    for item in sentence.each("word") if sentence.timeline else ():
        end = sentence.beside(item, -1)
        if item.implied and item.text == "age" and end.is_cue("highest", "lowest"):
            end.cue = "earliest" if end.cue == "highest" else "latest"
            sentence.remove(item)
