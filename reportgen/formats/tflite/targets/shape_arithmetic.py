"""Shapes behind an op that takes its result's size from arithmetic on other shapes, as an upsampling layer does.

LiteRT prepares no further than such an op. So the arithmetic alone is run, and a copy gets its result as a constant.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from ai_edge_litert.interpreter import Interpreter, OpResolverType

from reportgen.core.amend import with_nodes
from reportgen.core.model import OMITTED, elements
from reportgen.core.topology import Wiring, reach
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.read.schema import bindings
from reportgen.formats.tflite.sizes import Shapes
from reportgen.formats.tflite.targets.litert import Refused, prepare
from reportgen.formats.tflite.targets.question import Question
from reportgen.formats.tflite.targets.rewriting import as_file, excerpt, store_shapes, unpacked
from reportgen.limits import MIB

_MOST_COPIED_BYTES = 1024 * MIB
"""In all. Each such op takes one copy of the file."""
_MOST_ROUNDS = 100
_LARGEST_FILE = 128 * MIB
_MOST_ELEMENTS = 64


def with_computed_shapes(question: Question, shapes: Shapes) -> Shapes:
    """Adds those that follow from the stated input shapes, as far as it can."""
    size, model, objects = question.source.bytes, question.model, None
    wirings = {at: Wiring(model.graphs[at]) for at, _ in question.stated}
    for _ in range(min(_MOST_ROUNDS, _MOST_COPIED_BYTES // size) if size <= _LARGEST_FILE else 0):
        operands = [(at, *found) for at, wiring in wirings.items() for found in _computed_sizes(at, wiring, shapes)]
        if not operands:
            break
        objects = objects or unpacked(question.source.extent.read())
        store_shapes(objects, shapes)
        known = len(shapes)
        with suppress(Refused, RuntimeError, ValueError):
            for at, node, position, arithmetic in operands:
                _make_constant(objects, at, node, position, arithmetic)
                model = _without_operand(model, at, node, position)
            with as_file(objects) as path:
                shapes = prepare(path, model, question.stated, xnnpack=False).shapes
        if len(shapes) <= known:
            break
    return shapes


def _computed_sizes(at: int, wiring: Wiring, shapes: Shapes) -> list[tuple[int, int, list[int]]]:
    """Of the first op without a shape: its index, and for each such operand the position and the ops behind it."""
    for index, node in enumerate(wiring.nodes):
        if any((at, tensor) not in shapes for tensor in node.outputs):
            behind = (
                (position, _arithmetic(at, wiring, tensor, shapes)) for position, tensor in enumerate(node.inputs)
            )
            return [(index, position, nodes) for position, nodes in behind if nodes]
    return []


def _arithmetic(at: int, wiring: Wiring, tensor: int, shapes: Shapes) -> list[int]:
    """The ops that make the tensor, if they start from shapes and constants alone, and stay small."""
    nodes = wiring.nodes
    found = reach(
        wiring.producers_of([tensor]), lambda index: [] if nodes[index].op == "SHAPE" else wiring.parents[index]
    )
    for node in (nodes[index] for index in found):
        given = () if node.op == "SHAPE" else (index for index in node.inputs if index != OMITTED)
        if node.calls or any(wiring.producer[index] is None and not wiring.tensors[index].weights for index in given):
            return []
        sizes = (elements(shapes.get((at, index))) for index in node.outputs)
        if any(size is None or size > _MOST_ELEMENTS for size in sizes):
            return []
    return sorted(found) if any(nodes[index].op == "SHAPE" for index in found) else []


def _without_operand(model: TfliteModel, at: int, node: int, position: int) -> TfliteModel:
    """So that nothing waits for the operand that the copy has as a constant."""
    inputs, graphs = list(model.graphs[at].nodes[node].inputs), list(model.graphs)
    inputs[position] = OMITTED
    graphs[at] = with_nodes(graphs[at], inputs={node: inputs})
    return replace(model, graphs=graphs)


def _make_constant(model: Any, at: int, node: int, position: int, arithmetic: list[int]) -> None:
    subgraph = model.subgraphs[at]
    operands = [int(index) for index in subgraph.operators[node].inputs]
    tensor = subgraph.tensors[operands[position]]
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=excerpt(model, at, arithmetic), experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    interpreter.invoke()
    result = list(subgraph.operators[arithmetic[-1]].outputs).index(operands[position])
    values = interpreter.get_tensor(interpreter.get_output_details()[result]["index"])
    model.buffers.append(bindings.BufferT(data=values.tobytes()))
    subgraph.tensors.append(bindings.TensorT(shape=tensor.shape, type=tensor.type, buffer=len(model.buffers) - 1))
    operands[position] = len(subgraph.tensors) - 1
    subgraph.operators[node].inputs = operands
