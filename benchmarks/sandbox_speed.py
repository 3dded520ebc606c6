"""How long a retry turn and an attempt take, against a new container for each attempt. Needs Docker.

    python -m benchmarks.sandbox_speed [--rows N] [--repeats N]

A retry turn runs from the model's reply to the next request: run the code, check the result, save the run and
ask again. The model is a script on loopback that replies at once, so the sandbox is never idle. The exit
status is 1 if a turn under Docker is less than 12 times faster than a new container.
With llm-sandbox installed, that is timed too.
"""

import argparse
import contextlib
import importlib.util
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import docker
import numpy as np
import pandas as pd

from agent import Analyst
from agent.settings import Settings
from sandbox import image
from sandbox.contract import SandboxConfig, SandboxError, TableFile
from sandbox.pool import SandboxPool
from tests.scripted_model import ScriptedModel

ANALYSIS = "result = df.groupby('product')['revenue'].sum().sort_values(ascending=False)\n"
CHART = "result.plot.bar(title='Revenue by product')\n"
QUESTION = "What is the total revenue of each product?"
ATTEMPTS = 8
REQUIRED_RATIO = 12

# What a plain Python needs around the code to give the same table and image.
_LOAD = "import pandas as pd\ndf = pd.read_parquet('/data/sales.parquet')\n"
_PYPLOT = "import io\nimport matplotlib.pyplot as plt\n"
_SAVE = (
    "plt.gcf().set_size_inches(8, 4.5)\nplt.tight_layout()\n"
    "plt.savefig(io.BytesIO(), format='png', dpi=120)\nplt.close()\n"
)
_ENVIRONMENT = {"MPLBACKEND": "agg", "MPLCONFIGDIR": "/opt/fonts"}


def sales(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 730, rows), "D"),
            "product": random.choice([f"Product {letter}" for letter in "ABCDEFGH"], rows),
            "region": random.choice(["North", "South", "East", "West"], rows),
            "quantity": random.integers(1, 10, rows),
            "revenue": random.uniform(1, 500, rows).round(2),
        }
    )


def write_sales(folder: Path, rows: int) -> list[TableFile]:
    folder.mkdir(exist_ok=True)
    sales(rows).to_parquet(folder / "sales.parquet")
    return [TableFile("sales", folder / "sales.parquet")]


def configured(folder: Path, kind: Any = "docker", **changes: Any) -> SandboxConfig:
    settings = Settings.load()
    return SandboxConfig(
        folder / "home" / "sandbox",
        kind,
        base_image=settings.base_image,
        build_network=settings.build_network,
        **changes,
    )


def median_ms(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):  # the first only warms caches
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:]) * 1000


def script(chart: bool) -> str:
    return _LOAD + ANALYSIS + (_PYPLOT + CHART + _SAVE if chart else "") + "text = result.to_json()\n"


def container_settings(tables: list[TableFile]) -> dict[str, Any]:
    return {
        "volumes": {str(tables[0].path.parent): {"bind": "/data", "mode": "ro"}},
        "network_mode": "none",
        "environment": _ENVIRONMENT,
        "user": "root",  # so that matplotlib accepts the image's ready-made list of fonts
    }


def new_container(
    config: SandboxConfig, tables: list[TableFile], chart: bool = False
) -> Callable[[], object]:
    command, client = ["python", "-c", script(chart)], docker.from_env()
    return lambda: client.containers.run(
        image.tag(config), command, remove=True, **container_settings(tables)
    )


@contextlib.contextmanager
def kept_open(config: SandboxConfig, tables: list[TableFile]) -> Iterator[dict[str, Callable[[str], int]]]:
    """Ways that keep a container, each giving an exit status."""
    name, settings = image.tag(config), container_settings(tables)
    with contextlib.ExitStack() as stack:
        warm = docker.from_env().containers.run(name, ["sleep", "900"], detach=True, **settings)
        stack.callback(warm.remove, force=True)
        ways = {"exec in a warm container": lambda code: warm.exec_run(["python", "-c", code]).exit_code}
        if importlib.util.find_spec("llm_sandbox"):
            from llm_sandbox import SandboxSession

            idle = {**settings, "command": ["sleep", "900"]}
            options = {"keep_template": True, "skip_environment_setup": True, "runtime_configs": idle}
            session = stack.enter_context(SandboxSession(image=name, lang="python", **options))
            ways["llm-sandbox, kept open"] = lambda code: session.run(code).exit_code
        yield ways


