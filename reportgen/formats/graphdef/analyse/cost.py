"""The parameters and MACs of a TensorFlow graph."""

import math
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from reportgen.analyse.cost import CostRules, Totals, assumes_input_shapes, assumes_input_size, measure_cost
from reportgen.analyse.macs import Operands, UnknownSize, by_op, known_size, matrix_product, transposed_convolution
from reportgen.core.model import Tensor
from reportgen.core.topology import Wiring, reach
from reportgen.formats.graphdef.model import GraphModel


def _einsum(op: Operands) -> int:
    terms = str(op.node.options.get("equation")).partition("->")[0].split(",")
    sizes: dict[str, int] = {}
    for position, term in enumerate(terms):
        before, dots, after = term.partition("...")
        if (shape := op.shape(position)) is None:
            raise UnknownSize
        rank = len(shape)
        axes = [*enumerate(before), *enumerate(after, start=rank - len(after))]
        # The axes under the dots line up from the right, and an axis of 1 is broadcast.
        dotted = range(len(before), rank - len(after)) if dots else range(0)
        for axis, label in (*axes, *((axis, f"...{dotted.stop - axis}") for axis in dotted)):
            size = op.size(position, axis, axis + 1)
            if sizes.get(label, 1) == 1:
                sizes[label] = size
    return known_size([math.prod(sizes.values())]) if len(terms) > 1 else 0


def _may_be_learned(tensor: Tensor) -> bool:
    """A scalar constant is an epsilon or a factor."""
    return tensor.kind == "variable" or tensor.shape != []


def _inside_v1_loops(wiring: Wiring) -> set[int]:
    ends = [index for index, node in enumerate(wiring.nodes) if node.op == "NextIteration" and node.part == "model"]
    return reach(ends, lambda index: () if wiring.nodes[index].op == "Enter" else wiring.parents[index])


_FORMULAS = by_op(
    {
        "Conv2D Conv3D Conv QuantizedConv2D _FusedConv2D": lambda op: op.output * op.size(1, None, -1),
        "FusedPadConv2D": lambda op: op.output * op.size(2, None, -1),
        "FusedResizeAndPadConv2D": lambda op: op.output * op.size(3, None, -1),
        "DepthwiseConv2dNative _FusedDepthwiseConv2dNative": lambda op: op.output * op.size(1, 0, 2),
        "Conv2DBackpropInput Conv3DBackpropInputV2": transposed_convolution,
        "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 SparseMatMul QuantizedMatMul _FusedMatMul": matrix_product,
        "Einsum": _einsum,
    }
)
_RULES = CostRules(_FORMULAS, _may_be_learned, _inside_v1_loops)


def graph_cost(model: GraphModel, wirings: Sequence[Wiring], size: int, needed: set[int] | None) -> Totals:
    """`needed` are the nodes of the main graph that its outputs need."""
    rules = replace(_RULES, structure="Structure and text") if model.text_encoding else _RULES
    totals = measure_cost(model, wirings, rules, size, needed)
    main, parameters, notes = model.graphs[0], totals.parameters, list(totals.cost.notes)
    if any(tensor.kind == "missing" for tensor in main.tensors):
        parameters = None
        notes.append("Some inputs dangle, so weights may be missing from the graph.")
    if assumes_input_shapes(main):
        notes.append("MACs assume the suggested input shapes.")
    cost = structs.replace(totals.cost, notes=notes, assumes_size=assumes_input_size(main) and bool(totals.macs))
    return replace(totals, parameters=parameters, cost=cost)
