import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd

from agent.samples import samples
from agent.settings import Settings

ROOT = Path(__file__).parents[2]


def files_in(folder):
    paths = (path for path in (ROOT / folder).rglob("*") if path.is_file())
    return {path.relative_to(ROOT).as_posix() for path in paths if "__pycache__" not in path.parts}


def test_the_wheel_holds_all_that_the_product_reads(tmp_path):
    uv = shutil.which("uv")
    assert uv, "Start the tests with ./run test, which brings uv."
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    needed = files_in("agent") | files_in("sandbox") | {f"agent/{name}" for name in files_in("sample_data")}
    assert needed | {"sandbox/Dockerfile.sandbox"} <= held
    for part in (
        "sandbox/guest/",
        "agent/workflow/prompts/",
        "agent/ui/launch.py",
        "agent/sample_data/sales",
    ):
        assert any(name.startswith(part) for name in held), part
    probe = "from agent.samples import samples; print(samples()[0].paths[0])"
    found = subprocess.check_output([sys.executable, "-c", probe], cwd=tmp_path / "site", text=True)
    assert Path(found.strip()) == tmp_path / "site" / "agent" / "sample_data" / "sales.csv"


def test_the_first_sample_question_has_one_answer():
    first, joined, _ = samples()
    assert all(path.is_file() for sample in samples() for path in sample.paths)
    assert first.questions[0] == "Show last quarter's sales trend and the three best-selling products"
    sales, products = map(pd.read_csv, joined.paths)
    assert (sales["date"].min(), sales["date"].max()) == ("2024-01-01", "2025-12-31")
    assert set(sales["product"]) == set(products["product"])
    totals = sales[sales["date"] >= "2025-10-01"].groupby("product")[["revenue", "quantity"]].sum()
    assert list(totals.nlargest(3, "revenue").index) == list(totals.nlargest(3, "quantity").index)


def test_the_example_env_names_every_setting():
    named = set(re.findall(r"(?m)^#(\w+)=", (ROOT / ".env.example").read_text()))
    assert {field.alias for field in Settings.model_fields.values()} <= named
