"""The nodes that a model runs, in one list, with calls replaced by what they call."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from reportgen.architecture.roles import LAYERS, meaning_of
from reportgen.core.model import Graph, Node, NodeAddress, Tensor, elements
from reportgen.core.ops import PLAIN_CALL_ROLES
from reportgen.core.record.report import Report
from reportgen.core.topology import Wiring, callees, graphs_behind

_MOST_LAYERS_IN_A_CELL = 16
# Functions that each call the next one twice would otherwise grow without bound.
_MOST_COPIED_NODES = 50_000


@dataclass(slots=True, eq=False)
class CallSite:
    address: NodeAddress
    outer: "CallSite | None"
    is_first: bool
    """A function's nodes and weights belong to its first call."""
    in_loop: bool


@dataclass(slots=True, eq=False, repr=False)
class Placed:
    """A node at one place in the run."""

    node: Node
    graph: Graph
    address: NodeAddress
    site: CallSite | None
    operands: "Sequence[Value | None]" = ()
    hidden: "Sequence[Placed]" = ()
    """What a call that is left closed runs."""
    handed_parameters: int = 0

    @property
    def is_first(self) -> bool:
        return self.site is None or self.site.is_first


Value = tuple[int, Tensor]
"""A tensor, with the position in the list of the node that makes it."""


def inline_calls(report: Report) -> tuple[list[Placed], list[Value | None]]:
    """The list starts with a stand-in for each input. Also gives the outputs."""
    inliner = _Inliner(report.graphs)
    main = report.graphs[0]
    given: dict[int, Value | None] = {}
    for port in report.inputs:
        given[port.index] = (len(inliner.placed), main.tensors[port.index])
        inliner.placed.append(Placed(Node(port.name, "Input", [], [port.index]), main, (0, -1), None))
    values = inliner.expand(0, given, [port.index for port in report.outputs], None)
    return inliner.placed, [values.get(port.index) for port in report.outputs]


def _runs(node: Node) -> bool:
    return node.part == "model" and node.folded_into is None


def _in_order(graph: Graph, given: Container[int], wanted: list[int]) -> Sequence[int]:
    """Calls come after what feeds them. Those that are not needed, such as another signature's, are left out."""
    if not callees(graph):
        return range(len(graph.nodes))
    wiring = Wiring(graph)
    needed = wiring.needed_for(wanted, given)
    return [index for index in wiring.order if index in needed or not (wanted and graph.nodes[index].calls)]


def _hand_down(parameters: int, callee: Graph, inside: list[Placed]) -> None:
    """Weights that a call passes as plain operands are counted at the call. They belong to the nodes that take them."""
    arguments = set(callee.inputs)
    for placed in inside:
        for tensor, value in zip(placed.node.inputs, placed.operands, strict=True):
            if placed.graph is callee and value is None and tensor in arguments:
                arguments.remove(tensor)
                count = elements(callee.tensors[tensor].shape) or 0
                if 1 < count <= parameters:
                    placed.handed_parameters += count
                    parameters -= count
    if inside:
        inside[-1].handed_parameters += parameters


