"""The scripts that a page loads on demand. Browsers refuse `fetch` on file://, but they run script tags."""

from typing import Any

from reportgen.core.record.report import Report
from reportgen.core.text import printable
from reportgen.draw.drawing import Drawing
from reportgen.formats.table import FORMATS
from reportgen.render.facts import probing
from reportgen.render.facts.nodes import option_pairs
from reportgen.render.html.scripts import data_script
from reportgen.render.html.tables import Cell, Table

_VIEW_FILE_BYTES = 60_000


def viewer_files(report: Report, drawings: list[Drawing], nodes: Table, tensors: Table) -> dict[str, bytes]:
    """`data.js` is `StoredModel` in panel.js."""
    traits = FORMATS[report.format].traits
    views, view_files = _views(drawings)
    data = {
        **_tables(nodes, tensors),
        "views": views,
        "tensorsGoByIndex": traits.tensors_go_by_index,
        "nodesHaveNames": traits.nodes_have_names,
        "probe": {"tensors": probing.needing_probe(report), "advice": probing.ADVICE},
        **_wiring(report, drawings),
    }
    return {"data.js": data_script(data), **view_files}


def _views(drawings: list[Drawing]) -> tuple[list[dict[str, Any]], dict[str, bytes]]:
    """What each view is, and the files that hold their drawings."""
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
        views.append(
            {
                "title": printable(view.title),
                "parent": view.parent,
                "graph": view.graph,
                "file": f"views-{len(chunks) - 1}.js",
                "caption": view.caption,
            }
        )
    return views, {f"views-{number}.js": data_script(chunk) for number, chunk in enumerate(chunks) if chunk}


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
