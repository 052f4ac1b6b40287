"""The rule that makes room in a row. `spread` in viewer-layout.js is the same."""

from collections.abc import Sequence

GAP = 18
BOX_WEIGHT = 1.0
LANE_WEIGHT = 0.001
"""So that edges go around boxes, and boxes stay in line."""


def spread(wanted: Sequence[float], widths: Sequence[float], weights: Sequence[float]) -> list[float]:
    """Centres that keep the items' order and do not overlap, as near to those wanted as can be.

    Items that would overlap are pooled, and a pool settles at the weighted mean of what its items want.
    """
    offsets = []
    pools: list[tuple[float, float, int]] = []
    edge = 0.0
    for want, width, weight in zip(wanted, widths, weights, strict=True):
        offsets.append(edge + width / 2)
        edge += width + GAP
        start, count = want - offsets[-1], 1
        while pools and pools[-1][0] > start:
            other_start, other_weight, other_count = pools.pop()
            start = (start * weight + other_start * other_weight) / (weight + other_weight)
            weight, count = weight + other_weight, count + other_count
        pools.append((start, weight, count))
    starts = [start for start, _, count in pools for _ in range(count)]
    return [start + offset for start, offset in zip(starts, offsets, strict=True)]
