"""Money that a question speaks of without naming its column: "the biggest gift", "what did we pay"."""

from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import among
from agent.workflow.understanding.sentence import Item, Sentence
from agent.workflow.understanding.words import singular


def link_amount(sentence: Sentence) -> None:
    if not any(item.is_measure and not item.field.flag for item in sentence.items):
        for reading in (_payment, _size_of_a_row, _ledger):
            if reading(sentence):
                return


def only_money(sentence: Sentence) -> Field | None:
    money = [field for field in sentence.fields if field.is_measure and field.is_about("money")]
    main = [field for field in money if not field.meanings & {"fee", "charge"}] or money
    return main[0] if len(main) == 1 else None


def only_amount(sentence: Sentence) -> Field | None:
    """Where each row is a sum of money, such as a gift or a deal, the column that holds it."""
    money = only_money(sentence)
    return money if money and "amount" in money.meanings else None


def _payment(sentence: Sentence) -> bool:
    """ "How much did we raise", "who has given the most", where one column holds money."""
    money = only_money(sentence)
    verbs = [word for word in sentence.each("word") if among(word.text, "payments")]
    verbs = [verb for verb in verbs if not sentence.beside(verb, 1).is_word("me", "us", "with", "by")]
    verbs = [verb for verb in verbs if verb is not sentence.items[0]]  # "give the method …"
    if not money or not verbs or sentence.cues("count", "share", "fraction", "rate"):
        return False
    is_done = sentence.cues("what", "how_much") and any(
        item.is_word("do", "does", "did") for item in sentence.items
    )
    is_paid = verbs[0].text in ("pay", "spend", "cost")
    objects = [sentence.beside(cue, 1) for cue in sentence.cues("most", "least")]
    is_ranked = any(
        each.kind == "cue" or each.is_filler or each.text in ("?", "", "money") for each in objects
    )
    if not (is_ranked or (is_done and (is_paid or sentence.cues("how_much")))):
        return False
    if not is_paid and money is not only_amount(sentence):
        return False
    verbs[0].kind, verbs[0].fields, verbs[0].quality = "column", [money], 0.7
    sentence.remove(*verbs[1:])
    return True


def _size_of_a_row(sentence: Sentence) -> bool:
    """ "The median gift", "the average deal size"."""
    amount, cues = only_amount(sentence), sentence.cues("sum", "mean", "median", "highest", "lowest")
    if not amount or not cues or sentence.cues("count", "rate", "share"):
        return False
    thing = sentence.near(cues[-1], 1)
    while thing.kind == "condition":
        thing = sentence.near(thing, 1)
    tail = sentence.beside(thing, 1)
    is_sized = tail.is_word("size", "value", "amount")
    if not sentence.names_the_rows(thing) or not (
        is_sized or not (tail.is_open_word or tail.kind == "column")
    ):
        return False
    is_one = thing.text == singular(thing.text)
    if cues[-1].is_cue("highest", "lowest") and not (is_one and sentence.items[0].is_cue("what")):
        return False  # "the three biggest deals" asks for the deals
    if cues[-1].is_cue("sum") and not is_sized:
        return False  # "total gifts" may be their number
    thing.kind, thing.fields, thing.quality = "column", [amount], 0.8
    sentence.remove(*([tail] if is_sized else []))
    return True


def _ledger(sentence: Sentence) -> bool:
    """ "How much went on rent" and "the biggest debit" speak of its one amount."""
    figures = [field for field in sentence.fields if field.is_measure and not field.flag]
    measures = [field for field in figures if not field.is_percentage]
    cues = sentence.cues("how_much", "sum", "mean", "median", "highest", "lowest")
    if len(measures) != 1 or "amount" not in measures[0].meanings or not cues:
        return False
    is_worth = sentence.beside(cues[-1], 1).is_word("value")  # "the total value of the deals"
    words = [item for item in sentence.items if item.is_open_word]
    words = [
        word
        for word in words
        if not (sentence.names_the_rows(word) and among(singular(word.text), "quantities"))
    ]
    is_other = not is_worth and not all(among(word.text, "bookings") for word in words)
    is_named = any(item.is_measure or measures[0] in item.fields for item in sentence.items)
    if is_other or is_named or sentence.cues("count", "rate"):
        return False
    amount = Item("column", "amount", cues[-1].start, cues[-1].end, fields=measures, quality=0.8)
    sentence.items.insert(sentence.items.index(cues[-1]) + 1, amount)
    return True
