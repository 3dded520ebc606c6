"""Whether many attempts, in a row and at once, leak anything or mix up a result. Exits with 1 if so.

python -m benchmarks.sandbox_soak [docker|bubblewrap ...] [--attempts N]
"""

import argparse
import contextlib
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import docker
import pandas as pd
import psutil

from benchmarks.sandbox_speed import ANALYSIS, CHART, configured, write_sales
from sandbox.contract import TableFile
from sandbox.docker import LABEL
from sandbox.pool import SandboxPool

CONVERSATIONS = 8
TOLERATED_MB = 5
UNRULY = [
    CHART,
    "sql('SELECT count(*) FROM df')\n",
    "import subprocess\nsubprocess.Popen(['sleep', '600'])\n",
    "open('/dev/shm/left', 'wb').write(bytes(10**6))\n",
    "import ctypes\nctypes.string_at(0)\n",
]
LOOK_INSIDE = """
import os
status = dict(line.split(":") for line in open("/proc/1/status"))
result = {
    "supervisor MB": int(status["RssAnon"].split()[0]) / 1024,
    "supervisor descriptor table": int(status["FDSize"]),
    "processes inside": sum(name.isdigit() for name in os.listdir("/proc")),
}
"""


def look_outside(kind: str) -> dict[str, float]:
    me, mine = psutil.Process(), {"label": f"{LABEL}={os.getpid()}"}
    seen = {"host descriptors": me.num_fds(), "host threads": threading.active_count()}
    seen["host processes"] = len(me.children(recursive=True))
    if kind == "docker":
        with contextlib.closing(docker.from_env()) as client:
            seen["containers"] = len(client.api.containers(all=True, filters=mine))
    return seen


def leaked(title: str, before: dict[str, float], after: dict[str, float]) -> bool:
    print(title, *(f"  {name}: {before[name]:.5g} -> {after[name]:.5g}" for name in before), sep="\n")
    return any(after[name] > before[name] + TOLERATED_MB * name.endswith("MB") for name in before)


def in_a_row(pool: SandboxPool, folder: Path, attempts: int) -> bool:
    tables = write_sales(folder / "sales", 100_000)

    def attempt(number: int) -> None:
        unruly = UNRULY[number // 10 % len(UNRULY)] if number % 10 == 0 else ""
        execution = pool.run("row", tables, f"{ANALYSIS}{unruly}result = {number}").execution
        assert execution.outcome == "crashed" if "ctypes" in unruly else execution.result.value == number

    def look() -> dict[str, float]:
        inside = pool.run("row", tables, LOOK_INSIDE).execution.result.value
        time.sleep(0.5)  # for the next fork
        return {**inside, "host MB": psutil.Process().memory_info().rss / 2**20, **look_outside(pool.check())}

    for number in range(0, 50, 10):
        attempt(number)
    before = look()
    for number in range(attempts):
        attempt(number)
    return leaked(f"{pool.check()}: {attempts} attempts in a row", before, look())


def at_once(pool: SandboxPool, folder: Path) -> bool:
    def converse(number: int) -> None:
        path = folder / f"{number}.parquet"
        pd.DataFrame({"owner": [number]}).to_parquet(path)
        for turn in range(20):
            output = pool.run(str(number), [TableFile("own", path)], f"[df['owner'].item(), {turn}]")
            assert output.execution.result.value == [number, turn]

    pool.close()
    before = look_outside(pool.check())
    with ThreadPoolExecutor(CONVERSATIONS) as threads:
        list(threads.map(converse, range(CONVERSATIONS)))
    pool.close()
    after = look_outside(pool.check())
    return leaked(f"{pool.check()}: {CONVERSATIONS} conversations at once, in 4 sandboxes", before, after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["docker", "bubblewrap"])
    parser.add_argument("--attempts", type=int, default=500)
    arguments, leaks = parser.parse_args(), []
    for kind in arguments.kinds:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            with contextlib.closing(SandboxPool(configured(folder, kind))) as pool:
                leaks += [in_a_row(pool, folder, arguments.attempts), at_once(pool, folder)]
    print("Something leaked." if any(leaks) else "Nothing leaked, and every result was the right one.")
    sys.exit(any(leaks))


if __name__ == "__main__":
    main()
