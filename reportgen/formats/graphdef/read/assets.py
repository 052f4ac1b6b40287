"""Which node stands for which of a SavedModel's assets."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from reportgen.core import wire
from reportgen.core.digest import digest_of
from reportgen.core.model import PackedFile
from reportgen.core.text import decode_name
from reportgen.formats.graphdef.read.graphs import Body

ASSET = "asset"
"""The option that holds a digest of the file."""


def mark_assets(metagraph: Any, main: Body, files: Iterable[PackedFile]) -> None:
    """A loader feeds these nodes, so the file decides results, and the path that a constant holds does not."""
    contents = {file.name: file.lines_digest or file.digest for file in files}
    for tensor_name, file_name in _bindings(metagraph):
        if (index := main.node_indices.get(tensor_name.partition(":")[0])) is None:
            continue
        node, digest = main.graph.nodes[index], contents.get(f"assets/{file_name}") or digest_of(file_name)
        node.options = node.options | {ASSET: digest}
        for tensor in (main.graph.tensors[output] for output in node.outputs):
            tensor.weights = tensor.weights and replace(tensor.weights, digest=digest)


def _bindings(metagraph: Any) -> Iterator[tuple[str, str]]:
    """TensorFlow 1 keeps them in a collection."""
    yield from ((asset.tensor_info.name, asset.filename) for asset in metagraph.asset_file_def)
    if "saved_model_assets" in metagraph.collection_def:
        for packed in metagraph.collection_def["saved_model_assets"].any_list.value:
            yield decode_name(wire.first(wire.first(packed.value, 1), 1)), decode_name(wire.first(packed.value, 2))
