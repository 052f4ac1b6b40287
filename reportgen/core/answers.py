"""What a target's tool says of a model, on its way from a worker into the record."""

from msgspec import Struct

from reportgen.core.model import Shape
from reportgen.core.record.device import Target


class Allocation(Struct):
    """The shapes that a runtime gave to tensors."""

    shapes: list[tuple[int, int, Shape]] = []
    """By graph and tensor, where the file does not say the same. None for one that only a run would show."""
    example_graphs: list[int] = []
    """Those whose inputs have no size of their own, so that one was picked."""


class Answer(Struct):
    target: Target
    allocation: Allocation | None = None
    is_lasting: bool = True
    """False after a crash or a stall, which may not happen again."""
