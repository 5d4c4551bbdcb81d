"""Vega-Lite specs. Each is narrow enough to read on a phone, and is empty where there is nothing to draw."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

from tenfold.reports.names import distinct
from tenfold.reports.wording import figure, number, text_width, wrapped
from tenfold.schemas import Estimate

Spec = dict[str, Any]

MOST_BARS = 15
MOST_LINES = 6
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
"""Okabe and Ito's colours, which colour-blind readers tell apart. Lines also differ by dashes or shapes."""
INK, GREY = "#1c2430", "#aab2bd"
_COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
_DASHES = ([1, 0], [7, 3], [2, 2], [9, 3, 2, 3], [4, 4], [12, 3])
_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")
_WIDTH, _HEIGHT, _ROW, _NAME = 400, 260, 38, 46
_LONGEST_NAME, _LINE_HEIGHT = 110, 15
_MOST_MARKED = 30
_TICKS = "abs(datum.value) >= 1e6 || (datum.value && abs(datum.value) < 1e-4) ? format(datum.value, '.4~e') : "
_AXIS = {"tickCount": 5, "labelExpr": _TICKS + "format(datum.value, ',.7~r')", "labelSeparation": 6}
_LISTED = _AXIS | {"tickCount": 12, "labelOverlap": "greedy"}
_WRAPPED = {"labelExpr": "split(datum.label, '\\n')", "labelLimit": 0}
_TEXT = {"labelFontSize": 13, "titleFontSize": 13, "labelColor": INK, "titleColor": INK, "titleFontWeight": "normal"}
_CONFIG = {
    "font": "Arial, Liberation Sans, sans-serif",
    "aria": False,
    "view": {"stroke": None},
    "axis": _TEXT | {"gridColor": "#e8ebef", "domainColor": GREY, "tickColor": GREY, "titlePadding": 8},
    "legend": _TEXT | {"orient": "bottom", "layout": {"bottom": {"direction": "vertical", "margin": 6}}},
    "text": {"fontSize": 13, "color": INK, "lineBreak": "\n", "lineHeight": _LINE_HEIGHT},
    "title": {"anchor": "start", "frame": "bounds", "fontSize": 15, "color": INK, "offset": 10, "subtitleFontSize": 12},
}


class Point(NamedTuple):
    x: Any
    """A number, or a text for a setting such as null that has no place among numbers."""
    y: float | None
    lower: float | None = None
    upper: float | None = None

    @classmethod
    def at(cls, x: float | str, estimate: Estimate) -> "Point":
        return cls(x, estimate.value, estimate.lower, estimate.upper)


class Line(NamedTuple):
    name: str
    points: Sequence[Point]
    dashed: Sequence[Point] = ()
    """A companion in the same colour, such as the training error beside the test error."""
    colour: str | None = None

    @classmethod
    def of(cls, name: str, *columns: Sequence[float] | None) -> "Line":
        """From x, y and any bounds."""
        return cls(name, [Point(*point) for point in zip(*filter(None, columns), strict=True)])


DIAGONAL = [Point(0, 0), Point(1, 1)]


def _spec(height: float, *layers: Spec, **shared: Any) -> Spec:
    size = {"width": _WIDTH, "height": height, "autosize": {"type": "fit-x", "contains": "padding"}}
    schema = "https://vega.github.io/schema/vega-lite/v6.json"
    return {"$schema": schema, **size, **shared, "layer": list(layers), "config": _CONFIG}


def _layer(rows: Sequence[Mapping[str, Any]], mark: Spec, **encoding: Any) -> Spec:
    return {"data": {"values": rows}, "mark": mark, "encoding": encoding}


def _amount(field: str, title: str, **scale: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, "scale": {"zero": False, **scale}, "axis": _AXIS}


def _labels(names: Iterable[str]) -> list[str]:
    """Each name, broken into lines where it is long."""
    labels = distinct(names, _LONGEST_NAME)
    return [label if text_width(label) <= _NAME else "\n".join(wrapped(label, _NAME)) for label in labels]


def _widest(labels: Iterable[str]) -> int:
    return max(text_width(line) for label in labels for line in label.split("\n"))


