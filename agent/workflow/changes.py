"""Tells what changed, where a result is one of the tables cleaned: rows dropped, values merged and lost."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from agent.messages import Message, clipped
from agent.tables.types import Table
from agent.workflow.context import Context
from agent.workflow.reading_effects import program_of
from agent.workflow.task import Attempt

if TYPE_CHECKING:
    import pandas as pd

_MOST_CELLS = 5_000_000
_SHARED = 2 / 3  # of the table's columns
_EXAMPLES = 6


def what_changed(context: Context, attempt: Attempt) -> list[Message]:
    """Nothing for a result that only picks or sorts rows: the method says that."""
    result, tables = attempt.result, program_of(context.asked, attempt).tables
    if not (
        attempt.execution
        and attempt.parquet
        and result
        and result.kind == "frame"
        and result.value
        and tables
    ):
        return []
    names = (
        set(result.value[0])
        if isinstance(result.value, list) and isinstance(result.value[0], dict)
        else set()
    )
    spelt = set(map(_spelling, names))
    table = max(tables, key=lambda each: sum(_spelling(column.name) in spelt for column in each.columns))
    shared = [column.name for column in table.columns if _spelling(column.name) in spelt]
    is_grouped = any(
        step.kind == "group" and step.rows_out == result.rows for step in attempt.execution.steps
    )
    if (
        is_grouped
        or len(shared) < max(_SHARED * len(table.columns), 2)
        or max(table.rows * len(table.columns), (result.rows or 0) * len(names)) > _MOST_CELLS
    ):
        return []
    import pandas as pd

    before, after = pd.read_parquet(table.path), pd.read_parquet(context.folder / attempt.parquet)
    after = after.rename(columns=_renamed(before, after))
    shared = [name for name in before if name in after]
    before, after = before[shared], after[shared]
    paired = _paired(before, after)
    old, new = paired or (before, after)
    told = [line for name in shared for line in _of_column(name, old[name], new[name], bool(paired))]
    is_pruned = any(step.kind in ("dropna", "drop_duplicates") for step in attempt.execution.steps)
    is_pruned |= len(before) > len(after) == len(before.drop_duplicates())  # as by SELECT DISTINCT
    return [_of_rows(table, len(after)), *told] if told or is_pruned else []


def _spelling(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _renamed(before: "pd.DataFrame", after: "pd.DataFrame") -> dict[str, str]:
    """The old name of each column that has a new one: by its letters, or else by its place."""
    gone = {_spelling(name): name for name in before if name not in after}
    names = {new: gone.pop(_spelling(new)) for new in after if new not in before and _spelling(new) in gone}
    by_place = zip(before, after, strict=True) if before.shape[1] == after.shape[1] else ()
    return names | {
        new: old for old, new in by_place if old in gone.values() and new not in {*before, *names}
    }


def _of_rows(table: Table, rows: int) -> Message:
    return Message(
        "changed.rows", name=table.name, before=table.rows, after=rows, dropped=max(table.rows - rows, 0)
    )


def _paired(before: "pd.DataFrame", after: "pd.DataFrame") -> "tuple[pd.DataFrame, pd.DataFrame] | None":
    """The two with the same row in each place, by a column that tells the rows apart and was left alone."""
    for name in before:
        keys = after[name]
        if (
            keys.is_unique
            and keys.dtype.kind != "f"
            and keys.dtype == before[name].dtype
            and keys.isin(before[name]).all()
        ):
            # Of rows with one key, the one that was kept is the most like it.
            both = before.merge(after, on=name, suffixes=("", "\0"))
            same = sum(
                _texts(both[each]).eq(_texts(both[f"{each}\0"])).astype(int)
                for each in before
                if each != name
            )
            best = (
                both.assign(**{"\0": same})
                .sort_values("\0", kind="stable")
                .drop_duplicates(name, keep="last")
            )
            return best[list(before)], best[
                [name if each == name else f"{each}\0" for each in before]
            ].set_axis(before.columns, axis=1)
    return None


def _texts(values: "pd.Series") -> "pd.Series":
    return values.astype("str").fillna("").str.removesuffix(".0")


def _of_column(name: str, before: "pd.Series", after: "pd.Series", is_paired: bool) -> Iterator[Message]:
    if not is_paired:
        gone, new = set(_texts(before)) - set(_texts(after)), set(_texts(after)) - set(_texts(before))
        counts = [(each.nunique(), each.isna().sum()) for each in (before, after)]
        if (new or (gone and len(before) == len(after))) and counts[0] != counts[1]:
            yield Message(
                "changed.values",
                name=name,
                before=before.nunique(),
                after=after.nunique(),
                missing_before=int(before.isna().sum()),
                missing_after=int(after.isna().sum()),
            )
        return
    is_lost = before.notna() & after.isna()
    changed = after.notna() & before.notna() & (_texts(before) != _texts(after))
    if changed.any():
        pairs = (_quoted(before[changed]) + " → " + _quoted(after[changed])).value_counts()
        # The rarest spellings are the likeliest to be mended wrongly, so both ends are shown.
        shown = list(dict.fromkeys([*pairs.index[: _EXAMPLES // 2], *pairs.index[-_EXAMPLES // 2 :]]))
        yield Message(
            "changed.merged",
            name=name,
            count=int(changed.sum()),
            before=before.nunique(),
            after=after.nunique(),
            examples=shown,
        )
    if is_lost.any():
        examples = _quoted(before[is_lost]).value_counts().index[:_EXAMPLES].tolist()
        yield Message("changed.lost", name=name, count=int(is_lost.sum()), examples=examples)
    if filled := int((before.isna() & after.notna()).sum()):
        yield Message("changed.filled", name=name, count=filled)


def _quoted(values: "pd.Series") -> "pd.Series":
    return _texts(values).map(lambda text: f"'{clipped(text, 40)}'")
