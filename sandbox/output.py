"""Check what comes out of a sandbox. All of it may have been written by the code."""

import io
from typing import Any

from pydantic import TypeAdapter

from sandbox.contract import Cap, DescribedChart, Execution, Failure, Outcome, Output, Result
from sandbox.guest import wire
from sandbox.guest.limits import Limits

_MAX_CELLS = wire.MAX_UNPACKED_BYTES // 8


def stopped(outcome: Outcome, limits: Limits, line: int | None = None, **known: Any) -> Output:
    failure = Failure(type=outcome, message=limits.explain(outcome), line=line)
    return Output(Execution(outcome=outcome, failure=failure, **known))


def read_output(ending: wire.Message, blobs: list[bytes], limits: Limits) -> Output:
    known = {"stdout": ending["stdout"], "seconds": ending["seconds"]}
    if ending["stopped"]:
        return stopped(ending["stopped"], limits, ending["line"], **known)
    try:
        return _read_report(blobs, limits, known)
    except Exception:  # whatever a parser makes of bytes that the code tampered with
        return stopped("crashed", limits, **known)


def read_caps(blobs: list[bytes]) -> list[Cap]:
    return TypeAdapter(list[Cap]).validate_python(wire.unpack(io.BytesIO(blobs[0]).read)[0]["caps"])


def _read_report(blobs: list[bytes], limits: Limits, known: dict[str, Any]) -> Output:
    blob, *long_output = blobs
    report, files = wire.unpack(io.BytesIO(blob).read)
    execution = Execution.model_validate({**report, **known})
    execution.model_dump_json()  # refuses text that cannot be stored
    if execution.outcome == "cancelled" or (execution.outcome == "error" and execution.failure is None):
        raise ValueError("not the code's to say")
    if execution.outcome not in ("ok", "error"):
        line = execution.failure.line if execution.failure else None
        return stopped(execution.outcome, limits, line, steps=execution.steps, **known)
    images, tables = files[: len(execution.charts)], files[len(execution.charts) :]
    if len(images) != len(execution.charts) or len(images) > wire.MAX_CHARTS or len(tables) > 1:
        raise ValueError("the files do not match the report")
    images = [
        _checked_description(image) if chart.described else _checked_png(image)
        for chart, image in zip(execution.charts, images, strict=True)
    ]
    if tables and not _parquet_fits(tables[0]):
        return stopped("result_too_large", limits, **known)
    if execution.outcome == "ok" and execution.result is None and (text := execution.stdout.strip()):
        execution.result = Result(source="printed", kind="scalar", value=text)
        if long_output:
            lines = long_output[0].decode(errors="replace").removesuffix("\n").split("\n")
            execution.result.truncated, execution.result.rows = True, len(lines)
            tables = [_lines_as_parquet(lines)]
    return Output(execution, tuple(images), tables[0] if tables else None)


def _lines_as_parquet(lines: list[str]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    sink = io.BytesIO()
    pq.write_table(pa.table({"result": lines}), sink)
    return sink.getvalue()


def _checked_description(data: bytes) -> bytes:
    """Written afresh, so that it holds nothing that was not checked."""
    if len(data) > wire.MAX_IMAGE_BYTES:
        raise ValueError("the chart is too large")
    return DescribedChart.model_validate_json(data).model_dump_json().encode()


def _checked_png(data: bytes) -> bytes:
    from PIL import PngImagePlugin

    with PngImagePlugin.PngImageFile(io.BytesIO(data)) as image:
        if len(data) > wire.MAX_IMAGE_BYTES or max(image.size) > wire.MAX_IMAGE_SIDE:
            raise ValueError("the image is too large")
        image.verify()
    return data


def _parquet_fits(data: bytes) -> bool:
    """Whether it is small enough to unpack on the host. Raises unless it is Parquet with flat columns."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(pa.BufferReader(data))
    schema = metadata.schema.to_arrow_schema()
    if schema.metadata or any(pa.types.is_nested(field.type) or field.metadata for field in schema):
        raise ValueError("the table is not plain")
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    return (
        len(data) <= wire.MAX_PARQUET_BYTES
        and sum(group.total_byte_size for group in groups) <= wire.MAX_UNPACKED_BYTES
        and sum(group.num_rows for group in groups) * metadata.num_columns <= _MAX_CELLS
    )
