"""Where a level's items are, given which groups are open. viewer-layout.js does the same in the browser.

Each row keeps its order and is spread just enough for its open groups. Rows are stacked, each as high as it needs.
"""

from collections.abc import Container
from dataclasses import dataclass, field

from reportgen.draw.boxes import HEADER_HEIGHT, header_width
from reportgen.draw.drawing import Drawing
from reportgen.draw.levels import Level
from reportgen.draw.spreading import BOX_WEIGHT, LANE_WEIGHT, spread

PADDING = 16
_ROW_GAP = 30
_ENTRY_GAP = 18
_MOST_EXTRA_GAP = 48
_EXTRA_GAP_FOR_EACH_SIDEWAYS = 0.1


@dataclass
class Arranged:
    """From the top of the level's axis."""

    level: Level
    inner: dict[int, "Arranged"]
    """Of the items that are open groups."""
    sizes: list[tuple[float, float]]
    xs: list[float]
    row_of: dict[int, int] = field(default_factory=dict)
    tops: list[float] = field(default_factory=list)
    bottoms: list[float] = field(default_factory=list)
    width: float = 0
    height: float = 0


def arrange(drawing: Drawing, number: int, opened: Container[int]) -> Arranged:
    level = drawing.levels[number]
    xs = [x * level.pitch for x in level.layout.xs]
    arranged = Arranged(level, {}, [(0, 0)] * len(xs), xs)
    for item, box in enumerate(drawing.boxes[at] for at in level.boxes):
        arranged.sizes[item] = (box.width, box.height)
        if box.face.kind == "group" and box.item in opened:
            arranged.inner[item] = inner = arrange(drawing, box.item, opened)
            arranged.sizes[item] = (max(inner.width, header_width(box)), inner.height + HEADER_HEIGHT)
    for at, row in enumerate(level.layout.rows):
        arranged.row_of |= dict.fromkeys(row, at)
        widths = [arranged.sizes[item][0] for item in row]
        weights = [BOX_WEIGHT if width else LANE_WEIGHT for width in widths]
        for item, x in zip(row, spread([xs[item] for item in row], widths, weights), strict=True):
            xs[item] = x
    reach = max((abs(x) + width / 2 for x, (width, _) in zip(xs, arranged.sizes, strict=True)), default=0)
    arranged.width = 2 * (reach + PADDING)
    _stack(arranged)
    return arranged


def _stack(arranged: Arranged) -> None:
    plan, rows, xs = arranged.level.layout.plan, arranged.level.layout.rows, arranged.xs
    y: float = 0 if plan.entries else PADDING
    for at, row in enumerate(rows):
        if at:
            # Edges that run far sideways need more height to stay apart.
            sideways = max(abs(xs[row[end]] - xs[rows[at - 1][end]]) for end in (0, -1))
            y += _ENTRY_GAP if at == 1 and plan.entries else _ROW_GAP
            y += min(sideways * _EXTRA_GAP_FOR_EACH_SIDEWAYS, _MOST_EXTRA_GAP)
        arranged.tops.append(y)
        y += max(arranged.sizes[item][1] for item in row)
        arranged.bottoms.append(y)
    arranged.height = y if plan.exits else y + PADDING
