"""TensorFlow's protos, and as `tf` the whole package, which is imported only for those who ask for it."""

from importlib import import_module
from typing import Any

from reportgen.formats.graphdef.read.private_api import DataType, GraphDef, MetaGraphDef, NodeDef, SavedModel
from reportgen.formats.graphdef.read.quiet import without_native_logs

__all__ = ["DataType", "GraphDef", "MetaGraphDef", "NodeDef", "SavedModel"]


def __getattr__(name: str) -> Any:
    if name != "tf":
        raise AttributeError(name)
    with without_native_logs():
        return import_module("tensorflow")
