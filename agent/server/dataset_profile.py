"""Describes a dataset for the API and MCP, without any of the host's paths."""

from pydantic import BaseModel, JsonValue

from agent.tables.types import ColumnType, Dataset


class ColumnProfile(BaseModel):
    name: str
    type: ColumnType
    unit: str | None
    missing: int
    distinct: int
    minimum: JsonValue
    maximum: JsonValue
    values: list[JsonValue]


class TableProfile(BaseModel):
    name: str
    file: str
    sheet: str | None
    rows: int
    columns: list[ColumnProfile]
    notes: list[str]


class DatasetProfile(BaseModel):
    tables: list[TableProfile]

    @staticmethod
    def of(dataset: Dataset) -> "DatasetProfile":
        tables = [
            table.model_dump() | {"notes": [note.text for note in table.notes]} for table in dataset.tables
        ]
        return DatasetProfile.model_validate({"tables": tables})
