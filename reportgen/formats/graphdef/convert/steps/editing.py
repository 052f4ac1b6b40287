"""Walks over a GraphDef, and edits in place."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef

Nodes = dict[str, NodeDef]


class CannotConvert(Exception):
    """The message says why, and what to try."""


def by_name(graph: GraphDef) -> Nodes:
    return {node.name: node for node in graph.node}


def node_name(reference: str) -> str:
    return reference.removeprefix("^").partition(":")[0]


def full_name(tensor: str) -> str:
    return tensor if ":" in tensor else f"{tensor}:0"


def output_number(reference: str) -> int:
    return int(reference.partition(":")[2] or 0)


def operands(node: NodeDef) -> list[str]:
    return [name for name in node.input if not name.startswith("^")]


def reachable(starts: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(step(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


def ancestors(nodes: Nodes, tensors: Iterable[str]) -> set[str]:
    return reachable(map(node_name, tensors), lambda name: map(node_name, nodes[name].input))


def readers(graph: GraphDef) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            found[node_name(name)].append(node.name)
    return found


def origin(nodes: Nodes, tensor: str) -> str:
    """The tensor that this one is a plain copy of."""
    while nodes[node_name(tensor)].op in ("Identity", "Enter", "RefEnter"):
        tensor = nodes[node_name(tensor)].input[0]
    return tensor


def rewrite(node: NodeDef, op: str, inputs: Iterable[str], **attributes: Any) -> None:
    """The node keeps its name and its control inputs."""
    controls = [name for name in node.input if name.startswith("^")]
    node.CopyFrom(NodeDef(name=node.name, op=op, input=[*inputs, *controls], attr=attributes))


def make_constant(node: NodeDef, value: Any, dtype: Any = None, shape: list[int] | None = None) -> None:
    tensor = tf.make_tensor_proto(value, dtype, shape)
    rewrite(node, "Const", [], dtype={"type": tensor.dtype}, value={"tensor": tensor})


def keep_nodes(graph: GraphDef, names: set[str]) -> None:
    kept = GraphDef(node=[node for node in graph.node if node.name in names])
    del graph.node[:]
    graph.node.extend(kept.node)


def keep_needed(graph: GraphDef, outputs: list[str]) -> None:
    keep_nodes(graph, ancestors(by_name(graph), outputs))


def keep_called_functions(graph: GraphDef) -> None:
    bodies = {function.signature.name: function.node_def for function in graph.library.function}

    def called_by(body: Iterable[NodeDef]) -> set[str]:
        values = [value for node in body for value in node.attr.values()]
        names = {function.name for value in values for function in (value.func, *value.list.func)}
        return (names | {node.op for node in body}) & bodies.keys()

    called = reachable(called_by(graph.node), lambda name: called_by(bodies[name]))
    kept = [function for function in graph.library.function if function.signature.name in called]
    graph.library.CopyFrom(GraphDef(library={"function": kept}).library)
