"""Records each test and fit that the code makes, with the rows that it used and left out."""

import contextlib
import functools
import sys
from collections.abc import Callable
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from .. import wire
from .anomalies import AfterImport

_MOST = 12
_OF_COUNTS = ("chi2_contingency", "fisher_exact", "barnard_exact", "boschloo_exact", "chisquare")


class StatisticsRecorder:
    def __init__(self) -> None:
        self._found: dict[tuple[Any, ...], wire.Message] = {}
        hooks: dict[str, Callable[[ModuleType], None]] = {
            "scipy.stats": self._watch_tests,
            "statsmodels.stats.proportion": self._watch_tests,
            "statsmodels.stats.weightstats": self._watch_tests,
            "statsmodels.base.model": lambda module: self._watch(module.Results, "__init__", self._fitted),
            "sklearn.utils.validation": lambda module: self._watch(
                module, "_check_n_features", self._trained
            ),
        }
        for name, hook in hooks.items():
            sys.meta_path.insert(0, AfterImport(name, hook))
        self._watch(np, "polyfit", self._tested)

    def report(self) -> list[wire.Message]:
        return list(self._found.values())

    def _watch_tests(self, module: ModuleType) -> None:
        for name, value in list(vars(module).items()):
            is_own = isinstance(value, FunctionType) and value.__module__.startswith(module.__name__)
            if is_own and not name.startswith("_"):
                self._watch(module, name, self._tested)

    def _watch(self, owner: Any, name: str, see: Callable[..., None]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def watched(*args: Any, **kwargs: Any) -> Any:
            made = original(*args, **kwargs)
            with contextlib.suppress(Exception):
                see(sys._getframe(1), original, made, args, kwargs)
            return made

        setattr(owner, name, watched)

    def _note(self, frame: FrameType, method: str, rows: list[int], dropped: int = 0) -> None:
        key = frame.f_lineno, method, *rows[:10]
        if key in self._found or len(self._found) < _MOST:
            self._found[key] = {"line": key[0], "method": method[:100], "rows": rows[:10], "dropped": dropped}

    def _tested(
        self, frame: FrameType, call: Any, made: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        name = call.__name__
        is_test = hasattr(made, "pvalue") or not call.__module__.startswith("scipy")
        if frame.f_code.co_filename != wire.CODE_FILE or not is_test:
            return
        if name in _OF_COUNTS:
            self._note(frame, name, [int(np.nansum(np.asarray(args[0], float)))])
        elif "propor" in call.__module__ or name.endswith("from_stats") or name == "binomtest":
            trials = [kwargs[key] for key in ("nobs", "nobs1", "nobs2", "n") if key in kwargs]
            trials = trials or (
                list(args[1::2][:2]) if "2indep" in name else list(args[1:2]) * ("from" not in name)
            )
            self._note(frame, name, [int(count) for each in trials for count in np.ravel(each)])
        else:
            samples = [each for each in (*args, *kwargs.values()) if np.ndim(each) == 1]
            gaps = [
                int(pd.isna(each).sum()) * (kwargs.get("nan_policy") == "omit")
                for each in map(np.asarray, samples)
            ]
            self._note(
                frame, name, [len(each) - gap for each, gap in zip(samples, gaps, strict=True)], sum(gaps)
            )

    def _fitted(self, frame: FrameType, _: Any, __: Any, args: tuple[Any, ...], ___: dict[str, Any]) -> None:
        model = args[0].model
        if code := _fitting_frame(frame):
            dropped = len(getattr(model.data, "missing_row_idx", ()))
            self._note(code, type(model).__name__, [len(model.endog)], dropped)

    def _trained(
        self, frame: FrameType, _: Any, __: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        if kwargs.get("reset") and (code := _fitting_frame(frame)):
            self._note(code, type(args[0]).__name__, [int(args[1].shape[0])])


def _fitting_frame(frame: FrameType) -> FrameType | None:
    """The code's own frame, if it called a fit. A diagnostic makes fits that the code never sees."""
    names, outer = [frame.f_code.co_name], frame.f_back
    while outer and outer.f_code.co_filename != wire.CODE_FILE:
        names, outer = [*names[-2:], outer.f_code.co_name], outer.f_back  # wrappers may stand between
    return outer if any(name.startswith("fit") for name in names[-2:]) else None
