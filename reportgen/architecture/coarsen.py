"""Bring a list of units down to what one picture can hold."""

import heapq
from itertools import pairwise

from reportgen.architecture.recognise import is_pointwise
from reportgen.architecture.repeats import (
    fold_across_stages,
    fold_plain_stages,
    fold_siblings,
    fold_within_stages,
    group_of,
)
from reportgen.architecture.units import Level, Unit, regroup

MOST_BLOCKS = 22
# With long skips, fewer boxes leave room to see where the skips go.
_MOST_BRANCHING_BLOCKS = 18
_FEW_BLOCKS = 8
_MANY_SIBLINGS = 5
_LONGEST_STAGE = 4
_STAGE_KINDS = ("convolution", "pooling", "upsampling", "join")


def coarsen(units: list[Unit]) -> list[Unit]:
    first = Level(units)
    folded = fold_plain_stages(fold_within_stages(first))
    has_skips = _has_long_skips(folded)
    most = _MOST_BRANCHING_BLOCKS if has_skips else MOST_BLOCKS
    if has_skips and len(folded.units) > _FEW_BLOCKS:
        folded = _gather_stages(folded)
    if len(folded.units) > most:
        further = fold_across_stages(first)
        folded = min(folded, _gather_stages(further) if has_skips else further, key=lambda level: len(level.units))
    folded = fold_siblings(folded, 2 if len(folded.units) > most else _MANY_SIBLINGS)
    return _merge_neighbours(folded, most) if len(folded.units) > most else folded.units


def _has_long_skips(level: Level) -> bool:
    return any(sum(level.units[index].kind != "cell" for index in consumers) > 1 for consumers in level.consumers)


def _gather_stages(level: Level) -> Level:
    """The plain layers between one skip's end and the next, as in one level of a U-Net."""
    units = level.units
    stage_of = list(range(len(units)))
    sizes = [1] * len(units)
    last_layer = max((index for index, unit in enumerate(units) if unit.layers), default=None)
    for index, unit in enumerate(units):
        if unit.kind not in _STAGE_KINDS or unit.kind == "upsampling":
            continue
        for source in level.sources[index]:
            before = units[source]
            continues = len(unit.sources) == 1 or before.kind == "upsampling"
            is_last_layer = index == last_layer and is_pointwise(unit.core)
            if level.only_consumer(source) != index or before.kind not in _STAGE_KINDS or is_last_layer:
                continue
            if continues and sizes[stage_of[source]] < _LONGEST_STAGE:
                stage_of[index] = stage_of[source]
                sizes[stage_of[source]] += 1
                break
    return level.regrouped([group_of(group) for group in regroup(units, stage_of)])


def _merge_neighbours(level: Level, most: int) -> list[Unit]:
    """Remove the boundaries that tell least: between small units, along plain chains."""
    units = level.units
    strengths = [_strength(level, index) for index in range(len(units) - 1)]
    # For the unit at either end of a run: the other end, and the run's size.
    other_end = list(range(len(units)))
    size = [unit.layers + 0.5 for unit in units]

    def cost(boundary: int) -> float:
        return (size[boundary] + size[boundary + 1]) * strengths[boundary]

    queue = [(cost(boundary), boundary) for boundary in range(len(strengths))]
    heapq.heapify(queue)
    while len(queue) >= most:
        queued, boundary = heapq.heappop(queue)
        if queued < cost(boundary):
            heapq.heappush(queue, (cost(boundary), boundary))
            continue
        first, last = other_end[boundary], other_end[boundary + 1]
        other_end[first], other_end[last] = last, first
        size[first] = size[last] = size[boundary] + size[boundary + 1]
    starts = [0, *sorted(boundary + 1 for _, boundary in queue), len(units)]
    return [group_of(units[start:stop]) for start, stop in pairwise(starts)]


def _strength(level: Level, index: int) -> int:
    before, after = level.units[index : index + 2]
    if level.only_consumer(index) != index + 1:
        return 12
    if after.kind == "upsampling" or "detection head" in (before.kind, after.kind):
        return 6
    return 1 if len(after.sources) == 1 else 3
