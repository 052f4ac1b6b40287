"""Axes: where a value falls between their ends, and which values to mark."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

_FINE_STEPS = 16

_LABEL_SHARE = 0.07
"""Of a chart's height, what one label takes."""


class Tick(NamedTuple):
    share: float
    text: str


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

    def ticks(self) -> list[Tick]:
        return [Tick(round(self.share(value), 4), self.spell(value)) for value in self.marked_values()]

    def marked_values(self) -> list[float]:
        step = self.round_step((self.high - self.low) / 6)
        return [step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]

    def round_step(self, rough: float) -> float:
        unit: float = self.base ** math.floor(math.log(rough, self.base))
        return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)


class CloseAxis(Axis):
    """Linear, from the round number below the values to the one above them."""

    step = 1.0

    def fit(self, values: Sequence[float]) -> None:
        low, high = min(values), max(values)
        self._fit_to(low, high, (high - low or abs(high) / 10 or 1) / _FINE_STEPS)
        # Where neighbouring marks would read the same.
        while len({tick.text for tick in self.ticks()}) < len(self.marked_values()):
            self._fit_to(low, high, 2 * self.step)

    def _fit_to(self, low: float, high: float, rough_step: float) -> None:
        self.step = self.round_step(rough_step)
        self.low = (math.ceil(low / self.step) - 1) * self.step
        self.high = (math.floor(high / self.step) + 1) * self.step
        if low >= 0:
            self.low = max(self.low, 0)

    def marked_values(self) -> list[float]:
        return [self.step * count for count in range(round(self.low / self.step), round(self.high / self.step) + 1)]


class LogAxis(Axis):
    most_ticks = 7

    def position(self, value: float) -> float:
        return math.log(value, self.base)

    def fit(self, values: Sequence[float]) -> None:
        self.low = math.floor(self.position(min(values)))
        self.high = max(math.ceil(self.position(max(values))), self.low + 1)

    def marked_values(self) -> list[float]:
        powers = range(int(self.low), int(self.high) + 1, math.ceil((self.high - self.low) / self.most_ticks))
        return [float(self.base) ** power for power in powers]


class FineLogAxis(LogAxis):
    """With a mark at every power, for a chart that shows only part of it."""

    most_ticks = 1000


class SignedLogAxis(Axis):
    """Linear near zero and logarithmic beyond, so that one huge range does not flatten the rest."""

    def position(self, value: float) -> float:
        return math.asinh(value)

    def marked_values(self) -> list[float]:
        sizes = [10.0**power for power in range(0, 60, math.ceil((self.high - self.low) / 22))]
        if self.share(1) - self.share(0) < _LABEL_SHARE:
            sizes.remove(1)
        return [value for value in (0, *sizes, *(-size for size in sizes)) if 0 <= self.share(value) <= 1]
