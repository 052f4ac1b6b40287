"""Turn each group into a view: the boxes and edges that are on screen together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from reportgen.core.model import OMITTED, Graph, Tensor
from reportgen.core.text import compact_shape, plural
from reportgen.core.topology import Wiring, postorder, reach
from reportgen.draw.boxes import Box, BoxMaker, stub
from reportgen.draw.grouping import group_nodes

_MOST_STUBS = 40
_MOST_CONTROL_EDGES = 60


@dataclass(slots=True)
class Edge:
    source: int
    target: int
    label: str = ""
    is_control: bool = False


@dataclass
class View:
    number: int
    graph: int
    title: str
    parent: int | None
    nodes: list[int] = field(default_factory=list)
    """The nodes that have a box of their own here."""
    boxes: list[Box] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    undrawn_edges: int = 0

    def add(self, box: Box) -> int:
        self.boxes.append(box)
        return len(self.boxes) - 1

    def count_pieces(self) -> int:
        neighbours: list[list[int]] = [[] for _ in self.boxes]
        for edge in self.edges:
            neighbours[edge.source].append(edge.target)
            neighbours[edge.target].append(edge.source)
        left, count = set(range(len(self.boxes))), 0
        while left:
            left -= reach([left.pop()], neighbours.__getitem__)
            count += 1
        return count

    @property
    def caption(self) -> str:
        machinery = [box.tooltip for box in self.boxes if box.family == "machinery"]
        groups = sum(box.family == "group" for box in self.boxes)
        sentences = [
            f"Too large to draw at once, so folded into {plural(groups, 'group')}." if groups else "",
            f"Set aside, without their edges: {', '.join(machinery)}." if machinery else "",
            f"Not drawn: {plural(self.undrawn_edges, 'edge')}. A node's panel lists them all."
            if self.undrawn_edges
            else "",
        ]
        return " ".join(filter(None, sentences))


def graph_views(
    graph: Graph, graph_index: int, first_number: int, show_names: bool, changes: Mapping[int, str]
) -> list[View]:
    """The overview comes first."""
    wiring = Wiring(graph)
    maker = BoxMaker(wiring, graph_index, show_names, changes)
    root = group_nodes(wiring, show_names)
    pending = [(View(first_number, graph_index, root.title, None), root)]
    for view, group in pending:
        box_of: dict[int, int] = {}
        for member in group.members:
            if isinstance(member, int):
                view.nodes.append(member)
                box_of[member] = view.add(maker.node(member))
            else:
                inner = View(first_number + len(pending), graph_index, member.title, view.number)
                pending.append((inner, member))
                box_of |= dict.fromkeys(member.nodes, view.add(maker.group(member, inner.number)))
        _Connector(view, wiring, maker, box_of).connect()
        cut_long_edges(view)
        for box in view.boxes if view.parent is not None else ():
            box.is_start = False  # a group opens at its top, wherever an input joins it
    return [view for view, _ in pending]


def _shape_label(tensor: Tensor) -> str:
    return "" if tensor.shape is None else compact_shape(tensor.shape)[:40]


class _Connector:
    def __init__(self, view: View, wiring: Wiring, maker: BoxMaker, box_of: dict[int, int]) -> None:
        self._view = view
        self._wiring = wiring
        self._maker = maker
        self._box_of = box_of
        self._extra: dict[tuple[str, int], int] = {}
        self._stubs = 0

    def connect(self) -> None:
        edges: dict[tuple[int, int], Edge] = {}
        labelled = set()
        for source, target, tensor in self._data_edges():
            if source is None or target is None:
                self._view.undrawn_edges += 1
            elif source != target and (source, target) not in edges:
                edges[source, target] = Edge(
                    source, target, "" if tensor in labelled else _shape_label(self._wiring.tensors[tensor])
                )
                labelled.add(tensor)
        nodes = self._wiring.nodes
        control = dict.fromkeys(
            (self._box_of[other], box)
            for index, box in self._box_of.items()
            for other in nodes[index].control_inputs
            if self._box_of.get(other, box) != box and nodes[other].part == nodes[index].part
        )
        if len(control) <= _MOST_CONTROL_EDGES:
            edges = {pair: Edge(*pair, is_control=True) for pair in control} | edges
        else:
            self._view.undrawn_edges += len(control)
        self._view.edges = list(edges.values())

    def _data_edges(self) -> Iterator[tuple[int | None, int | None, int]]:
        wiring, box_of = self._wiring, self._box_of
        is_overview = self._view.parent is None
        for tensor in wiring.graph.inputs if is_overview else ():
            if wiring.producer[tensor] is None:
                self._port("input", tensor)
        for index, box in box_of.items():
            node = wiring.nodes[index]
            for tensor in node.inputs:
                producer = None if tensor == OMITTED else wiring.producer[tensor]
                if producer is None:
                    if tensor != OMITTED and wiring.tensors[tensor].kind == "input":
                        yield self._port("input", tensor), box, tensor
                elif wiring.nodes[producer].folded_into is None and wiring.nodes[producer].part == node.part:
                    yield box_of[producer] if producer in box_of else self._stub("from", producer), box, tensor
            for tensor in () if is_overview else node.outputs:
                outside = (
                    other
                    for other in wiring.consumers[tensor]
                    if other not in box_of and wiring.nodes[other].part == node.part
                )
                if (consumer := next(outside, None)) is not None:
                    yield box, self._stub("to", consumer), tensor
        for tensor in wiring.graph.outputs:
            producer = wiring.producer[tensor]
            if producer in box_of:
                yield box_of[producer], self._port("output", tensor), tensor
            elif is_overview:
                output = self._port("output", tensor)
                yield self._extra.get(("input", tensor), output), output, tensor

    def _port(self, kind: str, tensor: int) -> int:
        if (kind, tensor) not in self._extra:
            self._extra[kind, tensor] = self._view.add(self._maker.port(kind, tensor))
        return self._extra[kind, tensor]

    def _stub(self, direction: str, node: int) -> int | None:
        if (direction, node) not in self._extra and self._stubs < _MOST_STUBS:
            self._stubs += 1
            self._extra[direction, node] = self._view.add(self._maker.outside(direction, node))
        return self._extra.get((direction, node))


def cut_long_edges(view: View) -> None:
    """Graphviz routes an edge through every row that it passes, which costs far more than boxes do.

    Past a budget, the longest edges start from a stub instead.
    """
    count = len(view.boxes)
    if len(view.edges) > (most := 3 * count + 100):
        view.undrawn_edges += len(view.edges) - most
        del view.edges[most:]
    sources: list[list[int]] = [[] for _ in range(count)]
    targets: list[list[int]] = [[] for _ in range(count)]
    for edge in view.edges:
        sources[edge.target].append(edge.source)
        targets[edge.source].append(edge.target)
    order = postorder(range(count), sources.__getitem__)
    row = [0] * count
    for box in order:
        row[box] = max((row[source] + 1 for source in sources[box]), default=0)
    for box in reversed(order):  # Graphviz lets a side branch sink to its consumer
        if len(targets[box]) >= max(len(sources[box]), 1):
            row[box] = max(row[box], min(row[target] for target in targets[box]) - 1)
    spans = [abs(row[edge.target] - row[edge.source]) - 1 for edge in view.edges]
    excess = sum(spans) - (2 * count + 300)
    for position in sorted(range(len(spans)), key=lambda position: -spans[position]):
        if excess <= 0 or spans[position] < 2:
            break
        excess -= spans[position]
        edge = view.edges[position]
        far = view.boxes[edge.source]
        edge.source = view.add(stub("from", far.tooltip or far.title, far.target))
