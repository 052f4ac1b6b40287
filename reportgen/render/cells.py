"""How the facts of a tensor, a port or a node read in a table, on a page or in the terminal."""

from reportgen.core.model import Graph, Node, Quantization, Tensor
from reportgen.core.record.index import PortSummary
from reportgen.core.record.ports import AcceptedShape, Dimension, Port
from reportgen.core.text import float32_text, shape_text, value_text

FORMAT_NAMES = {"tflite": "TFLite", "graphdef": "GraphDef", "metagraph": "MetaGraph", "saved_model": "SavedModel"}
# Implied by the tensors' own types and counts.
_UNINFORMATIVE_OPTIONS = ("T", "N", "dtype", "Tidx", "Tshape", "Tin", "Tout", "use_cudnn_on_gpu")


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


def shape_with_assumption(tensor: Tensor, is_tflite: bool) -> str:
    if tensor.assumed_shape is None:
        return shape_text(tensor.shape)
    return f"{shape_text(tensor.shape)}, {'stored as' if is_tflite else 'assumed'} {shape_text(tensor.assumed_shape)}"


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


def option_pairs(node: Node, graphs: list[Graph]) -> list[tuple[str, str]]:
    pairs = [("fused_activation", node.activation)] if node.activation else []
    pairs += [(call.role, graphs[call.graph].name) for call in node.calls if call.role not in node.options]
    return pairs + [(key, value_text(value)) for key, value in node.options.items()]


def options_text(pairs: list[tuple[str, str]]) -> str:
    return " ".join([f"{key}={value}" for key, value in pairs if key not in _UNINFORMATIVE_OPTIONS])


def dimension_text(dimension: Dimension) -> str:
    if dimension.max == dimension.min:
        return str(dimension.min)
    if dimension.max is not None:
        sizes = f"{dimension.min} to {dimension.max}"
    else:
        sizes = f"{dimension.min} or more" if dimension.min > 1 else "any"
    return sizes + (f" in steps of {dimension.step}" if dimension.step > 1 else "")


def accepted_text(accepts: AcceptedShape) -> str:
    return "[" + ", ".join(map(dimension_text, accepts.dimensions)) + "]" if accepts.dimensions else ""


def summarize_port(port: Port) -> PortSummary:
    quantization = port.quantization
    return PortSummary(
        port.name,
        port.dtype,
        port.allocated_shape or port.shape,
        port.bytes,
        scale_text(quantization),
        zero_point_text(quantization),
        port.key,
        port.value,
        port.suggested_shape,
    )
