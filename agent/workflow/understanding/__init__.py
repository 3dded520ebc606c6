"""Links a question's words to the data, and works out what kind of answer it wants. No model is asked."""

import re
from collections.abc import Iterator

from agent.workflow.meaning import Request, Shape, Understanding
from agent.workflow.phrasing import condition_in_words
from agent.workflow.task import Task, Turn
from agent.workflow.understanding.columns import LITERAL
from agent.workflow.understanding.hints import Hints
from agent.workflow.understanding.leftovers import loose_terms, unknown_terms, unread_words, vague_terms
from agent.workflow.understanding.lexicon import lexicon
from agent.workflow.understanding.periods import fiscal_start
from agent.workflow.understanding.reading import Reading, amend, read
from agent.workflow.understanding.sentence import Sentence
from agent.workflow.understanding.words import squashed, stem, tokenize
from agent.workflow.wording import is_chinese

__all__ = ["Understanding", "understand"]

_SHORT = 220  # characters; a longer question sets its own rules, and only its opening is parsed
_MOST_READ = 2000
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z])|(?<=[。？])|\n")
_REFERS_BACK = re.compile(
    r"^\W*(only|just|now|and|but|also|then|ok|okay|what about|how about|without|exclud\w+|except|make|sort|add)\b"
    r"|\b(those|these|them|same|instead|again|previous (result|answer)|that one|(of|for|is|plot|chart|show) (that|it))\b"
    r"|^(只|那|再|现在|改|换|其中|去掉|排除)|这些|那些|它们|同样|刚才|上面|呢[？?]?$",
    re.IGNORECASE,
)


def understand(task: Task) -> Understanding:
    question = task.question.strip()
    fiscal = fiscal_start(task.definitions)
    opening, rest = _split(question)
    reading = read(opening, task.dataset, fiscal)
    follows = bool(task.history) and (bool(_REFERS_BACK.search(question)) or not _stands_alone(reading))
    if follows:
        reading.requests = amend(_earlier_requests(task, task.history, fiscal), reading)
    added = [*task.guidance, *(line.text for line in task.briefing), *_definitions_that_apply(task)]
    further = read("\n".join([rest, *added])[:_MOST_READ], task.dataset, fiscal)
    if added or _changes_the_rows(further, reading):
        reading.requests = []

    sentence = reading.sentence
    concerned = reading.concerned + further.concerned
    if follows:
        concerned += read(task.history[-1].question[:_MOST_READ], task.dataset, fiscal).concerned
    is_trend = bool(sentence.cues("trend") and reading.requests)
    plain = not rest and not added
    understanding = Understanding(
        chinese=is_chinese(question),
        table=sentence.fields[0].table.name,
        follows=follows,
        concerned=list(dict.fromkeys(concerned)),
        conditions=[] if task.guidance else reading.conditions,
        requests=reading.requests,
        numbers=[
            item.number for item in sentence.each("number") if not reading.requests and item.text[0].isdigit()
        ],
        shape="" if follows or not plain else _shape(reading),
        chart="asked" if reading.chart or further.chart else "helpful" if is_trend else "",
        guessed=[item.field.name for item in sentence.each("column") if item.quality < LITERAL],
        plain=plain,
        unknown=unknown_terms(sentence, task.dataset) if plain and not follows else [],
        vague=vague_terms(sentence) if plain else [],
        loose=loose_terms(sentence) if plain and not follows else [],
        unread=unread_words(sentence),
    )
    _mark_values_from_data(sentence, understanding)
    understanding.hints = Hints(task, understanding, sentence, reading.chart or further.chart).worded()
    lines = [*_links_worth_telling(sentence), *sentence.assumptions] if not task.guidance else []
    understanding.assumptions = list(dict.fromkeys(line[understanding.chinese] for line in lines))
    return understanding


def _split(question: str) -> tuple[str, str]:
    if len(question) <= _SHORT and "\n" not in question:
        return question, ""
    ends = (end.start() for end in _SENTENCE_END.finditer(question) if end.start() > 12)
    cut = min(next(ends, len(question)), 3 * _SHORT)
    return question[:cut], question[cut:].strip()


def _stands_alone(reading: Reading) -> bool:
    """A fragment such as "by region" fits a pattern too, but asks nothing by itself."""
    sentence = reading.sentence
    asks = sentence.cues("what", "which", "who", "when", "count", "how_much", "correlation")
    has_subject = any(
        request.measure and (request.keys or not request.implied) for request in reading.requests
    )
    return has_subject or bool(asks and (reading.requests or len(sentence.items) > 7))


def _earlier_requests(task: Task, history: list[Turn], fiscal: int) -> list[Request]:
    """What the last turn asked for, provided that its code did just that."""
    if not history or len(history[-1].question) > _SHORT:
        return []
    turn = history[-1]
    reading = read(turn.question, task.dataset, fiscal)
    requests = reading.requests
    if history[:-1] and (_REFERS_BACK.search(turn.question) or not _stands_alone(reading)):
        requests = amend(_earlier_requests(task, history[:-1], fiscal), reading)
    code = turn.code.text.replace('"', "'")
    used = {
        column.name for table in task.dataset.tables for column in table.columns if repr(column.name) in code
    }
    used -= {name for join in task.dataset.joins for name in (join.left_column, join.right_column)}
    wanted = {name for request in requests for name in request.columns}
    is_done = all(name in code for request in requests for name in request.statistics)
    is_local = wanted <= {
        field.name for field in read(task.question[:_SHORT], task.dataset, fiscal).sentence.fields
    }
    return (
        requests
        if is_done and is_local and used <= wanted and all(repr(name) in code for name in wanted)
        else []
    )


