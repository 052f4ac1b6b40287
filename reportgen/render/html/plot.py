"""Marks on two axes as inline SVG, each linked to what it shows.

Places are shares of the chart's size, and text has a size of its own, so a chart reads at any width.
"""

from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup, escape

from reportgen.core.text import printable
from reportgen.render.html.axes import Axis, Tick

_WIDTH, _HEIGHT = 2000, 600
_SMALLEST = 5


class Mark(NamedTuple):
    x: tuple[float, float]
    y: tuple[float, float]
    text: str
    link: str
    style: str = ""


class Scale(NamedTuple):
    title: str
    ticks: list[Tick]


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def frame(label: str, across: Scale, up: Scale, content: Iterable[str]) -> Markup:
    """index-chart.js draws the same."""
    parts = [f'<div class="chart" role="img" aria-label="{escape(label)}"><svg>']
    for share, text in up.ticks:
        y = percent(1 - share)
        parts.append(f'<line x2="100%" y1="{y}" y2="{y}"/><text class="y" y="{y}">{escape(text)}</text>')
    parts += [f'<text class="x" x="{percent(share)}" y="100%">{escape(text)}</text>' for share, text in across.ticks]
    parts.append(f'<text class="x title" x="50%" y="100%">{escape(across.title)}</text>')
    parts.append(f'<text class="y title">{escape(up.title)}</text>')
    return Markup("".join([*parts, *content, "</svg></div>"]))


def plot(label: str, marks: list[Mark], across: Axis, up: Axis) -> Markup:
    across.fit([value for mark in marks for value in mark.x])
    up.fit([value for mark in marks for value in mark.y])
    start = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" preserveAspectRatio="none">'
    content = [start, *(_rectangle(mark, across, up) for mark in marks), "</svg>"]
    return frame(label, Scale(across.title, across.ticks()), Scale(up.title, up.ticks()), content)


def _rectangle(mark: Mark, across: Axis, up: Axis) -> str:
    left, right = (_WIDTH * across.share(value) for value in mark.x)
    bottom, top = (_HEIGHT * (1 - up.share(value)) for value in mark.y)
    width, height = max(right - left, _SMALLEST), max(bottom - top, _SMALLEST)
    style = f' class="{mark.style}"' if mark.style else ""
    return (
        f"<rect{style} x={(left + right - width) / 2:.0f} y={(top + bottom - height) / 2:.0f} width={width:.0f} "
        f'height={height:.0f} data-href="{mark.link}"><title>{escape(printable(mark.text))}</title></rect>'
    )
