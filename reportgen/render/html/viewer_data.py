"""The files behind a page's viewer and tables."""

from typing import Any

from reportgen.core.record.report import Report
from reportgen.core.text import printable
from reportgen.draw.drawing import Drawing
from reportgen.draw.svg import to_svg
from reportgen.formats.table import FORMATS
from reportgen.render.facts import probing
from reportgen.render.facts.nodes import option_pairs
from reportgen.render.html.drawing_data import drawing_data
from reportgen.render.html.scripts import data_script
from reportgen.render.html.tables import Cell, Table
from reportgen.render.html.viewer import svg_file


def viewer_files(report: Report, drawings: list[Drawing], nodes: Table, tensors: Table) -> dict[str, bytes]:
    """`data.js` is `StoredModel` in model-data.js. The tables and the viewer share it."""
    traits = FORMATS[report.format].traits
    data = {
        "tables": {"node": _columns(nodes), "tensor": _columns(tensors)},
        **_wiring(report),
        "tensorsGoByIndex": traits.tensors_go_by_index,
        "nodesHaveNames": traits.nodes_have_names,
        "probe": {"tensors": probing.needing_probe(report), "advice": probing.ADVICE},
        "drawn": drawing_data(report, drawings),
    }
    files = {svg_file(drawing.index): to_svg(drawing, drawing.first_open()).encode() for drawing in drawings}
    return files | {"data.js": data_script(data)}


def _columns(table: Table) -> list[dict[str, Any]]:
    """A table by columns, in which like values stand together and pack well. The index is left out."""
    return [
        {"key": column.key, "heading": column.heading, "kind": column.kind, **_packed([row[at] for row in table.rows])}
        for at, column in enumerate(table.columns)
        if at
    ]


def _packed(cells: list[Cell]) -> dict[str, Any]:
    """The distinct values, and which one each row has, counted from 1. Zero is the next that no row has had yet."""
    numbers: dict[Cell, int] = {}
    picks = []
    for cell in cells:
        picks.append(numbers.get(cell, 0))
        numbers.setdefault(cell, len(numbers) + 1)
    return {"values": list(numbers), "picks": picks}


def _wiring(report: Report) -> dict[str, Any]:
    # Most nodes share their roles and options with another.
    descriptions: dict[tuple[Any, ...], int] = {}
    graphs = []
    for graph in report.graphs:
        described = []
        for node in graph.nodes:
            description = (
                tuple(node.roles),
                tuple(option_pairs(node, report.graphs)),
                tuple([(call.role, call.graph) for call in node.calls]),
            )
            described.append(descriptions.setdefault(description, len(descriptions)))
        nodes = {
            "inputs": [node.inputs for node in graph.nodes],
            "outputs": [node.outputs for node in graph.nodes],
            "controls": {at: node.control_inputs for at, node in enumerate(graph.nodes) if node.control_inputs},
            "hosts": [0 if node.folded_into is None else node.folded_into - at for at, node in enumerate(graph.nodes)],
            "descriptions": described,
        }
        graphs.append({"name": printable(graph.name), "tensorCount": len(graph.tensors), "nodes": nodes})
    return {
        "graphs": graphs,
        "descriptions": [
            {
                "roles": list(map(printable, roles)),
                "options": [list(map(printable, pair)) for pair in options],
                "calls": calls,
            }
            for roles, options, calls in descriptions
        ],
    }
