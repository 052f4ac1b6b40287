"""Fold away the branches that a fixed predicate never takes."""

import numpy as np
from tensorflow.core.framework.graph_pb2 import GraphDef

from reportgen.formats.graphdef.convert.steps.constants import constant_values
from reportgen.formats.graphdef.convert.steps.editing import (
    by_name,
    keep_nodes,
    node_name,
    operands,
    output_number,
    readers,
    rewrite,
)


def fold_branches(graph: GraphDef) -> None:
    """Each round uncovers the predicates of the branches nested in the last."""
    while True:
        switches = [node for node in graph.node if node.op in ("Switch", "RefSwitch")]
        values = constant_values(graph, (node.input[1] for node in switches))
        taken = {node.name: int(bool(values[node.input[1]])) for node in switches if node.input[1] in values}
        if not taken:
            return
        take_branches(graph, taken)


def take_branches(graph: GraphDef, taken: dict[str, int]) -> None:
    nodes, after = by_name(graph), readers(graph)
    dead: set[str] = set()

    def is_dead(tensor: str) -> bool:
        name = node_name(tensor)
        return name in dead or (name in taken and tensor[0] != "^" and output_number(tensor) != taken[name])

    def never_runs(name: str) -> bool:
        if not nodes[name].op.endswith("Merge"):
            return any(map(is_dead, nodes[name].input))
        entries = (entry for entry in operands(nodes[name]) if not nodes[node_name(entry)].op.endswith("NextIteration"))
        return all(map(is_dead, entries))

    pending = [reader for name in taken for reader in after[name]]
    while pending:
        if (name := pending.pop()) not in dead and never_runs(name):
            dead.add(name)
            pending += after[name]
    for name in nodes.keys() - dead:
        node = nodes[name]
        live = [tensor for tensor in node.input if not is_dead(tensor)]
        lost_a_branch = len(live) < len(node.input)
        node.input[:] = [tensor.partition(":")[0] if node_name(tensor) in taken else tensor for tensor in live]
        if name in taken or (lost_a_branch and len(operands(node)) == 1):
            rewrite(node, "Identity", node.input[:1], T=node.attr["T"])
        elif lost_a_branch:
            node.attr["N"].i = len(operands(node))
    keep_nodes(graph, nodes.keys() - dead)


def fold_conditional_calls(graph: GraphDef) -> None:
    """An If whose predicate is fixed becomes a call of the function that it picks."""
    conditionals = [node for node in graph.node if node.op in ("If", "StatelessIf")]
    values = constant_values(graph, (node.input[0] for node in conditionals))
    for node in conditionals:
        if np.ndim(predicate := values.get(node.input[0], [])) == 0:
            types = {name: node.attr[name] for name in ("Tin", "Tout")}
            branch = node.attr["then_branch" if predicate else "else_branch"]
            rewrite(node, "StatefulPartitionedCall", operands(node)[1:], f=branch, **types)
