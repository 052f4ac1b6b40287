"""Shape inference across a graph and its functions: once as stored, then for trial inputs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.core.model import DTYPE_BITS, Node, Shape, Tensor
from reportgen.core.topology import call_order
from reportgen.formats.graphdef.model import Trial
from reportgen.formats.graphdef.read.graphs import Body
from reportgen.formats.graphdef.read.importing import Refusal, Subgraph

# Each refusal costs one more import.
_MOST_REFUSALS = 12
_MOST_ROUNDS = 4
_LOOPS = ("While", "StatelessWhile")
_BRANCHES = ("If", "StatelessIf", "Case", "StatelessCase")


@dataclass(frozen=True)
class _Prepared:
    """A graph as the last trial cut it. The next one mostly differs only in its sizes."""

    ends: tuple[list[int], set[int], set[int]]
    subgraph: Subgraph
    calls: list[Node]


class Inference:
    def __init__(self, bodies: list[Body], producer: int) -> None:
        self._bodies = bodies
        self._producer = producer
        self._skipped = [_not_importable(body) for body in bodies]
        self._callers_first = call_order([body.graph for body in bodies])[::-1]
        self._prepared: dict[int, _Prepared] = {}
        self.refusals: list[str] = []

    def annotate(self) -> None:
        """Fill in every tensor's shape."""
        bound: set[int] = set()
        for index in self._callers_first:
            graph = self._bodies[index].graph
            shapes = self._infer_leniently(index)
            for tensor in shapes:
                if graph.tensors[tensor].kind != "constant":  # asking costs, and a constant stores its shape
                    _refine(graph.tensors[tensor], shapes[tensor])
            for node in graph.nodes:
                for callee, pairs in self._bindings(node):
                    if callee not in bound:
                        bound.add(callee)
                        for given, argument in pairs:
                            _bind(graph.tensors[given], self._bodies[callee].graph.tensors[argument], node)
        for index in reversed(self._callers_first):
            graph = self._bodies[index].graph
            for node in graph.nodes:
                for tensor, callee, result in self._results(node):
                    _refine(graph.tensors[tensor], self._bodies[callee].graph.tensors[result].shape)
                if node.op == "Identity" and len(node.inputs) == len(node.outputs) == 1:
                    _refine(graph.tensors[node.outputs[0]], graph.tensors[node.inputs[0]].shape)

    def __call__(self, feeds: Mapping[int, Shape], values: Mapping[int, Any], outputs: Sequence[int]) -> Trial:
        """TensorFlow does not look into calls. So each round hands what the functions gave back to their callers."""
        returned: dict[int, dict[int, Shape]] = {}
        for _ in range(_MOST_ROUNDS):
            trial, results = self._round(feeds, values, outputs, returned)
            if trial.objector or results == returned:
                break
            returned = results
        return trial

    def _round(
        self,
        feeds: Mapping[int, Shape],
        values: Mapping[int, Any],
        outputs: Sequence[int],
        returned: Mapping[int, Mapping[int, Shape]],
    ) -> tuple[Trial, dict[int, dict[int, Shape]]]:
        shapes: dict[int, Mapping[int, Shape]] = {}
        pending = {0: feeds}
        calls: list[tuple[int, Node]] = []
        for index in self._callers_first:
            if index not in pending:
                continue
            graph = self._bodies[index].graph
            given = {**returned.get(index, {}), **pending[index]}
            prepared = self._prepare(index, outputs if index == 0 else graph.outputs, pending[index], given)
            try:
                shapes[index] = prepared.subgraph.infer(given, values if index == 0 else {})
            except Refusal as refusal:
                objector = graph.name if refusal.node is None else graph.nodes[refusal.node].name
                return Trial({}, objector, refusal.cause), {}
            for node in prepared.calls:
                calls.append((index, node))
                for callee, pairs in self._bindings(node) if node.op not in _LOOPS else ():
                    data = [pair for pair in pairs if graph.tensors[pair[0]].kind != "variable"]
                    pending.setdefault(callee, {argument: shapes[index].get(tensor) for tensor, argument in data})
        results: dict[int, dict[int, Shape]] = {}
        callers = Counter(call.graph for _, node in calls for call in node.calls)
        for index, node in reversed(calls):
            for tensor, callee, result in self._results(node):
                # A function is inferred for one caller, so its results may not hold for another.
                if callers[callee] == 1 and callee in shapes:
                    inner = results.get(callee, {})
                    results.setdefault(index, {})[tensor] = inner.get(result) or shapes[callee].get(result)
        return Trial(shapes), results

    def _prepare(
        self, index: int, outputs: Sequence[int], feeds: Mapping[int, Shape], given: Mapping[int, Shape]
    ) -> _Prepared:
        ends = (list(outputs), set(feeds), set(given))
        if index not in self._prepared or self._prepared[index].ends != ends:
            needed, nodes = self._needed(index, outputs, feeds), self._bodies[index].graph.nodes
            calls = [nodes[position] for position in needed if nodes[position].calls]
            self._prepared[index] = _Prepared(ends, self._subgraph(index, needed, given), calls)
        return self._prepared[index]

    def _needed(self, index: int, outputs: Iterable[int], feeds: Mapping[int, Shape]) -> list[int]:
        body = self._bodies[index]
        needed: set[int] = set()
        pending = list(outputs)
        while pending:
            tensor = pending.pop()
            source = body.sources[tensor]
            if source and tensor not in feeds and source[0] not in needed:
                needed.add(source[0])
                pending += body.graph.nodes[source[0]].inputs
        return sorted(needed)

    def _subgraph(self, index: int, nodes: Iterable[int], feeds: Mapping[int, Shape]) -> Subgraph:
        body, skipped = self._bodies[index], self._skipped[index]
        imported = [node for node in nodes if node not in skipped]
        stand_ins = {tensor: shape for tensor, shape in feeds.items() if _has_type(body, tensor)}
        for node in imported:
            for tensor in body.graph.nodes[node].inputs:
                source = body.sources[tensor]
                if source is None or source[0] in skipped:
                    stand_ins.setdefault(tensor, body.graph.tensors[tensor].shape)
        return Subgraph(body, imported, stand_ins, self._producer)

    def _infer_leniently(self, index: int) -> Mapping[int, Shape]:
        """Leave out each node that TensorFlow objects to, so that one does not cost the shapes of all."""
        nodes = self._bodies[index].graph.nodes
        for _ in range(_MOST_REFUSALS):
            try:
                return self._subgraph(index, range(len(nodes)), {}).infer({}, {})
            except Refusal as refusal:
                if refusal.node is None:
                    self.refusals.append(refusal.cause)
                    break
                self.refusals.append(f"at {nodes[refusal.node].name}: {refusal.cause}")
                self._skipped[index].add(refusal.node)
        self._skipped[index] = set(range(len(nodes)))
        return {}

    def _bindings(self, node: Node) -> Iterator[tuple[int, list[tuple[int, int]]]]:
        """Each function that the node calls, with pairs of the caller's tensor and the argument that it becomes."""
        for call in node.calls:
            given = node.inputs[1:] if node.op in _BRANCHES else node.inputs
            arguments = self._bodies[call.graph].graph.inputs
            if len(given) == len(arguments) and "Dataset" not in node.op:
                yield call.graph, list(zip(given, arguments, strict=True))

    def _results(self, node: Node) -> Iterator[tuple[int, int, int]]:
        """For a plain call: each of its outputs, the function and the function's result."""
        if len(node.calls) == 1 and node.op not in (*_LOOPS, *_BRANCHES) and "Dataset" not in node.op:
            callee = node.calls[0].graph
            for tensor, result in zip(node.outputs, self._bodies[callee].graph.outputs, strict=False):
                yield tensor, callee, self._bodies[callee].behind_identity(result)


