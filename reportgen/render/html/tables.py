"""The tables of every node and every tensor. The same rows feed the page, the viewer's panel and the CSV."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from markupsafe import Markup, escape

from reportgen.core.model import Graph, Node, Quantization, Tensor
from reportgen.core.record.report import Report
from reportgen.core.text import count_text, float32_text, printable, shape_text, value_text
from reportgen.formats.table import FORMATS
from reportgen.formats.traits import Traits
from reportgen.render.facts import nodes, tensors

# These are for readers without scripts. Longer tables have their first rows in the page, and go on in a listing.
_WHOLE_TABLE_ROWS = 1000
_FIRST_ROWS = 100
_FEW_SCALES = 128
_MOST_DETAIL_BYTES = 16_000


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
    in_use: list[bool]
    """For each row, whether inference needs it."""

    @property
    def is_long(self) -> bool:
        return len(self.rows) > _WHOLE_TABLE_ROWS

    @cached_property
    def listed(self) -> list[int]:
        """A long table is mostly training and functions that nothing calls, which only scripts and the record give."""
        return [at for at, is_used in enumerate(self.in_use) if is_used or not self.is_long]

    @property
    def lists_all(self) -> bool:
        return len(self.listed) == len(self.rows)

    @cached_property
    def lists_values(self) -> bool:
        """Whether every channel's value is written out."""
        details = (cell.details for at in self.listed for cell in self.rows[at] if isinstance(cell, Measure))
        return sum(map(len, details)) <= _MOST_DETAIL_BYTES

    def html(self, whole: bool = False) -> Markup:
        """As terse as HTML allows, since tables.js makes its own rows. A template would take ten times as long."""
        lines = []
        for at in self.listed[: _FIRST_ROWS if self.is_long and not whole else None]:
            index, *cells = self.rows[at]
            while cells[-1:] == [""]:
                cells.pop()
            texts = "".join([f"<td>{_cell_html(cell, self.lists_values)}" for cell in cells])
            lines.append(f"<tr id={self.addresses[at]}><td>{index}{texts}")
        return Markup("\n".join(lines))


def _cell_html(cell: Cell, with_details: bool) -> str:
    if isinstance(cell, Measure):  # numbers only, so nothing to escape
        if cell.details and with_details:
            return f"<details><summary>{cell.text}</summary>{cell.details}</details>"
        return cell.text
    if not isinstance(cell, str):
        return count_text(cell)
    return escape(cell) if "<" in cell or "&" in cell or ">" in cell or '"' in cell else cell


def _table(
    report: Report, prefix: str, columns: list[Column], rows: list[list[list[Cell]]], in_use: list[bool], note: str = ""
) -> Table:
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
    return Table([columns[at] for at in kept], addresses, [[row[at] for at in kept] for row in full], note, in_use)


def node_table(report: Report) -> Table:
    traits = FORMATS[report.format].traits
    rows = [[_node_row(report, graph, node, traits) for node in graph.nodes] for graph in report.graphs]
    in_use = [_is_in_use(graph, node) for graph in report.graphs for node in graph.nodes]
    return _table(report, "node", _NODE_COLUMNS, rows, in_use)


def _is_in_use(graph: Graph, node: Node) -> bool:
    return graph.used and node.part == "model"


def _tensors_in_use(graph: Graph) -> list[bool]:
    used = {index for node in graph.nodes if _is_in_use(graph, node) for index in (*node.inputs, *node.outputs)}
    return [index in used for index in range(len(graph.tensors))]


def _node_row(report: Report, graph: Graph, node: Node, traits: Traits) -> list[Cell]:
    return [
        printable(node.name),
        printable(node.op),
        node.version or "",
        printable(nodes.inputs_text(node, graph, traits)),
        shape_text(graph.tensors[node.outputs[0]].real_shape) if node.outputs else "",
        node.parameters or "",
        "" if node.macs == 0 else node.macs,
        nodes.macs_assumption(node, graph),
        printable(nodes.options_text(node, report.graphs)),
        "" if node.part == "model" else node.part,
    ]


def tensor_table(report: Report) -> Table:
    traits = FORMATS[report.format].traits
    rows = [[_tensor_row(tensor, traits) for tensor in graph.tensors] for graph in report.graphs]
    in_use = [is_used for graph in report.graphs for is_used in _tensors_in_use(graph)]
    return _table(report, "tensor", _TENSOR_COLUMNS, rows, in_use, tensors.shapes_note(traits))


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
    return Measure(text, _short(min(scales)), _every_scale(scales) if len(scales) > 1 else "")


def _every_scale(scales: list[float]) -> str:
    """numpy gives the same digits, and repays its import over the long rows of a large model."""
    if len(scales) <= _FEW_SCALES:
        return ", ".join(map(float32_text, scales))
    import numpy as np

    return ", ".join(np.array(scales, np.float32).astype(str).tolist())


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
