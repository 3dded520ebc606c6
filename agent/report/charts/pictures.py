"""Keeps a described chart in a run's folder, as its description and a picture of the same name."""

import hashlib
from functools import cache
from pathlib import Path
from types import ModuleType

from agent.messages import Language
from agent.report.charts.vega import vega_lite
from agent.report.fonts import CJK_FAMILY, cjk_folder
from sandbox.contract import DescribedChart

_INK, _SOFT = "#2b3440", "#5a6572"
_ON_PAPER = {
    "font": f"Liberation Sans, {CJK_FAMILY}",
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 15, "color": _INK, "offset": 12},
    "axis": {"labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": "normal", "gridColor": "#e6e9ed"}
    | {"labelColor": _SOFT, "titleColor": _INK, "domainColor": "#b8bfc7", "tickColor": "#b8bfc7"},
    "legend": {"labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": "normal", "symbolLimit": 40},
}


def store(chart: DescribedChart, folder: Path, language: Language) -> str:
    """The picture's name."""
    description = chart.model_dump_json().encode()
    picture = folder / f"{hashlib.sha256(description).hexdigest()[:16]}.png"
    if not picture.exists():
        folder.mkdir(parents=True, exist_ok=True)
        picture.with_suffix(".json").write_bytes(description)
        draft = picture.with_suffix(".part")
        draft.write_bytes(_draw(chart, language))
        draft.replace(picture)
    return picture.name


def description_of(picture: Path) -> DescribedChart | None:
    """None for a picture that matplotlib drew."""
    file = picture.with_suffix(".json")
    return DescribedChart.model_validate_json(file.read_bytes()) if file.exists() else None


def _draw(chart: DescribedChart, language: Language) -> bytes:
    spec = vega_lite(chart, language)
    spec.update(width=300 if chart.kind == "pie" else 600, padding=12)
    spec["config"] |= _ON_PAPER
    return bytes(_converter().vegalite_to_png(spec, scale=2, allowed_base_urls=[]))


@cache
def _converter() -> ModuleType:
    import vl_convert

    vl_convert.register_font_directory(cjk_folder())
    return vl_convert
