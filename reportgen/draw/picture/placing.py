"""Ways to put the boxes on a grid. The longest path snakes along the rows, or forms a U under nested skips."""

import math
from itertools import pairwise

from msgspec import Struct

from reportgen.core.record.architecture import Architecture, Block, End

MOST_COLUMNS = 6
# Taken off the cost for each skip that a U makes straight. Upright, it is the figure that readers know.
_UPRIGHT_BONUS = 7
_SIDEWAYS_BONUS = 2
Cell = tuple[int, int]
"""A column and a row."""


class Placing(Struct, frozen=True):
    cells: dict[str, Cell]
    cost: float

    @property
    def columns(self) -> int:
        return 1 + max(column for column, _ in self.cells.values())

    @property
    def rows(self) -> int:
        return 1 + max(row for _, row in self.cells.values())


class Diagram:
    """The boxes and their edges."""

    def __init__(self, architecture: Architecture) -> None:
        items: list[Block | End] = [*architecture.inputs, *architecture.blocks, *architecture.outputs]
        self.items = {item.id: item for item in items}
        self.edges = [(source, item.id) for item in items for source in item.sources]
        self.targets: dict[str, list[str]] = {item.id: [] for item in items}
        for source, target in self.edges:
            self.targets[source].append(target)
        self.spine = self._longest_path()

    def _longest_path(self) -> list[str]:
        paths: dict[str, list[str]] = {}
        for name, item in self.items.items():
            paths[name] = [*max((paths[source] for source in item.sources), key=len, default=[]), name]
        return max(paths.values(), key=len, default=[])

    def skips(self) -> list[tuple[int, int]]:
        """Pairs of places on the spine that a side path joins."""
        place = {name: index for index, name in enumerate(self.spine)}
        reaches: dict[str, set[int]] = {}
        for name in reversed(self.items):
            reaches[name] = set()
            for target in self.targets[name]:
                reaches[name] |= {place[target]} if target in place else reaches[target]
        return [(start, end) for start, name in enumerate(self.spine) for end in reaches[name] if end > start + 1]


def placings(diagram: Diagram) -> list[Placing]:
    """The best first. The last is the tightest, and fits any architecture."""
    spines = [(_snake(diagram.spine, columns, 1), 0) for columns in range(3, MOST_COLUMNS + 1)]
    if len(diagram.spine) < len(diagram.items):
        spines += [(_snake(diagram.spine, columns, 2), 0) for columns in range(4, MOST_COLUMNS + 1)]
    if len(rungs := _nested(diagram.skips())) > 1:
        upright = _u_shape(diagram.spine, rungs)
        spines.append((upright, _UPRIGHT_BONUS * len(rungs)))
        spines += [
            (_on_its_side(diagram.spine, upright, rungs[0], gap), _SIDEWAYS_BONUS * len(rungs)) for gap in (1, 2)
        ]
    found = []
    for cells, bonus in spines:
        cells = _compact(_with_side_boxes(diagram, cells))
        found.append(Placing(cells, _cost(diagram, cells) - bonus))
    found = [placing for placing in found if placing.columns <= MOST_COLUMNS]
    tightest = Placing(_snake(list(diagram.items), MOST_COLUMNS, 1), math.inf)
    return [*sorted(found, key=lambda placing: placing.cost), tightest]


def _snake(names: list[str], columns: int, row_step: int) -> dict[str, Cell]:
    cells = {}
    for index, name in enumerate(names):
        row, column = divmod(index, columns)
        cells[name] = (columns - 1 - column if row % 2 else column, row * row_step)
    return cells