def attempt_ms(pool: SandboxPool, tables: list[TableFile], chart: bool, repeats: int) -> float:
    def attempt() -> None:
        output = pool.run("benchmark", tables, ANALYSIS + CHART * chart)
        assert output.execution.result and len(output.images) == chart, output.execution

    return median_ms(attempt, repeats)


def turn_ms(folder: Path, file: Path, kind: str, questions: int = 3) -> float:
    """The median turn. Every attempt gives an infinite result, which the checks send back."""
    asked: list[float] = []

    def respond(messages: object) -> str:
        asked.append(time.perf_counter())
        return f"```python\n{ANALYSIS}result = result * {len(asked)} / 0\n```"

    turns: list[float] = []
    with ScriptedModel() as model:
        model.respond = respond
        os.environ.update(OPENAI_BASE_URL=model.base_url, OPENAI_API_KEY="none", ABACIST_MODEL="scripted")
        os.environ.update(ABACIST_HOME=str(folder / "home"), ABACIST_SANDBOX=kind, ABACIST_CROSS_CHECK="off")
        with Analyst() as analyst:
            for _ in range(questions):
                asked.clear()
                analyst.ask(QUESTION, [file], report=False, max_attempts=ATTEMPTS)
                assert len(asked) == ATTEMPTS, f"the model was asked {len(asked)} times"
                turns += list(np.diff(asked))[1:]  # the first holds the sandbox's start
    return statistics.median(turns) * 1000


def measure(folder: Path, rows: int, repeats: int) -> dict[bool, dict[str, float]]:
    """Milliseconds for each way to run the code, without and with a chart."""
    config, tables = configured(folder), write_sales(folder / "sales", rows)
    sales(rows).to_csv(file := folder / "sales.csv", index=False)
    columns: dict[bool, dict[str, float]] = {False: {}, True: {}}
    for kind in ("docker", "bubblewrap"):
        with contextlib.closing(SandboxPool(configured(folder, kind))) as pool:
            try:
                for chart, times in columns.items():
                    times[f"attempt, {kind}"] = attempt_ms(pool, tables, chart, 3 * repeats)
            except SandboxError as error:
                if kind == "docker":
                    sys.exit(str(error))
                print(f"No figures for {kind}: {error}")
                continue
        columns[False][f"retry turn, {kind}"] = turn_ms(folder, file, kind)
    with kept_open(config, tables) as ways:
        for chart, times in columns.items():
            times["new container"] = median_ms(new_container(config, tables, chart), repeats)
            for name, run in ways.items():
                times[name] = median_ms(lambda run=run, chart=chart: _succeed(run(script(chart))), repeats)
    return columns


def _succeed(status: int) -> None:
    assert status == 0, f"exit status {status}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        columns = measure(Path(folder), arguments.rows, arguments.repeats)
    print(f"| {arguments.rows:,} rows | ms | × faster than a new container | with a chart, ms | × faster |")
    print("|---|--:|--:|--:|--:|")
    for name in columns[False]:
        cells = (
            f"{times[name]:,.1f} | {times['new container'] / times[name]:.1f}" if name in times else " | "
            for times in columns.values()
        )
        print(f"| {name} | {' | '.join(cells)} |")
    ratio = columns[False]["new container"] / columns[False]["retry turn, docker"]
    print(f"\nBack to back, a retry turn under Docker is {ratio:.1f}× faster than a new container.")
    sys.exit(int(ratio < REQUIRED_RATIO))


if __name__ == "__main__":
    main()
