"""An answer cut to what MCP clients take: about 25,000 tokens, and 1 MB with its images."""

import io
import json
from pathlib import Path

from PIL import Image
from pydantic import BaseModel, JsonValue

from agent.messages import clipped
from agent.server.dataset_profile import DatasetProfile
from agent.types import Alternative, Answer

MOST_CHARACTERS = 24_000  # it is sent twice, as text and as structured content
MOST_IMAGE_BYTES = 600_000  # before base64
_MOST_TABLES = 12


def fitted(answer: Answer) -> Answer:
    """The doubts stay whole. A result that is cut says so in `truncated`."""
    if _size(answer) <= MOST_CHARACTERS:
        return answer
    answer = answer.model_copy(deep=True)
    answer.attempts, answer.notes = [], [clipped(note, 200) for note in answer.notes[:20]]
    answer.report, answer.error = clipped(answer.report, 6000), answer.error and clipped(answer.error, 2000)
    holders: list[Answer | Alternative] = [answer, *answer.alternatives]
    for holder in holders:
        holder.code = clipped(holder.code, 4000)  # `abacist show` has all of it
    room = max(MOST_CHARACTERS - _size(answer.model_copy(update={"result": None, "alternatives": []})), 3000)
    for holder in holders:
        shorter = _shortened(holder.result, room // len(holders))
        answer.truncated |= shorter != holder.result
        holder.result = shorter
    return answer


def fitted_profile(profile: DatasetProfile) -> DatasetProfile:
    """First the values go, then the last columns and tables. A note says so."""
    if _size(profile) <= MOST_CHARACTERS:
        return profile
    tables = profile.model_copy(deep=True).tables[:_MOST_TABLES]
    room = MOST_CHARACTERS // len(tables)
    for table in tables:
        for column in table.columns:
            column.values = []
        count = _count_fitting([column.model_dump() for column in table.columns], room - 900)
        table.notes = [clipped(note, 150) for note in table.notes[:3]]
        table.notes.append(f"Cut to fit: no values, and {count} of {len(table.columns)} columns.")
        table.columns = table.columns[:count]
    if len(tables) < len(profile.tables):
        tables[-1].notes.append(f"{len(profile.tables) - len(tables)} more tables are not shown.")
    return DatasetProfile(tables=tables)


def chart_images(paths: list[str]) -> list[bytes]:
    return [_shrunk(Path(path).read_bytes(), MOST_IMAGE_BYTES // len(paths)) for path in paths]


def _size(result: BaseModel) -> int:
    return len(result.model_dump_json())


def _shortened(value: JsonValue, room: int) -> JsonValue:
    """The first items that fit. Only a list's first item is ever cut, and a dict's parts share the room."""
    if _length(value) <= room or not isinstance(value, str | list | dict):
        return value
    if isinstance(value, str):
        return clipped(value, max(room, 2))
    if isinstance(value, list):
        return value[: _count_fitting(value, room)] or [_shortened(value[0], room)]
    if len(value) <= 20:
        return {key: _shortened(part, room // len(value)) for key, part in value.items()}
    return dict(list(value.items())[: _count_fitting([[*item] for item in value.items()], room)])


def _count_fitting(items: list[JsonValue], room: int) -> int:
    for count, item in enumerate(items):
        if (room := room - _length(item) - 1) < 0:
            return count
    return len(items)


def _length(value: JsonValue) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def _shrunk(png: bytes, room: int) -> bytes:
    while len(png) > room:
        with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
            image.thumbnail((image.width * 3 // 4, image.height * 3 // 4))
            image.save(smaller := io.BytesIO(), "PNG")
        png = smaller.getvalue()
    return png
