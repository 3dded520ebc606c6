import datetime
import os
from dataclasses import replace
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sandbox.contract import SandboxConfig, SandboxError, TableFile
from sandbox.pool import SandboxPool


def usable(kind, folder):
    """The launcher's settings. Without it the test is skipped, except in CI."""
    config = SandboxConfig(
        folder,
        kind,
        memory_mb=512,
        base_image=os.environ.get("ABACIST_BASE_IMAGE"),
        build_network=os.environ.get("ABACIST_BUILD_NETWORK"),
    )
    try:
        SandboxPool(config).check()
    except SandboxError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    return config


@pytest.fixture(scope="session", params=[pytest.param("docker", marks=pytest.mark.docker), "bubblewrap"])
def config(request, tmp_path_factory):
    return usable(request.param, tmp_path_factory.mktemp("home") / "sandbox")


@pytest.fixture(scope="session")
def docker_config(tmp_path_factory):
    return usable("docker", tmp_path_factory.mktemp("home") / "sandbox")


@pytest.fixture(scope="session")
def bubblewrap_config(tmp_path_factory):
    return usable("bubblewrap", tmp_path_factory.mktemp("home") / "sandbox")


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    sales = pd.DataFrame(
        {
            "day": pd.to_datetime(
                ["2024-01-05", "2024-01-20", "2024-02-03", None, "2024-03-09", "2024-03-09"]
            ),
            "product": ["tea", "tea", "coffee", "cocoa", None, "coffee"],
            "amount": [10, 20, 30, 40, 50, 60],
        }
    )
    prices = pd.DataFrame({"product": ["tea", "tea", "coffee"], "price": [1.5, 2.5, 3.0]})
    sales.to_parquet(folder / "sales.parquet")
    prices.to_parquet(folder / "prices.parquet")
    return [TableFile("sales", folder / "sales.parquet"), TableFile("prices", folder / "prices.parquet")]


@pytest.fixture(scope="session")
def pool(config):
    pool = SandboxPool(config)
    yield pool
    pool.close()


@pytest.fixture
def run(pool, tables):
    """Runs code in the one sandbox that the tests of a launcher share."""
    return lambda code, **options: pool.run("shared", tables, code, **options)


@pytest.fixture
def next_attempt_works(pool, tables):
    """For tests whose code could harm the shared sandbox."""
    yield
    after = pool.run("shared", tables, "result = df['amount'].sum()").execution
    assert (after.outcome, after.result.value, after.stdout) == ("ok", 210, "")


@pytest.fixture(scope="session")
def other_value(pool, tmp_path_factory):
    """A second conversation. Its table is private and oddly named, and it starts while a key is set."""
    columns = {
        "day": [datetime.date(2024, 2, 29), None],
        "price": [Decimal("19.99"), None],
        "text": pa.array(["007", None]).dictionary_encode(),
        "small": pa.array([100, 100], pa.int8()),
        "id": [2**60 + 1, None],
        "flag": [True, None],
    }
    path = tmp_path_factory.mktemp("private") / "a, b: 'c'.parquet"
    pq.write_table(pa.table(columns), path)
    path.chmod(0o600)
    path.parent.chmod(0o700)

    def value_of(code):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OPENAI_API_KEY", "sk-invented")
            execution = pool.run("other", [TableFile('../销售 "2024"; DROP', path)], code).execution
        assert execution.outcome == "ok", execution.failure
        return execution.result.value

    return value_of


@pytest.fixture
def value(run):
    def value_of(code):
        execution = run(code).execution
        assert execution.outcome == "ok", execution.failure
        return execution.result.value

    return value_of


@pytest.fixture
def make_pool():
    pools = []

    def make(config, **changes):
        pools.append(SandboxPool(replace(config, **changes)))
        return pools[-1]

    yield make
    for pool in pools:
        pool.close()
