"""Asks for one JSON object, in plain text, so that every server can give it."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from agent.types import Redactable
from agent.workflow.gateway import Gateway, Parts

Shape = TypeVar("Shape", bound=BaseModel)


def first_object(text: str) -> Any:
    return json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))[0]


def ask_for(
    shape: type[Shape], gateway: Gateway, template: str, parts: dict[str, Parts], context: Any = None
) -> Shape | None:
    """Two tries, the second told what was wrong with the first. `context` goes to the shape's validators."""
    problem = None
    for _ in range(2):
        text = gateway.ask(template, {**parts, "problem": problem}, temperature=0).text
        try:
            return shape.model_validate(first_object(text), context=context)
        except json.JSONDecodeError:
            problem = Redactable.public("it was not one JSON object")
        except ValidationError as error:
            first = error.errors()[0]
            problem = Redactable.public(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    return None
