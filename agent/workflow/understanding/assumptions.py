"""What was taken for granted in reading a question, in lines for the report."""

from collections.abc import Iterator

from agent.workflow.explain.phrasing import condition_in_words
from agent.workflow.meaning import Understanding
from agent.workflow.understanding.columns import LITERAL
from agent.workflow.understanding.leftovers import names_for_rows
from agent.workflow.understanding.sentence import Sentence
from agent.workflow.understanding.words import squashed


def assumptions(sentence: Sentence, understanding: Understanding) -> list[str]:
    lines = [*_links_worth_telling(sentence), *sentence.assumptions]
    for words in names_for_rows(sentence) if understanding.requests else ():
        lines.append(
            (f"“{words}” is taken to mean rows of the table.", f"“{words}”理解为表中的行，没有据此筛选。")
        )
    for term, refs in understanding.unknown.items():
        if names := ", ".join(ref.column for ref in refs):
            lines.append(
                (f"No column holds “{term}”: it needs {names}.", f"没有“{term}”这一列，需由 {names} 推算。")
            )
    return list(dict.fromkeys(line[understanding.chinese] for line in lines))


def _links_worth_telling(sentence: Sentence) -> Iterator[tuple[str, str]]:
    """Which column or value stood for which word, where that is not obvious."""
    for item in sentence.items:
        lead = sentence.beside(item, -1)
        words = sentence.written(lead, item) if lead.text in ("best", "worst") else sentence.written(item)
        if item.is_sure_column and not item.part and item.quality < LITERAL:
            name = item.field.name
            yield f"“{words}” is taken to mean the column {name}.", f"“{words}”对应 {name} 列。"
        elif item.is_sure_column and not item.part and squashed(words).isascii() != item.field.name.isascii():
            yield f"“{words}” is the column {item.field.name}.", f"“{words}”对应 {item.field.name} 列。"
        elif (condition := item.condition) and len(item.fields) == 1 and not item.is_period:
            words = condition.words if item.joins_two else words
            is_spelt = all(squashed(str(value))[:4] in squashed(words) for value in condition.values)
            is_named = squashed(condition.column)[:3] in squashed(words) or bool(item.text)
            if not is_named or item.quality < 0.8 or (item.text and not is_spelt):
                english, chinese = (condition_in_words(condition, each) for each in (False, True))
                yield f"“{words}” is taken to mean that {english}.", f"“{words}”理解为 {chinese}。"
        elif condition and condition.part in ("month", "quarter") and isinstance(condition.values[0], int):
            is_dated = any(each.condition and each.condition.part == "year" for each in sentence.items)
            if not is_dated and item.field.days and (item.field.days[1] - item.field.days[0]).days > 366:
                yield f"“{words}” covers every year in the data.", f"“{words}”包含数据中的所有年份。"
