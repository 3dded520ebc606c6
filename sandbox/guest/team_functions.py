"""Imports the team's own functions from their mounted archive, and notes which of them are called."""

import functools
import importlib
import json
import sys
import traceback
import zipfile
from collections.abc import Callable
from pathlib import PurePath
from typing import Any


class NotLoaded(Exception):
    """Its arguments are the file, the line and the cause."""


def load(archive: str, called: list[str]) -> dict[str, Callable[..., Any]]:
    sys.path.append(archive)
    with zipfile.ZipFile(archive) as files:
        public, names = json.loads(files.read("public.json")), files.namelist()
    modules = {file: _imported(archive, file) for file in names if file.endswith(".py")}
    functions = {}
    for name, file in public.items():
        functions[name] = _noted(getattr(modules[file], name), name, called)
        setattr(modules[file], name, functions[name])  # for code that imports it
    return functions


def _imported(archive: str, file: str) -> Any:
    try:
        module = importlib.import_module(file.removesuffix(".py"))
    except BaseException as error:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if each.filename.startswith(archive)
        ]
        file, line = (PurePath(frames[-1].filename).name, frames[-1].lineno) if frames else (file, None)
        raise NotLoaded(file, line, f"{type(error).__name__}: {error}") from None
    if not str(getattr(module, "__file__", "")).startswith(archive):
        raise NotLoaded(file, None, "a library has that name, so rename the file")
    return module


def _noted(function: Callable[..., Any], name: str, called: list[str]) -> Callable[..., Any]:
    @functools.wraps(function)
    def noting(*args: Any, **kwargs: Any) -> Any:
        if name not in called:
            called.append(name)
        return function(*args, **kwargs)

    return noting
