"""Lookup tables, which are empty until their initializers run."""

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import AssetFileDef, MetaGraphDef

from reportgen.formats.graphdef.convert.steps.editing import (
    by_name,
    keep_needed,
    make_constant,
    node_name,
    origin,
    rewrite,
)


def point_at_assets(meta: MetaGraphDef) -> None:
    """A SavedModel's constants name its files where they were on the machine that saved it."""
    packed = meta.collection_def["saved_model_assets"].any_list.value
    nodes = by_name(meta.graph_def)
    for asset in meta.asset_file_def or [AssetFileDef.FromString(item.value) for item in packed]:
        make_constant(nodes[node_name(asset.tensor_info.name)], f"assets/{asset.filename}")


def embed_tables(graph: GraphDef, initializers: list[str]) -> None:
    """Has each initializer fill its table from constants, so that the model needs no vocabulary file."""
    nodes, part = by_name(graph), GraphDef()
    part.CopyFrom(graph)
    keep_needed(part, initializers)
    with tf.Graph().as_default() as imported, tf.compat.v1.Session() as session:
        tf.import_graph_def(part, name="")
        session.run(initializers)
        for name in initializers:
            table = nodes[node_name(origin(nodes, nodes[name].input[0]))]
            table.op = "HashTableV2"  # the older ops have no builtins
            key, value = table.attr["key_dtype"], table.attr["value_dtype"]
            handle = imported.get_tensor_by_name(f"{table.name}:0")
            export = tf.raw_ops.LookupTableExportV2 if handle.dtype == tf.resource else tf.raw_ops.LookupTableExport
            keys, values = session.run(export(table_handle=handle, Tkeys=key.type, Tvalues=value.type))
            order = np.argsort(keys)
            make_constant(graph.node.add(name=f"{name}/stored_keys"), keys[order], key.type)
            make_constant(graph.node.add(name=f"{name}/stored_values"), values[order], value.type)
            stored = [table.name, f"{name}/stored_keys", f"{name}/stored_values"]
            rewrite(nodes[name], "LookupTableImportV2", stored, Tin=key, Tout=value)
    for node in graph.node:
        if node.op in ("LookupTableFind", "LookupTableSize"):
            node.op += "V2"
