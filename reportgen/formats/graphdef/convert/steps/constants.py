"""Values that a graph fixes."""

import re
from collections.abc import Iterable
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef

from reportgen.formats.graphdef.convert.steps.editing import by_name, node_name, operands, reachable, readers, rewrite

PLAIN_OPS = re.compile(
    r"Const|Identity|Enter|Switch|PlaceholderWithDefault|Cast|Dequantize|Squeeze|Reshape|StridedSlice|Select(V2)?"
    r"|Add(V2)?|Sub|Mul|(Real)?Div|Maximum|Minimum|Logical\w+|(Not)?Equal|(Greater|Less)(Equal)?"
)


def constant_values(graph: GraphDef, tensors: Iterable[str]) -> dict[str, Any]:
    """The values of those tensors that follow from constants by plain arithmetic, wherever they are computed at all."""
    nodes, after = by_name(graph), readers(graph)

    def sources(name: str) -> list[str]:
        node = nodes[name]
        return [node_name(tensor) for tensor in (node.input[:1] if node.op == "Switch" else operands(node))]

    def value_readers(name: str) -> list[str]:
        return [reader for reader in after[name] if name in sources(reader)]

    varying = reachable((node.name for node in graph.node if not PLAIN_OPS.fullmatch(node.op)), value_readers)
    fixed = sorted({tensor for tensor in tensors if node_name(tensor) not in varying})
    if not fixed:
        return {}
    part = GraphDef(versions=graph.versions)
    for name in reachable(map(node_name, fixed), sources):
        node = part.node.add(name=name, op=nodes[name].op, input=sources(name), attr=nodes[name].attr)
        if node.op in ("Enter", "Switch"):
            rewrite(node, "Identity", node.input, T=node.attr["T"])
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(part, name="")
        return dict(session.run({tensor: f"{node_name(tensor)}:0" for tensor in fixed}))
