"""The picture as SVG. It has no ids, so that several can share a page, and its own paper, so that any page suits it."""

from collections.abc import Callable
from html import escape
from itertools import pairwise

from reportgen.core.record.architecture import Architecture, Block
from reportgen.core.record.report import Report
from reportgen.core.text import printable, shorten
from reportgen.draw.picture import wording
from reportgen.draw.picture.cards import INK, PAPER, WIRE, text, tooltip
from reportgen.draw.picture.lettering import TEXT_SIZE, clip, width_of
from reportgen.draw.picture.placing import Diagram
from reportgen.draw.picture.routing import Point, Route, route_edges
from reportgen.draw.picture.sheet import HEIGHT, MARGIN, WIDTH, Sheet, lay_out

_DARK = (
    "<style>@media (prefers-color-scheme:dark){.architecture .paper{fill:#12171f}.architecture{fill:#e8ecf2}"
    ".architecture .faint{fill:#b3bcc9}.architecture .wire{stroke:#9aa5b5}.architecture .end{stroke:#e8ecf2}}</style>"
)
_CORNER = 8
_ARROW = 6
_EMPTY_SIZE = (360, 60)


def draw_picture(
    report: Report, architecture: Architecture, link: Callable[[Block], str] | None = None, height: int = HEIGHT
) -> str:
    """With `link`, each block leads to the address that it gives, and dark colours are left to the page.

    A `height` below the default is kept to where the blocks allow it.
    """
    diagram = Diagram(architecture)
    if diagram.items:
        width, height, body = _drawing(diagram, lay_out(diagram, height), wording.footnote(report, architecture), link)
    else:
        width, height = _EMPTY_SIZE
        body = [text(MARGIN, 34, wording.description(architecture), "faint")]
    title = f"Architecture of {shorten(report.source, 200)}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="architecture" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="{"group" if link else "img"}" aria-label="{escape(printable(title))}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="{TEXT_SIZE}" fill="{INK}">',
        tooltip(title),
        f"<desc>{escape(printable(wording.description(architecture)))}</desc>",
        *([] if link else [_DARK]),
        f'<rect class="paper" width="{width}" height="{height}" rx="10" fill="{PAPER}"/>',
        *body,
        "</svg>\n",
    ]
    return "\n".join(parts)


def _drawing(
    diagram: Diagram, sheet: Sheet, note: str, link: Callable[[Block], str] | None
) -> tuple[int, int, list[str]]:
    note = clip(note, WIDTH - 2 * MARGIN)
    body = [_box(sheet, diagram, name, link) for name in diagram.items]
    along_spine = set(pairwise(diagram.spine))
    on_spine = set(diagram.spine)
    for route in route_edges(sheet.placing, diagram.edges, along_spine):
        is_skip = (route.source, route.target) not in along_spine and on_spine >= {route.source, route.target}
        body.append(_edge(sheet, route, is_skip))
    body.append(text(MARGIN, sheet.height - 9, note, "faint"))
    return max(sheet.width, round(width_of(note)) + 2 * MARGIN), sheet.height, body


def _box(sheet: Sheet, diagram: Diagram, name: str, link: Callable[[Block], str] | None) -> str:
    card, item = sheet.cards[name], diagram.items[name]
    x, y = sheet.middle(name)
    place = f'transform="translate({x - card.width // 2} {y - card.height // 2})"'
    if not isinstance(item, Block):
        return f'<g class="port" data-end="{escape(name)}" {place}>{card.svg}</g>'
    box = f'<g class="block" data-block="{escape(name)}" {place}>{card.svg}</g>'
    if link is None:
        return box
    return f'<a href="{escape(link(item))}" aria-label="{escape(printable(wording.block_summary(item)))}">{box}</a>'


def _edge(sheet: Sheet, route: Route, is_skip: bool) -> str:
    points = [(sheet.xs[x] + route.lane, sheet.ys[y] + route.lane) for x, y in route.corners]
    points[0] = _on_border(sheet, route.source, points[0], points[1])
    points[-1] = _on_border(sheet, route.target, points[-1], points[-2])
    path = "M{} {}".format(*points[0])
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        path += "L{} {}Q{} {} {} {}".format(*_toward(corner, before), *corner, *_toward(corner, after))
    x, y = points[-1]
    across, down = _heading(points[-1], points[-2])
    back_x, back_y = x + _ARROW * across, y + _ARROW * down
    head = f"M{back_x + 4 * down} {back_y + 4 * across}L{x} {y} {back_x - 4 * down} {back_y - 4 * across}"
    dashes = ' stroke-dasharray="5 3"' if is_skip else ""
    return (
        f'<g class="wire edge" data-from="{escape(route.source)}" data-to="{escape(route.target)}" fill="none" '
        f'stroke="{WIRE}" stroke-width="1.5"><path d="{path}L{x} {y}"{dashes}/><path d="{head}"/></g>'
    )


def _heading(start: Point, end: Point) -> Point:
    def sign(number: int) -> int:
        return max(-1, min(1, number))

    return sign(end[0] - start[0]), sign(end[1] - start[1])


def _toward(corner: Point, other: Point) -> Point:
    across, down = _heading(corner, other)
    radius = min(_CORNER, (abs(other[0] - corner[0]) + abs(other[1] - corner[1])) // 2)
    return corner[0] + radius * across, corner[1] + radius * down


def _on_border(sheet: Sheet, name: str, inside: Point, outside: Point) -> Point:
    card = sheet.cards[name]
    x, y = sheet.middle(name)
    across, down = _heading(inside, outside)
    if across:
        return x + across * (card.width // 2 + 1), inside[1]
    return inside[0], y + down * (card.height // 2 + 1)
