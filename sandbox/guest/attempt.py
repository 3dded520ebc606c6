"""Run one piece of code, and report its result or its failure."""

import ast
import builtins
import contextlib
import copy
import errno
import gc
import io
import linecache
import sys
import traceback
import types
import warnings
from collections.abc import Callable
from typing import Any

import duckdb
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from . import probe, system, team_functions, warmup, wire
from .capture import charts, described_charts, results, styles
from .capture.anomalies import AnomalyRecorder
from .capture.labels import LabelTracker
from .capture.sql_steps import QueryRecorder
from .capture.statistics import StatisticsRecorder
from .capture.steps import StepReached, StepRecorder
from .limits import Limits
from .params import Params
from .tables import Database, load_tables

_MAX_WARNINGS = 10
_MAX_FILES = 10
_MAX_PARAMS = 30
_MAX_MESSAGE_CHARS = 2000
_UNSET = object()


class Runner:
    """Holds the tables and the recorders. It is built once, and each attempt's fork has its own copy."""

    def __init__(self, tables: list[wire.Message], limits: Limits) -> None:
        self._limits = limits
        self._tables = load_tables([table for table in tables if not table["is_functions"]])
        self._archive = next(
            (wire.table_path(n) for n, each in enumerate(tables) if each["is_functions"]), None
        )
        self._called: list[str] = []
        charts.set_style()
        warmup.warm_supervisor()
        self._figures = charts.FigureCollector()
        self._labels, self._params = LabelTracker(), Params()
        self._step_recorder = StepRecorder(self._labels)
        self._anomalies, self._statistics = AnomalyRecorder(), StatisticsRecorder()
        all_loaded = all(isinstance(table, pd.DataFrame) for table in self._tables.values())
        # Counting what a filter leaves would read a large table a second time.
        self._queries = QueryRecorder(self._step_recorder, self._anomalies, all_loaded)
        pd.set_option("display.width", 200, "display.max_columns", 50)
        gc.collect()

    def run_job(self, job: wire.Message) -> bytes:
        if job["type"] == "probe":
            return wire.pack({"caps": probe.caps(self._limits)})
        warned = _collect_warnings()
        files: list[bytes] = []
        try:
            report, files = self._run(job["code"], job["rows_of_step"])
        except team_functions.NotLoaded as error:
            file, line, cause = error.args
            failure = {"type": _text(file), "message": _text(cause), "line": line}
            return wire.pack({"outcome": "error", "failure": failure, "functions_failed": True})
        except BaseException as error:
            report = _failure(error)
        with contextlib.suppress(Exception):  # the code may have closed it
            sys.stdout.flush()
        report |= {"warnings": warned, "steps": self._step_recorder.steps, "queries": self._queries.ran}
        report |= {"anomalies": self._anomalies.report(), "statistics": self._statistics.report()}
        report["functions"] = self._called
        report["replaced"] = list(map(_text, self._params.replaced[:_MAX_PARAMS]))
        used = list(self._params.used.items())[:_MAX_PARAMS]
        packed = wire.pack(report | {"params": {_text(name): _text(value) for name, value in used}}, files)
        if len(packed) - sum(map(len, files)) > wire.MAX_JSON_BYTES:
            return wire.pack({"outcome": "result_too_large"})
        return packed

    def _run(self, code: str, rows_of_step: int | None) -> tuple[wire.Message, list[bytes]]:
        printed: list[Any] = []
        names = self._namespace(printed)
        self._step_recorder.begin(code, rows_of_step)
        self._figures.heed(code)
        np.random.seed()
        sys.stdin = _NoInput()
        last, files_before = None, set(system.scratch_files())
        try:
            last = _execute(code, names)
        except StepReached:
            pass
        except SystemExit as ending:
            if ending.code or "result" not in names:
                raise
        written = [_text(name) for name in system.scratch_files() if name not in files_before]
        if rows_of_step is not None:
            source, value, drawn = "variable", self._step_recorder.rows_of_step(), []
        else:
            source, value = _answer(names, last, printed)
            if figures := charts.figures_in(value):
                self._figures.keep(figures)
            drawn = self._figures.collect()
        report: wire.Message = {"outcome": "ok", "charts": [chart for chart, _ in drawn]}
        report["files_written"] = written[:_MAX_FILES]
        files = [image for _, image in drawn]
        if value is not _UNSET:
            described, whole = results.describe(value, self._labels.known)
            report["result"] = {"source": source, **described}
            report["result"]["styles"] = styles.describe(value, self._labels.known)
            if whole is not None:
                files.append(results.to_parquet(whole, wire.MAX_UNPACKED_BYTES, wire.MAX_PARQUET_BYTES))
        return report, files

    def _namespace(self, printed: list[Any]) -> dict[str, Any]:
        def recording_print(*values: Any, **options: Any) -> None:
            if len(printed) < 2:
                printed.append(_snapshot(values[0]) if len(values) == 1 and "file" not in options else None)
            print(*values, **options)

        def chart(frame: Any, kind: str, x: Any, y: Any = None, color: Any = None, title: Any = None) -> None:
            self._figures.add(described_charts.describe(frame, kind, x, y, color, title))

        tables = {
            name: table.copy(deep=False) if isinstance(table, pd.DataFrame) else table
            for name, table in self._tables.items()
        }
        sys.modules["__main__"] = module = types.ModuleType("__main__")
        names = vars(module)
        names.update(pd=pd, np=np, plt=plt, tables=tables)
        names["__builtins__"] = {**vars(builtins), "print": recording_print, "display": recording_print}
        names["__builtins__"].update(exit=sys.exit, quit=sys.exit, chart=chart, param=self._params)
        if self._archive:
            names.update(team_functions.load(self._archive, self._called))
        names["sql"] = Database(self._tables, self._limits, names, self._queries).sql
        if tables:
            names["df"] = next(iter(tables.values()))
        return names


