"""Tell stored values that were learned from those that only start a model's state."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from reportgen.core.amend import with_nodes
from reportgen.core.model import OMITTED, Node, Tensor
from reportgen.core.ops import family
from reportgen.core.topology import Wiring, graphs_behind
from reportgen.formats.tflite.model import TfliteModel

_LEARNED_ROLES = ["resource", "weights"]


def _is_uniform(tensor: Tensor) -> bool:
    weights = tensor.weights
    return weights is not None and (weights.zero_share == 1 or (weights.min is not None and weights.min == weights.max))


def loop_state(model: TfliteModel) -> set[int | None]:
    """The storage of the accumulators and first states that loops are given."""
    given = (
        graph.tensors[index]
        for graph in model.graphs
        for node in graph.nodes
        if node.op == "WHILE"
        for index in node.inputs
        if index != OMITTED
    )
    return {tensor.storage for tensor in given if _is_uniform(tensor)}


def with_learned_variables(model: TfliteModel, wirings: Sequence[Wiring]) -> list[Wiring]:
    """The ops that first fill a resource variable, with the role of weights where that is what it holds."""
    starts = {
        call.graph for graph in model.graphs for node in graph.nodes for call in node.calls if call.role == "init"
    }
    if not starts:
        return list(wirings)
    learned, in_layers = _uses(model, wirings, starts)
    amended = list(wirings)
    for at in starts:
        roles = {}
        for index, node, variable in _accesses(wirings[at], "ASSIGN_VARIABLE"):
            if variable in learned or (variable in in_layers and not _is_uniform(wirings[at].tensors[node.inputs[-1]])):
                roles[index] = _LEARNED_ROLES
        amended[at] = wirings[at].over(with_nodes(wirings[at].graph, roles=roles))
    return amended


def _uses(model: TfliteModel, wirings: Sequence[Wiring], starts: set[int]) -> tuple[set[Hashable], set[Hashable]]:
    """The variables that some signature computes with but never writes, and those that a layer takes as weights."""
    read: defaultdict[int, set[Hashable]] = defaultdict(set)
    in_layers = set()
    for at, wiring in enumerate(wirings):
        for _, node, variable in _accesses(wiring, "READ_VARIABLE"):
            users = [wiring.nodes[user] for user in wiring.consumers[node.outputs[0]]]
            if any(user.origin == "builtin" and user.op != "PACK" for user in users):
                read[at].add(variable)
            if any(family(user.op) in ("dense", "convolution") and user.inputs[1:2] == node.outputs for user in users):
                in_layers.add(variable)
    written = [{variable for _, _, variable in _accesses(wiring, "ASSIGN_VARIABLE")} for wiring in wirings]
    learned: set[Hashable] = set()
    for entry in model.entries:
        graphs = graphs_behind(model.graphs, [entry], avoid=starts)
        learned |= set().union(*(read[at] for at in graphs)) - set().union(*(written[at] for at in graphs))
    return learned, in_layers


def _accesses(wiring: Wiring, op: str) -> Iterator[tuple[int, Node, Hashable]]:
    """With the variable of each. The record leaves out names that may be private, so the value's type helps."""
    for index, node in enumerate(wiring.nodes):
        operands = node.inputs + node.outputs
        if node.op == op and len(operands) == 2 and len(node.outputs) == (1 if op == "READ_VARIABLE" else 0):
            for handle in wiring.producers_of(operands[:1]):
                value = wiring.tensors[operands[1]]
                yield index, node, (str(wiring.nodes[handle].options.get("shared_name")), value.dtype, value.bytes)
