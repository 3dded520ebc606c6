"""Links a question's words to the data, and works out what kind of answer it wants. No model is asked."""

import re

from agent.workflow.meaning import Shape, Understanding
from agent.workflow.task import Task
from agent.workflow.understanding.assumptions import assumptions
from agent.workflow.understanding.columns import LITERAL
from agent.workflow.understanding.follow_ups import builds_on_earlier, continued
from agent.workflow.understanding.hints import Hints
from agent.workflow.understanding.leftovers import loose_terms, unknown_terms, unread_words, vague_terms
from agent.workflow.understanding.lexicon import lexicon
from agent.workflow.understanding.periods import fiscal_start
from agent.workflow.understanding.privacy import mark_values_from_data
from agent.workflow.understanding.reading import SHORT, Reading, read
from agent.workflow.understanding.words import stem, tokenize
from agent.workflow.wording import is_chinese

__all__ = ["Understanding", "understand"]

_MOST_READ = 2000  # characters
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z])|(?<=[。？])|\n")


def understand(task: Task) -> Understanding:
    dataset, fiscal = task.dataset, fiscal_start(task.definitions)
    opening, rest = _split(task.question.strip())
    reading = read(opening, dataset, fiscal)
    follows = bool(task.history) and builds_on_earlier(reading)
    if follows:
        reading.requests = continued(reading, task.history, dataset, fiscal)
        reading.concerned += read(task.history[-1].question[:SHORT], dataset, fiscal).concerned
    added = [*task.guidance, *(line.text for line in task.briefing), *_definitions_that_apply(task)]
    further = read("\n".join([rest, *added])[:_MOST_READ], dataset, fiscal) if rest or added else None
    if added or (further and _changes_the_rows(further, reading)):
        reading.requests = []

    sentence, plain = reading.sentence, further is None
    is_alone = plain and not follows
    chart = reading.chart or (further.chart if further else "")
    unknown = unknown_terms(sentence, dataset) if is_alone else {}
    ingredients = [ref for refs in unknown.values() for ref in refs]
    numbers = [item.number for item in sentence.each("number") if item.text[0].isdigit()]
    understanding = Understanding(
        chinese=is_chinese(task.question),
        table=sentence.fields[0].table.name,
        follows=follows,
        concerned=list(
            dict.fromkeys([*ingredients, *reading.concerned, *(further.concerned if further else [])])
        ),
        conditions=[] if task.guidance else reading.conditions,
        requests=reading.requests,
        numbers=[] if reading.requests else numbers,
        shape=_shape(reading) if is_alone else "",
        chart="asked" if chart else "helpful" if sentence.cues("trend") and reading.requests else "",
        guessed=[item.field.name for item in sentence.each("column") if item.quality < LITERAL],
        plain=plain,
        unknown=unknown,
        vague=vague_terms(sentence) if plain else [],
        loose=loose_terms(sentence) if is_alone else [],
        unread=unread_words(sentence),
    )
    mark_values_from_data(understanding.every_condition, sentence.fields)
    understanding.hints = Hints(task, understanding, sentence, chart).worded()
    # A reply may overrule what the words first seemed to mean.
    understanding.assumptions = [] if task.guidance else assumptions(sentence, understanding)
    return understanding


def _split(question: str) -> tuple[str, str]:
    if len(question) <= SHORT and "\n" not in question:
        return question, ""
    ends = (end.start() for end in _SENTENCE_END.finditer(question) if end.start() > 12)
    cut = min(next(ends, len(question)), 3 * SHORT)
    return question[:cut], question[cut:].strip()


def _definitions_that_apply(task: Task) -> list[str]:
    """Those that share a word with the question. The start of the year is already allowed for."""

    def telling(text: str) -> set[str]:
        words = (token.text for token in tokenize(text[:_MOST_READ]))
        return {stem(word) for word in words if word.isalpha() and word not in lexicon().structural}

    asked = telling(task.question)
    columns = read(task.question[:SHORT], task.dataset, 1).concerned if task.definitions else []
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