class _NoInput(io.TextIOBase):
    def readline(self, size: int | None = -1) -> str:  # type: ignore[override]
        raise EOFError(
            "Nobody can type an answer here. Put the values in the code instead of calling input()."
        )

    read = readline


def _execute(code: str, names: dict[str, Any]) -> Any:
    """Run the code, and give the value of its last statement if that is an expression."""
    linecache.cache[wire.CODE_FILE] = (len(code), None, code.splitlines(keepends=True), wire.CODE_FILE)
    tree = ast.parse(code, wire.CODE_FILE)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        exec(compile(tree, wire.CODE_FILE, "exec"), names)
        return None
    exec(compile(ast.Module(tree.body[:-1], []), wire.CODE_FILE, "exec"), names)
    return eval(compile(ast.Expression(last.value), wire.CODE_FILE, "eval"), names)


def _snapshot(value: Any) -> Any:
    """A printed value as it is now, if it is data. The code may change it afterwards."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.copy(deep=False)
    if isinstance(
        value, list | tuple | dict | set | np.ndarray | pd.Index | pd.api.extensions.ExtensionArray
    ):
        return copy.copy(value)
    return value if pd.api.types.is_scalar(value) and not isinstance(value, str | bytes) else None


def _answer(names: dict[str, Any], last: Any, printed: list[Any]) -> tuple[str, Any]:
    """Printed text is left to the host, which has all of it. One printed value keeps its type."""
    if names.get("result") is not None:
        return "variable", names["result"]
    if last is not None and not charts.is_drawing(last):
        return "expression", last
    if len(printed) == 1 and printed[0] is not None:
        return "printed", printed[0]
    return "variable", None if "result" in names and not printed else _UNSET


def _collect_warnings() -> list[wire.Message]:
    warned: list[wire.Message] = []

    def note(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if len(warned) >= _MAX_WARNINGS:
            return
        lines = [
            line for frame, line in traceback.walk_stack(None) if frame.f_code.co_filename == wire.CODE_FILE
        ]
        warning = {"type": category.__name__, "message": _text(message), "line": lines[0] if lines else None}
        if warning not in warned:
            warned.append(warning)

    def keep_strict(change: Callable[..., None]) -> Callable[..., None]:
        def changed(*args: Any, **kwargs: Any) -> None:
            change(*args, **kwargs)
            strict("error", category=pd.errors.ChainedAssignmentError)

        return changed

    # A chained assignment changes nothing and gives a wrong answer, so not even "ignore" may silence it.
    strict = warnings.simplefilter
    strict("error", category=pd.errors.ChainedAssignmentError)
    warnings.filterwarnings = keep_strict(warnings.filterwarnings)
    warnings.simplefilter = keep_strict(warnings.simplefilter)
    warnings.showwarning = note
    return warned


def _failure(error: BaseException) -> wire.Message:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == wire.CODE_FILE]
    line, message = lines[-1] if lines else None, _text(error)
    if isinstance(error, SyntaxError) and error.filename == wire.CODE_FILE:
        line, message = error.lineno or 0, _text(error.msg)
    return {
        "outcome": _outcome(error),
        "failure": {"type": type(error).__name__, "message": message, "line": line},
    }


def _outcome(error: BaseException) -> str:
    number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, duckdb.OutOfMemoryException):
        return "scratch_full" if "max_temp_directory_size" in str(error) else "out_of_memory"
    if isinstance(error, MemoryError) or number == errno.ENOMEM:
        return "out_of_memory"
    if number in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
        return "scratch_full"
    if number == errno.EAGAIN or (isinstance(error, RuntimeError) and "start new thread" in str(error)):
        return "too_many_processes"
    if isinstance(error, results.TooLarge):
        return "result_too_large"
    return "exited" if isinstance(error, SystemExit) else "error"


def _text(value: object) -> str:
    return results.clean_text(str(value)[:_MAX_MESSAGE_CHARS])
