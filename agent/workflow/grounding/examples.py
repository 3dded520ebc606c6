"""Worked examples for a small model. They are data: see prompts/examples.toml."""

import tomllib
from functools import cache
from importlib.resources import files

from agent.models.types import ChatMessage


@cache
def worked_examples() -> list[ChatMessage]:
    """The same for every question and for both calculations, so that a server reads them only once."""
    source = tomllib.loads(files("agent.workflow").joinpath("prompts/examples.toml").read_text("utf-8"))
    messages: list[ChatMessage] = []
    for example in source["example"]:
        card = [] if messages else [source["card"].strip(), ""]
        facts = [f"Found: {fact}" for fact in example.get("found", [])]
        if "sql" in example:
            means, reply = "SQL", f"```sql\n{example['sql'].strip()}\n```"
        else:
            means, reply = "pandas", example.get("words") or f"```python\n{example['pandas'].strip()}\n```"
        if "gives" in example:
            reply = f"{example['gives']}:\n{reply}"
        asked = [*card, f"Question: {example['question']}", *facts, f"Use {means}."]
        messages += [{"role": "user", "content": "\n".join(asked)}, {"role": "assistant", "content": reply}]
    return messages
