"""At the strict privacy level a hint may repeat the user's words, but not the table's spelling of them."""

from agent.workflow.meaning import Condition
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import among, lexicon


def mark_values_from_data(conditions: list[Condition], fields: list[Field]) -> None:
    flags = {field.name for field in fields if field.flag}
    for condition in conditions:
        texts = [value for value in condition.values if isinstance(value, str)]
        is_flag = condition.column in flags
        if condition.part or not texts or (not is_flag and all(text in condition.words for text in texts)):
            continue
        condition.from_data = True
        spellings = [text.lower() for text in texts]
        answer = next((each for each in ("yes", "no") if among(spellings[0], each)), "")
        if is_flag and answer and len(texts) == 1 and texts[0].isascii():
            spellings = [word for word in lexicon().lists[answer] if word.isascii()]
        elif not all(text in condition.words.lower() for text in spellings):
            continue
        test = (
            f"str.contains({spellings[0]!r}, regex=False)"
            if condition.operator == "contains"
            else f"isin({spellings!r})"
        )
        condition.private = (
            f"{'~' if condition.operator == '!=' else ''}{{column}}.astype(str).str.lower().{test}"
        )
