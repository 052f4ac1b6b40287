"""The parameters and MACs of a TFLite model."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from reportgen.analyse.cost import CostRules, Totals, assumes_input_shapes, measure_cost
from reportgen.analyse.macs import Operands, UnknownSize, by_op, matrix_product, transposed_convolution
from reportgen.core.model import Tensor, elements
from reportgen.core.topology import Wiring
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.ops import PRECOMPILED
from reportgen.formats.tflite.sizes import GIVE_A_SIZE


def _recurrent(op: Operands) -> int:
    """Each weight matrix is applied once for each step of each example."""
    positions = range(1, len(op.node.inputs))
    matrices = [at for at in positions if op.node.role(at).endswith("weights") and len(op.shape(at) or ()) == 2]
    if not matrices or op.node.options.get("kernel_type") == "BASIC":
        raise UnknownSize
    return op.size(0, None, -1) * sum(op.size(at) for at in matrices)


def _may_be_learned(tensor: Tensor) -> bool:
    """A variable is state. A lone number is an epsilon or a factor, whose shape the converter pads."""
    return tensor.kind != "variable" and elements(tensor.shape) != 1


_FORMULAS = by_op(
    {
        "CONV_2D": lambda op: op.output * op.size(1, 1),
        "DEPTHWISE_CONV_2D": lambda op: op.output * op.size(1, 1, 3),
        "CONV_3D": lambda op: op.output * op.size(1, None, -1),
        "TRANSPOSE_CONV CONV_3D_TRANSPOSE": transposed_convolution,
        "FULLY_CONNECTED": lambda op: op.output * op.size(1, -1),
        "BATCH_MATMUL": matrix_product,
        "LSTM UNIDIRECTIONAL_SEQUENCE_LSTM RNN UNIDIRECTIONAL_SEQUENCE_RNN SVDF": _recurrent,
        "EMBEDDING_LOOKUP EMBEDDING_LOOKUP_SPARSE": lambda op: 0,
    }
)


def tflite_cost(model: TfliteModel, wirings: Sequence[Wiring], file_size: int) -> Totals:
    totals = measure_cost(model, wirings, CostRules(_FORMULAS, _may_be_learned), file_size + model.external_bytes)
    parameters, macs, notes = totals.parameters, totals.macs, list(totals.cost.notes)
    if any(node.op in PRECOMPILED for graph in model.graphs for node in graph.nodes):
        macs = parameters = None
        notes.append("The network is compiled into a custom op, which hides its parameters and MACs.")
    counted = totals.cost.counted_macs
    if 0 in model.unsized_graphs:
        macs, counted = None if counted else macs, 0
        notes.append(f"An input has no size, so layers show their MACs for an example. {GIVE_A_SIZE}")
    elif 0 in model.stated_graphs:
        notes.append("MACs are for the stated input shapes.")
    elif assumes_input_shapes(model.graphs[0]):
        notes.append("MACs assume the stored input shapes.")
    return replace(
        totals, parameters=parameters, macs=macs, cost=structs.replace(totals.cost, counted_macs=counted, notes=notes)
    )
