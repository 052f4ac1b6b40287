"""How far one tensor's values are from another's, summed over any number of runs."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.core.record.verification import IDENTICAL_DB
from reportgen.formats.runner import Array

RUINED_DB = 10.0
"""Under this, little of a tensor is left."""
_SMALLEST_SAFE_SUM = 1e-20


def power(values: Array) -> float:
    """The sum of squares. It is NaN or infinite only if a value is."""
    flat = values.ravel()
    with np.errstate(all="ignore"):
        total = float(flat @ flat)
        if _SMALLEST_SAFE_SUM < total < math.inf or not flat.any():
            return total
        wide = flat.astype(np.float64)  # float32 squares overflow and vanish early
        return float(wide @ wide)


def decibels(signal: float, noise: float) -> float:
    if not noise:
        return IDENTICAL_DB
    ratio = 10 * (math.log10(signal) - math.log10(noise)) if signal else -IDENTICAL_DB
    return round(max(-IDENTICAL_DB, min(ratio, IDENTICAL_DB)), 2)


@dataclass
class Difference:
    signal: float = 0
    noise: float = 0
    undefined_expected: int = 0
    """How many expected values were NaN, or an infinity that the actual value was not."""
    undefined_actual: int = 0
    """How many actual values were not finite where the expected ones were."""

    def add(self, expected: Array, actual: Array) -> Array:
        """Returns the errors, with 0 where there is none to measure."""
        expected, actual = expected.ravel(), actual.ravel()
        with np.errstate(all="ignore"):
            errors: Array = actual - expected
        signal, noise = power(expected), power(errors)
        if not math.isfinite(signal + noise):
            is_finite = np.isfinite(expected)
            self.undefined_expected += int(np.count_nonzero(~is_finite & (expected != actual)))
            self.undefined_actual += int(np.count_nonzero(is_finite & ~np.isfinite(errors)))
            errors = np.where(np.isfinite(errors), errors, 0)
            signal, noise = power(expected[is_finite]), power(errors)
        self.signal += signal
        self.noise += noise
        return errors

    @property
    def sqnr_db(self) -> float | None:
        return None if self.undefined_expected or self.undefined_actual else decibels(self.signal, self.noise)


def distance(one: Array, other: Array) -> float:
    """0 for equal values, about 1 for unrelated ones, and at most 2."""
    if one.size != other.size or (one.dtype.kind == "S") != (other.dtype.kind == "S"):
        return 2
    if one.dtype.kind == "S":
        return float(np.mean(one.ravel() != other.ravel())) if one.size else 0
    first, second = (np.nan_to_num(numbers(array), nan=0, posinf=0, neginf=0) for array in (one, other))
    return power(first - second) / (power(first) + power(second) or 1)


def numbers(array: Array) -> Array:
    """Flat, as float64. A complex value becomes two."""
    if array.dtype.kind == "c":
        return array.astype(np.complex128).ravel().view(np.float64)
    return array.astype(np.float64).ravel()
