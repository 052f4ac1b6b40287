"""Read a graph, and give it its inputs."""

from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from reportgen.formats.graphdef.convert.steps.editing import by_name, full_name, make_constant, rewrite

Shape = list[int | None] | None


def read_message(message: Any, path: str, encoding: str | None) -> Any:
    if encoding:
        return text_format.Parse(Path(path).read_text(encoding), message, allow_unknown_field=True)
    return message.FromString(Path(path).read_bytes())


def load_graph(path: str, encoding: str | None = None) -> GraphDef:
    return read_message(GraphDef(), path, encoding)


def load_meta_graph(path: str, encoding: str | None = None) -> MetaGraphDef:
    return read_message(MetaGraphDef(), path, encoding)


def load_saved_model(path: str, tags: list[str], encoding: str | None = None) -> MetaGraphDef:
    saved = read_message(SavedModel(), path, encoding)
    return next(meta for meta in saved.meta_graphs if list(meta.meta_info_def.tags) == tags)


def clear_annotations(graph: GraphDef) -> None:
    """Devices may not exist here, and stored shapes may be stale."""
    for body in (graph.node, *(function.node_def for function in graph.library.function)):
        for node in body:
            node.device = ""
            node.attr.pop("_class", None)
            node.attr.pop("_output_shapes", None)


def detach_outputs(graph: GraphDef, names: dict[str, str]) -> None:
    """Gives each tensor a node of its own, since only a whole node can become an input."""
    for node in graph.node:
        node.input[:] = [names.get(full_name(name), name) for name in node.input]
    for name in names.values():
        graph.node.add(name=name)


def set_inputs(graph: GraphDef, inputs: dict[str, tuple[str, Shape]]) -> None:
    """Makes each a plain placeholder, which cuts off whatever fed it."""
    nodes = by_name(graph)
    for name, (dtype, shape) in inputs.items():
        code, sizes = tf.as_dtype(dtype).as_datatype_enum, tf.TensorShape(shape).as_proto()
        del nodes[name].input[:]
        rewrite(nodes[name], "Placeholder", [], dtype={"type": code}, shape={"shape": sizes})


def copy_outputs(graph: GraphDef, names: list[str]) -> None:
    """The converter loses the names of the nodes that end a loop or a branch, so a copy takes each over."""
    nodes = by_name(graph)
    for name in names:
        nodes[name].name = f"{name}/copied"
        graph.node.add(name=name, op="Identity", input=[nodes[name].name], attr={"T": nodes[name].attr["T"]})


def pin(graph: GraphDef, values: dict[str, tuple[Any, str, list[int]]]) -> None:
    """Fixes switches and sizes at their values for inference."""
    nodes = by_name(graph)
    for name, (value, dtype, shape) in values.items():
        make_constant(nodes[name], value, dtype, shape)
