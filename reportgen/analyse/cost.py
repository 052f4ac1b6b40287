"""Parameters, MACs and where the file's bytes go."""

from collections import Counter
from dataclasses import dataclass

from reportgen.analyse.macs import count_macs, is_layer
from reportgen.analyse.parameters import ParameterCount
from reportgen.core.model import Model, Node, is_open
from reportgen.core.ops import PRECOMPILED
from reportgen.core.record.cost import ByteShare, Cost
from reportgen.core.topology import Wiring, call_order, reach

_BRANCHES = ("then", "else", "branch", "then_branch", "else_branch", "branches")
_ONCE = ("f", "decomposition")


@dataclass(frozen=True)
class Totals:
    parameters: int | None
    macs: int | None
    cost: Cost


def measure_cost(model: Model, wirings: list[Wiring], file_size: int, main_nodes: set[int] | None) -> Totals:
    """`main_nodes` are those of a TensorFlow graph that the outputs need."""
    order = [index for index in call_order(model.graphs) if model.graphs[index].used]
    parameters = ParameterCount(model.format == "tflite")
    counter = _MacCount()
    for index in order:
        parameters.add_graph(index, wirings[index])
        counter.add_graph(index, wirings[index], main_nodes if index == 0 else None)
    notes = sorted(counter.notes[0])
    macs = counter.totals[0] if counter.exact[0] and (counter.totals[0] or not counter.uncounted) else None
    total_parameters = parameters.total
    if any(node.op in PRECOMPILED for graph in model.graphs for node in graph.nodes):
        macs = total_parameters = None
        notes.append("The network is compiled into a custom op, which hides its parameters and MACs.")
    elif any(tensor.kind == "missing" for tensor in model.graphs[0].tensors):
        total_parameters = None
        notes.append("Some inputs dangle, so weights may be missing from the graph.")
    main = model.graphs[0]
    given = [main.tensors[index] for index in main.inputs]
    has_open_size = any(is_open(tensor.shape and tensor.shape[1:]) and tensor.assumed_shape for tensor in given)
    if model.format == "tflite" and has_open_size:
        macs = None if counter.totals[0] else macs
        notes.append("An input's size is dynamic. Layers show their MACs for the stored size, which says little.")
    elif any(tensor.assumed_shape is not None for tensor in given):
        basis = "stored" if model.format == "tflite" else "suggested"
        notes.append(f"MACs assume the {basis} input shapes.")
    shares = _byte_shares(model, parameters, file_size)
    uncounted = dict(sorted(counter.uncounted.items()))
    cost = Cost(counter.totals[0], has_open_size and bool(macs), uncounted, notes, shares, parameters.layer_bytes)
    return Totals(total_parameters, macs, cost)


class _MacCount:
    """For one run of each graph. A total is not exact if a layer, or a loop's length, is unknown."""

    def __init__(self) -> None:
        self.totals: dict[int, int] = {}
        self.exact: dict[int, bool] = {}
        self.notes: dict[int, set[str]] = {}
        self.uncounted: Counter[str] = Counter()

    def add_graph(self, graph: int, wiring: Wiring, only: set[int] | None) -> None:
        total, exact, notes = 0, True, set[str]()
        looping = _inside_v1_loops(wiring)
        for index, node in enumerate(wiring.nodes):
            if node.part != "model" or node.folded_into is not None:
                continue
            node.macs = self._called(node) if node.calls else count_macs(node, wiring.tensors)
            if only is not None and index not in only:
                continue
            total = min(total + (node.macs or 0), 1 << 63)
            if node.macs is None:
                self.uncounted[node.op] += 1
                exact = exact and not is_layer(node)
            for call in node.calls:
                # A graph that is not counted yet is calling itself.
                exact = exact and self.exact.get(call.graph, False)
                notes |= self.notes.get(call.graph, set())
            if node.macs and any(call.role in _BRANCHES for call in node.calls):
                notes.add("A conditional counts as its dearest branch.")
            elif node.macs and (index in looping or any(call.role not in _ONCE for call in node.calls)):
                exact = False
                notes.add("Layers in a loop are counted for one pass, and the number of passes is not known.")
        self.totals[graph], self.exact[graph], self.notes[graph] = total, exact, notes

    def _called(self, node: Node) -> int:
        totals = [self.totals.get(call.graph, 0) for call in node.calls if call.role != "init"]
        return max(totals, default=0) if node.calls[0].role in _BRANCHES else sum(totals)


def _inside_v1_loops(wiring: Wiring) -> set[int]:
    ends = [index for index, node in enumerate(wiring.nodes) if node.op == "NextIteration" and node.part == "model"]
    return reach(ends, lambda index: () if wiring.nodes[index].op == "Enter" else wiring.parents[index])


def _byte_shares(model: Model, parameters: ParameterCount, file_size: int) -> list[ByteShare]:
    shares: Counter[str] = Counter()
    stored = {tensor.storage: tensor for graph in model.graphs for tensor in graph.tensors if tensor.weights}
    for storage, tensor in stored.items():
        label = f"{tensor.dtype} weights" if storage in parameters.counted else "Other constants"
        shares[label] += tensor.weights.stored_bytes if tensor.weights else 0
    shares.update(model.other_bytes)
    structure = "Structure and text" if model.text_encoding else "Structure, names and quantization parameters"
    shares[structure] = file_size + model.external_bytes - shares.total()
    return [ByteShare(label, size) for label, size in shares.most_common() if size > 0]
