"""What must run before a graph can: restoring its variables and filling its tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.core.files import inside
from reportgen.core.source import ModelSource
from reportgen.core.text import shorten
from reportgen.errors import ModelError
from reportgen.formats.graphdef.checkpoints import variables_prefix
from reportgen.formats.graphdef.read.runtime import MetaGraphDef, NodeDef

_TEXT = {"type": "DT_STRING"}
_INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")


@dataclass(frozen=True)
class Step:
    targets: list[str]
    """Nodes to run."""
    own_files: dict[str, str]
    """The paths to feed, by tensor."""
    nodes: Sequence[Any] = ()
    """NodeDefs that the graph lacks for this."""


def restoring(meta_graph: Any, source: ModelSource) -> Step:
    """Raises ModelError if there is no checkpoint."""
    saver = meta_graph.saver_def
    return Step([_node(saver.restore_op_name)], {saver.filename_tensor_name: _checkpoint(source)})


def restoring_by_name(variables: Iterable[Any], source: ModelSource, scope: str) -> Step:
    """For a graph without a saver, as a TensorFlow 1 Hub module is. `scope` is a name that no node has."""
    if source.content.kind == "graphdef":
        raise ModelError("It has variables, but nothing to restore them with. Use its checkpoint, or freeze it.")
    nodes = [NodeDef(name=scope, op="Placeholder", attr={"dtype": _TEXT}), _texts(f"{scope}/whole", "")]
    targets = []
    for number, variable in enumerate(variables):
        dtype, name = variable.attr["dtype"].type, f"{scope}/{number}"
        op, typed = ("AssignVariableOp", "dtype") if variable.op == "VarHandleOp" else ("Assign", "T")
        operands, dtypes = [scope, f"{name}/key", f"{scope}/whole"], {"dtypes": {"list": {"type": [dtype]}}}
        nodes += [
            _texts(f"{name}/key", variable.name),
            NodeDef(name=f"{name}/value", op="RestoreV2", input=operands, attr=dtypes),
            NodeDef(name=name, op=op, input=[variable.name, f"{name}/value"], attr={typed: {"type": dtype}}),
        ]
        targets.append(name)
    return Step(targets, {f"{scope}:0": _checkpoint(source)}, nodes)


def _texts(name: str, text: str) -> Any:
    tensor = {"dtype": _TEXT["type"], "tensor_shape": {"dim": [{"size": 1}]}, "string_val": [text.encode()]}
    return NodeDef(name=name, op="Const", attr={"dtype": _TEXT, "value": {"tensor": tensor}})


def _checkpoint(source: ModelSource) -> str:
    if (prefix := variables_prefix(source)) is None:
        raise ModelError("The values of its variables are missing: no checkpoint lies beside it.")
    return str(prefix.absolute())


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
