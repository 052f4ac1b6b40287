"""Does an output follow the samples? Each value may be close to the reference's, and yet the same for all of them."""

import numpy as np

from reportgen.execute.difference import decibels
from reportgen.formats.runner import Array

_FEWEST_SAMPLES = 8
_MOST_QUANTITIES = 16
_MOSTLY = 0.9
_LOST_DB = 3.0
_SMALLEST_SPREAD_IN_STEPS = 4
_SMALLEST_SPREAD_DB = 40.0
_FLAT_DB = 25.0


def is_drowned(signal: float, spread: float, noise: float, step_power: float) -> bool:
    """All are sums of squares. A spread that is all but none, against the signal or the steps, tells nothing."""
    is_telling = spread > _SMALLEST_SPREAD_IN_STEPS**2 * step_power and decibels(signal, spread) < _SMALLEST_SPREAD_DB
    return is_telling and decibels(spread, noise) < _LOST_DB


class _Moments:
    """Of each position, over the samples."""

    def __init__(self, size: int) -> None:
        self.sums, self.squares = np.zeros(size), np.zeros(size)

    def add(self, rows: Array) -> None:
        self.sums += rows.sum(axis=0)
        self.squares += np.einsum("ij,ij->j", rows, rows)

    def spread(self, samples: int) -> Array:
        return np.asarray(np.maximum(self.squares - self.sums**2 / samples, 0))


class Variation:
    def __init__(self, size: int) -> None:
        """`size` is that of one sample's output. Rounds of another size are passed over."""
        self._size, self._samples, self._peak = size, 0, 0.0
        self._values, self._errors = _Moments(size), _Moments(size)
        self._non_zeros = np.zeros(size, int)

    def add(self, expected: Array, errors: Array, samples: int) -> None:
        if expected.size != samples * self._size or not np.isfinite(expected).all():
            return
        rows = expected.reshape(samples, -1)
        self._values.add(rows)
        self._errors.add(errors.reshape(samples, -1))
        self._non_zeros += np.count_nonzero(rows, axis=0)
        self._peak = max(self._peak, float(np.abs(rows).max()))
        self._samples += samples

    def is_lost(self, step: float) -> bool:
        """As when a model gives the average face's landmarks for every face."""
        if self._samples < _FEWEST_SAMPLES:
            return False
        signal, spread, noise = (float(powers.sum()) for powers in self._powers())
        return is_drowned(signal, spread, noise, self._samples * self._size * step**2)

    def is_flat(self) -> bool:
        """Whether the reference gives all but the same for every sample."""
        if self._samples < _FEWEST_SAMPLES:
            return False
        signal, spread, _ = (float(powers.sum()) for powers in self._powers())
        return signal > 0 and decibels(signal, spread) > _FLAT_DB

    def lost_positions(self, step: float) -> list[int]:
        """A few regressed quantities may differ in scale, and the large ones then hide the loss of a small one.

        That is not so of probabilities and of features, which are often all but zero and no worse for being rounded.
        """
        if self._samples < _FEWEST_SAMPLES or self._size > _MOST_QUANTITIES or self._peak <= 1:
            return []
        signal, spread, noise = self._powers()
        return [
            at
            for at in range(self._size)
            if self._non_zeros[at] > _MOSTLY * self._samples
            and is_drowned(signal[at], spread[at], noise[at], self._samples * step**2)
        ]

    def _powers(self) -> tuple[Array, Array, Array]:
        return self._values.squares, self._values.spread(self._samples), self._errors.spread(self._samples)
