"""Choose the best placing that fits the screen, and give its grid a size in pixels."""

from functools import cache

from msgspec import Struct

from reportgen.core.record.architecture import Block
from reportgen.draw.picture.cards import Card, Density, block_card, end_card
from reportgen.draw.picture.placing import Diagram, Placing, placings

WIDTH, HEIGHT = 1200, 700
MARGIN = 20
FOOTER = 16
_COLUMN_GAP = 30
_ROW_GAP = 30
_WIDEST_CARD = 230
# What a plainer drawing of the blocks costs, against the length of edges in cells.
_DENSITY_COST = 4


class Sheet(Struct, frozen=True):
    placing: Placing
    cards: dict[str, Card]
    xs: list[int]
    ys: list[int]
    """The pixels of the lattice's lines: a gap, the middle of a cell, a gap, and so on."""

    @property
    def width(self) -> int:
        return self.xs[-1] + MARGIN // 2

    @property
    def height(self) -> int:
        return self.ys[-1] + MARGIN // 2 + FOOTER

    def middle(self, name: str) -> tuple[int, int]:
        column, row = self.placing.cells[name]
        return self.xs[2 * column + 1], self.ys[2 * row + 1]


def lay_out(diagram: Diagram, height: int) -> Sheet:
    """The best sheet that is no higher than this, or else the lowest."""

    @cache
    def cards_for(columns: int, density: Density) -> dict[str, Card]:
        width = min(_WIDEST_CARD, (WIDTH - 2 * MARGIN - (columns - 1) * _COLUMN_GAP) // columns)
        return {
            name: block_card(item, width, density) if isinstance(item, Block) else end_card(item, width)
            for name, item in diagram.items.items()
        }

    choices = [(placing, density) for placing in placings(diagram) for density in Density]
    too_high = []
    for placing, density in sorted(choices, key=lambda choice: choice[0].cost + _DENSITY_COST * choice[1]):
        sheet = _measure(placing, cards_for(placing.columns, density))
        if sheet.height <= height:
            return sheet
        too_high.append(sheet)
    return min(too_high, key=lambda sheet: sheet.height)


def _measure(placing: Placing, cards: dict[str, Card]) -> Sheet:
    widths, heights = [0] * placing.columns, [0] * placing.rows
    for name, (column, row) in placing.cells.items():
        widths[column] = max(widths[column], cards[name].width)
        heights[row] = max(heights[row], cards[name].height)
    return Sheet(placing, cards, _lines(widths, _COLUMN_GAP), _lines(heights, _ROW_GAP))


def _lines(sizes: list[int], gap: int) -> list[int]:
    lines = [MARGIN // 2]
    start = MARGIN
    for size in sizes:
        lines += [start + size // 2, start + size + gap // 2]
        start += size + gap
    lines[-1] += (MARGIN - gap) // 2
    return lines
