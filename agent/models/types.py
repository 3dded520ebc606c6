"""The contract between the workflow and a chat model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, TypedDict

from agent.errors import SetupError
from agent.models.profile import Profile
from agent.types import Usage


class ModelError(SetupError):
    """The endpoint refused or failed. The message names the cause and holds no key."""


class ContextOverflow(ModelError):
    """The prompt is longer than the model can read."""


class ChatMessage(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Reply:
    text: str  # without any <think> text
    usage: Usage
    cut_off: bool = False  # it came to no proper end: a limit, a loop or a failure stopped it


@dataclass(frozen=True)
class Prefix:
    """Says that all messages but the last hold nothing of the user's, so their reading can be saved."""

    card: str = ""  # the start of the last message, which later questions on these tables share
    folder: Path | None = None  # the conversation's, where the reading of that may be saved


class ChatModel(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def profile(self) -> Profile: ...

    def complete(
        self,
        messages: Sequence[ChatMessage],
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        stop: Sequence[str] = (),
        on_text: Callable[[str], bool | None] | None = None,
        on_wait: Callable[[str], None] | None = None,
        prefix: Prefix | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Reply:
        """`on_text` gets each new piece, and ends the reply by returning False. Raises `Cancelled`.

        `on_wait` is told why the reply will be late.
        `max_tokens`, `temperature` and `stop` are wishes: they are left out where a model would refuse them.
        The text still ends before a `stop`, and soon after `max_tokens`; thinking counts towards neither.
        """
