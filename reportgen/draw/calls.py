"""Which graph the viewer opens on, and the calls that lead to each."""

from msgspec import Struct

from reportgen.core.model import Graph, NodeAddress
from reportgen.core.record.report import Report
from reportgen.core.topology import Wiring, callees, graphs_behind


class CallTree(Struct, frozen=True):
    home: int
    callers: dict[int, NodeAddress]
    """One call of each graph. The main graph and other signatures' have none."""


def call_tree(report: Report) -> CallTree:
    graphs = report.graphs
    roots = dict.fromkeys([0, *(signature.graph for signature in report.signatures)])
    home, callers = _descend(report, roots)
    pending = [*roots, *callers]
    for index in pending:
        for position, node in enumerate(graphs[index].nodes):
            for call in node.calls:
                if call.graph not in callers and call.graph not in roots and graphs[call.graph].used:
                    callers[call.graph] = (index, position)
                    pending.append(call.graph)
    return CallTree(home, callers)


def _has_layers(graph: Graph) -> bool:
    return any((node.parameters or node.macs) and node.part == "model" and not node.calls for node in graph.nodes)


def _descend(report: Report, roots: dict[int, None]) -> tuple[int, dict[int, NodeAddress]]:
    """Past the graphs that have no layer of their own, and only wrap one call."""
    graphs = report.graphs
    home = 0
    callers: dict[int, NodeAddress] = {}
    while not _has_layers(graph := graphs[home]) and callees(graph):
        needed = sorted(Wiring(graph).needed_for(graph.outputs))
        calls = {graph.nodes[at].calls[0].graph: at for at in needed if len(graph.nodes[at].calls) == 1}
        if not _only_calls(graph, needed) or len(calls) > 1:
            calls = {callee: at for callee, at in calls.items() if _leads_to_layers(graphs, callee)}
        if len(calls) != 1:
            break
        [(callee, at)] = calls.items()
        if callee in callers or callee in roots or not graphs[callee].used:
            break
        callers[callee], home = (home, at), callee
    return home, callers


def _only_calls(graph: Graph, needed: list[int]) -> bool:
    """Whether nothing but calls computes anything."""
    nodes = (graph.nodes[at] for at in needed)
    return all(node.calls or not node.inputs or node.op == "Identity" for node in nodes)


def _leads_to_layers(graphs: list[Graph], start: int) -> bool:
    return any(_has_layers(graphs[index]) for index in graphs_behind(graphs, [start]))
