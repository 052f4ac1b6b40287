"""Defects of a TFLite file that leave it readable."""

from collections.abc import Iterator

from reportgen.analyse.findings import label, one_finding_for
from reportgen.core.model import Finding, Model, Tensor, byte_size
from reportgen.core.topology import callees, reach
from reportgen.settings import ModelSettings


def check_structure(model: Model) -> Iterator[Finding]:
    tensors = [tensor for graph in model.graphs for tensor in graph.tensors]
    yield from one_finding_for(
        [label(tensor) for tensor in tensors if _axis_disagrees(tensor)],
        "quantized-dimension",
        "warning",
        "The LiteRT Interpreter refuses this file. The quantized_dimension or scale count does not fit the shape of",
    )
    yield from one_finding_for(
        [label(tensor) for tensor in tensors if tensor.quantization and tensor.quantization.scheme == "invalid"],
        "invalid-scale",
        "error",
        "Scales are NaN or infinite on",
    )
    yield from one_finding_for(
        [label(tensor) for tensor in tensors if _is_short(tensor)],
        "short-buffer",
        "error",
        "There are fewer bytes than the shape needs for",
    )
    newer = [node.op for graph in model.graphs for node in graph.nodes if node.op.startswith("BUILTIN_")]
    newer += [tensor.dtype for tensor in tensors if tensor.dtype.startswith("type_")]
    yield from one_finding_for(
        newer, "newer-schema", "warning", "These are newer than the installed schema, so they go by number"
    )
    called = [callees(graph) for graph in model.graphs]
    callers_of_self = [
        graph.name for at, graph in enumerate(model.graphs[:200]) if at in reach(called[at], called.__getitem__)
    ]
    yield from one_finding_for(
        callers_of_self, "recursive-subgraph", "error", "No runtime can run a subgraph that calls itself"
    )


def check_settings(stated: ModelSettings) -> Iterator[Finding]:
    if stated.outputs or stated.alternative:
        message = "The settings choose its outputs, which only a TensorFlow graph allows. They were left as they are."
        yield Finding("outputs-not-chosen", "warning", message)


def _axis_disagrees(tensor: Tensor) -> bool:
    quantization, shape = tensor.quantization, tensor.working_shape
    if not quantization or quantization.axis is None or not shape:
        return False
    if not 0 <= quantization.axis < len(shape):
        return True
    return not shape[quantization.axis] == len(quantization.scale) == len(quantization.zero_point)


def _is_short(tensor: Tensor) -> bool:
    if not tensor.weights or tensor.weights.sparse:
        return False
    return tensor.weights.stored_bytes < (byte_size(tensor.dtype, tensor.working_shape) or 0)