def _nested(skips: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest series of skips that each lie within the one before."""
    series: list[list[tuple[int, int]]] = []
    for start, end in sorted(skips):
        around = (outer for outer in series if outer[-1][0] < start and end < outer[-1][1])
        series.append([*max(around, key=len, default=[]), (start, end)])
    return max(series, key=len, default=[])


def _u_shape(spine: list[str], rungs: list[tuple[int, int]]) -> dict[str, Cell]:
    """Down column 1 and up column 3, so that each skip is level. What comes before and after goes outside them."""
    cells: dict[int, Cell] = {}
    row = 0
    for (start, end), (next_start, next_end) in pairwise(rungs):
        cells |= {start + step: (1, row + step) for step in range(next_start - start)}
        cells |= {end - step: (3, row + step) for step in range(end - next_end)}
        row += max(next_start - start, end - next_end)
    start, end = rungs[-1]
    sides = (end - start + 1) // 2
    for step in range(sides):
        cells |= {start + step: (1, row + step), end - step: (3, row + step)}
    last_row = row + max(sides - 1, 1)
    if (end - start) % 2 == 0:
        cells[start + sides] = (2, last_row)
    first, last = rungs[0]
    for step in range(first):
        column, row = _winding(step, last_row + 1)
        cells[first - 1 - step] = (-column, row)
    for step in range(len(spine) - 1 - last):
        column, row = _winding(step, last_row + 1)
        cells[last + 1 + step] = (4 + column, row)
    return {spine[index]: cell for index, cell in cells.items()}


def _on_its_side(spine: list[str], upright: dict[str, Cell], outermost: tuple[int, int], gap: int) -> dict[str, Cell]:
    """The same U for a low picture: to the right along one row, and back `gap` rows below it."""
    first, last = outermost
    cells: dict[str, Cell] = {}
    for name in spine[first : last + 1]:
        column, row = upright[name]
        cell = (row + 1, gap if column == 3 else 0)
        cells[name] = (row + 2, 0) if cell in cells.values() else cell
    for step, name in enumerate(reversed(spine[:first])):
        cells[name] = (step - 1, -1) if step else (0, 0)
    for step, name in enumerate(spine[last + 1 :]):
        cells[name] = (step - 1, gap + 1) if step else (0, gap)
    return cells


def _winding(step: int, rows: int) -> Cell:
    column, row = divmod(step, rows)
    return column, rows - 1 - row if column % 2 else row


def _with_side_boxes(diagram: Diagram, spine_cells: dict[str, Cell]) -> dict[str, Cell]:
    """Each goes in the free cell that is nearest to its neighbours."""
    cells = dict(spine_cells)
    waiting = [name for name in diagram.items if name not in cells]
    while waiting:
        name = max(waiting, key=lambda name: len(_placed_neighbours(diagram, name, cells)))
        waiting.remove(name)
        cells[name] = _nearest_free(cells, _placed_neighbours(diagram, name, cells))
    return cells


def _placed_neighbours(diagram: Diagram, name: str, cells: dict[str, Cell]) -> list[Cell]:
    return [cells[other] for other in (*diagram.items[name].sources, *diagram.targets[name]) if other in cells]


def _nearest_free(cells: dict[str, Cell], neighbours: list[Cell]) -> Cell:
    taken = set(cells.values())
    columns, rows = [column for column, _ in taken], [row for _, row in taken]
    left, right, top, bottom = min(columns), max(columns), min(rows), max(rows)
    if right - left + 1 < MOST_COLUMNS:
        right += 1

    def cost(cell: Cell) -> float:
        growth = 0.2 if cell[1] not in rows else 0
        growth += 0.3 if cell[0] not in columns else 0
        return growth + sum(_distance(cell, other) for other in neighbours or [(left, bottom)])

    free = ((column, row) for row in range(bottom + 1, top - 2, -1) for column in range(left, right + 1))
    return min((cell for cell in free if cell not in taken), key=cost)


def _distance(one: Cell, other: Cell) -> float:
    across, down = abs(one[0] - other[0]), abs(one[1] - other[1])
    return across + down - 1 + (0.5 if across and down else 0)


def _compact(cells: dict[str, Cell]) -> dict[str, Cell]:
    columns = sorted({column for column, _ in cells.values()})
    rows = sorted({row for _, row in cells.values()})
    return {name: (columns.index(column), rows.index(row)) for name, (column, row) in cells.items()}


def _cost(diagram: Diagram, cells: dict[str, Cell]) -> float:
    """Long edges, then rows, then narrow or empty cells."""
    size = Placing(cells, 0)
    lengths = sum(_distance(cells[source], cells[target]) for source, target in diagram.edges)
    narrowness = 1.5 if size.columns == MOST_COLUMNS else 0
    return lengths + 2 * size.rows + narrowness + 0.1 * (size.columns * size.rows - len(cells))
