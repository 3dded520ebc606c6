"""`param(name, default)`: a value that may be set anew for each run. It needs only pandas."""

import datetime
from typing import Any

import pandas as pd


class Params:
    def __init__(self) -> None:
        self.given: dict[str, str] = {}  # a run that sets values has a first line that fills this
        self.used: dict[str, str] = {}
        self.replaced: list[str] = []  # the defaults that gave way

    def __call__(self, name: str, default: Any) -> Any:
        value = default
        if name in self.given:
            try:
                value = _like(default, self.given[name].strip())
            except (ValueError, KeyError):
                message = f"{name} cannot be {self.given[name]!r}: it must be like {_as_text(default)!r}."
                raise ValueError(message) from None
        self.used[str(name)] = _as_text(value)
        if _as_text(value) != _as_text(default) and _as_text(default) not in self.replaced:
            self.replaced.append(_as_text(default))
        return value


def _like(default: Any, text: str) -> Any:
    if isinstance(default, list | tuple):
        return type(default)(_like(default[0] if default else "", each.strip()) for each in text.split(","))
    if pd.api.types.is_bool(default):
        return {"true": True, "false": False}[text.lower()]
    if pd.api.types.is_number(default):
        return int(text) if text.lstrip("-").isdigit() else float(text)
    if isinstance(default, pd.Period):
        return pd.Period(_in_iso_order(text), default.freq)
    if isinstance(default, datetime.date):
        moment = pd.Timestamp(_in_iso_order(text), tz=getattr(default, "tzinfo", None))
        return moment if isinstance(default, datetime.datetime) else moment.date()
    return text


def _in_iso_order(text: str) -> str:
    """03/04/2025 would be read one way, with no word of the other."""
    if not text[:4].isdigit():
        raise ValueError(text)
    return text


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_as_text, value))
    return str(value).removesuffix(" 00:00:00")
