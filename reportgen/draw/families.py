"""The colour of each kind of op, and the kind that stands for several."""

from collections import Counter
from collections.abc import Sequence

from reportgen.core.model import Graph
from reportgen.core.ops import family

FAMILY_COLOURS = {
    "convolution": "#2f5fb3",
    "dense": "#6247b5",
    "activation": "#a8402f",
    "pooling": "#27754a",
    "normalization": "#1c7180",
    "arithmetic": "#3d4654",
    "shape": "#7d6437",
    "quantization": "#a03a7c",
    "control": "#96560b",
    "data": "#616b7a",
    "custom": "#b3261e",
}


def main_op(graph: Graph, nodes: Sequence[int]) -> int:
    """A node of the commonest op, among the layers if there are any."""
    if len(nodes) == 1:
        return nodes[0]
    drawn = [index for index in nodes if graph.nodes[index].folded_into is None]
    layers = [index for index in drawn if family(graph.nodes[index].op) in ("convolution", "dense")] or drawn
    counts = Counter(graph.nodes[index].op for index in layers)
    return max(layers, key=lambda index: counts[graph.nodes[index].op])


def main_family(graph: Graph, nodes: Sequence[int]) -> str:
    node = graph.nodes[main_op(graph, nodes)]
    return family(node.op, node.origin)
