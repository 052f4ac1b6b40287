"""Breaches of TFLite's int8 and int16 quantization specification. Of uint8 ops, only copies are checked."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from reportgen.analyse.findings import one_finding_for
from reportgen.core.model import OMITTED, Finding, Graph, Model, Node, Quantization, Tensor

_WEIGHT_AXES = {"CONV_2D": 0, "FULLY_CONNECTED": 0, "DEPTHWISE_CONV_2D": 3, "TRANSPOSE_CONV": 0}
_KEEPS_PARAMETERS = frozenset(
    """AVERAGE_POOL_2D MAX_POOL_2D CONCATENATION RESHAPE SQUEEZE EXPAND_DIMS PACK UNPACK SPLIT SPLIT_V TILE BROADCAST_TO
    RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR SPACE_TO_DEPTH DEPTH_TO_SPACE BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND PAD PADV2
    MIRROR_PAD GATHER GATHER_ND SLICE STRIDED_SLICE TRANSPOSE REVERSE_V2 MAXIMUM MINIMUM REDUCE_MAX REDUCE_MIN SELECT
    SELECT_V2 DYNAMIC_UPDATE_SLICE""".split()  # noqa: SIM905
)
_JOINS = frozenset({"CONCATENATION", "PACK", "MAXIMUM", "MINIMUM", "SELECT", "SELECT_V2", "DYNAMIC_UPDATE_SLICE"})
_COMPARE_EXACTLY = frozenset(
    {"CONCATENATION", "EXPAND_DIMS", "LOGISTIC", "MIRROR_PAD", "PACK", "REDUCE_MAX", "REDUCE_MIN", "UNPACK"}
)
FIXED_OUTPUTS = {
    ("SOFTMAX", "int8"): (1 / 256, -128),
    ("LOGISTIC", "int8"): (1 / 256, -128),
    ("TANH", "int8"): (1 / 128, 0),
    ("L2_NORMALIZATION", "int8"): (1 / 128, 0),
    ("LOG_SOFTMAX", "int8"): (1 / 16, 127),
    **{(op, "int16"): (1 / 32768, 0) for op in ("SOFTMAX", "LOGISTIC", "TANH")},
}
_TOLERANCE = 1e-3
_HARMLESS = "weight-range"
_MESSAGES = {
    "activation-parameters": "Activations need one positive scale and a zero point in range (0 for int16). Not so at",
    "weight-parameters": "Weights need zero point 0 and the op's own axis. Not so at",
    _HARMLESS: "Reference kernels cope, but the specification keeps int8 weights above -128. Not so at",
    "bias-parameters": "A bias needs zero point 0 and the input's scale times the weights'. Not so at",
    "changed-parameters": "These ops do not rescale, yet their output's scale or zero point differs from the input's",
    "fixed-output-parameters": "The output's scale and zero point differ from those that the kernel assumes at",
}


def check_rules(model: Model) -> Iterator[Finding]:
    breaches: dict[str, list[str]] = {code: [] for code in _MESSAGES}
    for graph in model.graphs:
        for node in graph.nodes:
            if node.origin == "builtin" and node.folded_into is None and node.inputs and node.outputs:
                for code in _breaches(graph, node):
                    breaches[code].append(node.name)
    for code, names in breaches.items():
        yield from one_finding_for(names, code, "info" if code == _HARMLESS else "warning", _MESSAGES[code])


def _parameters(tensor: Tensor | None) -> Quantization | None:
    quantization = tensor.quantization if tensor else None
    return quantization if quantization and quantization.is_affine else None


def _breaches(graph: Graph, node: Node) -> Iterator[str]:
    inputs: dict[str, Tensor] = {}
    for position, index in enumerate(node.inputs):
        if index != OMITTED:
            inputs.setdefault(node.role(position), graph.tensors[index])
    data = next((inputs[role] for role in ("input", "x", "params") if role in inputs), None)
    output = graph.tensors[node.outputs[0]]
    given, made = _parameters(data), _parameters(output)
    if not data or not given or not made or data.dtype != output.dtype:
        return
    # The uint8 kernel of CONCATENATION does rescale.
    if node.op in _KEEPS_PARAMETERS and (node.op, data.dtype) != ("CONCATENATION", "uint8"):  # noqa: SIM102
        if not all(_equal(node.op, other, given.scale[0], given.zero_point[0]) for other in _copied(graph, node)):
            yield "changed-parameters"
    if data.dtype not in ("int8", "int16"):
        return
    if not _suits_activation(made, data.dtype) or (not data.weights and not _suits_activation(given, data.dtype)):
        yield "activation-parameters"
    if (fixed := FIXED_OUTPUTS.get((node.op, output.dtype))) and not _equal(node.op, made, *fixed):
        yield "fixed-output-parameters"
    if node.op in _WEIGHT_AXES:
        yield from _layer_breaches(node.op, inputs, given, made)


def _copied(graph: Graph, node: Node) -> Iterator[Quantization]:
    """The parameters of the tensors that an op copies raw values from or to, beside its first."""
    indices = [*node.outputs, *(node.inputs if node.op in _JOINS else ())]
    return filter(None, (_parameters(graph.tensors[index]) for index in indices if index != OMITTED))


def _suits_activation(quantization: Quantization, dtype: str) -> bool:
    lowest, highest = (-128, 127) if dtype == "int8" else (0, 0)
    return (
        len(quantization.scale) == 1 and quantization.scale[0] > 0 and lowest <= quantization.zero_point[0] <= highest
    )


def _layer_breaches(op: str, inputs: Mapping[str, Tensor], given: Quantization, made: Quantization) -> Iterator[str]:
    weights = inputs.get("filter") or inputs.get("weights")
    if not weights or weights.dtype not in ("int8", "int4") or not (stored := _parameters(weights)):
        return
    if weights.weights and (any(stored.zero_point) or stored.axis not in (None, _WEIGHT_AXES[op])):
        yield "weight-parameters"
    if weights.weights and weights.weights.min == -128:
        yield _HARMLESS
    bias = inputs.get("bias")
    if bias and bias.weights and bias.weights.zero_share == 1:
        return  # The converter shares one bias of zeros among layers, and its scale then changes nothing.
    if (offset := _parameters(bias)) and not _bias_fits(offset, given, stored, made):
        yield "bias-parameters"


def _equal(op: str, quantization: Quantization, scale: float, zero_point: int) -> bool:
    tolerance = 0 if op in _COMPARE_EXACTLY else _TOLERANCE
    return quantization.zero_point[0] == zero_point and math.isclose(quantization.scale[0], scale, rel_tol=tolerance)


def _bias_fits(bias: Quantization, given: Quantization, weights: Quantization, made: Quantization) -> bool:
    """Either may have one scale for all channels."""
    actual, expected = np.array(bias.scale), given.scale[0] * np.array(weights.scale)
    if 1 not in (actual.size, expected.size):
        actual, expected = actual[: expected.size], expected[: actual.size]
    margin = np.maximum(_TOLERANCE * np.abs(expected), abs(made.scale[0]) * 1e-6)
    return not any(bias.zero_point) and bool((np.abs(actual - expected) <= margin).all())
