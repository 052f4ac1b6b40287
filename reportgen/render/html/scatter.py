"""The index's chart of two figures. This places each model on each axis, and index-chart.js picks two."""

import math
from collections.abc import Callable, Collection, Iterator

from markupsafe import Markup, escape
from msgspec import Struct

from reportgen.core.text import printable
from reportgen.render.html.axes import CloseAxis, FineLogAxis, Tick
from reportgen.render.html.plot import Scale, frame, percent

_WIDEST_LINEAR_RATIO = 30
_MOST_TICKS = 8
# The room that a label takes, as shares of the chart.
_LABEL_WIDTH, _LABEL_HEIGHT = 0.18, 0.045


class Dimension(Struct, frozen=True):
    key: str
    label: str
    scale: Scale
    places: dict[str, float]
    """By source. A model that lacks the figure has none."""
    qualified: Collection[str] = ()
    """The models whose figure holds only under some condition."""


class Point(Struct, frozen=True):
    source: str
    label: str
    page: str
    style: str


class Scatter(Struct, frozen=True):
    dimensions: list[Dimension]
    across: Dimension
    up: Dimension
    svg: Markup


def dimension(key: str, label: str, values: dict[str, float], spell: Callable[[float], str], base: int) -> Dimension:
    positive = {source: value for source, value in values.items() if value > 0}
    is_wide = bool(positive) and max(positive.values()) > _WIDEST_LINEAR_RATIO * min(positive.values())
    if is_wide and min(values.values()) >= 0:
        axis: CloseAxis | FineLogAxis = FineLogAxis(f"{label}, log scale", spell, base)
        values = positive
    else:
        axis = CloseAxis(label, spell, base)
    axis.fit(list(values.values()))
    places = {source: round(axis.share(value), 4) for source, value in values.items()}
    return Dimension(key, label, Scale(printable(axis.title), axis.ticks()), places)


def scatter(dimensions: list[Dimension], across: Dimension, up: Dimension, points: list[Point]) -> Scatter:
    svg = frame(
        f"{up.label} against {across.label}", _thinned(across.scale), _thinned(up.scale), _dots(across, up, points)
    )
    return Scatter(dimensions, across, up, svg)


def _thinned(scale: Scale) -> Scale:
    ticks: list[Tick] = scale.ticks[:: math.ceil(len(scale.ticks) / _MOST_TICKS)]
    return Scale(scale.title, ticks)


def _dots(across: Dimension, up: Dimension, points: list[Point]) -> Iterator[str]:
    """For readers without scripts. A label is left out where it would run into another."""
    labelled: list[tuple[float, float]] = []
    for point in points:
        if point.source not in across.places or point.source not in up.places:
            continue
        x, y = across.places[point.source], 1 - up.places[point.source]
        is_leftward = x > 1 - _LABEL_WIDTH
        start = x - _LABEL_WIDTH if is_leftward else x
        label = ""
        if all(abs(start - left) > _LABEL_WIDTH or abs(y - top) > _LABEL_HEIGHT for left, top in labelled):
            labelled.append((start, y))
            side = 'dx="-9" text-anchor="end"' if is_leftward else 'dx="9"'
            label = f'<text x="{percent(x)}" y="{percent(y)}" dy="4" {side}>{escape(printable(point.label))}</text>'
        doubt = " qualified" if point.source in across.qualified or point.source in up.qualified else ""
        yield (
            f'<g class="mark {point.style}{doubt}"><title>{escape(printable(point.source))}</title>'
            f'<circle cx="{percent(x)}" cy="{percent(y)}" r="5"/>{label}</g>'
        )
