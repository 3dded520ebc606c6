"""Renders prompts and calls the model. Every part of a prompt is rendered for the privacy level."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol, cast

from jinja2 import DictLoader, Environment, StrictUndefined, TemplateError

from agent.errors import SetupError
from agent.messages import Message, Text
from agent.models.types import ChatMessage, ChatModel, ModelError, Prefix, Reply
from agent.types import Privacy, Usage
from agent.workflow.grounding.cards import Cards


class Part(Protocol):
    def render(self, privacy: Privacy) -> str: ...


# These templates hold the user's text and data in their last message only.
_FIXED_OPENINGS = ("code", "report")
Parts = Part | Sequence[Part] | bool | None


@cache
def prompt_files(folder: Path | None) -> dict[str, str]:
    """Ours by name, with those of the folder in their place."""
    ours = sorted(files("agent.workflow").joinpath("prompts").iterdir(), key=lambda file: file.name)
    chosen = (folder / file.name if folder and (folder / file.name).is_file() else file for file in ours)
    return {file.name: file.read_text("utf-8") for file in chosen}


@cache
def _templates(folder: Path | None) -> Environment:
    loader = DictLoader(prompt_files(folder))
    return Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def prompts_version(folder: Path | None = None) -> str:
    return hashlib.sha256("".join(prompt_files(folder).values()).encode()).hexdigest()[:12]


def _render_part(part: Parts, privacy: Privacy) -> str | list[str] | bool | None:
    if part is None or isinstance(part, bool):
        return part
    if isinstance(part, str):
        raise TypeError("A bare string has no privacy level: wrap it in Redactable.")
    if isinstance(part, Sequence):
        return [text for item in part if (text := item.render(privacy))]
    return part.render(privacy)


def _fill(template: str, rendered: dict[str, Any], folder: Path | None) -> list[ChatMessage]:
    """Each block of a template is a message, in order: `system`, then `user`, `assistant_1` and the like."""
    source = _templates(folder).get_template(f"{template}.jinja")
    context = source.new_context(rendered)
    blocks = ((name.split("_")[0], "".join(block(context)).strip()) for name, block in source.blocks.items())
    return [cast(ChatMessage, {"role": role, "content": content}) for role, content in blocks if content]


@dataclass(frozen=True)
class Gateway:
    model: ChatModel
    privacy: Privacy = "default"
    cancelled: Callable[[], bool] = lambda: False
    folder: Path | None = None  # the conversation's
    send_ahead: Callable[[Sequence[ChatMessage], Callable[[], bool]], None] = lambda messages, cancelled: None
    prompts: Path | None = None  # a folder of templates that stand in for ours

    def expect(self, template: str, parts: dict[str, Parts]) -> None:
        """This will likely be asked later, so its reply may be fetched beside the next one."""
        self.send_ahead(self.prompt(template, parts)[0], self.cancelled)

    def prompt(
        self, template: str, parts: dict[str, Parts], examples: Sequence[ChatMessage] = ()
    ) -> tuple[list[ChatMessage], Prefix | None]:
        """`examples` follow the system message. They must hold nothing of the user's."""
        rendered = {name: _render_part(part, self.privacy) for name, part in parts.items()}
        try:
            system, *rest = _fill(template, rendered, self.prompts)
        except TemplateError as error:
            raise SetupError(f"{template}.jinja in {self.prompts} cannot be used: {error}.") from error
        cards = parts.get("cards")
        card = cards.whole(self.privacy).strip() if isinstance(cards, Cards) else ""
        prefix = Prefix("".join(rest[-1]["content"].partition(card)[:2]) if card else "", self.folder)
        return [system, *examples, *rest], prefix if template in _FIXED_OPENINGS else None

    def ask(
        self,
        template: str,
        parts: dict[str, Parts],
        *,
        examples: Sequence[ChatMessage] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
        stop: Sequence[str] = (),
        on_text: Callable[[str], bool | None] | None = None,
    ) -> Reply:
        messages, prefix = self.prompt(template, parts, examples)
        return self.model.complete(
            messages,
            prefix=prefix,
            max_tokens=max_tokens,
            temperature=temperature,
            stop=stop,
            on_text=on_text,
            cancelled=self.cancelled,
        )


class BudgetSpent(ModelError):
    """The run must end with what it has. Its argument is a `Message`."""


def why_stopped(error: ModelError) -> Text:
    return error.args[0] if isinstance(error, BudgetSpent) else str(error)


@dataclass(frozen=True)
class Budget:
    calls: int = 50
    tokens: int = 300_000
    seconds: float = 900

    def check(self, usage: Usage, seconds: float) -> None:
        if usage.model_calls >= self.calls:
            raise BudgetSpent(Message("failure.calls_spent", calls=self.calls))
        if usage.prompt_tokens + usage.completion_tokens >= self.tokens:
            raise BudgetSpent(Message("failure.tokens_spent", tokens=self.tokens))
        if seconds >= self.seconds:
            raise BudgetSpent(Message("failure.time_spent", seconds=self.seconds))
