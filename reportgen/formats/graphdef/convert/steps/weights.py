"""Weights that are stored in eight bits."""

from tensorflow.core.framework.graph_pb2 import GraphDef

from reportgen.formats.graphdef.convert.steps.constants import constant_values
from reportgen.formats.graphdef.convert.steps.editing import by_name, make_constant


def mend_empty_ranges(graph: GraphDef, names: list[str]) -> None:
    """These weights have a range too narrow for MIN_FIRST, which can give NaN. MIN_COMBINED gives their value."""
    nodes = by_name(graph)
    for name in names:
        nodes[name].attr["mode"].s = b"MIN_COMBINED"


def dequantize_weights(graph: GraphDef) -> None:
    """Left in the graph, that would take Select TF ops."""
    nodes = by_name(graph)
    for name, value in constant_values(graph, (node.name for node in graph.node if node.op == "Dequantize")).items():
        make_constant(nodes[name], value)
