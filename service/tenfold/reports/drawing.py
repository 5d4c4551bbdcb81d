"""Charts to SVG and PNG, by Vega-Lite. Drawing holds the interpreter, so the server does it in a worker."""

import json
from typing import Any, Literal

import vl_convert

from tenfold.reports.report import Chart
from tenfold.reports.wording import wrapped

Format = Literal["svg", "png", "json"]


def _heading(chart: Chart) -> dict[str, Any]:
    """What the page says around a chart, for one that is shown without it."""
    subtitle = [*wrapped(chart.about, 66), *wrapped(chart.caption, 66)]
    return {"title": {"text": wrapped(chart.title, 48), "subtitle": subtitle}, "description": chart.caption.strip()}


def draw(chart: Chart, format: Format, *, titled: bool = True) -> bytes:
    spec = json.dumps(chart.spec | (_heading(chart) if titled else {}))
    if format == "json":
        return spec.encode()
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return vl_convert.svg_to_png(svg, scale=2) if format == "png" else svg.encode()
