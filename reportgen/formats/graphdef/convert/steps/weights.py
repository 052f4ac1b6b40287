"""Weights that are stored in eight bits."""

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef

from reportgen.formats.graphdef.convert.steps.constants import constant_values
from reportgen.formats.graphdef.convert.steps.editing import by_name, make_constant, node_name, origin


def mend_empty_ranges(graph: GraphDef) -> None:
    """Over a range too narrow for its steps, MIN_FIRST can give NaN. MIN_COMBINED gives the weights' value."""
    # Below this, one step of a 32-bit type is a subnormal float32, which is flushed to zero and then divided by.
    narrowest, nodes = 2.0**-126 * 2**32, by_name(graph)
    for node in graph.node:
        if node.op == "Dequantize" and "mode" in node.attr and node.attr["mode"].s == b"MIN_FIRST":
            ends = [nodes[node_name(origin(nodes, tensor))] for tensor in node.input[1:3]]
            values = [tf.make_ndarray(end.attr["value"].tensor) for end in ends if end.op == "Const"]
            if len(values) == 2 and np.all(np.abs(values[1] - values[0]) < narrowest):
                node.attr["mode"].s = b"MIN_COMBINED"


def dequantize_weights(graph: GraphDef) -> None:
    """Left in the graph, that would take Select TF ops."""
    nodes = by_name(graph)
    for name, value in constant_values(graph, (node.name for node in graph.node if node.op == "Dequantize")).items():
        make_constant(nodes[name], value)
