"""A few values of each tensor, which are enough to tell whether two tensors are the same thing."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from reportgen.execute.layers.structure import Structure
from reportgen.execute.units import Grid, holds_reals, to_real
from reportgen.formats.runner import Array

_SKETCH_VALUES = 512
_UNROUNDED_WEIGHT = 0.001


@lru_cache(1024)
def _places(size: int) -> Array:
    return np.arange(size) if size <= _SKETCH_VALUES else np.random.default_rng(0).integers(0, size, _SKETCH_VALUES)


def sketches(side: Structure, runs: Sequence[Mapping[int, Array]]) -> dict[int, Array]:
    """Of the originals that hold real values. Tensors of one size are sketched at the same places."""
    found = {}
    for tensor in side.copies:
        described = side.tensors[tensor]
        if holds_reals(described) and all(tensor in run and run[tensor].size for run in runs):
            picked = [run[tensor].ravel()[_places(run[tensor].size)] for run in runs]
            if described.quantization is None or described.quantization.axis is None:
                real = to_real(described, np.concatenate(picked), np.float64)
                found[tensor] = np.nan_to_num(real, nan=0, posinf=0, neginf=0)
    return found


def misfit(sketch: Array | None, grid: Grid | None, other: Array | None) -> float:
    """0 for the same values, about 1 for unrelated ones, and infinite where nothing can be said.

    The other values are put on the sketch's grid first, so that a poor range does not hide a partner.
    """
    if sketch is None or other is None or sketch.size != other.size:
        return math.inf
    plain = _misfit(sketch, other)
    return plain if grid is None else _misfit(sketch, grid.nearest(other)) + _UNROUNDED_WEIGHT * min(plain, 1)


def _misfit(one: Array, other: Array) -> float:
    """Against the spread, since a large mean would make everything look alike."""
    errors, first, second = one - other, one - one.mean(), other - other.mean()
    spread = float(first @ first)
    return float(errors @ errors) / (spread + float(second @ second)) if spread else math.inf
