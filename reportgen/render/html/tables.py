"""The tables of every node and every tensor. The same rows feed the page, the viewer's panel and the CSV."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup, escape

from reportgen.core.model import Graph, Node, Quantization, Tensor
from reportgen.core.record.report import Report
from reportgen.core.text import printable, shape_text, value_text
from reportgen.formats.table import FORMATS
from reportgen.formats.traits import Traits
from reportgen.render.facts import nodes, tensors

Cell = str | int | None | tuple[str, str]
"""Text, a number, unknown, or a summary with its details."""

# Longer tables put their first rows on the page and all of them in a listing.
_WHOLE_TABLE_ROWS = 1000
_FIRST_ROWS = 100


@dataclass(frozen=True)
class Table:
    columns: list[tuple[str, str]]
    """Each a heading and a kind: index, name, text, long or number."""
    addresses: list[str]
    rows: list[list[Cell]]
    note: str

    @property
    def is_long(self) -> bool:
        return len(self.rows) > _WHOLE_TABLE_ROWS

    def html(self, whole: bool = False) -> Markup:
        """Written here because a template takes ten times as long over so many cells."""
        count = len(self.rows) if whole or not self.is_long else _FIRST_ROWS
        kinds = [kind for _, kind in self.columns]
        return Markup(
            "\n".join(
                f'<tr id="{address}"><td class="number"><a href="#{address}">{row[0]}</a></td>'
                + "".join(map(_cell_html, kinds[1:], row[1:]))
                + "</tr>"
                for address, row in zip(self.addresses[:count], self.rows[:count], strict=True)
            )
        )


def _cell_html(kind: str, cell: Cell) -> str:
    if isinstance(cell, tuple):
        return f"<td><details><summary>{cell[0]}</summary>{cell[1]}</details></td>"  # numbers only
    if not isinstance(cell, str):
        return '<td class="number">unknown</td>' if cell is None else f'<td class="number">{cell:,}</td>'
    if not cell:
        return "<td></td>"
    text = escape(cell) if "<" in cell or "&" in cell or ">" in cell or '"' in cell else cell
    return f"<td>{text}</td>" if kind == "text" else f'<td><span class="{kind}">{text}</span></td>'


def _table(
    report: Report, prefix: str, columns: list[tuple[str, str]], rows: list[list[list[Cell]]], note: str = ""
) -> Table:
    """From each graph's rows. Columns that are empty throughout are dropped."""
    addresses = [f"{prefix}-{at}-{index}" for at, part in enumerate(rows) for index in range(len(part))]
    several = len(report.graphs) > 1
    names = [printable(graph.name) if several else "" for graph in report.graphs]
    full: list[list[Cell]] = [
        [index, *row, names[at]] for at, part in enumerate(rows) for index, row in enumerate(part)
    ]
    columns = [("#", "index"), *columns, (FORMATS[report.format].traits.subgraph_noun, "long")]
    kept = [at for at in range(len(columns)) if at < 3 or any(row[at] != "" for row in full)]
    return Table([columns[at] for at in kept], addresses, [[row[at] for at in kept] for row in full], note)


def node_table(report: Report) -> Table:
    columns = [
        ("Name", "name"),
        ("Op", "text"),
        ("Version", "number"),
        ("Inputs", "long"),
        ("Output shape", "text"),
        ("Parameters", "number"),
        ("MACs", "number"),
        ("Options", "long"),
        ("Part", "text"),
    ]
    return _table(
        report, "node", columns, [[_node_row(report, graph, node) for node in graph.nodes] for graph in report.graphs]
    )


def _node_row(report: Report, graph: Graph, node: Node) -> list[Cell]:
    return [
        printable(node.name),
        printable(node.op),
        node.version or "",
        printable(nodes.inputs_text(node, graph, FORMATS[report.format].traits)),
        shape_text(graph.tensors[node.outputs[0]].shape) if node.outputs else "",
        node.parameters or "",
        "" if node.macs == 0 else node.macs,
        printable(nodes.options_text(node, report.graphs)),
        "" if node.part == "model" else node.part,
    ]


def tensor_table(report: Report) -> Table:
    columns = [
        ("Name", "name"),
        ("Type", "text"),
        ("Shape", "text"),
        ("Shape from", "text"),
        ("Bytes", "number"),
        ("Kind", "text"),
        ("Scale", "text"),
        ("Zero point", "text"),
        ("Range", "text"),
        ("After invoke()", "text"),
        ("Lives", "text"),
        ("Contents", "long"),
        ("Allocation", "text"),
    ]
    traits = FORMATS[report.format].traits
    return _table(
        report,
        "tensor",
        columns,
        [[_tensor_row(tensor, traits) for tensor in graph.tensors] for graph in report.graphs],
        tensors.shapes_note(traits),
    )


def _tensor_row(tensor: Tensor, traits: Traits) -> list[Cell]:
    return [
        printable(tensor.name),
        printable(tensor.dtype),
        tensors.shape_with_assumption(tensor, traits),
        tensors.shape_source_text(tensor, traits),
        tensor.bytes,
        tensor.kind,
        *(_quantization_cells(tensor.quantization) if tensor.quantization else ("", "", "")),
        tensors.after_invoke_text(tensor),
        tensors.lifetime_text(tensor),
        tensors.contents_text(tensor),
        tensor.allocation or "",
    ]


def _quantization_cells(quantization: Quantization) -> Iterator[Cell]:
    scale, zero_point, span = (
        tensors.scale_text(quantization),
        tensors.zero_point_text(quantization),
        tensors.range_text(quantization),
    )
    # numpy gives the same shortest digits as float32_text, and is quicker over thousands.
    yield (
        (scale, ", ".join(np.array(quantization.scale, np.float32).astype(str).tolist()))
        if len(quantization.scale) > 1
        else scale
    )
    yield (
        (zero_point, ", ".join(map(str, quantization.zero_point)))
        if len(set(quantization.zero_point)) > 1
        else zero_point
    )
    yield (
        (span, f"min {value_text(quantization.min)}, max {value_text(quantization.max)}")
        if len(quantization.min) > 1
        else span
    )
