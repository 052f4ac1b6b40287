"""A drawing as an SVG file that needs nothing else. viewer-painter.js makes the same elements in the browser."""

from collections.abc import Container
from html import escape

from reportgen.core.text import printable, shorten
from reportgen.draw.arranging import Arranged, arrange
from reportgen.draw.boxes import ACTIVATION_HEIGHT, FONT_SIZE, HEADER_HEIGHT, LINE_HEIGHT, Box
from reportgen.draw.drawing import Drawing
from reportgen.draw.families import FAMILY_COLOURS, main_family
from reportgen.draw.naming import own_name
from reportgen.draw.wires import wires_of

END_COLOUR = "#111827"
CHANGE_COLOURS = {"added": "#17a04b", "changed": "#f0a020"}
# Plain colours, since editors and converters know no variables. On a page, viewer.css puts the theme's over them.
STYLE = (
    f".drawing{{font:{FONT_SIZE}px Helvetica,Arial,sans-serif}}"
    ".drawing text{fill:#39414d}.drawing .paper{fill:#fff}"
    ".drawing .body{fill:#fff;stroke:#9aa3b2}.drawing .frames{fill:#64748b;fill-opacity:.05;stroke:#9aa3b2}"
    ".drawing .edges{fill:none;stroke:#7b8494;stroke-width:1.2}.drawing .dashed{stroke-dasharray:3 3}"
    ".drawing .edge-labels{font-size:10px}.drawing .op,.drawing .layer,.drawing .figure{font-weight:bold}"
    ".drawing .op,.drawing .fused{fill:#fff}.drawing .open .head{fill-opacity:.18}.drawing .open .op{fill:#171b22}"
    ".drawing .open .layer{font-weight:normal}"
    + "".join(f".drawing .{kind} .body{{stroke:{colour};stroke-width:6}}" for kind, colour in CHANGE_COLOURS.items())
    + ".drawing .selected .body{stroke:#1f56c4;stroke-width:4}.drawing .lit{stroke:#1f56c4;stroke-width:2.4}"
)
MARGIN = 40
"""At each side, for labels."""
_LEGEND_WIDTH = 130


def to_svg(drawing: Drawing, opened: Container[int]) -> str:
    top = arrange(drawing, 0, opened)
    sheet = _Sheet(drawing)
    sheet.add_level(top, top.width / 2 + MARGIN, 0)
    left = round(top.width) + 2 * MARGIN
    legend = sheet.legend(left)
    plates = "".join(f'<g id="{name}">{plate}</g>' for plate, name in sheet.plates.items())
    width, height = left + _LEGEND_WIDTH, max(round(top.height), 18 * len(legend) + 24)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="drawing" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="Graph of {_text(drawing.graph.name)}">',
            f'<style>{STYLE}</style><rect class="paper" width="{width}" height="{height}"/>',
            f"<defs>{plates}</defs>",
            f'<g class="frames">{"".join(sheet.frames)}</g>',
            f'<g class="edges"><path d="{"".join(sheet.edges)}"/>',
            f'<path class="dashed" d="{"".join(sheet.dashed_edges)}"/></g>',
            f'<g class="edge-labels">{"".join(sheet.labels)}</g>',
            *sheet.boxes,
            f"<g>{''.join(legend)}</g></svg>\n",
        ]
    )


def _text(text: str) -> str:
    return escape(printable(shorten(text, 200)))


