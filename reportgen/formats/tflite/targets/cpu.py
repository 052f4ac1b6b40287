"""Whether LiteRT runs a model on a CPU, the shapes that it gives to tensors, and the ops that XNNPACK leaves out."""

import re
from collections.abc import Iterator
from pathlib import Path

import ai_edge_litert
from msgspec.structs import replace

from reportgen.core.answers import Allocation, Answer
from reportgen.core.model import NodeAddress, byte_size, is_open
from reportgen.core.record.device import Fallback
from reportgen.core.text import size_text, some_of
from reportgen.core.topology import reach
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.sizes import GIVE_A_SIZE, Shapes, has_open_input, unsized_graphs
from reportgen.formats.tflite.targets import kernels
from reportgen.formats.tflite.targets.litert import Prepared, Refused, Unreadable, example_inputs, find_example, prepare
from reportgen.formats.tflite.targets.question import Question
from reportgen.limits import GIB, MIB

MOST_XNNPACK_BYTES = 32 * MIB
"""XNNPACK copies every weight into a layout of its own. The builtin kernels leave them unread in the file."""
MOST_TENSOR_BYTES = GIB
"""Preparing fills variables, and works out the results of some ops on constants."""
MOST_OPS = 100_000
"""The time that LiteRT takes to plan a subgraph's memory grows with the square of its ops. For these it is 2 s."""

_TOOL = f"LiteRT {ai_edge_litert.__version__}"
_NOT_INVOKED = "It was loaded and prepared, but not invoked."
_LEFT_OUT = "XNNPACK leaves it to the builtin kernel."
_WITHOUT_XNNPACK = "XNNPACK is not tried at this size, and the builtin kernels refuse it."
_FAILED_NODE = re.compile(r"Node number (\d+) \((\S+)\)")


def ask(question: Question) -> Answer:
    if _largest_tensor(question.model, question.stated) > MOST_TENSOR_BYTES:
        return question.not_tried(f"A tensor is over {size_text(MOST_TENSOR_BYTES)}.")
    if any(len(graph.nodes) > MOST_OPS for graph in question.model.graphs):
        return question.not_tried(f"A subgraph has over {MOST_OPS:,} ops.")
    with question.file() as path:
        try:
            return _load(question, path)
        except Refused as refusal:
            return _refusal(question, refusal)


def _largest_tensor(model: TfliteModel, stated: Shapes) -> int:
    sizes = [tensor.bytes for graph in model.graphs for tensor in graph.tensors]
    sizes += [byte_size(model.graphs[at].tensors[index].dtype, [*shape]) for (at, index), shape in stated.items()]
    return max(filter(None, sizes), default=0)


def _uses_xnnpack(question: Question) -> bool:
    return question.source.bytes <= MOST_XNNPACK_BYTES


def _load(question: Question, path: Path) -> Answer:
    model, inputs, plain = question.model, question.stated, None
    if unsized := unsized_graphs(model, inputs):
        # Where the builtin kernels take no size, XNNPACK may have a custom op that they lack.
        inputs, plain = find_example(path, model, inputs, unsized) or (example_inputs(model, inputs, unsized)[0], None)
    prepared = prepare(path, model, inputs, _uses_xnnpack(question))
    if plain:
        shapes = plain.shapes
    elif _uses_xnnpack(question) and _shapes_may_differ(model, prepared):
        shapes = _shapes_without_xnnpack(path, model, inputs, prepared)
    else:
        shapes = prepared.shapes
    if question.stated:
        from reportgen.formats.tflite.targets.shape_arithmetic import with_computed_shapes  # few builds need it

        shapes = with_computed_shapes(question, shapes)
    return replace(_verdict(question, prepared), allocation=Allocation(shapes, unsized))


def _shapes_may_differ(model: TfliteModel, prepared: Prepared) -> bool:
    """Whether the shapes inside XNNPACK's parts may be other than the stored ones."""
    takes_any_batch = {at for at in model.entries if has_open_input(model.graphs[at])}
    for (at, index), shape in prepared.shapes.items():
        tensor = model.graphs[at].tensors[index]
        if not shape or shape != tensor.working_shape or (is_open(tensor.shape) and at not in takes_any_batch):
            return True
    return False