class _Inliner:
    def __init__(self, graphs: list[Graph]) -> None:
        self.placed: list[Placed] = []
        self._graphs = graphs
        self._open: set[int] = set()
        self._seen: set[int] = set()
        self._contents: dict[int, list[NodeAddress]] = {}
        self._allowance = _MOST_COPIED_NODES + 3 * sum(len(graph.nodes) for graph in graphs)

    def expand(
        self, index: int, given: dict[int, Value | None], wanted: list[int], site: CallSite | None
    ) -> dict[int, Value | None]:
        """Add a graph's nodes, and give the value of each of its tensors."""
        graph = self._graphs[index]
        self._open.add(index)
        self._seen.add(index)
        self._allowance -= len(graph.nodes)
        values = dict(given)
        added = []
        for position in _in_order(graph, given, wanted):
            node = graph.nodes[position]
            if not _runs(node) or (node.outputs and all(map(given.__contains__, node.outputs))):
                continue
            if node.calls and (callee := self._callee_to_open(node)) is not None:
                values.update(self._follow(node, (index, position), callee, values, site))
                continue
            for tensor in node.outputs:
                values.setdefault(tensor, (len(self.placed), graph.tensors[tensor]))
            address = index, position
            added.append(Placed(node, graph, address, site, (), self._hidden(node, address)))
            self.placed.append(added[-1])
        for placed in added:
            placed.operands = tuple(map(values.get, placed.node.inputs))
        self._open.remove(index)
        return values

    def _follow(
        self, node: Node, address: NodeAddress, callee: int, values: dict[int, Value | None], outer: CallSite | None
    ) -> dict[int, Value | None]:
        graph = self._graphs[callee]
        in_loop = is_loop(node) or (outer is not None and outer.in_loop)
        site = CallSite(address, outer, callee not in self._seen, in_loop)
        # Paired from the end, because a conditional's first operand is its condition.
        arguments = zip(reversed(graph.inputs), reversed(node.inputs), strict=False)
        first = len(self.placed)
        inside = self.expand(
            callee, {parameter: values.get(tensor) for parameter, tensor in arguments}, graph.outputs, site
        )
        if node.parameters and (outer is None or outer.is_first):
            _hand_down(node.parameters, graph, self.placed[first:])
        return {tensor: inside.get(result) for tensor, result in zip(node.outputs, graph.outputs, strict=False)}

    def _callee_to_open(self, node: Node) -> int | None:
        """A loop or a conditional is opened if it holds a network, rather than one cell or some arithmetic."""
        choices = [call.graph for call in node.calls if call.role not in ("cond", "init")]
        if not choices or self._allowance < 0 or not self._open.isdisjoint(choices):
            return None
        if node.calls[0].role in PLAIN_CALL_ROLES:
            return choices[0]
        if node.origin != "builtin" or not _passes_operands_on(node):
            return None
        callee = max(choices, key=lambda choice: len(self._layers(choice)))
        layers = self._layers(callee)
        is_cell = is_loop(node) and len(layers) <= _MOST_LAYERS_IN_A_CELL and self._has_gates(callee)
        return callee if layers and not is_cell else None

    def _layers(self, graph: int) -> list[Node]:
        return [node for node in self._nodes_under(graph) if meaning_of(node.op).role in LAYERS]

    def _has_gates(self, graph: int) -> bool:
        names = {meaning_of(node.op).plain for node in self._nodes_under(graph)}
        return "tanh" in names and "softmax" not in names

    def _nodes_under(self, graph: int) -> list[Node]:
        return [self._graphs[index].nodes[position] for index, position in self._addresses_under(graph)]

    def _addresses_under(self, graph: int) -> list[NodeAddress]:
        if graph not in self._contents:
            reached = sorted(graphs_behind(self._graphs, [graph]))
            self._contents[graph] = [
                (index, position)
                for index in reached
                for position, node in enumerate(self._graphs[index].nodes)
                if _runs(node)
            ]
        self._allowance -= len(self._contents[graph]) // 4
        return self._contents[graph]

    def _hidden(self, node: Node, address: NodeAddress) -> Sequence[Placed]:
        if not node.calls or self._allowance < 0:
            return ()
        under = dict.fromkeys(inner for call in node.calls for inner in self._addresses_under(call.graph))
        sites = {is_first: CallSite(address, None, is_first, False) for is_first in (True, False)}
        hidden = [
            Placed(self._graphs[index].nodes[at], self._graphs[index], (index, at), sites[index not in self._seen])
            for index, at in under
        ]
        self._seen.update(index for index, _ in under)
        self._allowance -= len(hidden)
        return hidden


def is_loop(node: Node) -> bool:
    return any(call.role == "body" for call in node.calls) and any(call.role == "cond" for call in node.calls)


def _passes_operands_on(node: Node) -> bool:
    """Whether the callee takes the node's own operands, unlike a reduction's or a dataset's function."""
    return meaning_of(node.op).plain.endswith(("while", "if", "case"))
