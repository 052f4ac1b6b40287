"""Collections, devices and tf.Example features, from the protos."""

from collections.abc import Iterator
from typing import Any

from reportgen.core.record.graphs import Feature
from reportgen.formats.graphdef.model import Annotations
from reportgen.formats.graphdef.read.features import PARSERS, read_features


def read_annotations(graph_def: Any, metagraph: Any) -> Annotations:
    """Call it before the graph is built, which clears the nodes' names and devices."""
    collections = {} if metagraph is None else metagraph.collection_def
    return Annotations(
        {key: names for key in sorted(collections) if (names := list(collections[key].node_list.value))},
        {index: node.device for index, node in enumerate(graph_def.node) if node.device},
        dict(_features(graph_def)),
        None if metagraph is None else metagraph.saver_def.save_tensor_name,
        {
            function.signature.name: {node.device for node in function.node_def if node.device}
            for function in graph_def.library.function
        },
    )


def _features(graph_def: Any) -> Iterator[tuple[tuple[str | None, int], list[Feature]]]:
    functions = [(function.signature.name, function.node_def) for function in graph_def.library.function]
    for function, nodes in [(None, graph_def.node), *functions]:
        parsers = {index: node for index, node in enumerate(nodes) if node.op in PARSERS}
        by_name = {node.name: node for node in nodes} if parsers else {}
        for index, node in parsers.items():
            yield (function, index), read_features(node, by_name)
