"""The order and place of the items in each row, from Graphviz's dot where there is anything to untangle.

A layout is for boxes of one width and knows no text. So no name can be taken for syntax, and equal structures, such as
a block's repeats, share one.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from reportgen.draw.boxes import SMALLEST_WIDTH
from reportgen.draw.links import Plan
from reportgen.draw.rows import Grid, make_grid
from reportgen.draw.spreading import BOX_WEIGHT, GAP, LANE_WEIGHT, spread

_POINTS_PER_INCH = 72
_WIDEST_PLAIN_ROW = 2
# The limits bound dot's iterations, so that time follows from structure and the result stays reproducible.
_GRAPH = {"nodesep": str(GAP / _POINTS_PER_INCH), "splines": "none", "nslimit": "3", "mclimit": "0.5"}
_NODE = {"shape": "box", "fixedsize": "true", "label": "", "width": f"{SMALLEST_WIDTH / _POINTS_PER_INCH:.3f}"}
_STRAIGHTNESS = {(True, True): 12, (True, False): 8, (False, True): 3, (False, False): 1}
"""An edge's weight, by whether it is the only way from one item to the next, and whether both are boxes or lanes."""

_Band = tuple[tuple[bool, ...], tuple[tuple[int, int], ...]]
"""Whether each item is a box, and the edges."""


@dataclass(frozen=True, eq=False)
class Layout:
    plan: Plan
    rows: list[list[int]]
    """Each from left to right."""
    xs: list[int]
    """Each item's centre, from the axis that the main line runs along."""
    lanes: list[int]


@dataclass
class Layouts:
    """Those of one model."""

    allowance: int
    """How many more items Graphviz may place. After that, each simply goes under those that feed it."""
    known: dict[Plan, Layout] = field(default_factory=dict)
    bands: set[_Band] = field(default_factory=set)

    def can_afford(self, band: _Band) -> bool:
        if band not in self.bands and len(band[0]) <= self.allowance:
            self.bands.add(band)
            self.allowance -= len(band[0])
        return band in self.bands


def lay_out(plan: Plan, layouts: Layouts) -> Layout:
    if plan not in layouts.known:
        grid = make_grid(plan)
        xs = [0.0] * len(grid.above)
        for rows in _bands(grid):
            _place(rows, grid, plan.boxes, xs, layouts)
        ordered = [sorted(row, key=xs.__getitem__) for row in grid.rows]
        layouts.known[plan] = Layout(plan, ordered, list(map(round, xs)), grid.lanes)
    return layouts.known[plan]


def _bands(grid: Grid) -> Iterator[list[list[int]]]:
    """Runs of rows that can be placed alone. A row of one item ends one and starts the next, so a chain gives none."""
    band: list[list[int]] = []
    for row in grid.rows:
        is_joined = any(grid.above[item] for item in row)
        if len(row) == 1 or not is_joined:
            if any(len(earlier) > 1 for earlier in band):
                yield [*band, row] if is_joined else band
            band = []
        band.append(row)
    if any(len(row) > 1 for row in band):
        yield band


def _place(rows: list[list[int]], grid: Grid, boxes: int, xs: list[float], layouts: Layouts) -> None:
    items = [item for row in rows for item in row]
    is_tangled = len(rows) > 1 and max(map(len, rows)) > _WIDEST_PLAIN_ROW
    ends = [row[0] for row in (rows[0], rows[-1]) if len(row) == 1]
    anchors = ends or items
    if is_tangled and layouts.can_afford(band := _band(items, rows, grid, boxes)):
        for item, x in zip(items, _run_dot(band), strict=True):
            xs[item] = x
        if max(len(rows[1]), len(rows[-2])) > _WIDEST_PLAIN_ROW:  # a fan hangs evenly
            anchors = [item for item in items if item < boxes] or items
    else:
        for row in rows:
            _place_under_sources(row, grid, boxes, xs)
    axis = (min(xs[item] for item in anchors) + max(xs[item] for item in anchors)) / 2
    for item in items:
        xs[item] = 0 if item in ends else xs[item] - axis


def _place_under_sources(row: list[int], grid: Grid, boxes: int, xs: list[float]) -> None:
    for item in row:
        if sources := grid.above[item]:
            alike = [source for source in sources if (source < boxes) == (item < boxes)] or sources
            xs[item] = sum([xs[source] for source in alike]) / len(alike)
    if len(row) > 1:
        # Edges are labelled on their right, so lanes pass on the left.
        row = sorted(row, key=lambda item: (xs[item], item < boxes))
        widths = [SMALLEST_WIDTH if item < boxes else 0 for item in row]
        weights = [BOX_WEIGHT if item < boxes and grid.above[item] else LANE_WEIGHT for item in row]
        for item, x in zip(row, spread([xs[item] for item in row], widths, weights), strict=True):
            xs[item] = x


def _band(items: list[int], rows: list[list[int]], grid: Grid, boxes: int) -> _Band:
    number = {item: at for at, item in enumerate(items)}
    edges = [(number[source], number[item]) for item in items[len(rows[0]) :] for source in grid.above[item]]
    return tuple([item < boxes for item in items]), tuple(edges)


@lru_cache(maxsize=256)
def _run_dot(band: _Band) -> list[float]:
    # Most networks are chains and residual blocks, and need not wait for these to load.
    from graphviz import Digraph
    from pygraphviz import AGraph

    are_boxes, edges = band
    body = [f"{item};" if is_box else f"{item}[width=0.01];" for item, is_box in enumerate(are_boxes)]
    leaving, arriving = Counter(one for one, _ in edges), Counter(other for _, other in edges)
    for one, other in edges:
        is_only_way = leaving[one] == arriving[other] == 1
        body.append(f"{one}->{other}[weight={_STRAIGHTNESS[is_only_way, are_boxes[one] == are_boxes[other]]}];")
    graph = AGraph(string=Digraph(graph_attr=_GRAPH, node_attr=_NODE, body=body).source)
    lines = [line.split() for line in graph.draw(format="plain", prog="dot").splitlines()]
    graph.close()
    xs = {int(line[1]): float(line[2]) * _POINTS_PER_INCH for line in lines if line[0] == b"node"}
    return [xs[item] for item in range(len(are_boxes))]
