"""Split each layer's error into what it inherits, what its range costs, and what it computes differently."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from reportgen.execute.difference import RUINED_DB, Difference, decibels, power
from reportgen.execute.layers.runs import Run, Sides
from reportgen.execute.layers.structure import FIXED_RANGE
from reportgen.execute.units import grid_of, to_real
from reportgen.formats.runner import Array

_MOST_VALUES = 1 << 16
_FAR_COARSER = 8
ROUNDING = 0.51
"""The most that rounding explains, in steps."""


class Values(NamedTuple):
    """Of one tensor in one run: real, and flat."""

    truth: Array
    """The reference's."""
    expected: Array
    """What the reference's layer makes of the model's inputs to it."""
    actual: Array


class Layer:
    """One tensor of the model that has a partner."""

    def __init__(self, sides: Sides, tensor: int, pairs: Mapping[int, int]) -> None:
        model, partner = sides.model, pairs[sides.model.original[tensor]]
        self._sides, self.tensor, self.partner = sides, tensor, partner
        self.counterpart = _counterpart(sides, tensor, partner)
        self.maker = model.maker(tensor, pairs)
        self.node = model.producer(self.maker)
        operands = [model.tensors[one] for one in self.node.inputs if one in model.live] if self.node else []
        grid = grid_of(model.tensors[tensor])
        self.grid = None if grid in map(grid_of, operands) else grid
        """None also where it only keeps an operand's range, as a reshape does."""
        self.total, self.computing = Difference(), Difference()
        self.range_noise = self.clipping_noise = 0.0
        self.count = self.clipped = 0
        self.low, self.high = math.inf, -math.inf

    def values(self, run: Run, forced: Mapping[int, Array], most: int | None = None) -> Values | None:
        """None if the sizes differ, as they may where they depend on the data."""
        model, reference = self._sides.model, self._sides.reference
        truth = reference.tensors[self.counterpart], run.reference.get(self.counterpart)
        if (source := model.copied.get(self.tensor)) is not None:
            expected = model.tensors[source], run.model.get(source)
        else:
            expected = (reference.tensors[self.partner], forced.get(self.partner)) if self.node else truth
        given = truth, expected, (model.tensors[self.tensor], run.model.get(self.tensor))
        arrays = [(tensor, array) for tensor, array in given if array is not None and array.size]
        if len(arrays) < len(given) or len({array.size for _, array in arrays}) > 1:
            return None
        stride = _stride(arrays[0][1].size, most) if most else 1
        return Values(*(to_real(tensor, array.ravel()[::stride]) for tensor, array in arrays))

    def add(self, run: Run, forced: Mapping[int, Array]) -> None:
        if (values := self.values(run, forced, _MOST_VALUES)) is None:
            return
        self.total.add(values.truth, values.actual)
        self.computing.add(self._on_grid(values.expected), values.actual)
        self.count += values.truth.size
        if self.grid:
            # Judged on the reference's values: those of the model may be out of range through an earlier layer's fault.
            truth = np.nan_to_num(values.truth, nan=0, posinf=0, neginf=0)
            errors = self.grid.nearest(truth) - truth
            clipped = errors[np.abs(errors) > ROUNDING * self.grid.step]
            self.range_noise += power(errors)
            self.clipping_noise += power(clipped)
            self.clipped += clipped.size
            self.low, self.high = min(self.low, float(truth.min())), max(self.high, float(truth.max()))

    def _on_grid(self, values: Array) -> Array:
        return self.grid.nearest(values) if self.grid else values

    @property
    def _shrink(self) -> float:
        """An earlier fault may have blown the values up, and this layer's small share of error with them."""
        if self.computing.signal <= self.total.signal or not self.total.signal:
            return 1
        return self.total.signal / self.computing.signal

    @property
    def computing_noise(self) -> float:
        return self.computing.noise * self._shrink

    @property
    def added_db(self) -> float | None:
        if self.computing.undefined_actual:
            return None
        return decibels(self.total.signal or self.computing.signal, self.range_noise + self.computing_noise)

    @property
    def is_lost_in_an_output(self) -> bool:
        """As scores from 0 to 1 are in one tensor with boxes in pixels, whose size then hides the loss."""
        model = self._sides.model
        if self.grid is None or self.tensor not in model.joined_parts or model.kind(self.tensor) in FIXED_RANGE:
            return False
        own = grid_of(model.tensors[model.original[self.tensor]]) if self.tensor in model.copied else None
        is_coarser = own is None or self.grid.step > _FAR_COARSER * own.step
        is_rounded_away = decibels(self.total.signal, max(self.range_noise - self.clipping_noise, 0)) < RUINED_DB
        return is_coarser and is_rounded_away and self._sides.bench.samples.kind != "random"

    def with_own_error(self, values: Values) -> Array:
        """The reference's values with this layer's error and no other."""
        with np.errstate(all="ignore"):
            errors = np.nan_to_num(values.actual - self._on_grid(values.expected), nan=0, posinf=0, neginf=0)
        return np.asarray(self._on_grid(values.truth) + errors * math.sqrt(self._shrink))


def layers_of(sides: Sides, pairs: Mapping[int, int]) -> list[Layer]:
    model = sides.model
    return [
        Layer(sides, tensor, pairs)
        for tensor in model.order
        if (partner := pairs.get(model.original[tensor])) is not None and sides.are_real(tensor, partner)
    ]


def _counterpart(sides: Sides, tensor: int, partner: int) -> int:
    """Where the reference quantizes a copy too, that is what the model's quantized copy should equal."""
    ours, reference = sides.model.tensors[tensor], sides.reference
    if tensor not in sides.model.copied or not grid_of(ours):
        return partner
    copies = [copy for copy in reference.copies[partner] if copy in reference.observable]
    same_grid = [copy for copy in copies if grid_of(reference.tensors[copy]) == grid_of(ours)]
    same_type = [copy for copy in copies if reference.tensors[copy].dtype == ours.dtype]
    return (same_grid or same_type or [partner])[0]


def _stride(size: int, most: int) -> int:
    """It shares no factor with the size, so it visits every channel."""
    stride = math.ceil(size / most)
    while math.gcd(stride, size) > 1:
        stride += 1
    return stride
