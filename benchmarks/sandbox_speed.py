"""How long one attempt takes, against other ways to run the same code. Needs Docker.

    uv run --with llm-sandbox python -m benchmarks.sandbox_speed [--rows N ...] [--repeats N]

The code is this file's own, which is why it may also run in this process.
"""

import argparse
import contextlib
import importlib.util
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import docker
import numpy as np
import pandas as pd

from agent.settings import Settings
from sandbox import image
from sandbox.contract import SandboxConfig, SandboxError, TableFile
from sandbox.pool import SandboxPool

ANALYSIS = "result = df.groupby('product')['revenue'].sum().sort_values(ascending=False)\n"
CHART = "result.plot.bar(title='Revenue by product')\n"
PAUSE_S = 0.3  # a model takes longer than this between two attempts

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


def median_ms(work: Callable[[], object], repeats: int, pause_s: float = 0) -> float:
    times = []
    for _ in range(repeats + 1):  # the first only warms caches
        time.sleep(pause_s)
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:]) * 1000


def script(chart: bool, load: str = _LOAD) -> str:
    return load + ANALYSIS + (_PYPLOT + CHART + _SAVE if chart else "") + "text = result.to_json()\n"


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


def ours(
    pool: SandboxPool, tables: list[TableFile], chart: bool, repeats: int
) -> Iterator[tuple[str, float]]:
    def attempt() -> None:
        output = pool.run("benchmark", tables, ANALYSIS + CHART * chart)
        assert output.execution.result and len(output.images) == chart, output.execution

    yield f"Abacist, {pool.check()}", median_ms(attempt, repeats, PAUSE_S)
    yield f"Abacist, {pool.check()}, back to back", median_ms(attempt, repeats)


def measure(folder: Path, rows: int, repeats: int) -> None:
    config, tables = configured(folder), write_sales(folder / str(rows), rows)
    frame = pd.read_parquet(tables[0].path)
    columns: dict[bool, dict[str, float]] = {False: {}, True: {}}
    for kind in ("docker", "bubblewrap"):
        with contextlib.closing(SandboxPool(configured(folder, kind))) as pool:
            try:
                for chart, times in columns.items():
                    times.update(ours(pool, tables, chart, 3 * repeats))
            except SandboxError as error:
                print(f"No figures for {kind}: {error}")
    with kept_open(config, tables) as ways:
        for chart, times in columns.items():
            times["new container"] = median_ms(new_container(config, tables, chart), repeats)
            for name, run in ways.items():
                times[name] = median_ms(lambda run=run, chart=chart: _succeed(run(script(chart))), repeats)
            code = compile(script(chart, load=""), "benchmark", "exec")
            times["in-process"] = median_ms(lambda code=code: exec(code, {"df": frame}), 3 * repeats)
    print(f"\n| {rows:,} rows | ms | × faster than a new container | with a chart, ms | × faster |")
    print("|---|--:|--:|--:|--:|")
    for name in columns[False]:
        cells = (f"{t[name]:,.1f} | {t['new container'] / t[name]:.1f}" for t in columns.values())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _succeed(status: int) -> None:
    assert status == 0, f"exit status {status}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for rows in arguments.rows:
            measure(Path(folder), rows, arguments.repeats)


if __name__ == "__main__":
    main()
