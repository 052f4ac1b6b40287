"""Put a checkpoint's values in place of variables."""

from collections.abc import Iterator

import tensorflow as tf
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from reportgen.formats.graphdef.convert.steps.editing import (
    CannotConvert,
    ancestors,
    by_name,
    keep_needed,
    node_name,
    origin,
    output_number,
)

VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp")


def saved_as(meta: MetaGraphDef) -> Iterator[tuple[str, tuple[str, str]]]:
    """The key and the slice that the graph's saver reads for each variable."""
    nodes = by_name(meta.graph_def)

    def texts(tensor: str) -> list[str]:
        values = tf.make_ndarray(nodes[node_name(tensor)].attr["value"].tensor)
        return [value.decode() for value in values.reshape(-1)]

    restoring = [nodes[name] for name in ancestors(nodes, {node_name(meta.saver_def.restore_op_name)} & nodes.keys())]
    lists = {
        node.name: list(zip(texts(node.input[1]), texts(node.input[2]), strict=True))
        for node in restoring
        if node.op in ("RestoreV2", "RestoreSlice")
    }
    for node in restoring:
        if node.op in ("Assign", "AssignVariableOp") and node_name(value := origin(nodes, node.input[1])) in lists:
            yield node_name(node.input[0]), lists[node_name(value)][output_number(value)]


def freeze(meta: MetaGraphDef, checkpoint: str, outputs: list[str]) -> None:
    """Reads only the variables that the outputs need, so the checkpoint may lack the others."""
    graph, saved = meta.graph_def, dict(saved_as(meta))
    keep_needed(graph, outputs)
    variables = {node.name: node for node in graph.node if node.op in VARIABLE_OPS}
    stored = dict(tf.train.list_variables(checkpoint))
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        for name, node in variables.items():
            key, part = saved.get(name, (name, ""))
            if key not in stored:
                raise CannotConvert(f"The checkpoint has no value for the variable {name!r}, which the outputs need.")
            shape = tf.TensorShape(node.attr["shape"].shape)
            if shape.rank and not part and not shape.is_compatible_with(stored[key]):
                raise CannotConvert(f"The variable {name!r} is {shape}, but {tuple(stored[key])} in the checkpoint.")
            dtypes = [node.attr["dtype"].type]
            # TensorFlow's freezing fetches each value under this name. The last slash keeps it from being changed.
            fetched = f"{name}/Read/ReadVariableOp/" if node.op == "VarHandleOp" else f"{name}/"
            tf.raw_ops.RestoreV2(
                prefix=checkpoint, tensor_names=[key], shape_and_slices=[part], dtypes=dtypes, name=fetched
            )
            if node.op == "Variable":  # it passes over the oldest kind
                node.op = "VariableV2"
        roots = [node_name(name) for name in outputs]
        graph.CopyFrom(tf.compat.v1.graph_util.convert_variables_to_constants(session, graph, roots))