class _Sheet:
    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing
        self._families: set[str] = set()
        self.frames: list[str] = []
        self.plates: dict[str, str] = {}
        self.edges: list[str] = []
        self.dashed_edges: list[str] = []
        self.labels: list[str] = []
        self.boxes: list[str] = []

    def add_level(self, arranged: Arranged, x: float, y: float) -> None:
        for wire in wires_of(arranged, x, y):
            (self.dashed_edges if wire.is_dashed else self.edges).append(wire.path)
            if wire.label:
                left, base = wire.label_at
                self.labels.append(f'<text x="{left:.0f}" y="{base:.0f}">{escape(wire.label)}</text>')
        for item, number in enumerate(arranged.level.boxes):
            width, height = arranged.sizes[item]
            centre, top = x + arranged.xs[item], y + arranged.tops[arranged.row_of[item]]
            inner = arranged.inner.get(item)
            self._add_box(number, f"{centre - width / 2:.0f} {top:.0f}", round(width), inner is not None)
            if inner:
                place = f'x="{centre - width / 2:.0f}" y="{top:.0f}" width="{width:.0f}" height="{height:.0f}"'
                self.frames.append(f'<rect {place} rx="5"/>')
                self.add_level(inner, centre, top + HEADER_HEIGHT)

    def _add_box(self, number: int, place: str, width: int, is_open: bool) -> None:
        drawing = self._drawing
        box = drawing.boxes[number]
        colour = END_COLOUR
        if nodes := drawing.nodes_of(box):
            self._families.add(family := main_family(drawing.graph, nodes))
            colour = FAMILY_COLOURS[family]
        classes = " ".join(filter(None, ["open" if is_open else "", drawing.changes.get(number)]))
        marked = f' class="{classes}"' if classes else ""
        content = _header(box, width, colour) if is_open else self._use(_plate(box, colour)) + _lettering(box)
        self.boxes.append(f'<g{marked} transform="translate({place})">{self._tip(box)}{content}</g>')

    def _use(self, plate: str) -> str:
        name = self.plates.setdefault(plate, f"p{len(self.plates)}")
        return f'<use class="body" href="#{name}"/>'

    def _tip(self, box: Box) -> str:
        if box.face.kind == "group":
            return ""
        graph = self._drawing.graph
        if box.face.kind != "node":
            return f"<title>{_text(graph.tensors[box.item].name)}</title>"
        node = graph.nodes[box.item]
        return f"<title>{_text(own_name(node.name, node.op))}</title>"

    def legend(self, left: int) -> list[str]:
        swatches = [(family, colour) for family, colour in FAMILY_COLOURS.items() if family in self._families]
        swatches += [pair for pair in CHANGE_COLOURS.items() if pair[0] in self._drawing.changes.values()]
        return [
            f'<rect x="{left}" y="{16 + 18 * row}" width="10" height="10" rx="2" fill="{colour}"/>'
            f'<text x="{left + 16}" y="{25 + 18 * row}">{label}</text>'
            for row, (label, colour) in enumerate(swatches)
        ]


def _header(box: Box, width: int, colour: str) -> str:
    size = f'width="{width}" height="{HEADER_HEIGHT}" rx="5"'
    name = f'<tspan class="layer" dx="8">{escape(box.name)}</tspan>' if box.name else ""
    return (
        f'<rect class="body" {size}/><rect class="head" {size} fill="{colour}"/>'
        f'<text class="op" x="8" y="15">{escape(box.face.title)}{name}</text>'
    )


def _plate(box: Box, colour: str) -> str:
    """A box without its text. Its body takes the fill and the outline of whatever uses it."""

    def band(top: int, height: int, fill: str) -> str:
        return f'<rect y="{top}" width="{box.width}" height="{height}" rx="5" fill="{fill}" stroke="none"/>'

    size = f'width="{box.width}" height="{box.height}" rx="5"'
    parts = [f"<rect {size}/>", band(0, HEADER_HEIGHT, colour)]
    if box.face.kind == "group":
        parts.insert(0, f'<rect x="4" y="4" {size}/>')
    if box.face.activation:
        parts.append(band(box.height - ACTIVATION_HEIGHT, ACTIVATION_HEIGHT, FAMILY_COLOURS["activation"]))
    return "".join(parts)


def _lettering(box: Box) -> str:
    parts = [f'<text class="op" x="8" y="15">{escape(box.face.title)}</text>']
    lines = [(' class="layer"', box.name)] if box.name else []
    for row, (style, line) in enumerate([*lines, *(("", line) for line in box.face.lines)], start=1):
        parts.append(f'<text{style} x="8" y="{HEADER_HEIGHT + row * LINE_HEIGHT - 1}">{escape(line)}</text>')
    if box.face.activation:
        parts.append(f'<text class="fused" x="8" y="{box.height - 5}">{escape(box.face.activation)}</text>')
    return "".join(parts)
