"""Files to typed Parquet, each read once."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from agent.errors import InputError
from agent.tables.types import Column, Dataset, Source, Table


def read_dataset(
    sources: Sequence[Source], cache: Path, progress: Callable[[str, float | None], None] | None = None
) -> Dataset:
    tables: list[Table] = []
    cache.mkdir(parents=True, exist_ok=True)
    for source in sources:
        if not source.path.is_file():
            raise InputError(f"{source.name} is not a file that exists.")
        folder = cache / hashlib.sha256(b"0" + source.path.read_bytes()).hexdigest()[:32]
        with FileLock(f"{folder}.lock"):
            if not (folder / "tables.json").exists():
                folder.mkdir(exist_ok=True)
                (folder / "tables.json").write_text(_read(source, folder).model_dump_json(), "utf-8")
        for table in Dataset.model_validate_json((folder / "tables.json").read_bytes()).tables:
            name = table.sheet or source.name.split(".")[0]
            tables.append(table.model_copy(update={"name": name, "file": source.name}))
    return Dataset(tables=tables)


def _read(source: Source, folder: Path) -> Dataset:
    import json

    import chardet
    import pandas as pd

    try:
        if source.name.lower().endswith((".xlsx", ".xls", ".ods")):
            frames = pd.read_excel(source.path, sheet_name=None, engine="calamine")
        else:
            encoding = chardet.detect(source.path.read_bytes())["encoding"]
            frames = {"": pd.read_csv(source.path, encoding=encoding, low_memory=False)}
    except ValueError as error:
        raise InputError(f"{source.name} cannot be read: {error}") from error
    tables = []
    for index, (sheet, frame) in enumerate(frames.items()):
        frame.columns = [str(name).strip() for name in frame.columns]
        columns = []
        for name in frame.columns:
            if frame[name].astype(str).str.match(r"\d{4}-\d\d-\d\d").all():
                frame[name] = pd.to_datetime(frame[name], format="ISO8601", utc=True).dt.tz_localize(None)
            kinds = {"i": "integer", "f": "number", "b": "boolean", "M": "date"}
            kind = kinds.get(frame[name].dtype.kind, "text")
            values = frame[name].dropna().astype(str) if kind == "date" else frame[name].dropna()
            counts = values.value_counts().index.tolist()
            ranged = kind in ("integer", "number", "date")
            columns.append(
                Column(
                    name=name,
                    type=kind,
                    missing=len(frame) - len(values),
                    distinct=len(counts),
                    minimum=min(counts, default=None) if ranged else None,
                    maximum=max(counts, default=None) if ranged else None,
                    values=counts if len(counts) <= 50 else counts[:5],
                )
            )
        path = folder / f"{index}.parquet"
        frame.to_parquet(path)
        sample = json.loads(frame.head().to_json(orient="records", date_format="iso"))
        tables.append(
            Table(
                name="",
                file="",
                sheet=sheet or None,
                path=path,
                rows=len(frame),
                columns=columns,
                sample=sample,
            )
        )
    return Dataset(tables=tables)
