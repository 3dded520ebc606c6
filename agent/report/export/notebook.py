"""The analysis as a notebook that needs neither Abacist nor the original files."""

import ast
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from textwrap import indent

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from agent.report.export.contents import Contents, companion, read_stored
from agent.report.export.markdown import details, opening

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
_SETUP = """# Defines df, tables, sql, pd, np and plt as the sandbox does.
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
_kept.to_parquet(table_files[{name!r}])
tables, sql = _load(table_files)
df = next(iter(tables.values()))"""


def write(contents: Contents, out: Path) -> None:
    where, data = _data(contents.inputs, out)
    folded = {"jupyter": {"source_hidden": True}}
    code = contents.answer.code
    cells = [
        new_markdown_cell(opening(contents)),
        new_markdown_cell(_WARNING.format(where=where)),
        new_code_cell(data, metadata=folded),
        new_code_cell(_SETUP.format(conversion=indent(_guest_conversion(), "    ")), metadata=folded),
        *(
            new_code_cell(f"{sets_it}\n\n{_KEEP.format(name=name)}")
            for name, sets_it in contents.recipes.items()
        ),
        new_code_cell(code),
    ]
    if "result" in _assigned(code):
        cells.append(new_code_cell("result"))
    if explanation := details(contents):
        cells.append(new_markdown_cell(explanation))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel, "language_info": {"name": "python"}})
    out.write_text(nbformat.writes(notebook), encoding="utf-8", errors="replace")


def _data(inputs: Mapping[str, Path], out: Path) -> tuple[str, str]:
    """Where the tables are, in words, and the cell that finds them."""
    tables = {name: read_stored(path) for name, path in inputs.items()}
    if sum(map(len, tables.values())) <= EMBEDDED_BYTES:
        data = [(name, b64encode(table).decode()) for name, table in tables.items()]
        return "The tables are inside this notebook.", _EMBEDDED.format(data=data)
    places = {}
    for number, (name, table) in enumerate(tables.items(), 1):
        path = companion(out, f"table-{number}.parquet")
        path.write_bytes(table)
        places[name] = f"{path.parent.name}/{path.name}"
    return "The tables are in a folder that must stay beside this notebook.", f"table_files = {places!r}"


def _assigned(code: str) -> set[str]:
    names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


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
