"""Breaches of TFLite's int8 and int16 quantization specification. Legacy uint8 and hybrid ops are outside it."""

import math
from collections.abc import Iterator

from reportgen.analyse.findings import one_finding_for
from reportgen.core.model import OMITTED, Finding, Graph, Model, Node, Quantization, Tensor

_WEIGHT_AXES = {"CONV_2D": 0, "FULLY_CONNECTED": 0, "DEPTHWISE_CONV_2D": 3}
_KEEPS_PARAMETERS = frozenset(
    """AVERAGE_POOL_2D MAX_POOL_2D CONCATENATION RESHAPE SQUEEZE RESIZE_BILINEAR SPACE_TO_DEPTH PAD PADV2 GATHER SLICE
    TRANSPOSE BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND MAXIMUM MINIMUM""".split()  # noqa: SIM905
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
    "weight-parameters": "int8 weights need zero point 0 and the op's own axis. Not so at",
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
    inputs = [None if index == OMITTED else graph.tensors[index] for index in node.inputs]
    first, output = inputs[0], graph.tensors[node.outputs[0]]
    given, made = _parameters(first), _parameters(output)
    if not first or not given or not made or first.dtype != output.dtype or first.dtype not in ("int8", "int16"):
        return
    lowest, highest = (-128, 127) if output.dtype == "int8" else (0, 0)
    if len(made.scale) > 1 or made.scale[0] <= 0 or not lowest <= made.zero_point[0] <= highest:
        yield "activation-parameters"
    if node.op in _KEEPS_PARAMETERS:
        sources = inputs if node.op in ("CONCATENATION", "MAXIMUM", "MINIMUM") else inputs[:1]
        if any(not _equal(made, other.scale[0], other.zero_point[0]) for other in map(_parameters, sources) if other):
            yield "changed-parameters"
    if (fixed := FIXED_OUTPUTS.get((node.op, output.dtype))) and not _equal(made, *fixed):
        yield "fixed-output-parameters"
    weights, bias = [*inputs, None, None][1:3]
    if node.op in _WEIGHT_AXES and weights and weights.dtype == "int8" and (stored := _parameters(weights)):
        if weights.weights and (any(stored.zero_point) or stored.axis not in (None, _WEIGHT_AXES[node.op])):
            yield "weight-parameters"
        if weights.weights and weights.weights.min == -128:
            yield _HARMLESS
        if (offset := _parameters(bias)) and not _bias_fits(offset, given, stored, made):
            yield "bias-parameters"


def _equal(quantization: Quantization, scale: float, zero_point: int) -> bool:
    return quantization.zero_point[0] == zero_point and math.isclose(quantization.scale[0], scale, rel_tol=_TOLERANCE)


def _bias_fits(bias: Quantization, given: Quantization, weights: Quantization, made: Quantization) -> bool:
    count = max(len(bias.scale), len(weights.scale))
    pairs = zip(
        *(scales * count if len(scales) == 1 else scales for scales in (bias.scale, weights.scale)), strict=False
    )
    return not any(bias.zero_point) and all(
        math.isclose(actual, given.scale[0] * weight, rel_tol=_TOLERANCE, abs_tol=abs(made.scale[0]) * 1e-6)
        for actual, weight in pairs
    )
