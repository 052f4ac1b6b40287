"""What must run before a graph can: restoring its variables and filling its tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.core.files import inside
from reportgen.core.source import ModelSource
from reportgen.core.text import shorten
from reportgen.errors import ModelError
from reportgen.formats.graphdef.checkpoints import variables_prefix
from reportgen.formats.graphdef.read.runtime import MetaGraphDef

_INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")


@dataclass(frozen=True)
class Step:
    targets: list[str]
    """Nodes to run."""
    own_files: dict[str, str]
    """The paths to feed, by tensor."""


def restoring(meta_graph: Any, source: ModelSource) -> Step:
    """Raises ModelError if there is no checkpoint."""
    saver = meta_graph.saver_def
    if not saver.restore_op_name:
        raise ModelError("It has variables, but nothing to restore them with. Use its checkpoint, or freeze it.")
    if (prefix := variables_prefix(source)) is None:
        raise ModelError("The values of its variables are missing: no checkpoint lies beside it.")
    return Step([_node(saver.restore_op_name)], {saver.filename_tensor_name: str(prefix.absolute())})


def initializing(meta_graph: Any, source: ModelSource) -> Step:
    """As TensorFlow's own loader does for a SavedModel. For a checkpoint, its tables."""
    if source.content.kind != "saved_model":
        return Step(_collected(meta_graph, "table_initializer"), {})
    if _INIT_SIGNATURE in meta_graph.signature_def:
        targets = [_node(output.name) for output in meta_graph.signature_def[_INIT_SIGNATURE].outputs.values()]
    else:
        targets = next(filter(None, (_collected(meta_graph, key) for key in _INIT_COLLECTIONS)), [])
    assets = list(meta_graph.asset_file_def)
    if not assets and "saved_model_assets" in meta_graph.collection_def:
        packed = meta_graph.collection_def["saved_model_assets"].any_list.value
        assets = [MetaGraphDef().asset_file_def.add().FromString(entry.value) for entry in packed]
    return Step(targets, {asset.tensor_info.name: _asset_path(asset.filename, source) for asset in assets})


def _collected(meta_graph: Any, key: str) -> list[str]:
    collection = meta_graph.collection_def.get(key)
    return [_node(name) for name in collection.node_list.value] if collection else []


def _node(name: str) -> str:
    return name.partition(":")[0]


def _asset_path(name: str, source: ModelSource) -> str:
    folder = source.path and source.path.parent / "assets"
    if folder is None or not inside(folder.parent, folder / name):
        raise ModelError(f"Its asset '{shorten(Path(name).name, 80)}' is not in its 'assets' folder.")
    return str((folder / name).absolute())
