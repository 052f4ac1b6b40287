"""Put a plan's items in rows, and give each long link a lane through the rows that it passes."""

import heapq
import math
from dataclasses import dataclass

from reportgen.core.topology import reach
from reportgen.draw.links import Plan

CUT = -1
"""In place of a lane: the link is too long, and only its two ends are drawn."""
_SHELF_WIDTH = 6
_LANES_FOR_EACH_BOX = 2
_SPARE_LANES = 200


@dataclass
class Grid:
    """Lanes are items too, one for each row passed, and are numbered after the plan's."""

    rows: list[list[int]]
    above: list[list[int]]
    """For each item, those in the row before that it is joined to."""
    lanes: list[int]
    """For each link, the topmost item of its lane."""


def make_grid(plan: Plan) -> Grid:
    count = plan.boxes + plan.entries + plan.exits
    sources: list[list[int]] = [[] for _ in range(count)]
    targets: list[list[int]] = [[] for _ in range(count)]
    for source, target, _ in plan.links:
        sources[target].append(source)
        targets[source].append(target)
    row = _rank(plan, sources, targets)
    _shelve(plan, row, [[*before, *after] for before, after in zip(sources, targets, strict=True)])
    row[count - plan.exits :] = [max(row[: plan.boxes], default=0) + 1] * plan.exits
    above: list[list[int]] = [[] for _ in range(count)]
    lanes = _add_lanes(plan, row, above)
    rows: dict[int, list[int]] = {}
    for item, number in enumerate(row):
        rows.setdefault(number, []).append(item)
    return Grid([rows[number] for number in sorted(rows)], above, lanes)


def _order(count: int, sources: list[list[int]], targets: list[list[int]]) -> list[int]:
    """Of the boxes, sources first. A cycle is opened at its earliest box."""
    waiting = [sum(1 for source in sources[box] if source < count) for box in range(count)]
    ready = [box for box in range(count) if not waiting[box]]
    placed: dict[int, None] = {}
    left = (box for box in range(count) if box not in placed and targets[box])
    while len(placed) < count:
        box = heapq.heappop(ready) if ready else next(left)
        placed[box] = None
        for target in targets[box]:
            if target < count and target not in placed:
                waiting[target] -= 1
                if not waiting[target]:
                    heapq.heappush(ready, target)
    return list(placed)


def _rank(plan: Plan, sources: list[list[int]], targets: list[list[int]]) -> list[int]:
    """Each box as high as it can be, except that what only feeds in from the side sinks to where it is used."""
    top = min(plan.entries, 1)
    row = [top - 1] * len(sources)
    is_side = [False] * len(sources)
    order = _order(plan.boxes, sources, targets)
    for box in order:
        row[box] = max([row[source] for source in sources[box]], default=top - 1) + 1
        is_side[box] = all(is_side[source] and len(targets[source]) == 1 for source in sources[box])
    for box in reversed(order):
        if is_side[box]:
            below = [row[target] for target in targets[box] if target < plan.boxes]
            row[box] = max(row[box], min(below, default=0) - 1)
    return row


def _shelve(plan: Plan, row: list[int], neighbours: list[list[int]]) -> None:
    """Unconnected pieces stand a few abreast, under what is joined to the entries and exits."""
    ported = reach(range(plan.boxes, len(row)), neighbours.__getitem__)
    top = min(plan.entries, 1)
    shelf = below = max((row[item] + 1 for item in ported if item < plan.boxes), default=top)
    used = 0
    for box in range(plan.boxes):
        if box not in ported:
            piece = reach([box], neighbours.__getitem__)
            ported |= piece
            height = max(row[item] for item in piece) + 1 - top
            width = math.ceil(len(piece) / height)
            if used + width > _SHELF_WIDTH or box == plan.boxes - plan.asides:
                shelf, used = below, 0
            for item in piece:
                row[item] += shelf - top
            used, below = used + width, max(below, shelf + height)


def _add_lanes(plan: Plan, row: list[int], above: list[list[int]]) -> list[int]:
    """Adds the lanes' items to `row` and `above`. Their cost is bounded, so the longest may be cut."""
    spans: dict[tuple[int, int], range] = {}
    keys = []
    for number, (source, target, trunk) in enumerate(plan.links):
        is_back = row[target] <= row[source]
        key = (source, ~number if is_back else trunk)
        span = range(row[target], row[source] + 1) if is_back else range(row[source] + 1, row[target])
        if len(span) > len(spans.get(key, ())):
            spans[key] = span
        keys.append(key)
    firsts = {}
    allowed = len(row) + _LANES_FOR_EACH_BOX * plan.boxes + _SPARE_LANES
    for key, span in sorted(spans.items(), key=lambda pair: len(pair[1])):
        if len(row) + len(span) <= allowed:
            source, trunk = key
            firsts[key] = first = len(row)
            row += span
            above += [[source] if trunk >= 0 else [], *([lane] for lane in range(first, len(row) - 1))]
    return [_join(link, firsts.get(key, CUT), row, above) for link, key in zip(plan.links, keys, strict=True)]


def _join(link: tuple[int, int, int], lane: int, row: list[int], above: list[list[int]]) -> int:
    source, target, _ = link
    drop = row[target] - row[source]
    if drop == 1:
        above[target].append(source)
        return 0
    if lane != CUT and drop > 1:
        above[target].append(lane + drop - 2)
    elif lane != CUT and drop < 0:  # these two keep a loop's way back near its ends
        above[lane + 1].append(target)
        above[source].append(lane - drop - 1)
    return lane
