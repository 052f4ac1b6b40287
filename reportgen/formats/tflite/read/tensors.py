"""A subgraph's tensors."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from reportgen import limits
from reportgen.core.flat import Table
from reportgen.core.model import Quantization, Shape, Tensor, Weights, byte_size
from reportgen.errors import damaged
from reportgen.formats.tflite.read.buffers import Buffers
from reportgen.formats.tflite.read.schema import BlockField, QuantizationField, TensorField, bindings, dtype_name

Sizer = Callable[[str, tuple[int, ...], tuple[int, ...]], tuple[Shape, Shape, int | None]]


def read_tensor(table: Table, index: int, buffers: Buffers, sized: Sizer) -> Tensor:
    dtype = dtype_name(table.scalar(TensorField.TYPE, "b"))
    stored, signature = table.numbers(TensorField.SHAPE, "i"), table.numbers(TensorField.SHAPE_SIGNATURE, "i")
    shape, assumed_shape, size = sized(dtype, tuple(stored), tuple(signature or stored))
    quantization = table.table(TensorField.QUANTIZATION)
    tensor = Tensor(
        table.text(TensorField.NAME),
        index,
        dtype,
        shape,
        size,
        _read_quantization(quantization) if quantization else None,
        "intermediate",
        assumed_shape=assumed_shape,
    )
    buffers.attach(tensor, table.scalar(TensorField.BUFFER, "I"), table.scalar(TensorField.EXTERNAL, "I"))
    if weights := tensor.weights:
        tensor.kind = "constant"
        if table.table(TensorField.SPARSITY) is not None:
            tensor.weights = _as_dense(weights, tensor.bytes)
        if tensor.bytes is None:
            tensor.bytes = weights.stored_bytes
    if table.scalar(TensorField.IS_VARIABLE, "?"):
        tensor.kind = "variable"
    return tensor


def shapes_and_size(dtype: str, stored: tuple[int, ...], signature: tuple[int, ...]) -> tuple[Shape, Shape, int | None]:
    """The shape, the one that is assumed if that is open, and the bytes."""
    limits.check(max(len(stored), len(signature)), limits.RANK, "dimensions in one tensor")
    shape: Shape = [None if size < 0 else size for size in signature]
    # Some converters store -1 in the shape itself.
    allocated: Shape = [1 if size < 0 else size for size in stored]
    return shape, None if allocated == shape else allocated, byte_size(dtype, allocated)


def _as_dense(stored: Weights, dense_bytes: int | None) -> Weights:
    """The statistics of a sparse tensor, with the zeros that the file leaves out."""
    weights = replace(stored, sparse=True)
    if dense_bytes and stored.zero_share is not None and stored.stored_bytes < dense_bytes:
        weights.zero_share = round(1 - (1 - stored.zero_share) * stored.stored_bytes / dense_bytes, 4)
        if stored.min is not None and stored.max is not None:
            weights.min, weights.max = min(stored.min, 0.0), max(stored.max, 0.0)
    return weights


def has_rank(table: Table) -> bool:
    return bool(table.scalar(TensorField.HAS_RANK, "?"))


def _read_quantization(table: Table) -> Quantization | None:
    details = table.table(QuantizationField.DETAILS)
    if details and (kind := table.scalar(QuantizationField.DETAILS_TYPE, "B")):
        return _read_details(details, kind)
    scale = table.numbers(QuantizationField.SCALE, "f")
    if not scale:
        return None  # min and max alone quantize nothing
    if not math.isfinite(sum(scale)):
        return Quantization([], [], None, "invalid")
    zero_point = table.numbers(QuantizationField.ZERO_POINT, "q") or [0]
    if len(zero_point) == 1:
        zero_point *= len(scale)
    if len(scale) == 1:
        return Quantization(scale, zero_point, None, "per-tensor")
    return Quantization(scale, zero_point, table.scalar(QuantizationField.AXIS, "i"), "per-channel")


def _read_details(details: Table, kind: int) -> Quantization:
    kinds = bindings.QuantizationDetails
    if kind not in (kinds.BlockwiseQuantization, kinds.MultiAxisQuantization):
        return Quantization([], [], None, "custom")
    zero_points = details.scalar(BlockField.ZERO_POINTS, "i")
    return Quantization(
        [],
        [],
        None,
        "blockwise" if kind == kinds.BlockwiseQuantization else "multi-axis",
        block_size=details.scalar(BlockField.SIZE, "i"),
        scale_tensor=details.scalar(BlockField.SCALES, "i"),
        zero_point_tensor=None if zero_points < 0 else zero_points,
    )


def check_indices(indices: list[int], count: int, owner: str, lowest: int = 0) -> list[int]:
    for index in indices:
        if not lowest <= index < count:
            raise damaged(f"{owner} refers to tensor {index} of {count}")
    return indices
