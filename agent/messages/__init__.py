"""Messages for the reader of a report, as data, and their wording in each language.

To add a message, give it a key in every catalog of this folder. To add a language, add its catalog and a
member of `Language`.
"""

import datetime
import tomllib
from enum import StrEnum
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any

from babel import Locale
from babel.numbers import get_decimal_symbol, get_group_symbol
from pydantic import BaseModel, ConfigDict, Field


class Message(BaseModel):
    """A key of the catalogs, with the values for its placeholders. `str()` words it in English."""

    model_config = ConfigDict(extra="allow")

    key: str
    __pydantic_extra__: "dict[str, int | float | str | Message | list[str | Message]]" = Field(init=False)

    def __init__(self, key: str, **values: object) -> None:
        super().__init__(key=key, **values)

    def __str__(self) -> str:
        return Language.EN.word(self)


Text = str | Message  # a string is the same in every language: a name, a quotation, another program's error


class Language(StrEnum):
    """The languages that have a catalog."""

    EN = "en"
    ZH = "zh"
    JA = "ja"
    ES = "es"
    FR = "fr"
    DE = "de"
    PT = "pt"

    @classmethod
    def of(cls, code: str) -> "Language":
        """English for a language that has no catalog."""
        return cls(code) if code in list(cls) else cls.EN

    def word(self, text: Text) -> str:
        return text if isinstance(text, str) else self.say(text.key, **text.__pydantic_extra__)

    def say(self, key: str, **values: Any) -> str:
        section, name = key.split(".")
        template = catalog(self)[section][name]
        if isinstance(template, dict):
            count = values["count"]
            form = _locale(self).plural_form(count) if isinstance(count, int | float) else "other"
            template = template.get(form, template["other"])
        return _Formatter(self).format(template, **values)

    def number(self, english: str) -> str:
        """A number that is written as 1,234.5, with this language's separators."""
        return english.translate(_separators(self))

    def month_names(self, month: int) -> list[str]:
        names = [
            _locale(self).months["format"][width][month].rstrip(".") for width in ("wide", "abbreviated")
        ]
        return [*names, *map(str.capitalize, names)]

    def date(self, day: datetime.date) -> str:
        from babel.dates import format_date

        return format_date(day, "long", _locale(self))


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


@cache
def catalog(language: Language) -> dict[str, dict[str, str | dict[str, str]]]:
    """Templates by section and name. One with plural forms is a table of them."""
    return tomllib.loads(files(__name__).joinpath(f"{language}.toml").read_text(encoding="utf-8"))


@cache
def _locale(language: Language) -> Locale:
    return Locale(language.value)


@cache
def _separators(language: Language) -> dict[int, str]:
    locale = _locale(language)
    return {ord(","): get_group_symbol(locale), ord("."): get_decimal_symbol(locale)}


class _Formatter(Formatter):
    def __init__(self, language: Language) -> None:
        self._language = language

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, list):
            return format_spec.join(map(self._language.word, value))
        if isinstance(value, Message):
            return self._language.word(value)
        text = format(value, format_spec)
        return self._language.number(text) if isinstance(value, int | float) else text
