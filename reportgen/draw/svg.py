"""A laid-out view as SVG. Colours are attributes, so the file looks right alone and CSS can override them."""

import math

from markupsafe import escape

from reportgen.core.text import printable, shorten
from reportgen.draw.boxes import HEADER_HEIGHT, LINE_HEIGHT, Box
from reportgen.draw.families import FAMILY_COLOURS
from reportgen.draw.layout import Layout, Point
from reportgen.draw.views import Edge, View

_COLOURS = FAMILY_COLOURS | {"group": "#25426e", "machinery": "#6b7280"}
_PORT_COLOUR = "#111827"
_PLAIN = 'fill="#fff" stroke="#9aa3b2"'


def to_svg(view: View, layout: Layout) -> str:
    width, height = round(layout.width), round(layout.height)
    curves = [(edge, curve) for edge in view.edges if (curve := layout.curves.get((edge.source, edge.target)))]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="drawing" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="Graph of {escape(printable(view.title))}" '
            'font-family="Helvetica, Arial, sans-serif" font-size="11">',
            f'<rect class="paper" width="{width}" height="{height}" fill="#fff"/>',
            '<g class="edges" fill="none" stroke="#7b8494" stroke-width="1.1">',
            *(_edge(edge, curve) for edge, curve in curves),
            '</g><g class="edge-labels" fill="#525b69" font-size="10">',
            *(_edge_label(edge, curve) for edge, curve in curves if edge.label),
            "</g>",
            *(
                _box(number, box, *place)
                for number, (box, place) in enumerate(zip(view.boxes, layout.boxes, strict=True))
            ),
            "</svg>\n",
        ]
    )


def _edge(edge: Edge, curve: list[Point]) -> str:
    start, *rest = (f"{x:.0f} {y:.0f}" for x, y in curve)
    (x0, y0), (x1, y1) = curve[-2:]
    angle = math.atan2(y1 - y0, x1 - x0)
    left, right = (
        f"{x1 - 6 * math.cos(angle + turn):.0f} {y1 - 6 * math.sin(angle + turn):.0f}" for turn in (-0.5, 0.5)
    )
    dashes = ' stroke-dasharray="3 3"' if edge.is_control else ""
    return (
        f'<path class="edge" data-from="{edge.source}" data-to="{edge.target}"{dashes} '
        f'd="M{start}C{" ".join(rest)}M{left}L{rest[-1]} {right}"/>'
    )


def _edge_label(edge: Edge, curve: list[Point]) -> str:
    """Beside the edge's start. Labels that dot placed would double its rows and its time."""
    (x0, y0), (x1, y1) = curve[0], curve[3]
    share = min(14 / max(abs(y1 - y0), 1), 0.5)
    return f'<text x="{x0 + (x1 - x0) * share + 7:.0f}" y="{y0 + (y1 - y0) * share + 3:.0f}">{edge.label}</text>'


def _classes(box: Box) -> str:
    classes = ["node"]
    if box.kind != "node":
        classes.append(box.kind)
    if box.is_start:
        classes.append("start")
    if box.change:
        classes.append(box.change)
    return " ".join(classes)


def _box(number: int, box: Box, left: float, top: float, width: int, height: int) -> str:
    is_port = box.kind in ("input", "output")
    colour = _PORT_COLOUR if is_port else _COLOURS[box.family]
    parts = [
        f'<g class="{_classes(box)}" data-box="{number}" data-target="{box.target}" data-type="{box.number_type}" '
        f'data-macs="{box.macs_level}" data-bytes="{box.bytes_level}" transform="translate({left:.0f} {top:.0f})">'
        f"<title>{escape(printable(shorten(box.tooltip, 200)))}</title>"
    ]
    if box.kind == "stub":
        parts.append(
            f'<rect class="body" width="{width}" height="{height}" rx="11" {_PLAIN} stroke-dasharray="3 2"/>'
            f'<text class="line" x="{width // 2}" y="15" text-anchor="middle" fill="#39414d">'
            f"{escape(box.title)}</text></g>"
        )
        return "".join(parts)
    if box.kind == "group":
        parts.append(f'<rect class="sheet" x="4" y="4" width="{width}" height="{height}" rx="5" {_PLAIN}/>')
    parts.append(
        f'<rect class="body" width="{width}" height="{height}" rx="5" {_PLAIN}/>'
        f'<rect class="head" width="{width}" height="{HEADER_HEIGHT}" rx="5" fill="{colour}"/>'
        f'<text class="op" x="8" y="15" fill="#fff" font-weight="bold">{escape(box.title)}</text>'
    )
    for row, line in enumerate(box.lines, start=1):
        parts.append(
            f'<text class="line" x="8" y="{HEADER_HEIGHT + row * LINE_HEIGHT - 1}" fill="#39414d">{escape(line)}</text>'
        )
    if box.activation:
        parts.append(
            f'<rect class="head" y="{height - 18}" width="{width}" height="18" rx="5" fill="{_COLOURS["activation"]}"/>'
            f'<text class="op" x="8" y="{height - 5}" fill="#fff">{escape(box.activation)}</text>'
        )
    return "".join(parts) + "</g>"
