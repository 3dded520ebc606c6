"""Column types that hold the same values in SQLite and in PostgreSQL."""

import json
import re
from typing import Any

from sqlalchemy import Dialect, TypeDecorator, types

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """PostgreSQL's text cannot hold a NUL, and UTF-8 cannot hold half a surrogate pair."""
    return _UNSTORABLE.sub("\ufffd", text)


class Text(TypeDecorator[str]):
    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and storable(value)


class JSON(TypeDecorator[Any]):
    """As text, because PostgreSQL's own JSON types refuse some of what a cell can hold: NUL, infinity."""

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return value and json.loads(value)
