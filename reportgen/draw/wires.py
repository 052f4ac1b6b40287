"""The path of each edge of an arranged level. viewer-wires.js does the same in the browser."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from reportgen.draw.arranging import Arranged
from reportgen.draw.rows import CUT

_ARROW = "m-3-5l3 5 3-5"
_ARROW_ROOM = 5
_TURN = 18
_FAN = 0.25
_CORNER = 10
_STUB = 14


class Wire(NamedTuple):
    path: str
    is_dashed: bool
    label: str
    label_at: tuple[float, float]


class _Stop(NamedTuple):
    """A straight stretch through one row."""

    x: float
    enter: float
    leave: float
    heading: int = 1


def wires_of(arranged: Arranged, x: float, y: float) -> Iterator[Wire]:
    level = arranged.level
    for link, (source, target, _) in enumerate(level.layout.plan.links):
        label = "" if source in arranged.inner else level.labels[link]
        tensors = level.tensors[link]
        strands = [
            (_port(arranged, source, tensor, True), _port(arranged, target, tensor, False)) for tensor in tensors
        ]
        for start, end in dict.fromkeys(strands or [(None, None)]):
            stops = _stops(arranged, link, start, end)
            moved = [_Stop(stop.x + x, stop.enter + y, stop.leave + y, stop.heading) for stop in stops]
            is_cut = level.layout.lanes[link] == CUT
            arrow = _ARROW if target < len(level.boxes) and end is None else ""
            path = _stubs(moved) if is_cut else _path(moved)
            yield Wire(path + arrow, is_cut or not tensors, label, _beside(moved, is_cut))
            label = ""


def _port(arranged: Arranged, item: int, tensor: int, is_exit: bool) -> float | None:
    """Where a tensor crosses the border of an open group."""
    if (inner := arranged.inner.get(item)) is None:
        return None
    plan = inner.level.layout.plan
    port = plan.entries + inner.level.exits[tensor] if is_exit else inner.level.entries[tensor]
    return arranged.xs[item] + inner.xs[plan.boxes + port]


def _attach(arranged: Arranged, item: int, towards: float) -> float:
    """Edges fan out along a box's side, each leaning to where it goes."""
    room = max(arranged.sizes[item][0] / 2 - _CORNER, 0)
    return arranged.xs[item] + min(max((towards - arranged.xs[item]) * _FAN, -room), room)


def _stops(arranged: Arranged, link: int, start: float | None, end: float | None) -> list[_Stop]:
    xs, tops, bottoms = arranged.xs, arranged.tops, arranged.bottoms
    source, target, _ = arranged.level.layout.plan.links[link]
    first, last, lane = arranged.row_of[source], arranged.row_of[target], arranged.level.layout.lanes[link]
    if lane == CUT:
        passed = []
    elif first < last:
        passed = [_Stop(xs[lane + row - first - 1], tops[row], bottoms[row]) for row in range(first + 1, last)]
    else:
        passed = [_Stop(xs[lane + row - last], bottoms[row], tops[row], -1) for row in range(first, last - 1, -1)]
    near_start = xs[source] if start is None else start
    near_end = xs[target] if end is None else end
    if start is None:
        start = _attach(arranged, source, passed[0].x if passed else near_end)
    if end is None:
        end = _attach(arranged, target, passed[-1].x if passed else near_start)
    leaving = _Stop(start, tops[first] + arranged.sizes[source][1], bottoms[first])
    return [leaving, *passed, _Stop(end, tops[last] - _ARROW_ROOM, tops[last])]


def _path(stops: list[_Stop]) -> str:
    parts = [f"M{stops[0].x:.0f} {stops[0].enter:.0f}"]
    for one, other in pairwise(stops):
        if abs(one.x - other.x) >= 1 or one.heading != other.heading:
            bend = abs(other.enter - one.leave) / 2 if one.heading == other.heading else _TURN
            parts.append(
                f"V{one.leave:.0f}C{one.x:.0f} {one.leave + one.heading * bend:.0f} "
                f"{other.x:.0f} {other.enter - other.heading * bend:.0f} {other.x:.0f} {other.enter:.0f}"
            )
    return "".join(parts) + f"V{stops[-1].leave:.0f}"


def _stubs(stops: list[_Stop]) -> str:
    start, end = stops
    return f"M{start.x:.0f} {start.enter:.0f}v{_STUB}M{end.x:.0f} {end.leave - _STUB:.0f}v{_STUB}"


def _beside(stops: list[_Stop], is_cut: bool) -> tuple[float, float]:
    """Where a label starts: to the right of the first bend."""
    one, other = stops[:2]
    if is_cut or other.heading < 0:
        return one.x + 6, one.enter + _STUB
    return (one.x + other.x) / 2 + 6, (one.leave + other.enter) / 2 + 4
