"""Conversions that run in a process of their own, since a file can make them crash or take without end.

python converting.py KIND SOURCE TARGET
"""

import subprocess
import sys
from pathlib import Path

_TIMEOUT_S = 300
_MEMORY_BYTES = 8 * 2**30


def convert(kind: str, source: Path, target: Path) -> bool:
    """`formulas` gives an xlsx file with their results; `dta` and `sav` give Parquet."""
    command = [sys.executable, "-P", __file__, kind, str(source), str(target)]
    try:
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_S, check=True)
    except subprocess.SubprocessError:
        return False
    return True


def _calculate(source: str, target: str) -> None:
    import formualizer

    Path(target).write_bytes(formualizer.recalculate_xlsx_bytes(Path(source).read_bytes())["bytes"])


def _label(kind: str, source: str, target: str) -> None:
    """A column whose every value has a label holds the labels. The other form stands beside it."""
    import pyarrow as pa
    import pyarrow.parquet as pq
    import pyreadstat

    read = pyreadstat.read_dta if kind == "dta" else pyreadstat.read_sav
    frame, about = read(source)
    # A code that stands for no answer is missing among the numbers, and keeps its label.
    answers = read(source, user_missing=True)[0]
    columns = []
    for name, values in frame.items():
        if values.dtype.kind == "f" and (values.dropna() % 1 == 0).all() and values.abs().max() < 2**53:
            values = values.astype("Int64")
        elif values.dtype == "str":
            values = values.mask(values == "")
        forms = {name: values}
        labels = answers[name].astype(object).map(about.variable_value_labels.get(name, {})).astype("str")
        if values.count() and labels[values.notna()].notna().all():
            forms = {name: labels, f"{name} code": values}
        elif labels.count():
            forms[f"{name} label"] = labels.fillna(values.astype("str"))
        described = {"label": about.column_names_to_labels.get(name) or ""}
        columns += [(title, pa.Array.from_pandas(form), described) for title, form in forms.items()]
    schema = pa.schema(pa.field(title, array.type, metadata=described) for title, array, described in columns)
    pq.write_table(pa.table([array for _, array, _ in columns], schema=schema), target)


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    if sys.argv[1] == "formulas":
        _calculate(*sys.argv[2:])
    else:
        _label(*sys.argv[1:])
