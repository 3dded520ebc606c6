"""Reading large files: a CSV beside DuckDB's bare copy of it, a workbook beside calamine's bare cells.

    python benchmarks/reading.py [--megabytes 1000] [--folder /var/tmp] [--only plain workbook …]

Every measurement is a new process, so imports count, and memory is that process's peak. Linux and macOS.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import xlsxwriter

ROOT = Path(__file__).parents[1]
READ = """
import sys
from agent.tables.reader import Path, Source, read_dataset
print(read_dataset([Source(path=sys.argv[1], name=Path(sys.argv[1]).name)], Path(sys.argv[2])).tables[0].rows)
"""
COPY = """
import sys, duckdb
print(duckdb.execute(f"COPY (FROM read_csv('{sys.argv[1]}')) TO '{sys.argv[2]}.parquet'").fetchone()[0])
"""
CELLS = """
import sys, python_calamine
print(len(python_calamine.load_workbook(sys.argv[1]).get_sheet_by_index(0).to_python()) - 1)
"""
JOINS = """
import sys, time
from agent.tables.joins import find_joins
from agent.tables.reader import Path, Source, read_dataset
tables = read_dataset([Source(path=sys.argv[1], name="many.xlsx")], Path(sys.argv[2])).tables
for count in (len(tables) // 4, len(tables) // 2, len(tables)):
    started = time.process_time()
    find_joins(tables[:count])
    print(f"join keys of {count} tables: {time.process_time() - started:.2f} s CPU")
"""
DAY = "DATE '2022-01-01' + (hash(i, 1) % 1000)::INT"
SHARED = """
    i AS order_id, 'C' || hash(i, 2) % 200000 AS customer,
    ['North', 'South', 'East', 'West'][1 + (hash(i, 3) % 4)::INT] AS region,
    'Product ' || hash(i, 4) % 500 AS product, 1 + hash(i, 5) % 20 AS quantity,
    ['Delivered on time', 'Left at the door, as asked', 'Returned', NULL][1 + (hash(i, 6) % 4)::INT] AS remark
"""
COLUMNS = {
    "plain": f"""{SHARED}, {DAY} AS day,
        hash(i, 7) % 50000 / 100 AS price, hash(i, 8) % 900000 / 100 AS revenue""",
    # DuckDB leaves the prices and revenues as text, so it does less here than the reader does.
    "awkward": f"""{SHARED}, strftime({DAY}, '%d/%m/%Y') AS day,
        if(i % 1000 = 999, 'n/a', (hash(i, 7) % 50000 / 100)::VARCHAR) AS price,
        format('${{:,.2f}}', hash(i, 8) % 900000 / 100) AS revenue""",
}
ROUNDS = 5
ROW_BYTES = {"plain": 75, "awkward": 78}


def write_csv(path: Path, columns: str, rows: int) -> Path:
    duckdb.execute(f"COPY (SELECT {columns} FROM range({rows}) t(i)) TO '{path}'")
    return path


def measure(label: str, script: str, path: Path, rows: int) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-c", script, str(path), f"{path}.out"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        printed = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    assert int(printed.split()[-1]) == rows
    peak = usage.ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{label:<44}{seconds:7.2f} s {cpu:7.2f} s CPU {peak:6.0f} MB", flush=True)
    return seconds


def large(folder: Path, kind: str, megabytes: int) -> None:
    rows = megabytes * 10**6 // ROW_BYTES[kind]
    path = write_csv(folder / f"{kind}.csv", COLUMNS[kind], rows)
    print(f"{kind}: {path.stat().st_size / 10**6:,.0f} MB, {rows:,} rows")
    ratios = []
    for _ in range(ROUNDS):
        shutil.rmtree(f"{path}.out", ignore_errors=True)
        bare = measure("  DuckDB's copy", COPY, path, rows)
        first = measure("  read and profiled", READ, path, rows)
        ratios.append(first / bare)
    measure("  the same file again", READ, path, rows)
    print(f"  {statistics.median(ratios):.2f} times DuckDB's copy, at the median")
    if kind == "plain":
        tenth = write_csv(folder / "tenth.csv", COLUMNS[kind], rows // 10)
        print(f"  {first / measure('  a tenth of the rows', READ, tenth, rows // 10):.1f} times the tenth")
        measure("  DuckDB's Parquet file as the source", READ, Path(f"{path}.out.parquet"), rows)


def small(folder: Path) -> None:
    path = write_csv(folder / "small.csv", COLUMNS["plain"], 1000)
    measure("1,000 rows", READ, path, 1000)
    measure("  the same file again", READ, path, 1000)
    wide = ", ".join(f"hash(i, {n}) % 10000 / 100 AS c{n}" for n in range(2000))
    measure("1,000 rows of 2,000 columns", READ, write_csv(folder / "wide.csv", wide, 1000), 1000)


def workbook(folder: Path, rows: int = 200_000) -> None:
    cells = duckdb.sql(f"SELECT {COLUMNS['plain']} FROM range({rows}) t(i)")
    with xlsxwriter.Workbook(path := folder / "large.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.set_column(7, 8, None, book.add_format({"num_format": "$#,##0.00"}))
        for at, row in enumerate([cells.columns, *cells.fetchall()]):
            sheet.write_row(at, 0, row)
    bare = measure(f"a workbook of {rows:,} rows: calamine's cells", CELLS, path, rows)
    print(f"  {measure('  read and profiled', READ, path, rows) / bare:.2f} times calamine's")


def joins(folder: Path, tables: int = 160) -> None:
    with xlsxwriter.Workbook(path := folder / "many.xlsx") as book:
        for number in range(tables):
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["code", *(f"name {number} {column}" for column in range(19))])
            for row in range(1, 61):
                sheet.write_row(row, 0, [f"K{row}", *(f"T{number}C{column}R{row}" for column in range(19))])
    subprocess.run([sys.executable, "-c", JOINS, path, folder / "cache"], cwd=ROOT, check=True)


def main() -> None:
    others = {"small": small, "workbook": workbook, "joins": joins}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--folder", type=Path, help="where the files are written, and then deleted")
    parser.add_argument("--only", nargs="+", choices=[*COLUMNS, *others], default=[*COLUMNS, *others])
    arguments = parser.parse_args()
    for kind in arguments.only:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            if kind in others:
                others[kind](Path(folder))
            else:
                large(Path(folder), kind, arguments.megabytes)


if __name__ == "__main__":
    main()
