"""The edges of a graph, shared out among the insides of its groups.

An edge between two groups leaves the one through an exit at its bottom and enters the other through an entry at its
top. So each inside can be laid out alone, and the pieces meet whichever groups are open.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

MOST_PORTS = 16
"""Further tensors share the last entry or exit."""
_MOST_CONTROL_LINKS = 60
_MOST_TRUNKS = 3


class Plan(NamedTuple):
    """All that a layout depends on. Its items are numbered in this order: boxes, entries, exits."""

    boxes: int
    asides: int
    """How many of the last boxes are set aside."""
    entries: int
    exits: int
    links: tuple[tuple[int, int, int], ...]
    """Source, target and trunk. Links of one source and trunk run together until each turns off."""


@dataclass(eq=False, slots=True)
class Inside:
    """The inside of a group, or the top of a graph."""

    parent: "Spot | None"
    depth: int
    size: int
    entries: dict[int, int] = field(default_factory=dict)
    exits: dict[int, int] = field(default_factory=dict)
    edges: dict[tuple[int, int, int], None] = field(default_factory=dict)
    """Source, target and tensor. An exit goes by a negative number until the entries are counted."""
    waits: dict[tuple[int, int], None] = field(default_factory=dict)

    def carry(self, source: int, target: int, tensor: int) -> None:
        self.edges[source, target, tensor] = None


Spot = tuple[Inside, int]
"""Where a box is: an inside, and a position among its members."""


def _port(ports: dict[int, int], tensor: int) -> int:
    return ports.setdefault(tensor, min(len(ports), MOST_PORTS - 1))


def connect(source: Spot, target: Spot, tensor: int | None) -> None:
    """Without a tensor it is a control edge, which is drawn only between the groups that hold its ends."""
    (above, start), (below, end) = source, target
    while above is not below:
        if above.depth >= below.depth and above.parent:
            if tensor is not None:
                above.carry(start, ~_port(above.exits, tensor), tensor)
            above, start = above.parent
        elif below.parent:
            if tensor is not None:
                below.carry(below.size + _port(below.entries, tensor), end, tensor)
            below, end = below.parent
    if start == end:
        return
    if tensor is None:
        above.waits[start, end] = None
    else:
        above.carry(start, end, tensor)


class Wired(NamedTuple):
    plan: Plan
    tensors: list[tuple[int, ...]]
    """On each link."""
    labelled: list[bool]
    left_out: int
    """Control edges, where there are too many."""


def finish(inside: Inside, asides: int) -> Wired:
    entries, exits = min(len(inside.entries), MOST_PORTS), min(len(inside.exits), MOST_PORTS)
    bundles: dict[tuple[int, int], list[int]] = {}
    for source, target, tensor in inside.edges:
        bundles.setdefault((source, target), []).append(tensor)
    carried = {ends: tuple(tensors) for ends, tensors in bundles.items()}
    waits = [ends for ends in inside.waits if ends not in carried]
    left_out = len(waits) if len(waits) > _MOST_CONTROL_LINKS else 0
    if not left_out:
        carried |= dict.fromkeys(waits, ())
    trunks: dict[int, dict[tuple[int, ...], int]] = {}
    is_first = []
    for (source, _), tensors in carried.items():
        own = trunks.setdefault(source, {})
        is_first.append(tensors not in own)
        own.setdefault(tensors, len(own))
    links, labelled = [], []
    for ((source, target), tensors), first in zip(carried.items(), is_first, strict=True):
        are_few = len(trunks[source]) <= _MOST_TRUNKS
        end = target if target >= 0 else inside.size + entries + ~target
        links.append((source, end, trunks[source][tensors] if are_few else 0))
        labelled.append(first and are_few and bool(tensors) and source < inside.size)
    return Wired(Plan(inside.size, asides, entries, exits, tuple(links)), list(carried.values()), labelled, left_out)
