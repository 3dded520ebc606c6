"""What "how many" asks for: a number of rows, of different values, or the total of a column."""

from agent.workflow.meaning import Measure, Request
from agent.workflow.understanding.clause import Clause, key_of
from agent.workflow.understanding.columns import PARTIAL
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import EDGE, Item
from agent.workflow.understanding.words import singular


def count(clause: Clause) -> Request | None:
    cue = clause.take("count")
    is_distinct = clause.take("distinct") is not EDGE
    if cue is EDGE:
        return None
    clause.take("sum")
    clause.measures()  # sets aside the "sell" of "how many units did we sell"
    if is_distinct:
        clause.use(*(item for item in clause.measures() if among(item.text, "dealings")))
    head = _what_is_counted(clause, cue)
    if head.is_open_word and not is_distinct and (verb := _counting_verb(clause, head)):
        clause.use(head, verb)
        return _total_of(verb)
    if quantities := _quantities_ordered(clause, head):
        name = quantities[0].name
        clause.assume(
            f"{name} is added up, and rows are not counted.", f"统计的是 {name} 的总和，而不是行数。"
        )
        total = Request(kind="aggregate", measure=Measure(column=name), statistics=["sum"], implied=True)
        return total if len(quantities) == 1 else None
    is_stray = head.is_measure and head.quality < 0.8
    if head.kind != "column" or (
        is_stray and not head.field.holds_counts and head.field.column.type != "integer"
    ):
        clause.use(head if head.kind == "column" and head.text == "sales" else EDGE)
        return None if is_distinct or _cannot_be_rows(clause, head) else Request(kind="count")
    clause.use(head)
    if _means_rows(clause, head) and not is_distinct:
        if head.field.column.distinct <= 2:
            name = head.field.name
            clause.assume(
                f"Rows are counted, and not different values of {name}.",
                f"统计的是行数，而不是 {name} 的不同值的个数。",
            )
        return Request(kind="count")
    if not head.is_sure_column:
        return None
    if head.is_measure and not is_distinct and not _is_numbering(head):
        return _total_of(head)
    is_fixed = any(item.field is head.field and item.text for item in clause.free("condition"))
    is_whole = head.part in ("", "date") and head.field.column.type != "datetime"
    if (clause.line.tells_rows_apart(head.field) or is_fixed) and is_whole and not is_distinct:
        return Request(kind="count")
    return Request(kind="distinct", keys=[key_of(head)])


def _what_is_counted(clause: Clause, cue: Item) -> Item:
    """The noun, past the words that describe it."""
    line = clause.line
    head = line.near(cue, 1)
    while (
        head.is_cue("distinct", "sum")
        or (head.kind == "condition" and line.beside(head, 1).kind == "column")
        or (head.is_open_word and head.text == singular(head.text) and line.beside(head, 1).is_measure)
        or (head.kind == "word" and head.text in line.fields[0].table_words and line.beside(head, 1).fields)
    ):
        head = line.near(head, 1)
    noun = line.beside(head, 1)
    are_labels = all(item.is_sure_column and not item.is_measure for item in (head, noun))
    is_compound = are_labels and head.text == singular(head.text) and noun.text.endswith("s")  # "star types"
    if is_compound or (head.is_measure and head.quality < 0.9 and noun.part):  # "trading days"
        clause.use(head)
        return noun
    return head


def _counting_verb(clause: Clause, things: Item) -> Item | None:
    """ "How many homes were sold" adds up `sales`."""
    verb = clause.line.near(things, 1)
    is_counts = verb.is_sure_column and verb.is_measure and verb.field.holds_counts and " " not in verb.text
    return (
        verb
        if is_counts and clause.line.beside(verb, -1).is_word("were", "was", "are", "been", "we")
        else None
    )


def _quantities_ordered(clause: Clause, head: Item) -> list[Field]:
    """ "How many mugs were ordered" counts mugs, of which an order may have several."""
    fields = [field for field in clause.line.fields if field.is_measure and "quantity" in field.meanings]
    verb = clause.line.beside(clause.line.beside(head, 1), 1)
    verb = clause.line.beside(verb, 1) if verb.is_word("we") else verb
    is_bought = clause.line.written(verb) in ("ordered", "bought", "purchased", "sell", "sold", "buy")
    if head.kind != "condition" or not is_bought or not fields:
        return []
    clause.use(verb)
    return [field for field in fields if clause.line.written(verb) in field.words] or fields


def _total_of(item: Item) -> Request:
    measure = item.derived or Measure(column=item.field.name)
    return Request(kind="aggregate", measure=measure, statistics=["sum"], implied=True)


def _cannot_be_rows(clause: Clause, head: Item) -> bool:
    """Codes, units, and what one row has: "how many seats does the newest have"."""
    word = singular(head.text)
    is_owned = any(item.is_word("does", "did") for item in clause.line.items)
    is_coded = among(word, "identifiers") or among(singular(clause.line.beside(head, 1).text), "identifiers")
    is_unit = (word in ("unit", "kwh") or among(word, "units")) and (head.text != "days" or is_owned)
    is_one_row = any(item.condition and item.condition.is_extreme for item in clause.free("condition"))
    noun = clause.line.beside(head, 1)  # "how many adventure films" are not all of them
    is_narrowed = head.is_open_word and word == head.text and noun.text != singular(noun.text)
    is_unit |= (
        is_narrowed
        and not clause.free("condition")
        and word not in clause.line.fields[0].table.name.casefold()
    )
    return head.kind == "word" and (is_coded or is_unit or (is_one_row and is_owned))


def _means_rows(clause: Clause, head: Item) -> bool:
    """Though the word was linked to a column."""
    field, line = head.field, clause.line
    return (
        head.is_thing_of_a_type
        or head.is_dated_event
        or (head.quality <= PARTIAL and "date" in field.meanings)
        or (
            field.is_date and not head.part and (head.text,) not in lexicon().time
        )  # "visits", of `visit_day`
        or (field.column.distinct <= 2 and bool(clause.free("condition")))  # nobody asks if it is 1 or 2
        or (line.beside(head, 1).is_row_word and not head.is_measure)  # "job records"
        or (field.words == ("day",) and any(each.words == ("month",) for each in line.fields))
    )


def _is_numbering(head: Item) -> bool:
    """`hen` runs from 1 up and says which hen."""
    column = head.field.column
    is_plural = singular(head.text) == column.name.casefold() != head.text
    return is_plural and column.minimum == 1 and column.maximum == column.distinct >= 15
