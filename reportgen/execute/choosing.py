"""The ops of one model that choose among near-equal values, and the tensors that depend on their choice."""

from collections.abc import Collection, Iterable

from reportgen.core.model import Node
from reportgen.core.ops import DETECTION_OP
from reportgen.core.topology import callees, reach
from reportgen.execute.layers.structure import WEIGHTED, Structure, kind_of
from reportgen.execute.units import holds_reals
from reportgen.formats.runner import Runner

SUPPRESSION, TOP_K, EXTREMES = "nonmaxsuppression", "topk", ("argmax", "argmin")
_SORTING = (SUPPRESSION, TOP_K, "combinednonmaxsuppression", "nonmaxsuppressionwithoverlaps", kind_of(DETECTION_OP))
_GATHERS = ("gather", "gathernd", "resourcegather", "stridedslice")
_SOFTMAXES = ("softmax", "logsoftmax")


class Choosing:
    def __init__(self, runner: Runner, fed: Collection[int]) -> None:
        self.runner, self.structure = runner, Structure(runner, fed)
        self._graphs = runner.graphs
        nodes = (runner.graph.nodes[index] for index in runner.steps)
        live = [node for node in nodes if node.outputs and node.outputs[0] in self.structure.copies]
        self._all = [node for node in live if self._chooses(node)]
        self.nodes = [node for node in self._all if self._after(choice_of(node)) & self._results()]
        """Those whose choice reaches an output."""

    def _results(self) -> set[int]:
        return {port.index for port in self.runner.outputs}

    def _chooses(self, node: Node) -> bool:
        kind = kind_of(node.op)
        if kind in EXTREMES:
            return self._feeds_a_gather(node)
        if kind == "where" and len(node.inputs) == 1:
            return self._follows_a_threshold(node)
        if node.calls and self._graphs:
            called = reach((call.graph for call in node.calls), lambda number: callees(self._graphs[number]))
            return any(kind_of(inner.op) in _SORTING for number in called for inner in self._graphs[number].nodes)
        return kind in _SORTING

    def _feeds_a_gather(self, node: Node) -> bool:
        structure = self.structure

        def integers_from(tensor: int) -> list[int]:
            return [one for one in structure.results_of(tensor) if not holds_reals(structure.tensors[one])]

        return any(
            kind_of(reader.op) in _GATHERS and tensor in map(structure.original.get, reader.inputs[1:])
            for tensor in reach(node.outputs, integers_from)
            for reader in structure.readers(tensor)
        )

    def _follows_a_threshold(self, node: Node) -> bool:
        """Whether its condition tests computed values, not just ids or a mask that was fed."""
        structure = self.structure

        def operands(tensor: int) -> list[int]:
            return [] if holds_reals(structure.tensors[tensor]) else structure.operands(tensor)

        tested = reach(node.outputs, operands)
        return any(holds_reals(structure.tensors[tensor]) and structure.producer(tensor) for tensor in tested)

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
        return self._after((tensor for node in self._all for tensor in node.outputs), (*WEIGHTED, *_SOFTMAXES))

    def stages(self) -> list[list[Node]]:
        """The nodes, by how many others choose before them."""
        chosen = {tensor for node in self.nodes for tensor in node.outputs}
        depths: dict[int, int] = {}
        for tensor in self.structure.copies:
            before = max((depths.get(one, 0) for one in self.structure.operands(tensor)), default=0)
            depths[tensor] = before + 1 if tensor in chosen else before
        stages: dict[int, list[Node]] = {}
        for node in self.nodes:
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
