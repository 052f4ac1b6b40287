"""The scripts that a page loads on demand. Browsers refuse `fetch` on file://, but they run script tags."""

from typing import Any

from reportgen.core.record.report import Report
from reportgen.core.serial import to_json
from reportgen.core.text import printable
from reportgen.draw.drawing import Drawing
from reportgen.formats.table import FORMATS
from reportgen.render.facts.nodes import option_pairs
from reportgen.render.html.tables import Cell, Table

_VIEW_FILE_BYTES = 60_000


def data_script(value: Any) -> bytes:
    """The JSON goes in a string, so that the single file can read it without running it."""
    return b"reportgen.receive('" + to_json(value).replace(b"\\", b"\\\\").replace(b"'", b"\\\\u0027") + b"');\n"


def viewer_files(report: Report, drawings: list[Drawing], nodes: Table, tensors: Table) -> dict[str, bytes]:
    traits = FORMATS[report.format].traits
    chunks: list[dict[int, str]] = [{}]
    views = []
    size = 0
    for drawing in drawings:
        view = drawing.view
        if size > _VIEW_FILE_BYTES:
            chunks.append({})
            size = 0
        if view.number:  # the first is in the page
            chunks[-1][view.number] = drawing.svg
            size += len(drawing.svg)
        file = f"views-{len(chunks) - 1}.js"
        views.append(
            {
                "title": printable(view.title),
                "parent": view.parent,
                "graph": view.graph,
                "file": file,
                "caption": view.caption,
            }
        )
    # Names and shapes repeat, so a row holds positions in one list of distinct cells.
    cells: dict[Cell, int] = {}
    tables = {
        name: {
            "columns": table.columns,
            "rows": [[cells.setdefault(cell, len(cells)) for cell in row[1:]] for row in table.rows],
        }
        for name, table in (("node", nodes), ("tensor", tensors))
    }
    data = {
        "tables": tables,
        "cells": list(cells),
        "views": views,
        "isTflite": traits.tensors_go_by_index,
        **_wiring(report, drawings),
    }
    names = [
        [[printable(item.name) for item in items] for items in (graph.nodes, graph.tensors)] for graph in report.graphs
    ]
    if not traits.tensors_go_by_index:
        names = [[node_names, []] for node_names, _ in names]
    files = {"data.js": data_script(data), "names.js": data_script(names)}
    return files | {f"views-{number}.js": data_script(chunk) for number, chunk in enumerate(chunks) if chunk}


def _wiring(report: Report, drawings: list[Drawing]) -> dict[str, Any]:
    view_of = {(drawing.view.graph, node): drawing.view.number for drawing in drawings for node in drawing.view.nodes}
    overviews = {drawing.view.graph: drawing.view.number for drawing in drawings if drawing.view.parent is None}
    # Most nodes share their roles and options with another.
    descriptions: dict[tuple[Any, ...], int] = {}
    graphs = []
    for at, graph in enumerate(report.graphs):
        nodes = []
        for index, node in enumerate(graph.nodes):
            host = index if node.folded_into is None else node.folded_into
            description = (
                tuple(node.roles),
                tuple(option_pairs(node, report.graphs)),
                tuple((call.role, call.graph) for call in node.calls),
            )
            number = descriptions.setdefault(description, len(descriptions))
            nodes.append((node.inputs, node.outputs, node.control_inputs, number, host, view_of.get((at, host))))
        graphs.append(
            {
                "name": printable(graph.name),
                "view": overviews.get(at),
                "tensorCount": len(graph.tensors),
                "nodes": nodes,
            }
        )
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
