"""The tables of every node and every tensor. The same rows feed the page, the viewer's panel and the CSV."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from markupsafe import Markup, escape

from reportgen.core.model import Graph, Node, Quantization, Tensor
from reportgen.core.record.report import Report
from reportgen.core.text import UNKNOWN, printable, shape_text, value_text
from reportgen.formats.table import FORMATS
from reportgen.formats.traits import Traits
from reportgen.render.facts import nodes, tensors

# Longer tables put their first rows on the page and all of them in a listing.
_WHOLE_TABLE_ROWS = 1000
_FIRST_ROWS = 100


class Measure(NamedTuple):
    """Text that stands for numbers."""

    text: str
    order: float
    """What it sorts by."""
    details: str = ""
    """Every value, where the text sums up several."""


Cell = str | int | Measure | None
"""None is unknown. `Cell` in core.js is the same."""


@dataclass(frozen=True)
class Column:
    key: str
    """Scripts know a column by this, never by its heading or its place."""
    heading: str
    kind: Literal["index", "name", "text", "long", "number"] = "text"
    stays_when_empty: bool = False


_NODE_COLUMNS = [
    Column("name", "Name", "name", stays_when_empty=True),
    Column("op", "Op", stays_when_empty=True),
    Column("version", "Version", "number"),
    Column("inputs", "Inputs", "long"),
    Column("output_shape", "Output shape"),
    Column("parameters", "Parameters", "number"),
    Column("macs", "MACs", "number"),
    Column("macs_assume", "MACs assume"),
    Column("options", "Options", "long"),
    Column("part", "Part"),
]
_TENSOR_COLUMNS = [
    Column("name", "Name", "name", stays_when_empty=True),
    Column("dtype", "Type", stays_when_empty=True),
    Column("shape", "Shape"),
    Column("shape_source", "Shape from"),
    Column("bytes", "Bytes", "number"),
    Column("kind", "Kind"),
    Column("scale", "Scale"),
    Column("zero_point", "Zero point"),
    Column("range", "Range"),
    Column("after_invoke", "After invoke()"),
    Column("lifetime", "Lives"),
    Column("contents", "Contents", "long"),
    Column("allocation", "Allocation"),
]


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    addresses: list[str]
    rows: list[list[Cell]]
    note: str

    @property
    def is_long(self) -> bool:
        return len(self.rows) > _WHOLE_TABLE_ROWS

    def html(self, whole: bool = False) -> Markup:
        """Written here because a template takes ten times as long over so many cells."""
        count = len(self.rows) if whole or not self.is_long else _FIRST_ROWS
        kinds = [column.kind for column in self.columns]
        return Markup(
            "\n".join(
                f'<tr id="{address}"><td class="number"><a href="#{address}">{row[0]}</a></td>'
                + "".join(map(_cell_html, kinds[1:], row[1:]))
                + "</tr>"
                for address, row in zip(self.addresses[:count], self.rows[:count], strict=True)
            )
        )


def _cell_html(kind: str, cell: Cell) -> str:
    if isinstance(cell, Measure):  # numbers only, so nothing to escape
        if cell.details:
            return f"<td><details><summary>{cell.text}</summary>{cell.details}</details></td>"
        return f"<td>{cell.text}</td>"
    if not isinstance(cell, str):
        return f'<td class="number">{UNKNOWN}</td>' if cell is None else f'<td class="number">{cell:,}</td>'
    if not cell:
        return "<td></td>"
    text = escape(cell) if "<" in cell or "&" in cell or ">" in cell or '"' in cell else cell
    return f"<td>{text}</td>" if kind == "text" else f'<td><span class="{kind}">{text}</span></td>'


def _table(report: Report, prefix: str, columns: list[Column], rows: list[list[list[Cell]]], note: str = "") -> Table:
    """From each graph's rows. Columns that are empty throughout are dropped."""
    addresses = [f"{prefix}-{at}-{index}" for at, part in enumerate(rows) for index in range(len(part))]
    several = len(report.graphs) > 1
    names = [printable(graph.name) if several else "" for graph in report.graphs]
    full: list[list[Cell]] = [
        [index, *row, names[at]] for at, part in enumerate(rows) for index, row in enumerate(part)
    ]
    columns = [
        Column("index", "#", "index", stays_when_empty=True),
        *columns,
        Column("graph", FORMATS[report.format].traits.subgraph_noun, "long"),
    ]
    kept = [at for at, column in enumerate(columns) if column.stays_when_empty or any(row[at] != "" for row in full)]
    return Table([columns[at] for at in kept], addresses, [[row[at] for at in kept] for row in full], note)


def node_table(report: Report) -> Table:
    traits = FORMATS[report.format].traits
    rows = [[_node_row(report, graph, node, traits) for node in graph.nodes] for graph in report.graphs]
    return _table(report, "node", _NODE_COLUMNS, rows)


def _node_row(report: Report, graph: Graph, node: Node, traits: Traits) -> list[Cell]:
    return [
        printable(node.name),
        printable(node.op),
        node.version or "",
        printable(nodes.inputs_text(node, graph, traits)),
        shape_text(graph.tensors[node.outputs[0]].shape) if node.outputs else "",
        node.parameters or "",
        "" if node.macs == 0 else node.macs,
        nodes.macs_assumption(node, graph),
        printable(nodes.options_text(node, report.graphs)),
        "" if node.part == "model" else node.part,
    ]


def tensor_table(report: Report) -> Table:
    traits = FORMATS[report.format].traits
    rows = [[_tensor_row(tensor, traits) for tensor in graph.tensors] for graph in report.graphs]
    return _table(report, "tensor", _TENSOR_COLUMNS, rows, tensors.shapes_note(traits))


def _tensor_row(tensor: Tensor, traits: Traits) -> list[Cell]:
    quantization = tensor.quantization
    return [
        printable(tensor.name),
        printable(tensor.dtype),
        tensors.shape_with_assumption(tensor, traits),
        tensors.shape_source_text(tensor, traits),
        tensor.bytes,
        tensor.kind,
        _scale_cell(quantization) if quantization else "",
        _zero_point_cell(quantization) if quantization else "",
        _range_cell(quantization) if quantization else "",
        tensors.after_invoke_text(tensor),
        tensors.lifetime_text(tensor),
        tensors.contents_text(tensor),
        tensor.allocation or "",
    ]


def _short(number: float) -> float:
    """Nine digits tell any two float32 values apart, and keep the page's data small."""
    return float(f"{number:.9g}")


def _scale_cell(quantization: Quantization) -> Cell:
    text, scales = tensors.scale_text(quantization), quantization.scale
    if not scales:
        return text
    # numpy gives the same shortest digits as float32_text, and is quicker over thousands.
    details = ", ".join(np.array(scales, np.float32).astype(str).tolist()) if len(scales) > 1 else ""
    return Measure(text, _short(min(scales)), details)


def _zero_point_cell(quantization: Quantization) -> Cell:
    text, points = tensors.zero_point_text(quantization), quantization.zero_point
    if not points:
        return text
    return Measure(text, min(points), ", ".join(map(str, points)) if len(set(points)) > 1 else "")


def _range_cell(quantization: Quantization) -> Cell:
    if not (text := tensors.range_text(quantization)):
        return ""
    low, high = quantization.min, quantization.max
    return Measure(text, _short(min(low)), f"min {value_text(low)}, max {value_text(high)}" if len(low) > 1 else "")
