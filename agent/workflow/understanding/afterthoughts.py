"""Words that come later in a question, and explain earlier ones."""

from agent.workflow.understanding.columns import LITERAL
from agent.workflow.understanding.sentence import EDGE, Item, Sentence

_PLAIN_ENDS = ("highest", "largest", "biggest", "most", "lowest", "smallest", "least")  # "best" may be either


def read_afterthoughts(sentence: Sentence) -> None:
    _rank_them_all(sentence)
    _drop_order(sentence)
    _drop_the_whole(sentence)
    _name_the_noun(sentence)
    _name_the_measure(sentence)
    _define_the_term(sentence)


def _rank_them_all(sentence: Sentence) -> None:
    """ "Rank the shops by sales, lowest first" is the bottom n shops, where n is all of them."""
    asker, ends = next(iter(sentence.items), EDGE), sentence.cues("highest", "most", "lowest", "least")
    count = sentence.beside(asker, 1) if sentence.beside(asker, 1).kind == "number" else EDGE
    things = sentence.beside(asker if count is EDGE else count, 1)
    if asker.text != "rank the" or not things.is_sure_column or things.is_measure or things.part:
        return
    order = _order_at_the_end(sentence, ends[0]) if ends else []
    is_plain = not ends or (bool(order) and ends[0].text in _PLAIN_ENDS and order[1].text in ("first", "to"))
    if not is_plain or things.field.column.distinct > 50 or sentence.text.count(",") > len(ends):
        return
    sentence.remove(*order, count)
    asker.cue, asker.text = "lowest" if ends and ends[0].is_cue("lowest", "least") else "highest", "ranked"
    number = count.number or things.field.column.distinct
    sentence.items.insert(1, Item("number", str(number), asker.start, asker.end, number=number))


def _drop_order(sentence: Sentence) -> None:
    """A ranking comes "highest first" anyway."""
    ends = sentence.cues("highest", "most", "lowest", "least")
    if len(ends) != 2 or not sentence.beside(ends[1], -1).is_word(",", "?", "."):
        return
    if ends[0].is_cue("highest", "most") == ends[1].is_cue("highest", "most"):
        sentence.remove(*_order_at_the_end(sentence, ends[1]))


def _order_at_the_end(sentence: Sentence, end: Item) -> list[Item]:
    """ "Highest first", "highest to lowest"."""
    tail = [item for item in sentence.items[sentence.items.index(end) :] if not item.is_word(".", "?")]
    return tail if len(tail) in (2, 3) and (tail[-1].text == "first" or tail[1].text == "to") else []


def _drop_the_whole(sentence: Sentence) -> None:
    """ "…, across all shops and brands" and "…, all shops combined" neither group nor narrow."""
    for comma in (item for item in sentence.each("word") if item.text == ","):
        tail = sentence.items[sentence.items.index(comma) :]
        kinds = [item for item in tail if item.kind == "column" and not item.is_measure]
        frame = [item.text for item in tail if item not in kinds and not item.is_word("and", ",", "?", ".")]
        if (
            kinds
            and not sentence.cues("compare", "breakdown")
            and frame in (["across", "all"], ["all", "combined"], ["all", "together"])
        ):
            sentence.remove(*tail)
            return


def _name_the_noun(sentence: Sentence) -> None:
    """In "the commonest species, by scientific name", the last words say which column the noun is."""
    for by in (item for item in sentence.cues("by") if item.text == "by"):
        column, comma = sentence.near(by, 1), sentence.near(by, -1)
        is_last = sentence.beside(column, 1).text in ("?", ".", "")
        if not (comma.is_word(",") and is_last and column.is_sure_column and not column.is_measure):
            continue
        for cue in sentence.cues("where", "distinct", "commonest")[:1]:
            noun = sentence.beside(cue, 1)
            is_same = noun.is_sure_column and bool(noun.field.meanings & column.field.meanings)
            if cue.cue == "where" or noun.is_open_word or is_same:
                sentence.remove(comma, by, column, EDGE if cue.cue == "where" else noun)
                sentence.items.insert(sentence.items.index(cue) + 1, column)
                cue.cue = "which" if cue.cue == "where" else cue.cue


def _name_the_measure(sentence: Sentence) -> None:
    """ "The best-selling game by export sales"."""
    for cue in sentence.cues("highest", "lowest", "most", "least")[:1]:
        loose = sentence.beside(cue, 1)
        for by in sentence.cues("by") if loose.is_measure and loose.quality < LITERAL else ():
            named = sentence.beside(by, 1)
            if named.is_measure and named.is_sure_column and named.field.meanings & loose.field.meanings:
                loose.fields, loose.quality = named.fields, named.quality
                sentence.remove(by, named)


def _define_the_term(sentence: Sentence) -> None:
    """In "the total revenue, i.e. quantity times price", the arithmetic is all that counts."""
    for joint in (item for item in sentence.each("word") if item.text == "meaning"):
        term, first = sentence.near(joint, -1), sentence.near(joint, 1)
        comma = term if term.is_word(",") else EDGE
        term = sentence.near(comma, -1) if comma is term else term
        first = sentence.near(first, 1) if first.is_word(".", ",") else first
        is_arithmetic = sentence.beside(first, 1).text in (
            "times",
            "x",
            "multiplied",
            "minus",
            "plus",
            "divided",
        )
        if first.is_measure and is_arithmetic and (term.is_open_word or term.is_measure):
            sentence.remove(*sentence.items[sentence.items.index(term) : sentence.items.index(first)])
        else:
            sentence.remove(joint if joint.implied else EDGE)