def _has_type(body: Body, tensor: int) -> bool:
    return not body.graph.tensors[tensor].dtype.startswith(("unknown", "type_"))


def _not_importable(body: Body) -> set[int]:
    return {
        index
        for index, (node, kind) in enumerate(zip(body.graph.nodes, body.kinds, strict=True))
        if kind.for_inference is None or not all(_has_type(body, tensor) for tensor in node.inputs)
    }


def _refine(tensor: Tensor, inferred: Shape) -> None:
    stored = tensor.shape
    if inferred is None or inferred == stored or (tensor.kind == "variable" and stored is not None):
        return
    if stored is not None and len(stored) == len(inferred):
        inferred = [old if new is None else new for old, new in zip(stored, inferred, strict=True)]
    if inferred != stored:
        tensor.shape, tensor.shape_source = inferred, "inferred"


def _bind(given: Tensor, argument: Tensor, caller: Node) -> None:
    if given.kind == "variable" and argument.dtype == "resource":
        if given.dtype in (*DTYPE_BITS, "string"):
            argument.kind, argument.dtype, argument.shape = "variable", given.dtype, given.shape
            argument.storage = given.storage
    elif argument.shape is None and caller.op not in _LOOPS:  # a loop's variables may change shape
        _refine(argument, given.shape)
