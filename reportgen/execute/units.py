"""Between real values and the arrays that a model holds."""

from typing import Any, NamedTuple

import numpy as np

from reportgen.core.model import Tensor, is_float
from reportgen.core.quantized import integer_range
from reportgen.errors import UsageError
from reportgen.formats.runner import Array


class Grid(NamedTuple):
    """The real values that a tensor with one scale can hold."""

    step: float
    zero_point: int
    lowest: int
    highest: int

    @property
    def low(self) -> float:
        return self.step * (self.lowest - self.zero_point)

    @property
    def high(self) -> float:
        return self.step * (self.highest - self.zero_point)

    @property
    def levels(self) -> int:
        return self.highest - self.lowest + 1

    def quantized(self, real: Array) -> Array:
        """As the reference kernels do it: divided in float32, with halves rounded away from zero."""
        with np.errstate(over="ignore"):
            steps = (real.astype(np.float32) / np.float32(self.step)).astype(np.float64)
        rounded = np.trunc(steps + np.copysign(0.5, steps))
        return np.asarray(np.clip(np.nan_to_num(rounded) + self.zero_point, self.lowest, self.highest))

    def nearest(self, real: Array) -> Array:
        """Real values again. Quicker than `quantized`, and for measuring only, since halves go to even."""
        steps = np.asarray(real * np.float32(1 / self.step))
        np.rint(steps, out=steps)
        np.clip(steps, self.lowest - self.zero_point, self.highest - self.zero_point, out=steps)
        steps *= np.float32(self.step)
        return steps


def grid_of(tensor: Tensor) -> Grid | None:
    quantization, bounds = tensor.quantization, integer_range(tensor.dtype)
    if quantization and quantization.scheme == "per-tensor" and quantization.scale[0] > 0 and bounds:
        return Grid(quantization.scale[0], quantization.zero_point[0], *bounds)
    return None


def holds_reals(tensor: Tensor) -> bool:
    """As against ids, counts, truth values and text."""
    return (is_float(tensor.dtype) and not tensor.dtype.startswith("complex")) or grid_of(tensor) is not None


def to_real(tensor: Tensor, stored: Array, dtype: type[np.floating[Any]] = np.float32) -> Array:
    """Floats for floats and for quantized values. Other arrays stay as they are."""
    quantization = tensor.quantization
    if stored.dtype.kind in "iu" and quantization and quantization.is_affine and any(quantization.scale):
        along = [-1 if axis == quantization.axis else 1 for axis in range(stored.ndim)]
        real = stored.astype(dtype)
        real -= np.reshape(np.array(quantization.zero_point, dtype), along)
        real *= np.reshape(np.array(quantization.scale, dtype), along)
        return real
    with np.errstate(invalid="ignore"):  # padding that a kernel leaves unwritten may be any NaN
        return stored.astype(dtype, copy=False) if holds_reals(tensor) else stored


def numpy_type(tensor: Tensor) -> np.dtype[Any]:
    try:
        return np.dtype("S" if tensor.dtype == "string" else tensor.dtype.removeprefix("q"))
    except TypeError as error:
        raise UsageError(f"Input '{tensor.name}' has type {tensor.dtype}, which cannot be fed from numpy.") from error


def to_stored(tensor: Tensor, array: Array, origin: str, *, integers_are_stored: bool = False) -> Array:
    """`integers_are_stored` takes integers for a quantized tensor as they are, and not as real values."""
    dtype, grid = numpy_type(tensor), grid_of(tensor)
    if dtype.kind == "S" and array.dtype.kind in "SU":
        return array if array.dtype.kind == "S" else np.char.encode(array, "utf-8")
    if grid and array.dtype.kind in ("f" if integers_are_stored else "fiub"):
        return grid.quantized(array).astype(dtype, order="C")
    if dtype.kind != "S" and array.dtype.kind in ("biufc" if dtype.kind == "c" else "biuf"):
        with np.errstate(invalid="ignore", over="ignore"):
            converted = array.astype(dtype, order="C")
        if is_float(tensor.dtype) or np.array_equal(converted, array):
            return converted
    held = "strings" if array.dtype.kind in "SU" else f"{array.dtype.name} values"
    raise UsageError(f"{origin} holds {held} that do not fit input '{tensor.name}', which is {tensor.dtype}.")


def from_real(tensor: Tensor, real: Array) -> Array:
    """For an inner tensor."""
    return real if real.dtype.name == tensor.dtype else to_stored(tensor, real, "A layer")


def carried_over(giver: Tensor, stored: Array, taker: Tensor) -> Array:
    """One model's values as another's tensor holds them."""
    return from_real(taker, to_real(giver, stored))
