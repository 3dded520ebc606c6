from dataclasses import dataclass

import pandas as pd
import pytest

from agent.tables.reader import read_dataset
from agent.tables.types import ReadOptions, Source, Table


@dataclass
class Reading:
    table: Table

    @property
    def frame(self):
        return pd.read_parquet(self.table.path)

    @property
    def names(self):
        return [column.name for column in self.table.columns]

    @property
    def notes(self):
        return "\n".join(note.text for note in self.table.notes)

    def __getitem__(self, column):
        """Plain values: None for a missing one, and ISO text for a date."""
        values = self.frame[column]
        if values.dtype.kind == "M":
            return [None if pd.isna(value) else str(value).removesuffix(" 00:00:00") for value in values]
        return [None if pd.isna(value) else value for value in values]


@pytest.fixture
def source(tmp_path):
    """Saves text or bytes with no extension, as an upload is kept."""

    def save(content, name="data.csv", options=None, **choices):
        path = tmp_path / f"upload{len(list(tmp_path.glob('upload*')))}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Source(path=path, name=name, options=options or ReadOptions(**choices))

    return save


@pytest.fixture
def dataset(tmp_path):
    return lambda *sources, **more: read_dataset(sources, tmp_path / "cache", **more)


@pytest.fixture
def read(source, dataset):
    return lambda *what, **how: Reading(dataset(source(*what, **how)).tables[0])


@pytest.fixture
def read_column(read):
    """Reads the values as the column `value` of a small table."""

    def read_values(values, name="value", separator=",", **choices):
        rows = [f'r{at}{separator}"{value}"' for at, value in enumerate(values)]
        return read("\n".join([f"row{separator}{name}", *rows]), **choices)

    return read_values
