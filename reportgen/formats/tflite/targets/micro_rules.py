"""A prediction of whether TFLite Micro runs a model, from what it did with one-op models."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from reportgen.core.model import Finding, Graph, Node, elements, is_open
from reportgen.core.record.device import Fallback, Target
from reportgen.core.text import some_of
from reportgen.core.topology import graphs_behind
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.ops import NEEDS_SCRATCH, PRECOMPILED
from reportgen.formats.tflite.sizes import FOR_STATED_SHAPES, GIVE_A_SIZE, has_open_input
from reportgen.formats.tflite.targets import kernels

VARYING_SHAPES = "Some shapes change as it runs, and TFLite Micro keeps the stored ones."

_TAKE_ANY_TYPE = frozenset({"IF", "WHILE", "CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"})
# TFLite Micro reads no axis of a bias, and has custom ops that LiteRT lacks.
_HARMLESS_FLAWS = frozenset({"quantized-dimension", "custom-ops"})
_DISAGREES = "but its results differ from LiteRT's."
_PREDICTED = "A prediction, from what TFLite Micro did with one-op models. --target micro runs the model itself."


class _Objection(NamedTuple):
    reason: str
    is_certain: bool


def predict(title: str, model: TfliteModel, flaws: Sequence[Finding]) -> Target:
    answers = ((places, _objection(graph, node)) for places, graph, node in model.kinds_of_node)
    objections = sorted((at, found) for places, found in answers if found for at in places)
    notes = [_PREDICTED, FOR_STATED_SHAPES] if model.stated_graphs else [_PREDICTED]
    common: dict[str, Any] = {"title": title, "basis": "rules", "notes": notes}
    if refused := [Fallback(*at, found.reason) for at, found in objections if found.is_certain]:
        return Target(verdict="no", message=_summary(model, refused), fallback=refused, **common)
    doubted = [Fallback(*at, found.reason) for at, found in objections]
    if doubt := doubted[0].reason if doubted else next(_doubts(model, flaws), None):
        return Target(verdict="unknown", message=doubt, fallback=doubted, **common)
    return Target(verdict="runs", **common)


def certain_refusal(graph: Graph, node: Node) -> bool:
    objection = _objection(graph, node)
    return objection is not None and objection.is_certain


def disagreement(model: TfliteModel) -> str:
    """A warning about a kernel that runs, but gave another result than LiteRT's on a one-op model."""
    objections = (_objection(graph, node) for _, graph, node in model.kinds_of_node)
    return next((found.reason for found in objections if found and found.reason.endswith(_DISAGREES)), "")


def _summary(model: TfliteModel, refused: list[Fallback]) -> str:
    if len({op.reason for op in refused}) == 1:
        return refused[0].reason
    names = dict.fromkeys(model.graphs[op.graph].nodes[op.node].op for op in refused)
    return f"It has no kernel, or none for the types in use, for {some_of(names)}."


def _objection(graph: Graph, node: Node) -> _Objection | None:
    if node.op in PRECOMPILED:
        return _Objection(f"It runs only with {PRECOMPILED[node.op].needs}.", is_certain=True)
    if (node.op, node.origin) not in kernels.micro_methods():
        return _Objection(f"It has no kernel for {node.op}.", is_certain=True)
    if node.origin != "builtin" or node.op in _TAKE_ANY_TYPE:
        return None
    for case in (kernels.operand_types(graph, node), *kernels.peculiarities(graph, node)):
        known = kernels.outcomes(node.op, case)
        if known is None:
            return _Objection(f"Its {node.op} kernel has not been tried for {case}.", is_certain=False)
        if kernels.runs_by_chance(case, known):
            return _Objection(f"Its {node.op} kernel takes {case}, but LiteRT's does not.", is_certain=False)
        if known.micro == kernels.DIFFERS:
            return _Objection(f"Its {node.op} kernel takes {case}, {_DISAGREES}", is_certain=False)
        if known.micro != kernels.RUNS:
            return _Objection(f"It has no {node.op} kernel for {case}.", is_certain=True)
    return None


def _doubts(model: TfliteModel, flaws: Sequence[Finding]) -> Iterator[str]:
    """TFLite Micro takes every shape as it is stored, and checks little."""
    if model.unsized_graphs:
        yield f"An input has no size, and TFLite Micro cannot resize it. {GIVE_A_SIZE}"
    if model.misstates_shapes or any(map(_reshapes_wrongly, model.graphs)):
        yield "Some shapes are stored wrongly or not at all, and TFLite Micro does not work them out."
    if has_varying_shapes(model):
        yield VARYING_SHAPES
    if ops := some_of(_idle_scratch_ops(model)):
        yield f"TFLite Micro runs only the first signature, and may crash on loading another that has {ops}."
    if model.external_bytes:
        yield "Its weights are in another file."
    for flaw in flaws:
        if flaw.severity == "info" or flaw.code in _HARMLESS_FLAWS:
            continue
        if flaw.code != "litert-refuses" or not _litert_lacks_a_kernel(model):
            yield f"It has kernels for every op, but they may refuse this file. {flaw.message}"


def _litert_lacks_a_kernel(model: TfliteModel) -> bool:
    tried = (kernels.outcomes(node.op, kernels.operand_types(graph, node)) for _, graph, node in model.kinds_of_node)
    return any(known and known.litert != kernels.RUNS for known in tried)


def _reshapes_wrongly(graph: Graph) -> bool:
    ends = ((node.inputs[:1] + node.outputs[:1]) for node in graph.nodes if node.op == "RESHAPE")
    return any(len({elements(graph.tensors[index].working_shape) for index in pair}) > 1 for pair in ends)


def _idle_scratch_ops(model: TfliteModel) -> list[str]:
    run = graphs_behind(model.graphs, [0])
    idle = (graph for at, graph in enumerate(model.graphs) if at not in run)
    return sorted({node.op for graph in idle for node in graph.nodes} & NEEDS_SCRATCH)


def has_varying_shapes(model: TfliteModel) -> bool:
    entries = set(model.entries)
    return any(_varies(graph, at in entries) for at, graph in enumerate(model.graphs))


def _varies(graph: Graph, is_entry: bool) -> bool:
    if is_entry and has_open_input(graph):
        return False  # they follow the input's, which stays as it is stored
    results = (graph.tensors[index] for node in graph.nodes if node.origin == "builtin" for index in node.outputs)
    return any(is_open(tensor.real_shape) and tensor.dtype != "resource" for tensor in results)
