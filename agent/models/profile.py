"""How much is asked of a model, and how much it is helped."""

import re
from dataclasses import dataclass
from typing import Literal

ProfileName = Literal["small", "full"]

_SIZE = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])")  # "llama3.2:1b", "SmolLM2-360M"
_SMALLEST, _FULL_FROM = 5e7, 1e10  # parameters; a figure below the first is a context length, as in "1M"


@dataclass(frozen=True)
class Profile:
    name: ProfileName
    card_tokens: int  # for the description of the tables
    looks: int  # at the data, before the code that answers
    code_tokens: int | None  # None leaves the length of a reply to the model
    prose_tokens: int | None
    prose_sentences: int

    @property
    def small(self) -> bool:
        return self.name == "small"


SMALL = Profile("small", card_tokens=2000, looks=0, code_tokens=800, prose_tokens=160, prose_sentences=6)
FULL = Profile("full", card_tokens=8000, looks=2, code_tokens=None, prose_tokens=None, prose_sentences=40)


def profile_of(model: str, setting: ProfileName | None = None) -> Profile:
    """The setting decides, else the first size in the model's name. An address says nothing of a model."""
    if setting:
        return SMALL if setting == "small" else FULL
    size = _SIZE.search(model.casefold().rpartition("/")[2])
    parameters = float(size[1]) * {"b": 1e9, "m": 1e6}[size[2]] if size else 0
    return SMALL if _SMALLEST < parameters < _FULL_FROM else FULL
