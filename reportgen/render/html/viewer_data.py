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
        **_tables(nodes, tensors),
        **_wiring(report),
        "tensorsGoByIndex": traits.tensors_go_by_index,
        "nodesHaveNames": traits.nodes_have_names,
        "probe": {"tensors": probing.needing_probe(report), "advice": probing.ADVICE},
        "drawn": drawing_data(report, drawings),
    }
    files = {svg_file(drawing.index): to_svg(drawing, drawing.most_open()).encode() for drawing in drawings}
    return files | {"data.js": data_script(data)}


def _tables(nodes: Table, tensors: Table) -> dict[str, Any]:
    # Names and shapes repeat, so a row holds positions in one list of distinct cells. Its index is left out.
    cells: dict[Cell, int] = {}
    tables = {
        name: {
            "columns": [{"key": each.key, "heading": each.heading, "kind": each.kind} for each in table.columns[1:]],
            "rows": [[cells.setdefault(cell, len(cells)) for cell in row[1:]] for row in table.rows],
        }
        for name, table in (("node", nodes), ("tensor", tensors))
    }
    return {"tables": tables, "cells": list(cells)}


def _wiring(report: Report) -> dict[str, Any]:
    # Most nodes share their roles and options with another.
    descriptions: dict[tuple[Any, ...], int] = {}
    graphs = []
    for graph in report.graphs:
        nodes = []
        for node in graph.nodes:
            description = (
                tuple(node.roles),
                tuple(option_pairs(node, report.graphs)),
                tuple([(call.role, call.graph) for call in node.calls]),
            )
            number = descriptions.setdefault(description, len(descriptions))
            nodes.append((node.inputs, node.outputs, node.control_inputs, number, node.folded_into))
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
