"""A model's drawings and colourings as data: `StoredDrawings` in viewer-graph.js. What repeats is stored once."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import msgspec

from reportgen.core.record.report import Report
from reportgen.core.text import printable
from reportgen.draw.boxes import header_width
from reportgen.draw.calls import call_tree
from reportgen.draw.drawing import SMALL_GROUP, Drawing
from reportgen.draw.families import FAMILY_COLOURS
from reportgen.draw.layout import Layout
from reportgen.draw.svg import CHANGE_COLOURS, END_COLOUR, STYLE
from reportgen.render.colourings.base import Colouring, Mark
from reportgen.render.colourings.table import colourings_of
from reportgen.render.facts.graphs import NO_DRAWING, UNUSED, caption
from reportgen.render.html.scripts import stepped

_Value = TypeVar("_Value", bound=Hashable)
_UNMARKED = -1


class _Numbering(Generic[_Value]):
    def __init__(self) -> None:
        self.values: dict[_Value, int] = {}

    def __call__(self, value: _Value) -> int:
        return self.values.setdefault(value, len(self.values))


def drawing_data(report: Report, drawings: list[Drawing]) -> msgspec.Raw:
    """As JSON, which takes less memory than its objects."""
    faces, layouts = _Numbering[tuple[Any, ...]](), _Numbering[Layout]()
    graphs = {drawing.index: _graph(drawing, faces, layouts) for drawing in drawings}
    behind = {drawing.index: list(_nodes_behind(drawing)) for drawing in drawings}
    blocks: dict[str, tuple[int, int]] = {}
    for drawing in reversed(drawings):
        blocks |= {block: (drawing.index, node) for block, node in drawing.block_nodes.items()}
    tree = call_tree(report)
    changes = {kind for drawing in drawings for kind in drawing.changes.values()}
    data = {
        "home": tree.home,
        "callers": tree.callers,
        "blocks": blocks,
        "graphs": graphs,
        "absence": UNUSED if drawings else NO_DRAWING,
        "faces": list(faces.values),
        "layouts": [_layout(layout) for layout in layouts.values],
        "colourings": [_colouring(colouring, drawings, behind) for colouring in colourings_of(report)],
        "outlines": [(f"{kind} (outline)", colour) for kind, colour in CHANGE_COLOURS.items() if kind in changes],
        "style": STYLE,
        "endColour": END_COLOUR,
        "activationColour": FAMILY_COLOURS["activation"],
    }
    return msgspec.Raw(msgspec.json.encode(data))


def _layout(layout: Layout) -> dict[str, Any]:
    plan = layout.plan
    links = [(source, target, lane) for (source, target, _), lane in zip(plan.links, layout.lanes, strict=True)]
    return {"entries": plan.entries, "exits": plan.exits, "links": links, "rows": layout.rows, "xs": layout.xs}


def _graph(drawing: Drawing, faces: _Numbering[tuple[Any, ...]], layouts: _Numbering[Layout]) -> dict[str, Any]:
    headers = {box.item: header_width(box) for box in drawing.boxes if box.face.kind == "group"}
    levels = [
        {
            "key": level.key,
            "layout": layouts(level.layout),
            "pitch": level.pitch,
            "tensors": stepped(level.tensors),
            "labels": level.labels,
            "entries": level.entries,
            "exits": level.exits,
            "headerWidth": headers.get(number, 0),
            "isSmall": len(level.group.nodes) <= SMALL_GROUP,
            "isAside": level.group.is_aside,
        }
        for number, level in enumerate(drawing.levels)
    ]
    return {
        "faces": [faces((*box.face, box.width, box.height)) for box in drawing.boxes],
        "items": stepped([[box.item for box in drawing.boxes]]),
        "boxes": stepped(level.boxes for level in drawing.levels),
        "names": [box.name for box in drawing.boxes],
        "changes": drawing.changes,
        "levels": levels,
        "firstOpen": sorted(drawing.first_open()),
        "mostOpen": sorted(drawing.most_open()),
        "caption": caption(drawing),
    }


def _nodes_behind(drawing: Drawing) -> Iterator[Sequence[int]]:
    """For each box, its nodes and then those that are folded into them."""
    folded: dict[int, list[int]] = {}
    for index, node in enumerate(drawing.graph.nodes):
        if node.folded_into is not None:
            folded.setdefault(node.folded_into, []).append(index)
    for box in drawing.boxes:
        nodes = drawing.nodes_of(box)
        yield [*nodes, *(index for host in nodes for index in folded.get(host, ()))] if folded else nodes


def _colouring(colouring: Colouring, drawings: list[Drawing], behind: dict[int, list[Sequence[int]]]) -> dict[str, Any]:
    marks = _Numbering[Mark]()
    boxes: dict[int, list[int]] = {}
    for drawing in drawings:
        boxes[drawing.index] = numbers = []
        for box, nodes in zip(drawing.boxes, behind[drawing.index], strict=True):
            if nodes:
                numbers.append(marks(colouring.mark(drawing.index, nodes)))
            elif colouring.mark_end:
                numbers.append(marks(colouring.mark_end(drawing.graph.tensors[box.item])))
            else:
                numbers.append(_UNMARKED)
    swatches = {mark.swatch for mark in marks.values}
    return {
        "key": colouring.key,
        "title": printable(colouring.title),
        "note": printable(colouring.note),
        "legend": [(printable(label), colour) for at, (label, colour) in enumerate(colouring.legend) if at in swatches],
        "marks": [
            (colouring.legend[mark.swatch].colour, printable(mark.figure), printable(mark.detail))
            for mark in marks.values
        ],
        "boxes": boxes,
    }
