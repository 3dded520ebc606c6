from agent.server.dataset_profile import DatasetProfile
from agent.server.mcp_result import MOST_CHARACTERS, fitted_profile
from agent.tables.types import Column, Dataset, Table


def profile(tables, columns):
    column = Column(name="name", type="text", missing=0, distinct=50, values=["a long value"] * 50)
    table = Table(name="t", file="t.csv", path="0.parquet", rows=50, columns=[column] * columns)
    return DatasetProfile.of(Dataset(tables=[table] * tables))


def test_a_large_profile_is_cut_to_what_clients_take_and_says_so():
    assert fitted_profile(profile(1, 5)) == profile(1, 5)
    cut = fitted_profile(profile(20, 300))
    assert len(cut.model_dump_json()) <= MOST_CHARACTERS and all(table.columns for table in cut.tables)
    assert "of 300 columns" in cut.tables[0].notes[0] and "8 more tables" in cut.tables[-1].notes[-1]
