"""The ops of one model that choose among near-equal values, and the tensors that depend on their choice."""

import operator
from collections.abc import Collection, Iterable
from functools import cached_property

from reportgen.core.model import Node
from reportgen.core.ops import DETECTION_OP
from reportgen.core.topology import called_by, reach
from reportgen.execute.layers.structure import WEIGHTED, Structure, kind_of
from reportgen.execute.units import holds_reals
from reportgen.formats.runner import Runner

SUPPRESSION, TOP_K, EXTREMES = "nonmaxsuppression", "topk", ("argmax", "argmin")
WHOLE_SUPPRESSIONS = ("combinednonmaxsuppression", "nonmaxsuppressionwithoverlaps")
COMPARISONS = {
    "greater": operator.gt,
    "greaterequal": operator.ge,
    "less": operator.lt,
    "lessequal": operator.le,
    "equal": operator.eq,
    "notequal": operator.ne,
}
_SORTING = (SUPPRESSION, TOP_K, *WHOLE_SUPPRESSIONS, kind_of(DETECTION_OP))
_OPEN = (SUPPRESSION, TOP_K, *WHOLE_SUPPRESSIONS, *EXTREMES, *COMPARISONS)
_GATHERS = ("gather", "gathernd", "resourcegather", "stridedslice")
_BRANCHES = ("if", "statelessif", "case", "statelesscase", "switch")
_SOFTMAXES = ("softmax", "logsoftmax")


class Choosing:
    def __init__(self, runner: Runner, fed: Collection[int]) -> None:
        self.runner, self.structure = runner, Structure(runner, fed)
        nodes = (runner.graph.nodes[index] for index in runner.steps)
        live = [node for node in nodes if any(tensor in self.structure.copies for tensor in node.outputs)]
        self._all = [node for node in live if self._chooses(node)]
        results = [self.structure.original.get(port.index, port.index) for port in runner.outputs]
        needed = reach(results, self.structure.operands)
        self.nodes = [node for node in self._all if not needed.isdisjoint(choice_of(node))]
        """Those whose choice reaches an output."""

    @cached_property
    def _before_weights(self) -> set[int]:
        structure = self.structure
        return reach((tensor for tensor in structure.copies if structure.kind(tensor) in WEIGHTED), structure.operands)

    def _chooses(self, node: Node) -> bool:
        kind = kind_of(node.op)
        if kind in EXTREMES:
            return self._steers(node, _GATHERS, 1)
        if kind in COMPARISONS:
            return self._tests_reals(node) and (self._steers(node, ("where", *_BRANCHES), 0) or self._masks(node))
        if kind == "where":
            return self._tests_for_zero(node)
        if node.calls and (graphs := self.runner.graphs):
            inner = {kind_of(one.op) for number in called_by(graphs, [node]) for one in graphs[number].nodes}
            return not inner.isdisjoint((*_SORTING, *EXTREMES, "where"))
        return kind in _SORTING

    def _tests_reals(self, node: Node) -> bool:
        return any(holds_reals(self.structure.tensors[one]) for one in node.inputs if one in self.structure.live)

    def _integers_from(self, node: Node) -> set[int]:
        """Its results, and the ids and truth values that are made of them."""
        structure = self.structure

        def integers(tensor: int) -> list[int]:
            return [one for one in structure.results_of(tensor) if not holds_reals(structure.tensors[one])]

        return reach(node.outputs, integers)

    def _steers(self, node: Node, kinds: Collection[str], first_operand: int) -> bool:
        structure = self.structure
        return any(
            kind_of(reader.op) in kinds and tensor in map(structure.original.get, reader.inputs[first_operand:])
            for tensor in self._integers_from(node)
            for reader in structure.readers(tensor)
        )

    def _masks(self, node: Node) -> bool:
        """Between layers, a comparison is part of an activation, which small errors do not upset."""
        structure = self.structure
        masked = (one for tensor in self._integers_from(node) for one in structure.results_of(tensor))
        return node.outputs[0] not in self._before_weights and any(holds_reals(structure.tensors[at]) for at in masked)

    def _tests_for_zero(self, node: Node) -> bool:
        """Whether its condition comes from reals without a comparison, which would be the op that chooses."""
        structure = self.structure

        def operands(tensor: int) -> list[int]:
            is_known = structure.kind(tensor) in _OPEN or holds_reals(structure.tensors[tensor])
            return [] if is_known else structure.operands(tensor)

        tested = reach(node.outputs, operands)
        return any(holds_reals(structure.tensors[tensor]) and structure.producer(tensor) for tensor in tested)

    def is_open(self, node: Node) -> bool:
        """Whether its choice can be seen and replaced, as that inside a loop or a branch cannot."""
        return kind_of(node.op) in _OPEN and choice_of(node)[0] in self.structure.observable

    def entrances(self, nodes: Iterable[Node]) -> list[int]:
        """The last computed reals that can be seen on the way into these nodes."""
        structure = self.structure

        def hidden_sources(tensor: int) -> list[int]:
            node = None if tensor in structure.observable else structure.producer(tensor)
            return [one for one in node.inputs if one in structure.live] if node else []

        met = reach((one for node in nodes for one in node.inputs if one in structure.live), hidden_sources)
        computed = (tensor for tensor in met & structure.observable if structure.original[tensor] not in structure.fed)
        return sorted(tensor for tensor in computed if holds_reals(structure.tensors[tensor]))

    def _after(self, starts: Iterable[int], ends: Collection[str] = ()) -> set[int]:
        """The starts and what depends on them, short of ops of the kinds in `ends`."""
        structure = self.structure

        def results(tensor: int) -> list[int]:
            return [one for one in structure.results_of(tensor) if structure.kind(one) not in ends]

        originals = reach((tensor for tensor in starts if tensor in structure.copies), results)
        return {copy for original in originals for copy in structure.copies[original]}

    def ordered_by(self, nodes: Iterable[Node]) -> set[int]:
        return self._after(tensor for node in nodes for tensor in choice_of(node))

    def picked(self) -> set[int]:
        """Chosen values, up to a layer that may make class scores of them anew."""
        ranking = (node for node in self._all if self._ranks(node))
        return self._after((tensor for node in ranking for tensor in node.outputs), (*WEIGHTED, *_SOFTMAXES))

    def _ranks(self, node: Node) -> bool:
        """A mask or a branch leaves each value in its place."""
        return kind_of(node.op) not in COMPARISONS or self._steers(node, ("where",), 0)

    def stages(self, nodes: Collection[Node]) -> list[list[Node]]:
        """The nodes, by how many of them choose before each."""
        chosen = {tensor for node in nodes for tensor in node.outputs}
        depths: dict[int, int] = {}
        for tensor in self.structure.copies:
            before = max((depths.get(one, 0) for one in self.structure.operands(tensor)), default=0)
            depths[tensor] = before + 1 if tensor in chosen else before
        stages: dict[int, list[Node]] = {}
        for node in nodes:
            stages.setdefault(depths[node.outputs[0]], []).append(node)
        return [stages[depth] for depth in sorted(stages)]

    def logits_of(self, tensor: int) -> int | None:
        """What a softmax made this tensor from, if one did."""
        node = self.structure.producer(self.structure.original.get(tensor, tensor))
        return node.inputs[0] if node and kind_of(node.op) in _SOFTMAXES else None


def choice_of(node: Node) -> list[int]:
    """The outputs that a small error changes much. Sorted values are not among them."""
    return node.outputs[1:] if is_sorted_top_k(node) else node.outputs


def is_sorted_top_k(node: Node) -> bool:
    return kind_of(node.op) == TOP_K and bool(node.options.get("sorted", True))
