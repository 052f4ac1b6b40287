"""Each graph that a model uses, ready to be shown with any of its groups open."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.core.model import Graph
from reportgen.core.record.architecture import Block
from reportgen.core.record.report import Report
from reportgen.core.topology import Wiring
from reportgen.draw.boxes import Box
from reportgen.draw.calls import call_tree
from reportgen.draw.grouping import Grouper
from reportgen.draw.groups import Group
from reportgen.draw.layout import Layouts, lay_out
from reportgen.draw.levels import Drafter, Level, pitch_for
from reportgen.draw.links import finish
from reportgen.draw.naming import Names
from reportgen.draw.rows import CUT

SMALL_GROUP = 48
"""Up to this many ops, a group or a graph opens with all that is inside it."""
MOST_OPEN_BOXES = 800
_GRAPHVIZ_ITEMS = 6000
_GRAPHVIZ_ITEMS_ASIDE = 800


@dataclass
class Drawing:
    index: int
    graph: Graph
    boxes: list[Box]
    levels: list[Level]
    """The top comes first."""
    block_nodes: dict[str, int]
    changes: dict[int, str]
    """Added or changed, by box."""
    left_out: int
    """Control edges."""

    def nodes_of(self, box: Box) -> Sequence[int]:
        if box.face.kind == "group":
            return self.levels[box.item].group.nodes
        return [box.item] if box.face.kind == "node" else []

    def inner_levels(self, level: int) -> list[int]:
        boxes = (self.boxes[number] for number in self.levels[level].boxes)
        return [box.item for box in boxes if box.face.kind == "group" and not self.levels[box.item].group.is_aside]

    def most_open(self) -> set[int]:
        """The network's levels, from the outside in, for as long as the drawing stays of a readable size."""
        opened: set[int] = set()
        tier = self.inner_levels(0)
        count = len(self.levels[0].boxes)
        while tier and (count := count + sum(len(self.levels[level].boxes) - 1 for level in tier)) <= MOST_OPEN_BOXES:
            opened.update(tier)
            tier = [inner for level in tier for inner in self.inner_levels(level)]
        return opened

    def first_open(self) -> set[int]:
        if len(self.levels[0].group.nodes) <= SMALL_GROUP:
            return self.most_open()
        top = self.inner_levels(0)
        return set(top) if len(top) == 1 else set()

    def count_cut_edges(self) -> int:
        return sum(level.layout.lanes.count(CUT) for level in self.levels)


def draw_model(report: Report) -> list[Drawing]:
    """The graph that holds the network comes first."""
    used = [index for index, graph in enumerate(report.graphs) if graph.used]
    changes: dict[int, dict[int, str]] = {}
    for layer in report.changes.layers if report.changes else ():
        if layer.kind != "removed":
            changes.setdefault(layer.graph, {})[layer.node] = layer.kind
    blocks = _blocks_by_graph(report)
    drawer = _Drawer()
    return [
        drawer.draw(report.graphs[index], index, blocks.get(index, []), changes.get(index, {}))
        for index in dict.fromkeys([call_tree(report).home, 0, *used])
    ]


def _blocks_by_graph(report: Report) -> dict[int, list[Block]]:
    blocks: dict[int, list[Block]] = {}
    for block in report.architecture.blocks if report.architecture else ():
        for graph in {span[0] for instance in block.instances for span in instance.nodes}:
            blocks.setdefault(graph, []).append(block)
    return blocks


class _Drawer:
    def __init__(self) -> None:
        self._for_network, self._for_asides = Layouts(_GRAPHVIZ_ITEMS), Layouts(_GRAPHVIZ_ITEMS_ASIDE)
        self._keys: set[str] = set()

    def draw(self, graph: Graph, index: int, blocks: list[Block], changes: dict[int, str]) -> Drawing:
        wiring = Wiring(graph)
        names = Names(wiring, [at for at, node in enumerate(graph.nodes) if node.folded_into is None])
        grouper = Grouper(wiring, index, names)
        drafter = Drafter(wiring, names, grouper.root(blocks))
        drawing = Drawing(index, graph, drafter.boxes, [], grouper.block_nodes, {}, 0)
        self._add_levels(drawing, drafter)
        drawing.changes = dict(_changed_boxes(drawing, changes)) if changes else {}
        return drawing

    def _add_levels(self, drawing: Drawing, drafter: Drafter) -> None:
        layouts = self._for_network
        for number, draft in enumerate(drafter.drafts):
            if draft.group.is_aside:  # these come last
                layouts = self._for_asides
            asides = sum(1 for member in draft.group.members if isinstance(member, Group) and member.is_aside)
            wired = finish(draft.inside, asides)
            pairs = zip(wired.tensors, wired.labelled, strict=True)
            level = Level(
                key=self._key(draft.group, f"g{drawing.index}.{number}"),
                group=draft.group,
                boxes=draft.boxes,
                layout=lay_out(wired.plan, layouts),
                pitch=pitch_for([drawing.boxes[box] for box in draft.boxes]),
                tensors=wired.tensors,
                labels=[drafter.faces.edge(tensors) if is_labelled else "" for tensors, is_labelled in pairs],
                entries=draft.inside.entries,
                exits=draft.inside.exits,
            )
            drawing.levels.append(level)
            drawing.left_out += wired.left_out
            draft.inside.edges.clear()  # the largest thing that a huge graph would hold twice

    def _key(self, group: Group, by_number: str) -> str:
        """A block that spans several graphs goes by its id in the first."""
        key = group.key if group.key and group.key not in self._keys else by_number
        self._keys.add(key)
        return key


def _changed_boxes(drawing: Drawing, changes: dict[int, str]) -> Iterator[tuple[int, str]]:
    for number, box in enumerate(drawing.boxes):
        kinds = {changes.get(node) for node in drawing.nodes_of(box)}
        if kinds - {None}:
            yield number, "added" if kinds == {"added"} else "changed"
