"""Copies of a graph with the results of an analysis filled in. The original stays as it is."""

from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from reportgen.core.model import Graph, Node, Tensor

_Item = TypeVar("_Item", Node, Tensor)


def with_nodes(graph: Graph, **fields: Mapping[int, Any]) -> Graph:
    """Each keyword names a field of `Node`, and gives its new values by node index."""
    return replace(graph, nodes=_amended(graph.nodes, fields))


def with_tensors(graph: Graph, **fields: Mapping[int, Any]) -> Graph:
    """Each keyword names a field of `Tensor`, and gives its new values by tensor index."""
    return replace(graph, tensors=_amended(graph.tensors, fields))


def _amended(originals: list[_Item], fields: Mapping[str, Mapping[int, Any]]) -> list[_Item]:
    items = list(originals)
    for name, values in fields.items():
        for index, value in values.items():
            if items[index] is originals[index]:
                items[index] = replace(originals[index])
            setattr(items[index], name, value)
    return items
