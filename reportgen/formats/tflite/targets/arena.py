"""A generous estimate of TFLite Micro's whole arena for a compiled model, which no tool on the host can load."""

from collections.abc import Iterator
from itertools import chain, repeat

from reportgen.core.model import OMITTED, Graph, Node, elements
from reportgen.core.ops import DETECTION_OP
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.ops import NEEDS_SCRATCH

# In bytes. The tests hold these above what tflite-micro needs on a 64-bit host.
_FIXED, _PER_TENSOR, _PER_OP, _PER_CHANNEL, _PER_SCRATCH_ELEMENT = 2048, 64, 384, 16, 8
_FOR_TABLES = 1280
_KEEP_TABLES = frozenset({"SOFTMAX", "LOG_SOFTMAX", "EXP", "LOG", "RSQRT", "ELU", "UNIDIRECTIONAL_SEQUENCE_LSTM"})
_COPY_OPERANDS = frozenset({"ASSIGN_VARIABLE", "BATCH_MATMUL"})
_HAVE_CHANNELS = frozenset({"CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"})


def activation_space(model: TfliteModel) -> int:
    """What the file's own plan takes, and room of its own for each tensor that the plan leaves out."""
    tensors = (tensor for graph in model.graphs for tensor in graph.tensors)
    planned = unplanned = 0
    for tensor, offset in zip(tensors, chain(model.offline_offsets, repeat(-1)), strict=False):
        if tensor.weights or tensor.kind == "variable":
            continue
        if offset >= 0:
            planned = max(planned, offset + (tensor.bytes or 0))
        else:
            unplanned += tensor.bytes or 0
    return planned + unplanned


def allowance(model: TfliteModel) -> int:
    """For all but the activations: bookkeeping, state, and the reference kernels' scratch."""
    tensors = [tensor for graph in model.graphs for tensor in graph.tensors]
    nodes = [(graph, node) for _, graph, node in model.all_nodes()]
    kept = _PER_TENSOR * len(tensors) + sum(_kept_by(graph, node) for graph, node in nodes)
    scratch = max((_scratch(graph, node) for graph, node in nodes), default=0)
    return _FIXED + kept + sum(_state(model)) + scratch


def _kept_by(graph: Graph, node: Node) -> int:
    if node.op in _HAVE_CHANNELS and node.outputs:
        shape = graph.tensors[node.outputs[0]].working_shape or [1]
        return _PER_OP + _PER_CHANNEL * (shape[-1] or 1)
    return _PER_OP + _FOR_TABLES if node.op in _KEEP_TABLES else _PER_OP


def _scratch(graph: Graph, node: Node) -> int:
    """Kernels accumulate in wide integers, and unpack 4-bit weights."""
    operands = [graph.tensors[index] for index in node.inputs if index != OMITTED]
    unpacked = sum(elements(tensor.working_shape) or 0 for tensor in operands if tensor.dtype == "int4")
    worked_on = operands if node.op == DETECTION_OP else []
    if node.op in NEEDS_SCRATCH:
        worked_on = [graph.tensors[index] for index in node.outputs]
        worked_on += [tensor for tensor in operands if tensor.kind == "variable"]
    return unpacked + _PER_SCRATCH_ELEMENT * sum(elements(tensor.working_shape) or 0 for tensor in worked_on)


def _state(model: TfliteModel) -> Iterator[int]:
    for graph in model.graphs:
        yield from (tensor.bytes or 0 for tensor in graph.tensors if tensor.kind == "variable")
        for node in graph.nodes:
            if node.op in _COPY_OPERANDS:
                yield from (graph.tensors[index].bytes or 0 for index in node.inputs if index != OMITTED)
