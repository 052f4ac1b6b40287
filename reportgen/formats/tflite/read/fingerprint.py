"""What the order of a TFLite model's ops means, and with that its fingerprint."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from reportgen.analyse.fingerprint.labels import Labels
from reportgen.analyse.fingerprint.whole import Prints, take_prints
from reportgen.core.amend import with_nodes
from reportgen.core.model import OMITTED, Graph, Model, Node
from reportgen.core.topology import call_order
from reportgen.formats.tflite.ops import PRECOMPILED
from reportgen.formats.tflite.read.options import NAMING_OPTIONS

_READS = frozenset({"READ_VARIABLE", "HASHTABLE_FIND", "HASHTABLE_SIZE"})
_ANY_STATE = "any"


def tflite_prints(model: Model) -> Prints:
    graphs = list(model.graphs)
    stateful: set[int] = set()
    for index in call_order(graphs):
        if earlier := _order_of_effects(graphs[index], stateful):
            stateful.add(index)
            graphs[index] = with_nodes(graphs[index], control_inputs=earlier)
    labels = Labels(NAMING_OPTIONS, stores_shapes=True, compiled_ops=PRECOMPILED)
    return take_prints(replace(model, graphs=graphs), labels)


def follows_its_edges(graph: Graph) -> bool:
    """Ops run as they are stored. If a tensor is written twice, or after it is read, its edges do not tell all."""
    used = {*graph.inputs, *(tensor.index for tensor in graph.tensors if tensor.weights)}
    for node in graph.nodes:
        used.update(node.inputs)
        if not used.isdisjoint(node.outputs):
            return False
        used.update(node.outputs)
    return True


def _order_of_effects(graph: Graph, stateful_graphs: set[int]) -> dict[int, list[int]]:
    """For each op that touches state, the earlier ones that it must not overtake."""
    handles = {node.outputs[0]: node.shares for node in graph.nodes if node.shares is not None and node.outputs}
    if not (stateful_graphs or any(t.kind == "variable" or t.dtype == "resource" for t in graph.tensors)):
        return {}
    earlier: dict[int, list[int]] = {}
    last_write: dict[Hashable, list[int]] = {}
    reads: dict[Hashable, list[int]] = {}
    for index, node in enumerate(graph.nodes):
        states = set(_states(graph, node, handles, stateful_graphs))
        if _ANY_STATE in states:
            earlier[index] = [other for ops in (*last_write.values(), *reads.values()) for other in ops]
            last_write, reads = {_ANY_STATE: [index]}, {}
            continue
        for state in states:
            earlier.setdefault(index, []).extend(last_write.get(state) or last_write.get(_ANY_STATE, []))
            if node.op in _READS:
                reads.setdefault(state, []).append(index)
            else:
                earlier[index] += reads.pop(state, [])
                last_write[state] = [index]
    return earlier


def _states(graph: Graph, node: Node, handles: dict[int, int], stateful_graphs: set[int]) -> Iterator[Hashable]:
    if any(call.graph in stateful_graphs for call in node.calls):
        yield _ANY_STATE
    for tensor in (graph.tensors[index] for index in node.inputs if index != OMITTED):
        if tensor.dtype == "resource":
            yield handles.get(tensor.index, _ANY_STATE)
        elif tensor.kind == "variable":
            yield "tensor", tensor.index
