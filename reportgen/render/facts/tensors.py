"""A tensor's shape, quantization and contents."""

from reportgen.core.model import Quantization, Tensor
from reportgen.core.text import float32_text, shape_text, value_text
from reportgen.formats.traits import Traits
from reportgen.render.facts.parts import assumed


def scale_text(quantization: Quantization | None) -> str:
    if quantization is None:
        return ""
    if quantization.scale_tensor is not None:
        return f"{quantization.scheme}, blocks of {quantization.block_size}, in tensor {quantization.scale_tensor}"
    scale = quantization.scale
    if len(scale) == 1:
        return float32_text(scale[0])
    if scale:
        return f"{len(scale):,} scales on axis {quantization.axis}: {min(scale):.3g} to {max(scale):.3g}"
    return "" if quantization.scheme == "range" else quantization.scheme


def zero_point_text(quantization: Quantization | None) -> str:
    if quantization is None:
        return ""
    if quantization.scale_tensor is not None:
        return "0" if quantization.zero_point_tensor is None else f"in tensor {quantization.zero_point_tensor}"
    if not (points := quantization.zero_point):
        return ""
    return str(points[0]) if min(points) == max(points) else f"{min(points)} to {max(points)}"


def range_text(quantization: Quantization | None) -> str:
    if not quantization or not quantization.min or not quantization.max:
        return ""
    channels = f", {len(quantization.min):,} channels" if len(quantization.min) > 1 else ""
    low, high = float32_text(min(quantization.min)), float32_text(max(quantization.max))
    return f"{low} to {high}, {quantization.bits} bits{channels}"


def is_as_stored(tensor: Tensor, traits: Traits) -> bool:
    """Whether the size that stands in for an open shape is the file's own."""
    return traits.stores_shapes and tensor.shape_source == "stored"


def shape_with_assumption(tensor: Tensor, traits: Traits) -> str:
    if tensor.allocated_shape is not None:
        return f"{shape_text(tensor.shape)}, once allocated {shape_text(tensor.allocated_shape)}"
    if tensor.assumed_shape is None:
        return shape_text(tensor.shape)
    working = shape_text(tensor.assumed_shape)
    note = f"stored as {working}" if is_as_stored(tensor, traits) else assumed(working)
    return f"{shape_text(tensor.shape)}, {note}"


def shape_source_text(tensor: Tensor, traits: Traits) -> str:
    return "" if traits.stores_shapes or tensor.shape is None else tensor.shape_source


def shapes_note(traits: Traits) -> str:
    if traits.stores_shapes:
        return "Shapes are as stored in the file. They may differ once an input is resized and tensors are allocated."
    return (
        "Shapes are stored in the file, or inferred by TensorFlow. "
        "Assumed ones, and their bytes, follow from the suggested inputs."
    )


def contents_text(tensor: Tensor) -> str:
    if tensor.value is not None:
        return value_text(tensor.value)
    if not (weights := tensor.weights):
        return ""
    parts = [
        f"{weights.min:.4g} to {weights.max:.4g}" if weights.min is not None and weights.max is not None else "",
        f"{weights.zero_share:.1%} zeros" if weights.zero_share and weights.min is not None else "",
        f"{weights.non_finite:,} NaN or infinite" if weights.non_finite else "",
        f"sparse, {weights.stored_bytes:,} bytes stored" if weights.sparse else "",
    ]
    return ", ".join(filter(None, parts))


def lifetime_text(tensor: Tensor) -> str:
    return "" if tensor.lifetime is None else "ops {} to {}".format(*tensor.lifetime)


def after_invoke_text(tensor: Tensor) -> str:
    if tensor.readable_after_invoke is None:
        return ""
    return "readable" if tensor.readable_after_invoke else "needs probe"
