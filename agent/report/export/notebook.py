"""The analysis as a notebook that needs neither Abacist nor the original files."""

import ast
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.resources import files
from itertools import count
from pathlib import Path
from textwrap import indent

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from agent.report.export.blocks import Block, blocks_of, finding, grounds
from agent.report.export.contents import Document, companion, read_stored
from agent.report.export.markdown import as_markdown, opening

EMBEDDED_BYTES = 5 * 2**20

_WARNING = """### Running this notebook

**The code below runs outside the sandbox, with your own permissions. Read it before you run it.**

It needs `pip install "pandas>=3" pyarrow duckdb matplotlib`, and whatever else the code imports.
{where} Whoever gets them can read every row, not only the result."""

_EMBEDDED = """# The tables as they were read, as Parquet.
import base64, pathlib, tempfile

_folder = tempfile.TemporaryDirectory()
table_files = {{}}
for _name, _data in {data!r}:
    table_files[_name] = pathlib.Path(_folder.name, f"{{len(table_files)}}.parquet")
    table_files[_name].write_bytes(base64.b64decode(_data))"""

# All inside one function, since the analysis may give any name a meaning of its own.
_SETUP = """# Defines df, tables, sql, param, chart, pd, np and plt as the sandbox does.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd


def _load(files):
    import json
    import re

    import duckdb
    import pyarrow.parquet as pq

{conversion}

    database = duckdb.connect()
    views = {{}}
    for name, path in [*files.items(), *(("df", path) for path in list(files.values())[:1])]:
        if name and views.setdefault(name.lower(), name) == name:
            create_view(database, name, str(path))

    def sql(query, params=None):
        for word in re.findall(r"\\w+", query):
            frame = globals().get(word)
            if not isinstance(frame, pd.DataFrame) or (word != "df" and word.lower() in views):
                continue
            if word == "df" and frame.equals(first):
                database.unregister(word)
            else:
                database.register(word, _for_sql(frame))
        rows = database.sql(query, params=params)
        return pd.DataFrame() if rows is None else to_frame(rows.to_arrow_table())

    frames = {{name: to_frame(pq.ParquetFile(path).read()) for name, path in files.items()}}
    first = next((frame.copy(deep=False) for frame in frames.values()), None)
    return frames, sql


def _params():
{params}

    return Params()


def chart(frame, kind, x, y=None, color=None, title=None):
    rows = pd.DataFrame(frame.data if type(frame).__name__ == "Styler" else frame)
    rows = rows.reset_index(drop=x in rows and (color is None or color in rows))
    kind = kind.replace("_", "").replace(" ", "").lower()
    if kind == "histogram":
        return rows[x].plot.hist(bins=30, title=title)
    if kind == "scatter":
        return rows.plot.scatter(x, y, title=title)
    if kind == "heatmap":
        grid = rows.pivot(index=y, columns=x, values=color) if color else rows.set_index(x)[y]
        return display(grid.style.background_gradient(axis=None).set_caption(title or ""))
    wide = rows.pivot(index=x, columns=color, values=y) if color and kind != "pie" else rows.set_index(x)[y]
    return wide.plot(kind=kind.removeprefix("stacked"), stacked=kind in ("stackedbar", "area"), title=title)


param = _params()
tables, sql = _load(table_files)
df = next(iter(tables.values()), None)
plt.rcParams["font.family"] = ["DejaVu Sans"] + [
    name
    for name in ("Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC", "WenQuanYi Micro Hei")
    if name in plt.matplotlib.font_manager.get_font_names()
]"""

_KEEP = """# That result is a table from here on.
import pathlib, tempfile

_kept = result.reset_index(drop=not any(result.index.names)) if isinstance(result, pd.DataFrame) else result
table_files[{name!r}] = pathlib.Path(tempfile.mkdtemp(), "kept.parquet")
_kept = _kept.reset_index() if isinstance(_kept, pd.Series) else pd.DataFrame(_kept)
_kept = _kept.rename(columns=str)
for _name, _type in {types!r}.items():  # as Abacist reads it
    if _name in _kept and _kept[_name].dtype.kind == "m":
        _kept[_name] /= pd.Timedelta(hours=1)
    elif _name in _kept and _type == "text":
        _kept[_name] = _kept[_name].astype("str")
    elif _name in _kept and _type.startswith("date") and _kept[_name].dtype.kind != "M":
        _kept[_name] = pd.to_datetime(_kept[_name].astype("str"))
_kept.to_parquet(table_files[{name!r}])
tables, sql = _load(table_files)
df = next(iter(tables.values()))"""

