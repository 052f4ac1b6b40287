"""Parameters, MACs and where the file's bytes go."""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from reportgen.analyse.macs import Formula, count_macs, is_layer
from reportgen.analyse.parameters import ParameterCount
from reportgen.core.amend import with_nodes
from reportgen.core.model import Graph, Model, Node, Tensor, is_open
from reportgen.core.record.cost import ByteShare, Cost
from reportgen.core.topology import Wiring, call_order

_BRANCHES = ("then", "else", "branch", "then_branch", "else_branch", "branches")
_ONCE = ("f", "decomposition")


@dataclass(frozen=True)
class CostRules:
    """What a format knows about counting."""

    formulas: Mapping[str, Formula]
    may_be_learned: Callable[[Tensor], bool]
    """Asked of stored real numbers whose role does not tell."""
    looping: Callable[[Wiring], Container[int]] = lambda _: ()
    """The nodes in loops that are made of edges rather than of calls."""
    structure: str = "Structure, names and quantization parameters"
    """What to call the bytes that are left over."""


@dataclass(frozen=True)
class Totals:
    graphs: list[Graph]
    """With `parameters` and `macs` on their nodes."""
    parameters: int | None
    macs: int | None
    cost: Cost
    graph_macs: Mapping[int, int | None]
    """For one run of each graph that is used."""


def measure_cost(
    model: Model, wirings: Sequence[Wiring], rules: CostRules, size: int, main_nodes: set[int] | None = None
) -> Totals:
    """Takes folded graphs. Of the main one, only `main_nodes` add to the MACs, if they are given."""
    graphs = [wiring.graph for wiring in wirings]
    parameters, counter = ParameterCount(rules.may_be_learned), _MacCount(rules)
    for index in call_order(graphs):
        if graphs[index].used:
            graphs[index] = with_nodes(
                graphs[index],
                parameters=parameters.add_graph(index, wirings[index]),
                macs=counter.add_graph(index, wirings[index], main_nodes if index == 0 else None),
            )
    counted = counter.totals[0]
    cost = Cost(
        counted_macs=counted,
        assumes_size=False,
        uncounted_ops=dict(sorted(counter.uncounted.items())),
        notes=sorted(counter.notes[0]),
        file_bytes=_byte_shares(model, parameters, size, rules.structure),
        weight_bytes=parameters.layer_bytes,
    )
    graph_macs = {index: counter.known_total(index) for index in counter.totals}
    return Totals(graphs, parameters.total, graph_macs[0], cost, graph_macs)


def assumes_input_shapes(graph: Graph) -> bool:
    return any(graph.tensors[index].assumed_shape is not None for index in graph.inputs)


def assumes_input_size(graph: Graph) -> bool:
    """Whether more than the batch size is assumed."""
    given = (graph.tensors[index] for index in graph.inputs)
    return any(is_open(tensor.shape and tensor.shape[1:]) and tensor.assumed_shape for tensor in given)


class _MacCount:
    """For one run of each graph. A total is not exact if a layer, or a loop's length, is unknown."""

    def __init__(self, rules: CostRules) -> None:
        self._rules = rules
        self.totals: dict[int, int] = {}
        self.exact: dict[int, bool] = {}
        self.notes: dict[int, set[str]] = {}
        self.uncounted: Counter[str] = Counter()

    def add_graph(self, graph: int, wiring: Wiring, only: set[int] | None) -> dict[int, int | None]:
        """Returns each node's count, where that is not 0."""
        by_node: dict[int, int | None] = {}
        total, exact, notes = 0, True, set[str]()
        looping = self._rules.looping(wiring)
        for index, node in enumerate(wiring.nodes):
            if node.part != "model" or node.folded_into is not None:
                continue
            macs = self._called(node) if node.calls else count_macs(node, wiring.tensors, self._rules.formulas)
            if macs != 0:
                by_node[index] = macs
            if only is not None and index not in only:
                continue
            total = min(total + (macs or 0), 1 << 63)
            if macs is None:
                self.uncounted[node.op] += 1
                exact = exact and not is_layer(node)
            for call in node.calls:
                # A graph that is not counted yet is calling itself.
                exact = exact and self.exact.get(call.graph, False)
                notes |= self.notes.get(call.graph, set())
            if macs and any(call.role in _BRANCHES for call in node.calls):
                notes.add("A conditional counts as its dearest branch.")
            elif macs and (index in looping or any(call.role not in _ONCE for call in node.calls)):
                exact = False
                notes.add("Layers in a loop are counted for one pass, and the number of passes is not known.")
        self.totals[graph], self.exact[graph], self.notes[graph] = total, exact, notes
        return by_node

    def known_total(self, graph: int) -> int | None:
        return self.totals[graph] if self.exact[graph] and (self.totals[graph] or not self.uncounted) else None

    def _called(self, node: Node) -> int:
        totals = [self.totals.get(call.graph, 0) for call in node.calls if call.role != "init"]
        return max(totals, default=0) if node.calls[0].role in _BRANCHES else sum(totals)


def _byte_shares(model: Model, parameters: ParameterCount, size: int, structure: str) -> list[ByteShare]:
    shares: Counter[str] = Counter()
    stored = {tensor.storage: tensor for graph in model.graphs for tensor in graph.tensors if tensor.weights}
    for storage, tensor in stored.items():
        label = f"{tensor.dtype} weights" if storage in parameters.counted else "Other constants"
        shares[label] += tensor.weights.stored_bytes if tensor.weights else 0
    shares.update(model.other_bytes)
    shares[structure] = size - shares.total()
    return [ByteShare(label, share) for label, share in shares.most_common() if share > 0]
