"""A graph as boxes and levels: its top, and the inside of each of its groups."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.core.model import OMITTED
from reportgen.core.topology import Wiring
from reportgen.draw.boxes import SMALLEST_WIDTH, Box, Faces, fed_tensors, make_box
from reportgen.draw.groups import Group
from reportgen.draw.layout import Layout
from reportgen.draw.links import Inside, Spot, connect
from reportgen.draw.naming import Names, name_range
from reportgen.draw.spreading import GAP


@dataclass(eq=False, slots=True)
class Level:
    key: str
    group: Group
    boxes: list[int]
    layout: Layout
    pitch: float
    """What stretches the layout to fit its boxes."""
    tensors: list[tuple[int, ...]]
    """On each link. A control edge has none."""
    labels: list[str]
    entries: dict[int, int]
    exits: dict[int, int]


@dataclass(slots=True)
class Draft:
    """A level before its layout."""

    group: Group
    inside: Inside
    boxes: list[int]


def pitch_for(boxes: Sequence[Box]) -> float:
    """For all but the widest few, which make room for themselves as an open group does."""
    widths = sorted(box.width for box in boxes) or [SMALLEST_WIDTH]
    return round((widths[len(widths) * 3 // 4] + GAP) / (SMALLEST_WIDTH + GAP), 2)


class Drafter:
    """The top comes first, and each level before those inside it."""

    def __init__(self, wiring: Wiring, names: Names, root: Group) -> None:
        self.boxes: list[Box] = []
        self.drafts: list[Draft] = []
        self.faces = Faces(wiring)
        self._wiring = wiring
        self._names = names
        self._spots: dict[int, Spot] = {}
        self._parts: dict[int, Group] = {}
        self._add_top(root)

    def _add(self, box: Box) -> int:
        self.boxes.append(box)
        return len(self.boxes) - 1

    def _add_top(self, root: Group) -> None:
        wiring = self._wiring
        inputs = fed_tensors(wiring)
        weights = set(wiring.graph.inputs).difference(inputs)
        outputs = [
            tensor
            for tensor in dict.fromkeys(wiring.graph.outputs)
            if wiring.producer[tensor] is not None or tensor not in weights
        ]
        ends = [self._add(make_box(self.faces.end("input", tensor), tensor)) for tensor in inputs]
        ends += [self._add(make_box(self.faces.end("output", tensor), tensor)) for tensor in outputs]
        top = self._add_level(root, None, ends).inside
        for member in root.members:
            if isinstance(member, Group) and member.is_aside:
                self._parts |= dict.fromkeys(member.nodes, member)
        fed = {tensor: (top, position) for position, tensor in enumerate(inputs)}
        self._connect_nodes(fed)
        for position, tensor in enumerate(outputs, start=len(inputs)):
            producer = wiring.producer[tensor]
            if source := (fed.get(tensor) if producer is None else self._spots.get(producer)):
                connect(source, (top, position), tensor)

    def _add_level(self, group: Group, parent: Spot | None, boxes: list[int]) -> Draft:
        inside = Inside(parent, parent[0].depth + 1 if parent else 0, len(boxes) + len(group.members))
        self.drafts.append(draft := Draft(group, inside, boxes))
        for member in group.members:
            spot = (inside, len(boxes))
            if isinstance(member, int):
                self._spots[member] = spot
                box = make_box(self.faces.node(member), member, self._names.of_node(member))
            else:
                box = make_box(self.faces.group(member), len(self.drafts), self._name(member))
                self._add_level(member, spot, [])
            boxes.append(self._add(box))
        return draft

    def _name(self, group: Group) -> str:
        if group.is_aside:
            return ""
        first, last = group.members[0], group.members[-1]
        if isinstance(first, Group) and isinstance(last, Group) and first.repeats and last.repeats:
            name = name_range(self._names.ends_of(first.nodes)[0], self._names.ends_of(last.nodes)[1])
        else:
            name = name_range(*self._names.ends_of(group.nodes))
        return "" if name.rpartition("/")[2] == group.label else name

    def _connect_nodes(self, fed: dict[int, Spot]) -> None:
        """Edges between the network and what is set aside, or between two such parts, are left out."""
        wiring, spots, parts = self._wiring, self._spots, self._parts
        for index, spot in spots.items():
            node, part = wiring.nodes[index], parts.get(index)
            for tensor in node.inputs:
                producer = None if tensor == OMITTED else wiring.producer[tensor]
                if producer is None:
                    if tensor in fed and part is None:
                        connect(fed[tensor], spot, tensor)
                elif producer in spots and parts.get(producer) is part:
                    connect(spots[producer], spot, tensor)
            for other in node.control_inputs:
                if other in spots and parts.get(other) is part:
                    connect(spots[other], spot, None)
