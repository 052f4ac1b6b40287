"""Tensors as a model's inputs and outputs."""

from collections.abc import Mapping

from msgspec.structs import asdict

from reportgen.model import Shape, Tensor
from reportgen.record import Port, Role


def make_port(tensor: Tensor, role: Role, aliases: Mapping[str, int] | None) -> Port:
    """Signature keys are joined by tensor index: their order differs from the file's."""
    key = next((alias for alias, index in (aliases or {}).items() if index == tensor.index), None)
    return Port(**asdict(tensor), role=role, key=key)


def feed_shape(port: Port) -> Shape:
    if port.suggested_shape is not None:
        return port.suggested_shape
    return [] if port.shape is None and port.role != "data" else port.shape


def refresh(port: Port, tensor: Tensor) -> None:
    port.kind, port.assumed_shape, port.bytes = tensor.kind, tensor.assumed_shape, tensor.bytes
