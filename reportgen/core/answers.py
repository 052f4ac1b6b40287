"""What a target's tool says of a model, on its way from a worker into the record."""

from msgspec import Struct

from reportgen.core.record.device import Target


class Allocation(Struct):
    """The shapes that a runtime gave to tensors."""

    shapes: dict[tuple[int, int], list[int]]
    """By graph and tensor. One that only a run would show is left out."""
    example_graphs: set[int]
    """Those whose inputs have no size of their own, so that one was picked."""


class Answer(Struct):
    target: Target
    allocation: Allocation | None = None
    is_lasting: bool = True
    """False after a crash or a stall, which may not happen again."""


class SealedVerdict(Struct):
    """As the site's cache keeps it."""

    target: Target
    seal: str
