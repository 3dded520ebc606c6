"""What the model hands back at thorough effort. JSON comes as plain text, which any server can give."""

import json
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from agent.records import Worded
from agent.workflow.gateway import Gateway, Parts

MAX_PARTS = 4

Shape = TypeVar("Shape", bound=BaseModel)
Lines = Annotated[list[str], BeforeValidator(lambda lines: lines or [])]


class Plan(BaseModel):
    goal: str = ""  # none where the model gave no valid plan
    assumptions: Lines = []
    parts: Lines = Field(default=[], max_length=MAX_PARTS)

    def outline(self) -> str:
        return " ".join([f"Goal: {self.goal}", *(f"Assume: {a}" for a in self.assumptions)])


class Proposal(Plan):
    """A plan, or what the model wants to find out before it makes one."""

    goal: str = Field(min_length=1)
    question_back: str | None = None
    look: str | None = None


class Critique(BaseModel):
    grade: int = Field(ge=1, le=5)
    feedback: str | None = None


def ask_for(shape: type[Shape], gateway: Gateway, template: str, parts: dict[str, Parts]) -> Shape | None:
    """Two tries, the second told what was wrong with the first."""
    problem = None
    for _ in range(2):
        text = gateway.ask(template, {**parts, "problem": problem}, max_tokens=600, temperature=0).text
        try:
            found, _ = json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))
            return shape.model_validate(found)
        except json.JSONDecodeError:
            problem = Worded.public("it was not one JSON object")
        except ValidationError as error:
            first = error.errors()[0]
            problem = Worded.public(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    return None
