"""Quantization ranges, from the FakeQuant, Quantize and Dequantize nodes of a graph."""

import math

import numpy as np

from reportgen.core.model import DTYPE_BITS, Graph, Model, Quantization
from reportgen.core.ops import family
from reportgen.core.topology import Wiring

_RANGE_OPERANDS = (
    "FakeQuantWithMinMaxVars",
    "FakeQuantWithMinMaxVarsPerChannel",
    "Dequantize",
    "QuantizeV2",
    *(f"QuantizeAndDequantizeV{version}" for version in (2, 3, 4)),
)


def attach_ranges(graph: Graph, model: Model) -> None:
    nodes = [node for node in graph.nodes if family(node.op) == "quantization" and node.inputs and node.outputs]
    if not nodes:
        return
    wiring = Wiring(graph)
    for node in nodes:
        if node.op == "FakeQuantWithMinMaxArgs":
            low, high = [node.options.get("min", -6.0)], [node.options.get("max", 6.0)]
        elif node.op in _RANGE_OPERANDS and len(node.inputs) >= 3:
            low, high = (model.constant(wiring.origin(end)) or [] for end in node.inputs[1:3])
        else:
            continue
        if low and len(low) == len(high) and all(isinstance(end, float) and math.isfinite(end) for end in low + high):
            tensor = graph.tensors[node.inputs[0] if node.op == "Dequantize" else node.outputs[0]]
            bits = node.options.get("num_bits", 8) if tensor.dtype == "float32" else None
            bits = bits if isinstance(bits, int) and 1 < bits <= 32 else DTYPE_BITS.get(tensor.dtype)
            tensor.quantization = Quantization([], [], None, "range", min=low, max=high, bits=bits)
            if len(low) > 1 and tensor.shape:
                axis = node.options.get("axis", -1)
                tensor.quantization.axis = axis % len(tensor.shape) if isinstance(axis, int) else None
            if node.op.startswith("FakeQuant") and bits:
                _nudge(tensor.quantization, bits, bool(node.options.get("narrow_range")))


def _nudge(quantization: Quantization, bits: int, narrow_range: bool) -> None:
    """The scale and unsigned zero point that FakeQuant applies: it shifts the range until 0 is exact."""
    lowest, highest = int(narrow_range), (1 << bits) - 1
    low, high = np.array(quantization.min, np.float32), np.array(quantization.max, np.float32)
    with np.errstate(all="ignore"):
        scale = (high - low) / np.float32(highest - lowest)
        if np.isfinite(scale).all() and (scale > 0).all():
            quantization.scale = scale.tolist()
            quantization.zero_point = (
                np.floor(np.clip(lowest - low / scale, lowest, highest) + 0.5).astype(int).tolist()
            )
