"""The data behind a page's viewer and tables."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, json

from reportgen.core.record.report import Report
from reportgen.core.text import printable
from reportgen.formats.table import FORMATS
from reportgen.render.facts import probing
from reportgen.render.facts.nodes import Options, namesakes
from reportgen.render.html.scripts import stepped
from reportgen.render.html.tables import Cell, Measure, Table, details


def model_data(report: Report, drawn: Raw, nodes: Table, tensors: Table, options: list[list[Options]]) -> bytes:
    """`data.js` is `StoredModel` in model-data.js. The tables and the viewer share it."""
    traits = FORMATS[report.format].traits
    scales = {row: at for at, row in enumerate(dict.fromkeys(details(tensors.column("scale"))))}
    tensor_columns = _columns(tensors, name=_tensor_names(report), scale=_scale_cells(tensors, scales))
    data = {
        "scales": list(scales),  # site/shared_scales.py reads these too, also from the reports of earlier releases
        "tables": {"node": _columns(nodes, inputs=[]), "tensor": tensor_columns},
        **_wiring(report, options),
        "tensorsGoByIndex": traits.tensors_go_by_index,
        "nodesHaveNames": traits.nodes_have_names,
        "probe": {"tensors": probing.needing_probe(report), "advice": probing.ADVICE},
        "drawn": drawn,
    }
    return json.encode(data)


def _columns(table: Table, **instead: Sequence[Cell]) -> list[dict[str, Any]]:
    """A table by columns, in which like values stand together and pack well. What the wiring tells is left out."""
    return [
        {"key": column.key, "heading": column.heading, "kind": column.kind, **_packed(instead.get(column.key, cells))}
        for column, cells in table.cells.items()
        if column.kind != "index"
    ]


def _tensor_names(report: Report) -> list[Cell]:
    """None stands for the name of its node."""
    names: list[Cell] = []
    for graph in report.graphs:
        repeats = namesakes(graph)
        names += [None if tensor.index in repeats else printable(tensor.name) for tensor in graph.tensors]
    return names


def _scale_cells(tensors: Table, scales: dict[str, int]) -> list[Cell]:
    """With the number of each row of scales in its place."""
    return [
        cell._replace(details=str(scales[cell.details])) if isinstance(cell, Measure) and cell.details else cell
        for cell in tensors.column("scale")
    ]


def _packed(cells: Sequence[Cell]) -> dict[str, Any]:
    """The distinct values, and which one each row has, counted from 1. Zero is the next that no row has had yet."""
    numbers: dict[Cell, int] = {}
    picks = []
    for cell in cells:
        picks.append(numbers.get(cell, 0))
        numbers.setdefault(cell, len(numbers) + 1)
    return {"values": list(numbers), "picks": picks}


def _wiring(report: Report, options: list[list[Options]]) -> dict[str, Any]:
    # Most nodes share their roles and options with another.
    descriptions: dict[tuple[Any, ...], int] = {}
    graphs = []
    for graph, of_graph in zip(report.graphs, options, strict=True):
        described = []
        for node, pairs in zip(graph.nodes, of_graph, strict=True):
            description = (tuple(node.roles), pairs, tuple([(call.role, call.graph) for call in node.calls]))
            described.append(descriptions.setdefault(description, len(descriptions)))
        nodes = {
            "inputs": stepped(node.inputs for node in graph.nodes),
            "outputs": stepped(node.outputs for node in graph.nodes),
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
                "options": [list(map(printable, pair)) for pair in pairs],
                "calls": calls,
            }
            for roles, pairs, calls in descriptions
        ],
    }
