"""What goes into a sandbox and what comes out. Code that fails is a result; a sandbox that fails raises."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from sandbox.guest import chart_rules

Progress = Callable[[str], None]

_LIBRARIES_MB = 192

Outcome = Literal[
    "ok",
    "error",
    "timed_out",
    "out_of_memory",
    "crashed",
    "exited",
    "too_many_processes",
    "scratch_full",
    "too_much_output",
    "result_too_large",
    "cancelled",
]


class SandboxError(Exception):
    """The sandbox itself failed. The message tells the user what to do."""


@dataclass(frozen=True)
class SandboxConfig:
    folder: Path  # for the sandbox's own files on the host
    kind: Literal["auto", "docker", "bubblewrap"] = "auto"
    memory_mb: int = 2048
    cpus: float = 2
    timeout_s: float = 60
    max_sandboxes: int = 4
    runtime: str | None = None
    base_image: str | None = None
    build_network: str | None = None
    docker_host: str | None = None
    functions: Path | None = None  # the folder of the team's own


@dataclass(frozen=True)
class TableFile:
    name: str
    path: Path  # Parquet, never changed once written
    is_functions: bool = False  # the archive of the team's functions, which is mounted last, as a table is


class Failure(BaseModel):
    """Why code did not finish. For a cap, `message` is our own words and holds no data."""

    type: str  # the exception's class, or the outcome
    message: str
    line: int | None = None


Colour = Annotated[str, Field(pattern="^#[0-9a-f]{6}$")]


class Highlight(BaseModel):
    column: str
    rows: list[int]
    fill: Colour | None = None
    color: Colour | None = None
    bold: bool = False


class NumberFormat(BaseModel):
    decimals: int = Field(ge=0, le=8)
    grouped: bool
    percent: bool  # 0.25 is shown as 25, before the suffix
    prefix: str = Field(pattern=r"^\D{0,8}$")
    suffix: str = Field(pattern=r"^\D{0,8}$")


class TableStyle(BaseModel):
    """What a pandas Styler gave one table of the result."""

    part: str = ""  # its key, in a dict
    highlights: list[Highlight] = []
    formats: dict[str, NumberFormat] = {}  # by column


class Result(BaseModel):
    source: Literal["variable", "expression", "printed"]
    kind: Literal["scalar", "list", "dict", "series", "frame"]
    value: JsonValue
    rows: int | None = None  # of the whole list, Series or DataFrame; the lines of a truncated print-out
    truncated: bool = False
    infinite: bool = False  # some null in `value` stands for infinity, which JSON cannot hold
    styles: list[TableStyle] = []


class Chart(BaseModel):
    title: str = ""
    blank: bool = False
    described: bool = False  # its file is a `DescribedChart`, and no picture


class ChartForm(BaseModel):
    """How a table is drawn."""

    kind: chart_rules.Kind
    x: str
    y: list[str]  # for a histogram, the weights, if any
    color: str | None = None
    palette: str = ""  # the user's choice


class DescribedChart(ChartForm):
    title: str = Field("", max_length=300)
    columns: dict[str, list[bool | int | float | str | None]]

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if len({len(values) for values in self.columns.values()}) != 1:
            raise ValueError("The columns differ in length.")
        if problem := chart_rules.problem(self.columns, self.kind, self.x, self.y, self.color):
            raise ValueError(problem)
        return self


class Step(BaseModel):
    """One operation that the code ran in pandas or in SQL, and that can lose or multiply rows."""

    kind: Literal["filter", "dropna", "drop_duplicates", "join", "group"]
    line: int
    expression: str = ""  # the source of the operation
    keys: list[str] = []  # join or group keys, where they have names
    rows_in: int
    rows_out: int  # for a group, the number of groups where known
    rows_lost: int = 0  # left rows that a join dropped, or rows with a missing group key
    right_rows: int = 0
    right_rows_lost: int = 0
    how: str = ""
    repeated_keys: Literal["", "left", "right", "both"] = ""
    query: int | None = None  # for a step in SQL, its place in `Execution.queries`
    offset: int | None = None  # and where in that text its first column, or the joined table, is named


class Query(BaseModel):
    """SQL as `sql()` received it."""

    line: int
    text: str


class Anomaly(BaseModel):
    """Something that went wrong without raising. `name` and `examples` may hold values from the data."""

    kind: Literal["conversion", "text_sum", "overflow", "lost_predictor", "collinear"]
    line: int
    name: str = ""  # of the column
    count: int = 0  # values lost, text columns added up, or predictors lost
    total: int = 0  # of how many; 0 where that is not known
    with_digits: int = 0  # lost values that hold a digit, and so are no mere placeholders
    examples: list[str] = []


class Statistic(BaseModel):
    """A test or a fit."""

    line: int
    method: str  # its name in its library
    rows: list[int] = []  # of each sample
    dropped: int = 0  # rows that it left out for a missing value


class Execution(BaseModel):
    outcome: Outcome
    failure: Failure | None = None
    result: Result | None = None
    stdout: str = ""
    warnings: list[Failure] = []
    charts: list[Chart] = []
    steps: list[Step] = []
    queries: list[Query] = []
    anomalies: list[Anomaly] = []
    statistics: list[Statistic] = []
    params: dict[str, str] = {}  # the value that each had, as text
    replaced: list[str] = []  # the defaults of those that were set to something else
    functions: list[str] = []  # of the team's, that it called
    functions_failed: bool = False  # to load; `failure` has the file as its type
    files_written: list[str] = []  # names in the working folder, which is wiped
    seconds: float = 0


@dataclass(frozen=True)
class Output:
    """An execution, and its files as checked bytes."""

    execution: Execution
    images: tuple[bytes, ...] = ()  # one for each chart: PNG, or a `DescribedChart` as JSON
    parquet: bytes | None = None  # the whole of a result that is a table or is truncated
    function_sources: dict[str, str] = field(default_factory=dict)  # behind those that it called, by file


class Cap(BaseModel):
    """Whether a limit really holds, as probed from inside."""

    name: str
    holds: bool
    detail: str


class Probe(BaseModel):
    kind: Literal["docker", "bubblewrap"]
    version: str  # changes with the image or the guest
    caps: list[Cap]


def fits_in_memory(paths: Sequence[Path], memory_mb: int) -> list[bool]:
    """Which tables a sandbox loads as DataFrames. The code reaches the others through `sql()` alone.

    Tables get a third of what the libraries leave, in order: the rest is for the copies that analysis makes.
    """
    room = (memory_mb - _LIBRARIES_MB) * 2**20 / 3
    fits = []
    for path in paths:
        stat = path.stat()
        size = _loaded_bytes(path, (stat.st_size, stat.st_mtime_ns))
        fits.append(size <= room)
        room -= size if size <= room else 0
    return fits


@lru_cache(maxsize=256)
def _loaded_bytes(path: Path, version: tuple[int, int]) -> float:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**16) as file:
        metadata = file.metadata
        groups = range(metadata.num_row_groups)
        stored = sum(metadata.row_group(group).total_byte_size for group in groups)
        # Repeated text is stored once, so only decoded rows tell how wide a row is.
        sampled = sorted({*groups[:1], *groups[-1:], *groups[len(groups) // 2 :][:1]})
        samples = [next(file.iter_batches(512, [group], use_threads=False), None) for group in sampled]
        widths = [sum(max(8, c.nbytes / len(c) + 4) for c in rows.columns) for rows in samples if rows]
        return max(stored, metadata.num_rows * sum(widths) / max(1, len(widths)))
