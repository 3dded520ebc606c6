"""How long a report of ten answers takes to export, each time as a new `abacist export`.

python -m benchmarks.exports
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agent import Analyst, Settings

SALES = Path(__file__).parents[1] / "sample_data" / "sales.csv"
COMMAND = [sys.executable, "-c", "import sys; from agent.cli.main import main; sys.exit(main())"]
CODE = """
result = df.groupby([df['date'].dt.strftime('%Y-%m').rename('month'), 'region'])['revenue'].sum() * {scale}
chart(result, {kind!r}, 'month', 'revenue', 'region', 'Revenue')
"""


def seconds(*words: str, home: str) -> float:
    started = time.perf_counter()
    subprocess.run(
        [*COMMAND, *words], env=os.environ | {"ABACIST_HOME": home}, check=True, capture_output=True
    )
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        with Analyst(Settings.load().model_copy(update={"home": Path(home)})) as analyst:
            scripts = [CODE.format(scale=n + 1, kind=("line", "stacked bar")[n % 2]) for n in range(10)]
            analyst.report("ten", [analyst.execute(code, SALES).id for code in scripts])
        commands = {"list": ["list"]} | {
            s: ["export", "ten", f"{home}/ten.{s}"] for s in ("pdf", "docx", "html", "xlsx")
        }
        times = {
            name: statistics.median(seconds(*words, home=home) for _ in range(3))
            for name, words in commands.items()
        }
    for name, taken in times.items():
        print(f"{name:5} {taken:.1f} s, {taken / times['list']:.1f} times `abacist list`")


if __name__ == "__main__":
    main()