def _definitions_that_apply(task: Task) -> list[str]:
    """Those that share a word with the question. The start of the year is already allowed for."""

    def telling(text: str) -> set[str]:
        words = (token.text for token in tokenize(text[:_MOST_READ]))
        return {stem(word) for word in words if word.isalpha() and word not in lexicon().structural}

    asked = telling(task.question)
    columns = read(task.question[:_SHORT], task.dataset, 1).concerned if task.definitions else []
    asked |= {word for ref in columns for word in telling(ref.column)}
    return [line for line in task.definitions if fiscal_start([line]) == 1 and asked & telling(line)]


def _changes_the_rows(further: Reading, opening: Reading) -> bool:
    """Whether the sentences after the first bring in a filter or a column of their own."""
    named = {ref.column for ref in opening.concerned}
    others = [item for item in further.sentence.each("column") if item.quality >= LITERAL and not item.part]
    tests = [each for each in further.conditions if each.operator not in ("missing", "present")]
    return bool(tests) or any(item.is_measure and item.field.name not in named for item in others)


def _shape(reading: Reading) -> Shape:
    sentence = reading.sentence
    if len(reading.requests) > 1 or sentence.cues("by", "per", "compare") or reading.chart:
        return ""
    first = next((item for item in sentence.items if item.kind == "cue" and item.cue != "what"), None)
    is_single = not any(item.is_word("and", ",", ";") for item in sentence.items) or bool(reading.requests)
    if first is None or not is_single:
        return ""
    if first.cue in ("which", "who"):
        return "label"
    if first.text in ("percentage", "percent"):
        return "percentage"
    is_number = any(request.kind in ("aggregate", "count", "correlation") for request in reading.requests)
    return "number" if first.text in ("how many", "how much") or is_number else ""


def _mark_values_from_data(sentence: Sentence, understanding: Understanding) -> None:
    """At the strict privacy level a hint may repeat the user's words, but not the table's spelling of them."""
    requests = understanding.requests
    conditions = [
        *understanding.conditions,
        *(c for each in requests for c in (*each.conditions, *each.subsets)),
    ]
    flags = {field.name for field in sentence.fields if field.flag and field.column.type != "boolean"}
    for condition in conditions:
        texts = [value for value in condition.values if isinstance(value, str)]
        if condition.part or condition.from_data:
            continue
        column = "{column}.astype(str).str.lower()"
        sign = "~" if condition.operator == "!=" else ""
        if condition.column in flags and condition.values:
            answers = (
                "yes" if str(condition.values[0]).casefold() in (*lexicon().sets["yes"], "1.0") else "no"
            )
            spellings = [word for word in lexicon().lists[answers] if word.isascii() and word not in "tf"]
            condition.from_data = bool(texts)
            condition.private = (
                f"{sign}{column}.isin({spellings!r})" if str(condition.values[0]).isascii() else ""
            )
        elif not all(text in condition.words for text in texts):
            condition.from_data = True
            lowered = [text.lower() for text in texts]
            if all(text in condition.words.lower() for text in lowered) and condition.operator != "contains":
                condition.private = f"{sign}{column}.isin({lowered!r})"


def _links_worth_telling(sentence: Sentence) -> Iterator[tuple[str, str]]:
    """Which column or value stood for which word, where that is not obvious."""
    for item in sentence.items:
        words = sentence.written(item)
        if item.is_sure_column and not item.part and item.quality < LITERAL:
            name = item.field.name
            yield f"“{words}” is taken to mean the column {name}.", f"“{words}”对应 {name} 列。"
        elif item.is_sure_column and not item.part and squashed(words).isascii() != item.field.name.isascii():
            yield f"“{words}” is the column {item.field.name}.", f"“{words}”对应 {item.field.name} 列。"
        elif (condition := item.condition) and len(item.fields) == 1 and not item.is_period:
            is_spelt = all(squashed(str(value))[:4] in squashed(words) for value in condition.values)
            is_named = squashed(condition.column)[:3] in squashed(words) or bool(item.text)
            if not is_named or item.quality < 0.8 or (item.text and not is_spelt):
                english, chinese = (condition_in_words(condition, each) for each in (False, True))
                yield f"“{words}” is taken to mean that {english}.", f"“{words}”理解为 {chinese}。"
        elif condition and condition.part in ("month", "quarter") and isinstance(condition.values[0], int):
            is_dated = any(each.condition and each.condition.part == "year" for each in sentence.items)
            if not is_dated and item.field.days and (item.field.days[1] - item.field.days[0]).days > 366:
                yield f"“{words}” covers every year in the data.", f"“{words}”包含数据中的所有年份。"
