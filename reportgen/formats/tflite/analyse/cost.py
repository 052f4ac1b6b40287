"""The parameters and MACs of a TFLite model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from msgspec import structs

from reportgen.analyse.cost import CostRules, Totals, assumes_input_shapes, measure_cost
from reportgen.analyse.macs import Operands, UnknownSize, by_op, matrix_product, transposed_convolution
from reportgen.analyse.parameters import ParameterCount
from reportgen.core.model import Tensor, elements
from reportgen.core.topology import Wiring, callees, postorder
from reportgen.formats.tflite.analyse.precompiled import accelerator_of
from reportgen.formats.tflite.analyse.state import loop_state
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.sizes import GIVE_A_SIZE


def _recurrent(op: Operands) -> int:
    """Each weight matrix is applied once for each step of each example."""
    positions = range(1, len(op.node.inputs))
    matrices = [at for at in positions if op.node.role(at).endswith("weights") and len(op.shape(at) or ()) == 2]
    if not matrices or op.node.options.get("kernel_type") == "BASIC":
        raise UnknownSize
    return op.size(0, None, -1) * sum(op.size(at) for at in matrices)


def _learning_test(model: TfliteModel) -> Callable[[Tensor], bool]:
    """A variable is state. A lone number is an epsilon or a factor, whose shape the converter pads."""
    state = loop_state(model)
    return lambda tensor: tensor.kind != "variable" and elements(tensor.shape) != 1 and tensor.storage not in state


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
    """The MACs are those of subgraph 0."""
    rules = CostRules(_FORMULAS, _learning_test(model))
    totals = measure_cost(model, wirings, rules, file_size + model.external_bytes)
    parameters, counted, notes = totals.parameters, totals.cost.counted_macs, list(totals.cost.notes)
    if accelerator_of(model):
        parameters = None
        notes.append("The network is compiled into a custom op, which hides its parameters and MACs.")
    if 0 in model.unsized_graphs:
        counted = 0
        notes.append(f"An input has no size, so layers show their MACs for an example. {GIVE_A_SIZE}")
    elif 0 in model.stated_graphs:
        notes.append("MACs are for the stated input shapes.")
    elif assumes_input_shapes(model.graphs[0]):
        notes.append("MACs assume the stored input shapes.")
    cost = structs.replace(totals.cost, counted_macs=counted, notes=notes)
    return replace(totals, parameters=parameters, macs=known_macs(model, totals, 0), cost=cost)


def known_macs(model: TfliteModel, totals: Totals, graph: int) -> int | None:
    macs = totals.graph_macs[graph]
    return None if (macs and graph in model.unsized_graphs) or accelerator_of(model) else macs


def parameters_behind(model: TfliteModel, wirings: Sequence[Wiring], graph: int) -> int | None:
    count = ParameterCount(_learning_test(model))
    for index in postorder([graph], lambda at: callees(model.graphs[at])):
        count.add_graph(index, wirings[index])
    return count.total
