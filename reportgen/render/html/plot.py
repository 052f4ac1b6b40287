"""Rectangles on two axes as inline SVG, each linked to what it shows."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from reportgen.core.text import printable

_WIDTH, _HEIGHT = 640, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 14, 10, 40


class Mark(NamedTuple):
    x: tuple[float, float]
    y: tuple[float, float]
    text: str
    link: str
    style: str = "plain"


class Axis:
    """Linear, from zero."""

    def __init__(self, title: str, spell: Callable[[float], str] = "{:g}".format, base: int = 10) -> None:
        self.title = title
        self.spell = spell
        self.base = base
        self.low, self.high = 0.0, 1.0

    def position(self, value: float) -> float:
        return value

    def fit(self, values: Sequence[float]) -> None:
        self.low = self.position(min(0, *values))
        self.high = max(self.position(max(values)), self.low + 1e-9)

    def share(self, value: float) -> float:
        return (self.position(value) - self.low) / (self.high - self.low)

    def ticks(self) -> list[float]:
        rough = (self.high - self.low) / 6
        unit = self.base ** math.floor(math.log(rough, self.base))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        return [step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


class LogAxis(Axis):
    def position(self, value: float) -> float:
        return math.log(value, self.base)

    def fit(self, values: Sequence[float]) -> None:
        self.low = math.floor(self.position(min(values)))
        self.high = max(math.ceil(self.position(max(values))), self.low + 1)

    def ticks(self) -> list[float]:
        powers = range(int(self.low), int(self.high) + 1, math.ceil((self.high - self.low) / 7))
        return [float(self.base) ** power for power in powers]


class SignedLogAxis(Axis):
    """Linear near zero and logarithmic beyond, so that one huge range does not flatten the rest."""

    def position(self, value: float) -> float:
        return math.asinh(value)

    def ticks(self) -> list[float]:
        sizes = [10.0**power for power in range(0, 60, math.ceil((self.high - self.low) / 22))]
        return [tick for tick in (0, *sizes, *(-size for size in sizes)) if 0 <= self.share(tick) <= 1]


def plot(label: str, marks: list[Mark], across: Axis, up: Axis, smallest: float = 1.5) -> Markup:
    across.fit([value for mark in marks for value in mark.x])
    up.fit([value for mark in marks for value in mark.y])

    def x(value: float) -> float:
        return _LEFT + across.share(value) * (_WIDTH - _LEFT - _RIGHT)

    def y(value: float) -> float:
        return _HEIGHT - _BOTTOM - up.share(value) * (_HEIGHT - _BOTTOM - _TOP)

    parts = [f'<svg class="chart" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">']
    for tick in up.ticks():
        parts.append(f'<path class="grid" d="M{_LEFT} {y(tick):.0f}H{_WIDTH - _RIGHT}"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y(tick) + 4:.0f}" text-anchor="end">{up.spell(tick)}</text>')
    for tick in across.ticks():
        parts.append(
            f'<text x="{min(x(tick), _WIDTH - 22):.0f}" y="{_HEIGHT - _BOTTOM + 16}" text-anchor="middle">'
            f"{across.spell(tick)}</text>"
        )
    parts.append(f'<text x="{(_WIDTH + _LEFT) // 2}" y="{_HEIGHT - 4}" text-anchor="middle">{across.title}</text>')
    parts.append(
        f'<text transform="translate(11 {(_HEIGHT - _BOTTOM) // 2}) rotate(-90)" text-anchor="middle">{up.title}</text>'
    )
    for mark in marks:
        width, height = max(x(mark.x[1]) - x(mark.x[0]), smallest), max(y(mark.y[0]) - y(mark.y[1]), smallest)
        left, top = (x(mark.x[0]) + x(mark.x[1]) - width) / 2, (y(mark.y[0]) + y(mark.y[1]) - height) / 2
        parts.append(
            f'<rect class="mark {mark.style}" x="{left:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}" '
            f'data-href="{mark.link}"><title>{escape(printable(mark.text))}</title></rect>'
        )
    return Markup("".join(parts) + "</svg>")
