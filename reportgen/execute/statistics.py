"""Statistics of one tensor, gathered over any number of runs."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.core.model import Tensor
from reportgen.execute.units import to_real
from reportgen.formats.runner import Array


@dataclass(frozen=True)
class Statistics:
    """Of real values: a quantized tensor's are dequantized."""

    index: int
    name: str
    op: str
    dtype: str
    shape: list[int]
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    std: float | None = None
    non_finite: int = 0
    saturated_share: float = 0


class Tally:
    def __init__(self, tensor: Tensor, op: str) -> None:
        self._tensor, self._op = tensor, op
        self._shape: list[int] = []
        self._count = self._non_finite = self._saturated = 0
        self._low, self._high, self._mean, self._squares = math.inf, -math.inf, 0.0, 0.0

    def add(self, value: Array) -> None:
        self._shape = list(value.shape)
        if value.dtype.kind in "SU":
            return
        real = np.abs(value) if value.dtype.kind == "c" else to_real(self._tensor, value, np.float64)
        finite = real[np.isfinite(real)].astype(np.float64, copy=False)
        self._non_finite += real.size - finite.size
        self._saturated += self._at_the_ends(value)
        if finite.size:
            self._low, self._high = min(self._low, float(finite.min())), max(self._high, float(finite.max()))
            shift, total = float(finite.mean()) - self._mean, self._count + finite.size
            self._squares += float(finite.var()) * finite.size + shift * shift * self._count * finite.size / total
            self._mean += shift * finite.size / total
            self._count = total

    def _at_the_ends(self, value: Array) -> int:
        quantization = self._tensor.quantization
        if not quantization or not quantization.is_affine or value.dtype.kind not in "iu" or self._op == "constant":
            return 0
        # An end of the range that stands for zero is a ReLU at work, not clipping.
        ends = {np.iinfo(value.dtype).min, np.iinfo(value.dtype).max}.difference(quantization.zero_point)
        return sum(int(np.count_nonzero(value == end)) for end in ends)

    def result(self) -> Statistics:
        identity = self._tensor.index, self._tensor.name, self._op, self._tensor.dtype, self._shape
        if not self._count:
            return Statistics(*identity, non_finite=self._non_finite)
        std = math.sqrt(self._squares / self._count)
        share = self._saturated / self._count
        return Statistics(*identity, self._low, self._high, self._mean, std, self._non_finite, share)
