import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from agent.tables import joins, query
from agent.tables.formats import delimited
from tests.tables.workbooks import workbook

SALES = "day,shop,sales\n2024-01-01,a,1.5\n2024-01-02,b,\n2024-01-02,b,\n"


def test_profile(read):
    table = read(SALES).table
    day, shop, sales = table.columns
    assert (day.type, day.minimum, day.maximum) == ("date", "2024-01-01", "2024-01-02")
    assert (shop.values, shop.distinct, sales.missing) == (["b", "a"], 2, 2)
    assert table.duplicate_rows == 1 and table.notes[0].for_model


def test_profile_over_many_batches(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 50_000)
    rows = [f"{n},{'ab'[n % 3 == 0]}\n" for n in range(60_000)]
    table = read("id,kind\n" + "".join(rows + rows[:7])).table
    assert (table.duplicate_rows, table.columns[0].maximum, table.columns[1].values) == (
        7,
        59_999,
        ["a", "b"],
    )
    assert table.columns[0].distinct > 30_000


def test_queries(read):
    table = read(SALES).table
    assert query.distinct_values(table, "shop") == ["b", "a"]
    assert query.distinct_values(table, "shop", limit=1) is None
    assert query.holds_value(table, "day", "2024-01-02") and query.holds_value(table, "sales", 1.5)
    assert not query.holds_value(table, "shop", "a' OR '1'='1")
    assert query.preview(table, 2)["shop"].tolist() == ["a", "b"]


def test_the_same_content_is_read_once_under_its_present_name(source, dataset):
    steps = []
    sources = [source(SALES, f"../{n}.csv") for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        found = list(
            pool.map(lambda each: dataset(each, progress=lambda _, share: steps.append(share)), sources)
        )
    assert [each.tables[0].name for each in found] == ["0", "1", "2", "3"]
    assert len({each.tables[0].path for each in found}) == 1
    assert steps == sorted(steps) and steps.count(1) == 1


def test_a_cache_hit_loads_no_heavy_library(source, dataset, tmp_path):
    sources = [source(SALES), source("shop,town\na,Oslo\nb,Rome\n")]
    dataset(*sources)
    script = """
import sys
from agent.tables.reader import Path, Source, read_dataset
found = read_dataset([Source(path=path, name="data.csv") for path in sys.argv[2:]], Path(sys.argv[1]))
assert found.joins and not {"pandas", "pyarrow", "duckdb", "numpy"} & set(sys.modules)
"""
    command = [sys.executable, "-c", script, tmp_path / "cache", *(each.path for each in sources)]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])


def test_a_damaged_cache_is_made_again(read):
    read(SALES).table.path.unlink()
    assert len(read(SALES).frame) == 3


def test_monthly_files_are_stacked_and_read_alike(source, dataset):
    april = source("Day,N\n03/04/2024,1\n", "sales_apr.csv")
    march = source("n,day\n2.5,25/03/2024\n", "sales_mar.csv.gz")
    found = dataset(april, march)
    assert [table.name for table in found.tables] == ["sales_apr", "sales_mar", "sales_all"]
    assert found.tables[2].sample == [
        {"Day": "2024-04-03", "N": 1, "source": "sales_apr"},
        {"Day": "2024-03-25", "N": 2.5, "source": "sales_mar"},
    ]
    assert not found.joins


def test_parts_that_disagree_on_a_type_lose_nothing(source, dataset):
    tables = dataset(source("zip,n\n02139,1\n", "a.csv"), source("zip,n\n10001,2\n", "A.csv")).tables
    assert [table.name for table in tables] == ["a", "A_2", "all_rows"]
    assert pd.read_parquet(tables[2].path)["zip"].tolist() == ["02139", "10001"]


def test_a_month_with_a_cell_that_does_not_fit_is_stacked_with_the_others(source, dataset):
    stack = dataset(source("k,n\na,1\n"), source("k,n\n" + "b,2\n" * 4 + "c,Ground\n")).tables[2]
    assert pd.read_parquet(stack.path)["n as written"].tolist() == ["1", *"2222", "Ground"]


def test_the_search_for_join_keys_weighs_a_few_partners_for_each_column(source, dataset, monkeypatch):
    weighed = []
    monkeypatch.setattr(joins, "_rank", lambda *pair: weighed.append(pair))
    rows = [[f"A{row}", f"B{row}"] for row in range(3)]
    dataset(source(workbook(**{f"S{n}": [["code", f"name {n}"], *rows] for n in range(30)})))
    assert 0 < len(weighed) <= 60 * 6


def test_join_keys_need_the_values_to_agree(source, dataset):
    orders = "id,customer_id,item,qty\n1,7,A-1,1\n2,7,A-2,2\n3,8,A-1,3\n"
    customers = "id,name\n1,Di\n2,Cy\n7,Ann\n8,Bo\n"
    products = "sku,name,qty\nA-1,Mug,1\nA-2,Jug,2\n"
    found = dataset(
        source(orders, "orders.csv"), source(customers, "customers.csv"), source(products, "products.csv")
    )
    assert {tuple(join.model_dump().values()) for join in found.joins} == {
        ("orders", "customer_id", "customers", "id"),
        ("orders", "item", "products", "sku"),
    }
