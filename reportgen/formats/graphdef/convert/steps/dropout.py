"""Take dropout out, whether its rate is pinned at none or was frozen at the one for training."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef

from reportgen.formats.graphdef.convert.steps.constants import constant_values
from reportgen.formats.graphdef.convert.steps.editing import Nodes, by_name, node_name, operands, origin, rewrite


def is_uniform(nodes: Nodes, tensor: str) -> bool:
    """tf.random.uniform wraps its draw in a multiplication and an addition."""
    node = nodes[node_name(origin(nodes, tensor))]
    for wrapper in (("Add", "AddV2"), ("Mul",)):
        if node.op in wrapper:
            node = nodes[node_name(node.input[0])]
    return node.op in ("RandomUniform", "StatelessRandomUniformV2")


def dropout_masks(nodes: Nodes) -> Iterator[tuple[NodeDef, str]]:
    """Each `floor(keep + random)` and `random >= rate`, with its keep or its rate."""
    for node in nodes.values():
        if node.op == "GreaterEqual" and is_uniform(nodes, node.input[0]):
            yield node, node.input[1]
        elif node.op == "Floor":
            total = nodes[node_name(node.input[0])]
            if total.op in ("Add", "AddV2") and is_uniform(nodes, total.input[1]):
                yield node, total.input[0]


def masked_values(nodes: Nodes, masks: set[str]) -> Iterator[tuple[NodeDef, str, str]]:
    """Each node that applies a mask, the mask, and the value that it is applied to."""
    for node in nodes.values():
        if node.op in ("Mul", "Select", "SelectV2"):
            mask, value = reversed(node.input[:2]) if node.op == "Mul" else node.input[:2]
            source = nodes[node_name(origin(nodes, mask))]
            name = node_name(source.input[0]) if source.op == "Cast" else source.name
            if name in masks:
                yield node, name, value


def undoes(scaling: NodeDef, keep: Any, values: dict[str, Any]) -> bool:
    """Whether the node scales by 1 / keep. Without that, a mask that drops anything is sampling and not dropout."""
    if scaling.op not in ("Mul", "Div", "RealDiv") or np.size(factor := values.get(scaling.input[1], [])) != 1:
        return False
    return bool(np.allclose(factor * keep, 1) if scaling.op == "Mul" else np.allclose(factor, keep))


def remove_dropout(graph: GraphDef) -> list[str]:
    """Returns the nodes that did drop values."""
    nodes, active = by_name(graph), []
    masks = {node.name: setting for node, setting in dropout_masks(nodes)}
    uses = list(masked_values(nodes, set(masks)))
    factors = [tensor for _, _, value in uses for tensor in operands(nodes[node_name(value)])[1:2]]
    values = constant_values(graph, [*masks.values(), *factors])
    for node, mask, value in uses:
        if masks[mask] not in values:
            continue
        keep = values[masks[mask]] if nodes[mask].op == "Floor" else 1 - values[masks[mask]]
        scaling = nodes[node_name(value)]
        is_scaled = undoes(scaling, keep, values)
        if is_scaled or np.all(keep == 1):
            rewrite(node, "Identity", [scaling.input[0] if is_scaled else value], T=node.attr["T"])
            active += [] if np.all(keep == 1) else [node.name]
    return active
