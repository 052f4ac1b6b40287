"""What a colouring is. All of it is worded here in Python, and the browser only looks it up."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from reportgen.core.model import NodeAddress, Tensor

# White text is legible on each.
GREY, BROWN = "#6b7484", "#7d6437"
GREEN, AMBER, RED = "#27754a", "#a85d00", "#c62a1c"
HEAT = ("#2f6f9f", "#4f55b5", "#8445a8", "#ad3577", RED)
"""From little to much."""


class Swatch(NamedTuple):
    label: str
    colour: str


class Mark(NamedTuple):
    swatch: int
    """A position in the legend."""
    figure: str = ""
    """A few characters above the box."""
    detail: str = ""
    """A sentence in the node's panel."""


Marker = Callable[[int, Sequence[int]], Mark]
"""From a graph's index and the nodes behind a box: an op and then what is folded into it, or all of a group's."""


class Colouring(Struct, frozen=True):
    key: str
    """In addresses and file names: a-z, 0-9 and hyphens."""
    title: str
    """Follows "Colour by", and heads the detail in the panel."""
    legend: list[Swatch]
    mark: Marker
    note: str = ""
    """Under the legend."""
    mark_end: Callable[[Tensor], Mark] | None = None
    """For the boxes of a graph's inputs and outputs, which otherwise keep their own colour."""


def worst_of(
    marks: Mapping[NodeAddress, Mark], otherwise: Mark, severity: Callable[[NodeAddress], float] | None = None
) -> Marker:
    """A box takes the mark of its most severe node, which by default is the one that comes last in the legend."""
    key = severity or (lambda node: marks[node].swatch)

    def mark(graph: int, nodes: Sequence[int]) -> Mark:
        found = [(graph, node) for node in nodes if (graph, node) in marks]
        return marks[max(found, key=key)] if found else otherwise

    return mark
