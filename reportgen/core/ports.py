"""Tensors as a model's inputs and outputs."""

from collections.abc import Iterable, Mapping

from msgspec.structs import asdict, replace

from reportgen.core.model import Graph, Shape
from reportgen.core.record.ports import Port, Role


def make_ports(graph: Graph, indices: Iterable[int], role: Role, aliases: Mapping[str, int] | None) -> list[Port]:
    """Signature keys are joined by tensor index: their order differs from the file's."""
    keys = {index: alias for alias, index in reversed(list((aliases or {}).items()))}
    return [Port(**asdict(graph.tensors[index]), role=role, key=keys.get(index)) for index in indices]


def feed_shape(port: Port) -> Shape:
    if port.suggested_shape is not None:
        return port.suggested_shape
    return [] if port.shape is None and port.role != "data" else port.shape


def refreshed(port: Port, graph: Graph) -> Port:
    """The port with what has been learned of its tensor since it was made."""
    tensor = graph.tensors[port.index]
    return replace(port, kind=tensor.kind, assumed_shape=tensor.assumed_shape, bytes=tensor.bytes)
