"""Positions from Graphviz's dot.

The DOT source holds only numbers. So no name can be taken for syntax, and no font is measured.
"""

from dataclasses import dataclass
from itertools import pairwise

from pygraphviz import AGraph

from reportgen.draw.views import View

Point = tuple[float, float]
_POINTS_PER_INCH = 72
MARGIN = 16
# The limits bound dot's iterations, so that time follows from structure and the result stays reproducible.
_HEAD = """digraph {
graph [nodesep=0.3 ranksep=0.47 nslimit=2 nslimit1=4 mclimit=0.4]
node [shape=box fixedsize=true label=""]
edge [arrowhead=none]
"""
_MOST_PIECES_IN_A_ROW = 5
_AS_A_GRID = f'graph [pack=20 packmode="array_it{_MOST_PIECES_IN_A_ROW}"]\n'


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    boxes: list[tuple[float, float, int, int]]
    """Left, top, width and height."""
    curves: list[list[Point]]
    """For each edge, the points of a cubic spline."""


def lay_out(view: View) -> Layout:
    sizes = [box.size() for box in view.boxes]
    nodes = (
        f"{at} [width={w / _POINTS_PER_INCH:.3f} height={h / _POINTS_PER_INCH:.3f}]\n"
        for at, (w, h) in enumerate(sizes)
    )
    edges = (f"{edge.source} -> {edge.target}\n" for edge in view.edges)
    # Joined into a column, the groups that are set aside stay in sight beside the inputs.
    aside = [at for at, box in enumerate(view.boxes) if box.family == "machinery"]
    column = (f"{upper} -> {lower}\n" for upper, lower in pairwise(aside))
    # Left alone, dot puts unconnected pieces in one endless row.
    packing = _AS_A_GRID if not aside and view.count_pieces() > _MOST_PIECES_IN_A_ROW else ""
    graph = AGraph(string=_HEAD + packing + "".join([*nodes, *edges, *column]) + "}")
    lines = [line.split() for line in graph.draw(format="plain", prog="dot").decode().replace("\\\n", "").splitlines()]
    graph.close()
    width, height = (float(inches) * _POINTS_PER_INCH for inches in lines[0][2:4])

    def point(x: str, y: str) -> Point:
        return float(x) * _POINTS_PER_INCH + MARGIN, height - float(y) * _POINTS_PER_INCH + MARGIN

    centres = {int(line[1]): point(line[2], line[3]) for line in lines if line[0] == "node"}
    curves = {
        (int(line[1]), int(line[2])): [point(line[at], line[at + 1]) for at in range(4, 4 + 2 * int(line[3]), 2)]
        for line in lines
        if line[0] == "edge"
    }
    return Layout(
        width + 2 * MARGIN + 40,  # edge labels hang to the right
        height + 2 * MARGIN,
        [(centres[at][0] - w / 2, centres[at][1] - h / 2, w, h) for at, (w, h) in enumerate(sizes)],
        [curves.get((edge.source, edge.target), []) for edge in view.edges],
    )