def _keyed(names: Sequence[str], values: Sequence[Any], field: str = "name") -> Spec:
    """A channel that gives each name one of these values, with a legend that fits the width."""
    columns = max(1, _WIDTH // (50 + 7 * _widest(names)))
    legend = _WRAPPED | {"title": None, "columns": columns, "symbolSize": 130, "symbolOpacity": 1}
    scale = {"domain": names, "range": values[: len(names)]}
    return {"field": field, "type": "nominal", "scale": scale, "legend": legend if len(names) > 1 else None}


def _named_rows(names: Sequence[str], values: Sequence[str], *layers: Spec) -> Spec:
    """Each row has its name and its value on a line above it, which leaves long names the whole width."""
    y = {"field": "name", "type": "nominal", "scale": {"domain": names}, "axis": None}
    rows = [{"name": name, "text": text} for name, text in zip(names, values, strict=True)]
    above = {"expr": f"-10 - {_LINE_HEIGHT} * (length(split(datum.name, '\\n')) - 1)"}
    left = _layer(rows, {"type": "text", "align": "left", "dy": above}, x={"value": 0}, text={"field": "name"})
    right = _layer(rows, {"type": "text", "align": "right", "dy": -10}, x={"value": "width"}, text={"field": "text"})
    halos = [text | {"mark": text["mark"] | {"stroke": "white", "strokeWidth": 4}} for text in (left, right)]
    row = _ROW + 1.5 * _LINE_HEIGHT * max(name.count("\n") for name in names)
    return _spec(row * len(names), *layers, *halos, left, right, encoding={"y": y})


def intervals(
    estimates: Sequence[tuple[str, Estimate]], title: str, reference: float | None = None, pick: str | None = None
) -> Spec:
    """A dot and a bar for each of the first estimates, and for the `pick` wherever it stands."""
    known = [(name, each) for name, each in estimates if each.value is not None]
    picked = [pair for pair in known[MOST_BARS:] if pair[0] == pick]
    if not (known := known[: MOST_BARS - len(picked)] + picked):
        return {}
    names = _labels(f"{name} (the pick)" if name == pick else name for name, _ in known)
    rows = [
        {"name": name, "value": each.value, "lower": each.lower, "upper": each.upper}
        for name, (_, each) in zip(names, known, strict=True)
    ]
    bounded, arrows = _cut_short(rows, reference)
    x, mark = _amount("value", title, padding=8), {"color": BLUE, "yOffset": 7}
    layers = [
        _layer(bounded, mark | {"type": "bar", "size": 3}, x=x | {"field": "start"}, x2={"field": "end"}),
        _layer(rows, mark | {"type": "circle", "size": 100, "opacity": 1}, x=x),
    ]
    for side, ends in arrows.items():
        head = {"type": "point", "shape": f"triangle-{side}", "filled": True, "size": 120, "opacity": 1}
        layers += [_layer(ends, mark | head, x=x)] if ends else []
    if reference is not None:
        rule = {"type": "rule", "color": VERMILION, "strokeDash": [4, 3]}
        layers.insert(0, _layer([{"value": reference}], rule, x=x, y=None))
    return _named_rows(names, [figure(each)[0] for _, each in known], *layers)


def _cut_short(rows: list[Spec], reference: float | None) -> tuple[list[Spec], dict[str, list[Spec]]]:
    """The bars, and arrowheads by side. As in a forest plot, one so long that it would squash the rest is cut."""
    if not (bars := [row for row in rows if None not in row.values() and row["lower"] < row["upper"]]):
        return [], {}
    marked = [row["value"] for row in rows] + ([] if reference is None else [reference])
    reach = max(max(marked) - min(marked), 2 * median(row["upper"] - row["lower"] for row in bars))
    left, right = min(marked) - reach, max(marked) + reach
    arrows = {
        "left": [{"name": row["name"], "value": left} for row in bars if row["lower"] < left],
        "right": [{"name": row["name"], "value": right} for row in bars if row["upper"] > right],
    }
    return [row | {"start": max(row["lower"], left), "end": min(row["upper"], right)} for row in bars], arrows


def stacks(bars: Sequence[tuple[str, Estimate, Mapping[str, float]]], colours: Mapping[str, str], title: str) -> Spec:
    """Each of the first totals as a bar of its parts, with its interval. A part below zero takes no room."""
    if not (bars := bars[:MOST_BARS]):
        return {}
    names = _labels(name for name, _, _ in bars)
    pieces, bounds = [], []
    for name, (_, total, parts) in zip(names, bars, strict=True):
        start = 0.0
        for part, value in parts.items():
            pieces.append({"name": name, "part": part, "start": start, "end": (start := start + max(value, 0))})
        if total.lower is not None and total.upper is not None:
            bounds.append({"name": name, "start": total.lower, "end": total.upper})
    used = [part for part in colours if any(piece["part"] == part for piece in pieces)]
    span = {"x": _amount("start", title, zero=True), "x2": {"field": "end"}}
    bar = {"type": "bar", "size": 16, "yOffset": 7, "stroke": "white"}
    return _named_rows(
        names,
        [figure(total)[0] for _, total, _ in bars],
        _layer(pieces, bar, **span, color=_keyed(used, [colours[part] for part in used], "part")),
        _layer(bounds, {"type": "bar", "size": 2, "yOffset": 7, "color": INK}, **span),
    )


def lines(
    series: Sequence[Line],
    x_title: str,
    y_title: str,
    *,
    joined: bool = True,
    dots: bool = True,
    unit: bool = False,
    steps: bool = False,
    x_span: Sequence[float] = (),
    y_span: Sequence[float] = (),
    guides: Sequence[Sequence[Point]] = (),
    marks: Sequence[Point] = (),
) -> Spec:
    """The first lines with their bands. `unit` fixes both axes at 0 to 1; `guides` and `marks` are grey."""
    if not (series := [line for line in series if any(point.y is not None for point in line.points)][:MOST_LINES]):
        return {}
    names = _labels(line.name for line in series)
    solid = _rows(names, [line.points for line in series])
    dashed = _rows(names, [line.dashed for line in series])
    if unit:
        x_span = y_span = [0, 1]
    x = _amount("x", x_title, domain=x_span) if x_span else _x_axis([row["x"] for row in solid], x_title, joined)
    y = _amount("y", y_title, **{"domain": y_span} if y_span else {"padding": 6})
    colours = [line.colour or colour for line, colour in zip(series, _COLOURS, strict=False)]
    drawn = {"x": x, "y": y, "color": _keyed(names, colours)}
    path = {"order": {"field": "step", "type": "quantitative"}}
    line = {"type": "line", "interpolate": "step-before" if steps else "linear"}
    marked = not joined or (dots and max(len(each.points) for each in series) <= _MOST_MARKED)
    band = {"type": "area", "opacity": 0.14} if joined else {"type": "rule"}
    bounded = [row for row in solid if "lower" in row and "upper" in row]
    guide = line | {"interpolate": "linear", "color": GREY, "strokeWidth": 1}
    layers = [
        _layer(bounded, band, **drawn | {"y": y | {"field": "lower"}}, y2={"field": "upper"}),
        _layer(_rows(range(len(guides)), guides), guide, x=x, y=y, detail={"field": "name"}, **path),
        _layer(_rows([0], [marks]), {"type": "circle", "size": 45, "color": GREY, "opacity": 1}, x=x, y=y),
        _layer(dashed, line | {"strokeDash": [5, 4], "strokeWidth": 1.5}, **drawn, **path),
    ]
    if not marked:
        lone = _rows(names, [each.points if len(each.points) == 1 else () for each in series])
        layers.append(_layer(lone, {"type": "circle", "size": 120, "opacity": 1}, **drawn))
    if joined:
        dashes = {} if marked or dashed else {"strokeDash": _keyed(names, _DASHES)}
        layers.append(_layer(solid, line, **drawn, **path, **dashes))
    if marked:
        dot = {"type": "point", "filled": True, "size": 55, "opacity": 1 if joined or len(solid) < 100 else 0.45}
        layers.append(_layer(solid, dot, **drawn, shape=_keyed(names, _SHAPES)))
    # Only the last layer has a legend, so that its symbols show the dashes or shapes.
    kept = [layer for layer in layers if layer["data"]["values"]]
    for layer in kept[:-1]:
        if "color" in layer["encoding"]:
            layer["encoding"]["color"] = drawn["color"] | {"legend": None}
    return _spec(_HEIGHT, *kept, resolve={"scale": dict.fromkeys(("color", "shape", "strokeDash"), "independent")})


def _rows(names: Sequence[Any], series: Sequence[Sequence[Point]]) -> list[dict[str, Any]]:
    return [
        {"name": name, "step": step} | {key: value for key, value in point._asdict().items() if value is not None}
        for name, points in zip(names, series, strict=True)
        for step, point in enumerate(points)
        if point.y is not None
    ]


def _x_axis(xs: Sequence[Any], title: str, joined: bool) -> Spec:
    """Logarithmic where the values crowd at the left. Null, or 0 among such values, makes it one step for each."""
    values = sorted({x for x in xs if not isinstance(x, str)})
    words = list(dict.fromkeys(x for x in xs if isinstance(x, str)))
    above = [value for value in values if value > 0]
    crowded = joined and above and values[0] >= 0 and above[-1] >= max(20 * above[0], 3 * above[len(above) // 2])
    if words or (crowded and values[0] == 0):
        axis = {"labelAngle": 0, "labelOverlap": "greedy", "labelSeparation": 6, "grid": True}
        axis["labelExpr"] = "isNumber(datum.value) ? format(datum.value, '.3~g') : datum.value"
        scale = {"type": "point", "domain": [*values, *words], "padding": 0.3}
        return {"field": "x", "type": "ordinal", "title": f"{title} (evenly spaced)", "scale": scale, "axis": axis}
    if crowded and values[0] > 0:
        x = _amount("x", f"{title} (log scale)", type="log", nice=False, padding=10)
        return x | {"axis": _LISTED | {"values": _log_ticks(values[0], values[-1])}}
    x = _amount("x", title, nice=False, padding=10)
    few = len(values) <= 6 and all(float(value).is_integer() for value in values)
    return x | {"axis": _LISTED | {"values": values}} if few else x


def _log_ticks(low: float, high: float) -> list[float]:
    ticks = [float(f"{digit}e{power}") for power in range(-30, 31) for digit in ((1, 3) if high < 1e3 * low else (1,))]
    return [tick for tick in ticks if low <= tick <= high]


def heat_map(labels: Sequence[str], counts: Sequence[Sequence[float]], totals: Sequence[float]) -> Spec:
    """A confusion matrix, shaded by each cell's share of its true class.

    Where the names do not fit under the columns, the rows are numbered and the columns carry only those numbers.
    """
    truths = guesses = _labels(labels)
    if _widest(truths) > 3 and (7 * _widest(truths) + 6) * (len(labels) + 1) > _WIDTH - 30:
        guesses = [str(place) for place in range(1, len(labels) + 1)]
        truths = _labels((f"{label} ({place})" for label, place in zip(labels, guesses, strict=True)))
    rows = [
        {"truth": truth, "guess": guess, "text": number(value) if value else "", "share": value / total if total else 0}
        for truth, row, total in zip(truths, counts, totals, strict=True)
        for guess, value in zip(guesses, row, strict=True)
    ]
    cell = max(26, 6 + 7 * max(len(str(row["text"])) for row in rows))
    lines = 1 + max(name.count("\n") for name in truths)
    middle = {"expr": f"{-_LINE_HEIGHT / 2} * (length(split(datum.value, '\\n')) - 1)"}
    beside = _WRAPPED | {"labelLineHeight": _LINE_HEIGHT, "labelOffset": middle, "maxExtent": _WIDTH}
    x_title = "Predicted class" if guesses is truths else "Predicted class, by its number"
    x = {"field": "guess", "title": x_title, "scale": {"domain": guesses}, "axis": {"labelAngle": 0}}
    y = {"field": "truth", "title": "True class", "scale": {"domain": truths}, "axis": beside}
    shade = {"field": "share", "type": "quantitative", "scale": {"domain": [0, 1], "range": ["#f3f7fb", "#08508c"]}}
    ink = {"condition": {"test": "datum.share > 0.65", "value": "white"}, "value": INK}
    return _spec(
        max(_HEIGHT - 40, (8 + _LINE_HEIGHT * lines) * len(labels)),
        {"mark": {"type": "rect", "stroke": "white"}, "encoding": {"color": shade | {"legend": None}}},
        {"mark": {"type": "text"}, "encoding": {"text": {"field": "text"}, "color": ink}},
        data={"values": rows},
        encoding={"x": x | {"type": "nominal"}, "y": y | {"type": "nominal"}},
        width=max(_WIDTH, 40 + round(6.5 * _widest(truths)) + cell * len(labels)),
    )
