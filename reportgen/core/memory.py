"""Keep down the memory of a huge model. For others it is not worth the time."""

import ctypes
import sys
from collections.abc import Sequence
from typing import Any

from reportgen.core.model import Graph

_MANY_NODES = 20_000


def is_huge(graphs: Sequence[Graph]) -> bool:
    return sum(len(graph.nodes) for graph in graphs) > _MANY_NODES


def release_freed_memory() -> None:
    """glibc keeps what a native library has freed for later use, but Python's small objects cannot use it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


def share_equal_values(graphs: Sequence[Graph]) -> None:
    """Let nodes and tensors hold one copy of what many have alike, which is a third of their memory."""
    if is_huge(graphs):
        for graph in graphs:
            _share_within(graph)


def _share_within(graph: Graph) -> None:
    texts: dict[str, str] = {}
    lists: dict[tuple[Any, ...], list[Any]] = {}
    no_options: dict[str, Any] = {}

    def shared(values: list[Any]) -> list[Any]:
        return lists.setdefault(tuple(values), values)

    nothing = shared([])
    for node in graph.nodes:
        node.op, node.roles = texts.setdefault(node.op, node.op), shared(node.roles)
        node.options, node.calls = node.options or no_options, node.calls or nothing
        node.control_inputs, node.intermediates = node.control_inputs or nothing, node.intermediates or nothing
        if node.outputs and node.name == graph.tensors[node.outputs[0]].name:
            node.name = graph.tensors[node.outputs[0]].name
    for tensor in graph.tensors:
        tensor.dtype = texts.setdefault(tensor.dtype, tensor.dtype)
        tensor.allocation = tensor.allocation and texts.setdefault(tensor.allocation, tensor.allocation)
        tensor.shape = tensor.shape and shared(tensor.shape)