def _shapes_without_xnnpack(path: Path, model: TfliteModel, inputs: Shapes, delegated: Prepared) -> Shapes:
    try:
        return prepare(path, model, inputs, xnnpack=False).shapes
    except Refused:
        ends = {(at, index) for at in model.entries for index in model.graphs[at].inputs + model.graphs[at].outputs}
        return {key: shape for key, shape in delegated.shapes.items() if key in ends}


def _verdict(question: Question, prepared: Prepared) -> Answer:
    model = question.model
    left = _left_to_kernels(model, prepared)
    # LiteRT objects to these itself, unless they come after a dynamic tensor.
    if unresolved := [(at, index) for at, index in left if index in prepared.plans[at].unresolved]:
        names = some_of(dict.fromkeys(model.graphs[at].nodes[index].op for at, index in unresolved))
        fallback = [Fallback(at, index, "LiteRT has no kernel for it.") for at, index in unresolved]
        return question.answer("no", tool=_TOOL, message=f"It loads, but has no kernel for {names}.", fallback=fallback)
    if failing := list(_failing_kernels(model, left)):
        if not _uses_xnnpack(question):
            return question.answer("unknown", tool=_TOOL, message=f"{_WITHOUT_XNNPACK} {failing[0].reason}")
        message = f"It loads, but will fail when it is invoked. {failing[0].reason}"
        return question.answer("no", basis="rules", tool=_TOOL, message=message, fallback=failing)
    notes = [_NOT_INVOKED]
    if any(prepared.plans[at].dynamic_tensors for at in model.entries):
        notes.append("LiteRT prepares the ops after a dynamic tensor only as it runs, so it has not checked those.")
    if not _uses_xnnpack(question):
        note = f"XNNPACK was not tried, since the file is over {size_text(MOST_XNNPACK_BYTES)}."
        return question.answer("runs", tool=_TOOL, notes=[*notes, note])
    fallback = [Fallback(at, index, _LEFT_OUT) for at, index in left]
    return question.answer("runs", tool=_TOOL, notes=notes, accelerator="XNNPACK", fallback=fallback)


def _left_to_kernels(model: TfliteModel, prepared: Prepared) -> list[NodeAddress]:
    """A subgraph that only a delegated op calls never runs."""

    def left_in(at: int) -> list[int]:
        return sorted(index for index in prepared.plans[at].nodes if index < len(model.graphs[at].nodes))

    def called_from(at: int) -> list[int]:
        return [call.graph for index in left_in(at) for call in model.graphs[at].nodes[index].calls]

    return [(at, index) for at in sorted(reach(model.entries, called_from)) for index in left_in(at)]


def _failing_kernels(model: TfliteModel, nodes: list[NodeAddress]) -> Iterator[Fallback]:
    """Many kernels look at their operands' types only when they are invoked."""
    for at, index in nodes:
        graph = model.graphs[at]
        op, types = graph.nodes[index].op, kernels.operand_types(graph, graph.nodes[index])
        if (known := kernels.outcomes(op, types)) and known.litert == kernels.FAILS:
            yield Fallback(at, index, f"LiteRT has no {op} kernel for {types}.")


def _refusal(question: Question, refusal: Refused) -> Answer:
    model, message = question.model, str(refusal)
    if not isinstance(refusal, Unreadable) and "unresolved custom op" not in message and "Flex" not in message:
        if unsized_graphs(model, question.stated):
            message = f"It took none of the input sizes that were tried. {GIVE_A_SIZE} {message}"
            return question.answer("unknown", tool=_TOOL, message=message)
        if not _uses_xnnpack(question):
            return question.answer("unknown", tool=_TOOL, message=f"{_WITHOUT_XNNPACK} {message}")
    return question.answer("no", tool=_TOOL, message=message, fallback=_failed_node(model, message))


def _failed_node(model: TfliteModel, message: str) -> list[Fallback]:
    """LiteRT gives a node's number and op, but not its subgraph."""
    if not (match := _FAILED_NODE.search(message)):
        return []
    found = [address for address, _, node in model.all_nodes() if (address[1], node.op) == (int(match[1]), match[2])]
    return [Fallback(*found[0], "LiteRT failed to prepare it.")] if len(found) == 1 else []
