"""Edges that run between the boxes at right angles.

They follow a lattice twice as fine as the grid: odd coordinates are the middles of cells, even ones are the gaps.
"""

import heapq
from collections.abc import Container, Hashable
from itertools import pairwise

from msgspec import Struct

from reportgen.draw.picture.placing import Placing

Point = tuple[int, int]
_DIRECTIONS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_LANES = (0, 6, -6, 9, -9, 3, -3)
_BEND_COST = 2.0
_SHARING_COST = 1.5
_BUNDLED_COST = 0.7


class Route(Struct, frozen=True):
    source: str
    target: str
    corners: list[Point]
    lane: int
    """Its offset in pixels, which keeps it beside edges to other boxes. Edges to one box run together."""


def route_edges(placing: Placing, edges: list[tuple[str, str]], main: Container[tuple[str, str]]) -> list[Route]:
    """The `main` edges run alone."""
    middles = {name: (2 * column + 1, 2 * row + 1) for name, (column, row) in placing.cells.items()}
    lattice = _Lattice(2 * placing.columns, 2 * placing.rows, set(middles.values()))
    routes = []
    for source, target in sorted(edges, key=lambda edge: _difficulty(middles[edge[0]], middles[edge[1]])):
        bundle = (target, (source, target) in main)
        path = lattice.shortest_path(middles[source], middles[target], bundle)
        routes.append(Route(source, target, _corners(path), lattice.take_lane(path, bundle)))
    return routes


def _difficulty(one: Point, other: Point) -> tuple[bool, int]:
    """Edges that can be straight get the first choice, and then the short ones."""
    return one[0] != other[0] and one[1] != other[1], _apart(one, other)


def _apart(one: Point, other: Point) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def _stretch(one: Point, other: Point) -> Point:
    """The same for both directions."""
    return one[0] + other[0], one[1] + other[1]


def _corners(path: list[Point]) -> list[Point]:
    triples = zip(path, path[1:], path[2:], strict=False)
    turns = [point for before, point, after in triples if before[0] != after[0] and before[1] != after[1]]
    return [path[0], *turns, path[-1]]


class _Lattice:
    def __init__(self, right: int, bottom: int, boxes: set[Point]) -> None:
        self._right, self._bottom = right, bottom
        self._boxes = boxes
        self._lanes: dict[Point, dict[int, Hashable]] = {}
        """For each stretch, the bundle of edges in each lane."""

    def shortest_path(self, start: Point, goal: Point, bundle: Hashable) -> list[Point]:
        """A*, which always ends because the gaps join every cell."""
        queue: list[tuple[float, float, Point, list[Point]]] = [(0, 0, (0, 0), [start])]
        seen = set()
        while True:
            _, cost, heading, path = heapq.heappop(queue)
            point = path[-1]
            if point == goal:
                return path
            if (point, heading) in seen:
                continue
            seen.add((point, heading))
            for direction in _DIRECTIONS:
                step = (point[0] + direction[0], point[1] + direction[1])
                is_inside = 0 <= step[0] <= self._right and 0 <= step[1] <= self._bottom
                if is_inside and (step == goal or step not in self._boxes):
                    total = cost + self._cost(point, step, bundle)
                    total += _BEND_COST if len(path) > 1 and direction != heading else 0
                    heapq.heappush(queue, (total + _BUNDLED_COST * _apart(step, goal), total, direction, [*path, step]))

    def _cost(self, point: Point, step: Point, bundle: Hashable) -> float:
        bundles = self._lanes.get(_stretch(point, step), {}).values()
        return _BUNDLED_COST if bundle in bundles else 1 + _SHARING_COST * len(bundles)

    def take_lane(self, path: list[Point], bundle: Hashable) -> int:
        stretches = [self._lanes.setdefault(_stretch(one, other), {}) for one, other in pairwise(path)]
        lane = min(_LANES, key=lambda lane: sum(lanes.get(lane, bundle) != bundle for lanes in stretches))
        for lanes in stretches:
            lanes[lane] = bundle
        return lane
