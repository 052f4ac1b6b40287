"""Lookup tables, which are empty until their initializers run."""

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.meta_graph_pb2 import AssetFileDef, MetaGraphDef

from reportgen.formats.graphdef.convert.steps.editing import (
    CannotConvert,
    by_name,
    keep_called_functions,
    keep_needed,
    make_constant,
    node_name,
    rewrite,
)


def point_at_assets(meta: MetaGraphDef) -> None:
    """A SavedModel's constants name its files where they were on the machine that saved it."""
    packed = meta.collection_def["saved_model_assets"].any_list.value
    nodes = by_name(meta.graph_def)
    for asset in meta.asset_file_def or [AssetFileDef.FromString(item.value) for item in packed]:
        make_constant(nodes[node_name(asset.tensor_info.name)], f"assets/{asset.filename}")


def take_out_of_function(graph: GraphDef, call: NodeDef) -> None:
    """Puts a table in the place of the call that makes it."""
    bodies = {function.signature.name: function.node_def for function in graph.library.function}
    tables = [node for node in bodies[call.attr["f"].func.name] if node.op == "HashTableV2"]
    if len(tables) != 1:
        raise CannotConvert(f"The node {call.name!r} makes a table in a way that cannot be converted.")
    rewrite(call, "HashTableV2", [], **tables[0].attr)


def embed_tables(graph: GraphDef, tables: list[str], initializers: list[str]) -> None:
    """Adds a node TABLE/fill for each, which fills it from constants, so that the model needs no vocabulary file."""
    nodes, part = by_name(graph), GraphDef()
    for name in tables:
        if "f" in nodes[name].attr:
            take_out_of_function(graph, nodes[name])
    part.CopyFrom(graph)
    keep_needed(part, initializers)
    keep_called_functions(part)
    with tf.Graph().as_default() as imported, tf.compat.v1.Session() as session:
        tf.import_graph_def(part, name="")
        session.run(initializers)
        for name in tables:
            key, value = nodes[name].attr["key_dtype"], nodes[name].attr["value_dtype"]
            handle = imported.get_tensor_by_name(f"{name}:0")
            export = tf.raw_ops.LookupTableExportV2 if handle.dtype == tf.resource else tf.raw_ops.LookupTableExport
            keys, values = session.run(export(table_handle=handle, Tkeys=key.type, Tvalues=value.type))
            order = np.argsort(keys)
            make_constant(graph.node.add(name=f"{name}/stored_keys"), keys[order], key.type)
            make_constant(graph.node.add(name=f"{name}/stored_values"), values[order], value.type)
            stored = [name, f"{name}/stored_keys", f"{name}/stored_values"]
            rewrite(graph.node.add(name=f"{name}/fill"), "LookupTableImportV2", stored, Tin=key, Tout=value)
    for node in graph.node:
        if node.op in ("HashTable", "LookupTableFind", "LookupTableSize"):  # these older ops have no builtins
            node.op += "V2"
