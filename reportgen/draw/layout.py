"""Positions from Graphviz's dot.

The DOT source holds only numbers. So no name can be taken for syntax, and no font is measured.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from graphviz import Digraph
from pygraphviz import AGraph

from reportgen.draw.views import View

Point = tuple[float, float]
_Pairs = tuple[tuple[int, int], ...]
_POINTS_PER_INCH = 72
_MARGIN = 16
_LABEL_OVERHANG = 40
# The limits bound dot's iterations, so that time follows from structure and the result stays reproducible.
_GRAPH = {"nodesep": "0.3", "ranksep": "0.47", "nslimit": "2", "nslimit1": "4", "mclimit": "0.4"}
_NODE = {"shape": "box", "fixedsize": "true", "label": ""}
_EDGE = {"arrowhead": "none"}
_MOST_PIECES_IN_A_ROW = 5
_AS_A_GRID = {"pack": "20", "packmode": f"array_it{_MOST_PIECES_IN_A_ROW}"}


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    boxes: list[tuple[float, float, int, int]]
    """Left, top, width and height."""
    curves: dict[tuple[int, int], list[Point]]
    """For each pair of joined boxes, the points of a cubic spline."""


def lay_out(view: View) -> Layout:
    # Joined into a column, the groups that are set aside stay in sight beside the inputs.
    aside = [at for at, box in enumerate(view.boxes) if box.family == "machinery"]
    # Left alone, dot puts unconnected pieces in one endless row.
    as_grid = not aside and view.count_pieces() > _MOST_PIECES_IN_A_ROW
    edges = (*((edge.source, edge.target) for edge in view.edges), *pairwise(aside))
    return _run_dot(tuple(box.size() for box in view.boxes), edges, as_grid)


def _source(sizes: _Pairs, edges: _Pairs, as_grid: bool) -> str:
    dot = Digraph(graph_attr=_GRAPH, node_attr=_NODE, edge_attr=_EDGE)
    if as_grid:
        dot.graph_attr.update(_AS_A_GRID)
    for at, (wide, high) in enumerate(sizes):
        dot.node(str(at), width=f"{wide / _POINTS_PER_INCH:.3f}", height=f"{high / _POINTS_PER_INCH:.3f}")
    dot.edges((str(source), str(target)) for source, target in edges)
    text: str = dot.source
    return text


# The layers of a transformer, and the traces of one function, repeat a layout many times.
@lru_cache(maxsize=64)
def _run_dot(sizes: _Pairs, edges: _Pairs, as_grid: bool) -> Layout:
    graph = AGraph(string=_source(sizes, edges, as_grid))
    plain = graph.draw(format="plain", prog="dot").decode()
    graph.close()
    lines = [line.split() for line in plain.replace("\\\n", "").splitlines()]
    width, height = (float(inches) * _POINTS_PER_INCH for inches in lines[0][2:4])

    def point(x: str, y: str) -> Point:
        return float(x) * _POINTS_PER_INCH + _MARGIN, height - float(y) * _POINTS_PER_INCH + _MARGIN

    centres = {int(line[1]): point(line[2], line[3]) for line in lines if line[0] == "node"}
    return Layout(
        width + 2 * _MARGIN + _LABEL_OVERHANG,
        height + 2 * _MARGIN,
        [(centres[at][0] - wide / 2, centres[at][1] - high / 2, wide, high) for at, (wide, high) in enumerate(sizes)],
        {
            (int(line[1]), int(line[2])): [point(line[at], line[at + 1]) for at in range(4, 4 + 2 * int(line[3]), 2)]
            for line in lines
            if line[0] == "edge"
        },
    )
