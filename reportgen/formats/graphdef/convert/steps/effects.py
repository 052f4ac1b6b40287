"""Take out what a graph does besides computing its outputs."""

from tensorflow.core.framework.graph_pb2 import GraphDef

from reportgen.formats.graphdef.convert.steps.editing import (
    ancestors,
    by_name,
    node_name,
    operands,
    reachable,
    readers,
    rewrite,
)


def drop_side_effects(graph: GraphDef, outputs: list[str]) -> None:
    """Unhooks updates and asserts. The control inputs that hold a node in its loop or branch stay."""
    nodes, after = by_name(graph), readers(graph)
    gates = {node.name for node in graph.node if node.op.endswith(("Switch", "Merge", "Enter"))}
    pivots = gates | {name for gate in gates for name in after[gate] if nodes[name].op == "Identity"}
    gated = reachable(gates, after.__getitem__)
    for name in ancestors(nodes, outputs):
        node = nodes[name]
        kept = pivots if operands(node) else gated
        node.input[:] = [tensor for tensor in node.input if tensor[0] != "^" or node_name(tensor) in kept]


def mend_references(graph: GraphDef) -> None:
    """Freezing leaves ops that want a variable (float_ref) reading a constant. These give the same values."""
    for node in graph.node:
        if node.op == "Assign":
            rewrite(node, "Identity", node.input[1:2], T=node.attr["T"])
        elif node.op in ("AssignAdd", "AssignSub"):
            rewrite(node, node.op.removeprefix("Assign"), node.input[:2], T=node.attr["T"])
        elif node.op in ("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp"):
            rewrite(node, "NoOp", [f"^{node_name(node.input[1])}"])
        elif node.op in ("RefSwitch", "RefMerge", "RefEnter", "RefExit", "RefNextIteration", "RefIdentity"):
            node.op = node.op.removeprefix("Ref")