_FUNCTIONS = """# The team's own functions, as they were when this was answered.
import importlib, pathlib, sys, tempfile

sys.path.insert(0, tempfile.mkdtemp())
_sources = {{{sources}}}
for _file, _source in _sources.items():
    pathlib.Path(sys.path[0], _file).write_text(_source, encoding="utf-8")
    sys.modules.pop(_file[:-3], None)
for _file in _sources:
    for _name, _value in vars(importlib.import_module(_file[:-3])).items():
        if callable(_value) and getattr(_value, "__module__", "") == _file[:-3] and _name[0] != "_":
            globals()[_name] = _value"""


def write(document: Document, out: Path) -> None:
    folded, numbers = {"jupyter": {"source_hidden": True}}, count(1)
    about = blocks_of(replace(document, items=[]), 0)
    cells, loaded = [new_markdown_cell(f"{opening(document)}\n\n{as_markdown(about)}".strip())], None
    for item in document.items:
        said = [Block("heading", item.title)] * document.is_report + [*finding(item, document.language, 0)]
        cells.append(new_markdown_cell(as_markdown(said)))
        if not (contents := item.contents):
            continue
        if contents.inputs != loaded:
            where, data = _data(loaded := contents.inputs, out, numbers)
            cells += [new_markdown_cell(_WARNING.format(where=where)), new_code_cell(data, metadata=folded)]
        setup = _SETUP.format(
            conversion=indent(_guest_conversion(), "    "), params=indent(_guest_params(), "    ")
        )
        cells.append(new_code_cell(setup, metadata=folded))  # again, as the code before may have changed df
        if contents.functions:
            sources = "".join(
                f"\n    {file!r}: {_readable(source)}," for file, source in contents.functions.items()
            )
            cells.append(new_code_cell(_FUNCTIONS.format(sources=f"{sources}\n")))
        cells += [
            new_code_cell(f"{sets_it}\n\n{_KEEP.format(name=name, types=types)}")
            for name, (sets_it, types) in contents.recipes.items()
        ]
        cells.append(new_code_cell(contents.answer.code))
        if "result" in _assigned(contents.answer.code):
            cells.append(new_code_cell("result"))
        if explanation := as_markdown(
            block for block in grounds(contents, item.title) if block.kind != "code"
        ):
            cells.append(new_markdown_cell(explanation))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel, "language_info": {"name": "python"}})
    out.write_text(nbformat.writes(notebook), encoding="utf-8", errors="replace")


def _data(inputs: Mapping[str, Path], out: Path, numbers: Iterator[int]) -> tuple[str, str]:
    """Where the tables are, in words, and the cell that finds them."""
    tables = {name: read_stored(path) for name, path in inputs.items()}
    if sum(map(len, tables.values())) <= EMBEDDED_BYTES:
        data = [(name, b64encode(table).decode()) for name, table in tables.items()]
        return "The tables are inside this notebook.", _EMBEDDED.format(data=data)
    places = {}
    for name, table in tables.items():
        path = companion(out, f"table-{next(numbers)}.parquet")
        path.write_bytes(table)
        places[name] = f"{path.parent.name}/{path.name}"
    return "The tables are in a folder that must stay beside this notebook.", f"table_files = {places!r}"


def _readable(source: str) -> str:
    """A literal with a line for each of its own."""
    return (
        "(" + "".join(f"\n        {line!r}" for line in source.splitlines(keepends=True) or [""]) + "\n    )"
    )


def _assigned(code: str) -> set[str]:
    names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _guest_params() -> str:
    return files("sandbox").joinpath("guest", "params.py").read_text(encoding="utf-8")


def _guest_conversion() -> str:
    """The source of the sandbox's conversions and all that they use, so that the two cannot drift apart."""
    source = files("sandbox").joinpath("guest", "tables.py").read_text(encoding="utf-8")
    statements = ast.parse(source).body
    wanted, needed = {"to_frame", "_for_sql", "create_view"}, list[ast.stmt]()
    while more := [node for node in statements if node not in needed and _defined(node) & wanted]:
        needed += more
        wanted |= {name.id for node in more for name in ast.walk(node) if isinstance(name, ast.Name)}
    return "\n\n".join(ast.get_source_segment(source, node) or "" for node in statements if node in needed)


def _defined(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name for alias in node.names}
    if isinstance(node, ast.FunctionDef):
        return {node.name}
    return _assigned(ast.unparse(node)) if isinstance(node, ast.Assign) else set()
