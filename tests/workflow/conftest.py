import os
import random
from datetime import date, timedelta

import pandas as pd
import pytest

from agent.tables.reader import read_dataset
from agent.tables.types import ReadOptions, sources_at
from agent.workflow.checks import validate
from agent.workflow.task import Attempt, Task
from sandbox.contract import SandboxConfig, TableFile
from tests.warm_sandboxes import QUICKEST


@pytest.fixture(scope="session")
def rentals():
    """Invented boat rentals, from 2023-01-01 to 2024-11-10: the last month, quarter and year are partial."""
    pick = random.Random(7)
    return pd.DataFrame(
        {
            "rental_id": f"R{number:04}",
            "day": pd.Timestamp(date(2023, 1, 1) + timedelta(days=number // 2)),
            "boat": pick.choice(
                ["Canoe", "Kayak", "Kayak", "Pedal Boat", "Dinghy", "Raft"][: 5 + (number < 40)]
            ),
            "harbour": pick.choice(["North Quay", "Old Mill", "Reedham"]),
            "guide": pick.choice(["Ilse", "Tomas", "Wen", None]),
            "gender": pick.choice(["F", "M"]),
            "age": pick.randint(12, 80),
            "insured": pick.choice(["Yes", "No"]),
            "qty": pick.randint(1, 4),
            "revenue": pick.randint(1000, 9000) / 100,
        }
        for number in range(1360)
    )


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answers")

    def read(**frames):
        for name, frame in frames.items():
            frame.to_csv(folder / f"{name}.csv", index=False)
        sources = sources_at([folder / f"{name}.csv" for name in frames], ReadOptions(header_row=1))
        return read_dataset(sources, folder / "tables")

    return read


@pytest.fixture(scope="session")
def dataset(read, rentals):
    boats = {
        "boat": ["Canoe", "Kayak", "Pedal Boat", "Dinghy"],
        "power": ["paddle", "paddle", "pedal", "sail"],
    }
    return read(rentals=rentals, boats=pd.DataFrame(boats))


@pytest.fixture(scope="session")
def run(tmp_path_factory, warm_pool, dataset):
    pool = warm_pool(
        SandboxConfig(
            tmp_path_factory.getbasetemp(),
            QUICKEST,
            base_image=_outside("BASE_IMAGE"),
            build_network=_outside("BUILD_NETWORK"),
        )
    )

    def run(code, dataset=dataset):
        files = [TableFile(table.name, table.path) for table in dataset.tables]
        return Attempt(code=code, execution=pool.run("checks", files, code).execution)

    return run


def _outside(name):
    return os.environ.get(f"ABACIST_{name}")


@pytest.fixture
def task(dataset):
    return lambda question, **more: Task(question=question, dataset=dataset, **more)


@pytest.fixture
def findings(dataset, run):
    def findings(code, question="?", dataset=dataset):
        return validate(Task(question=question, dataset=dataset), run(code, dataset))

    return findings
