"""The tables of every node and every tensor. The same rows feed the page, the viewer's panel and the CSV."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import Literal, NamedTuple, cast

from markupsafe import Markup, escape

from reportgen.core.model import Graph, Node, Quantization, Tensor
from reportgen.core.record.report import Report
from reportgen.core.text import count_text, first_of_fused, printable, shape_text, value_text
from reportgen.formats.table import FORMATS
from reportgen.formats.traits import Traits
from reportgen.render.facts import nodes, tensors
from reportgen.render.html.scale_rows import spelled_rows

# These are for readers without scripts. Longer tables have their first rows in the page, and go on in a listing.
_WHOLE_TABLE_ROWS = 1000
_FIRST_ROWS = 25
_ROWS_WITH_FUSED_NAMES = 100
_MOST_DETAIL_BYTES = 16_000

_Spelled = dict[int, str]
"""Rows of scales, by their id."""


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


_INDEX_COLUMN = Column("index", "#", "index", stays_when_empty=True)
_NODE_COLUMNS = [
    Column("name", "Name", "name", stays_when_empty=True),
    Column("op", "Op", stays_when_empty=True),
    Column("version", "Version", "number"),
    Column("inputs", "Inputs", "long", stays_when_empty=True),
    Column("output_shape", "Output shape"),
    Column("parameters", "Parameters", "number"),
    Column("macs", "MACs", "number"),
    Column("macs_assume", "MACs assume"),
    Column("options", "Options", "long"),
    Column("part", "Part"),
]
_INPUTS_PLACE = [column.key for column in _NODE_COLUMNS].index("inputs")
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
    kind: Literal["node", "tensor"]
    cells: dict[Column, Sequence[Cell]]
    """Those of each column, in the order of the page."""
    places: list[tuple[int, int]]
    """Each row's graph, and its index there."""
    listed: Sequence[int]
    """The rows that are written out. Only scripts and the record give the others."""
    note: str

    @property
    def count(self) -> int:
        return len(self.places)

    @property
    def is_long(self) -> bool:
        return self.count > _WHOLE_TABLE_ROWS

    @property
    def lists_all(self) -> bool:
        return len(self.listed) == self.count

    @cached_property
    def lists_values(self) -> bool:
        """Whether every channel's value is written out."""
        measured = filter(None, map(self.column, ("scale", "zero_point", "range")))
        shown = (cells[at] for cells in measured for at in self.listed)
        return sum(map(len, details(shown))) <= _MOST_DETAIL_BYTES

    def column(self, key: str) -> Sequence[Cell]:
        return next((cells for column, cells in self.cells.items() if column.key == key), ())

    def html(self, whole: bool = False) -> Markup:
        """As terse as HTML allows, since tables.js makes its own rows. A template would take ten times as long."""
        rows = self.listed[: _FIRST_ROWS if self.is_long and not whole else None]
        columns = [self._written(column, rows) for column in self.cells]
        lines = []
        for at, *cells in zip(rows, *columns, strict=True):
            while cells[-1] == "":
                cells.pop()
            start = "<tr>" if whole else "<tr id={}-{}-{}>".format(self.kind, *self.places[at])
            lines.append("<td>".join([start, *cells]))
        return Markup("\n".join(lines))

    def _written(self, column: Column, rows: Sequence[int]) -> list[str]:
        cells = list(map(self.cells[column].__getitem__, rows))
        if column.kind == "index":
            return list(map(str, cells))
        if column.kind == "name" and self.count > _ROWS_WITH_FUSED_NAMES:
            cells = [first_of_fused(str(name)) for name in cells]
        if set(map(type, cells)) == {str} and not _needs_escaping("".join(texts := cast(list[str], cells))):
            return texts
        written = {cell: _cell_html(cell, self.lists_values) for cell in set(cells)}
        return list(map(written.__getitem__, cells))


def details(cells: Iterable[Cell]) -> Iterator[str]:
    return (cell.details for cell in cells if isinstance(cell, Measure) and cell.details)


def _cell_html(cell: Cell, with_details: bool) -> str:
    if isinstance(cell, Measure):  # numbers only, so nothing to escape
        if cell.details and with_details:
            return f"<details><summary>{cell.text}</summary>{cell.details}</details>"
        return cell.text
    if not isinstance(cell, str):
        return count_text(cell)
    return escape(cell) if _needs_escaping(cell) else cell


def _needs_escaping(text: str) -> bool:
    return "<" in text or "&" in text or ">" in text or '"' in text


def _by_column(report: Report, columns: list[Column], rows: list[list[list[Cell]]]) -> dict[Column, Sequence[Cell]]:
    """From each graph's rows. Columns that are empty throughout are dropped."""
    filled = list(zip(*chain.from_iterable(rows), strict=True)) or [()] * len(columns)
    cells: dict[Column, Sequence[Cell]] = {_INDEX_COLUMN: [index for part in rows for index in range(len(part))]}
    cells |= zip(columns, filled, strict=True)
    if len(rows) > 1:
        names = [[printable(graph.name)] * len(part) for graph, part in zip(report.graphs, rows, strict=True)]
        cells[Column("graph", FORMATS[report.format].traits.subgraph_noun, "long")] = list(chain.from_iterable(names))
    return {column: each for column, each in cells.items() if column.stays_when_empty or each.count("") < len(each)}


def _places(rows: list[list[list[Cell]]]) -> list[tuple[int, int]]:
    return [(at, index) for at, part in enumerate(rows) for index in range(len(part))]


def _listed(worth_listing: list[bool]) -> Sequence[int]:
    """A long table is mostly training, and functions that nothing calls."""
    every = range(len(worth_listing))
    return every if len(every) <= _WHOLE_TABLE_ROWS else list(compress(every, worth_listing))


def node_table(report: Report, options: list[list[nodes.Options]]) -> Table:
    """`options` has those of each graph's nodes."""
    traits = FORMATS[report.format].traits
    rows = [
        [_node_row(graph, node, pairs) for node, pairs in zip(graph.nodes, part, strict=True)]
        for graph, part in zip(report.graphs, options, strict=True)
    ]
    places = _places(rows)
    listed = _listed([_is_in_use(graph, node) for graph in report.graphs for node in graph.nodes])
    # Scripts list the inputs from the wiring, so only the rows that are written out need them.
    for at, index in map(places.__getitem__, listed):
        graph = report.graphs[at]
        rows[at][index][_INPUTS_PLACE] = printable(nodes.inputs_text(graph.nodes[index], graph, traits))
    return Table("node", _by_column(report, _NODE_COLUMNS, rows), places, listed, "")


def _is_in_use(graph: Graph, node: Node) -> bool:
    return graph.used and node.part == "model"


def _node_row(graph: Graph, node: Node, options: nodes.Options) -> list[Cell]:
    return [
        printable(node.name),
        printable(node.op),
        node.version or "",
        "",
        shape_text(graph.tensors[node.outputs[0]].real_shape) if node.outputs else "",
        node.parameters or "",
        "" if node.macs == 0 else node.macs,
        nodes.macs_assumption(node, graph),
        printable(nodes.options_text(options)),
        "" if node.part == "model" else node.part,
    ]


def tensor_table(report: Report) -> Table:
    traits = FORMATS[report.format].traits
    spelled = _spelled_scales(report)
    rows = [[_tensor_row(tensor, traits, spelled) for tensor in graph.tensors] for graph in report.graphs]
    listed = _listed([is_worth for graph in report.graphs for is_worth in _tensors_worth_listing(graph, traits)])
    return Table(
        "tensor", _by_column(report, _TENSOR_COLUMNS, rows), _places(rows), listed, tensors.shapes_note(traits)
    )


def _tensors_worth_listing(graph: Graph, traits: Traits) -> Iterator[bool]:
    """Those that inference uses, unless the row of their node already has their name and shape."""
    used = {index for node in graph.nodes if _is_in_use(graph, node) for index in (*node.inputs, *node.outputs)}
    repeats = () if traits.tensors_go_by_index else nodes.namesakes(graph)
    for tensor in graph.tensors:
        is_plain = tensor.kind == "intermediate" and not tensor.quantization
        yield tensor.index in used and not (is_plain and tensor.index in repeats)


def _tensor_row(tensor: Tensor, traits: Traits, spelled: _Spelled) -> list[Cell]:
    quantization = tensor.quantization
    return [
        printable(tensor.name),
        printable(tensor.dtype),
        tensors.shape_with_assumption(tensor, traits),
        tensors.shape_source_text(tensor, traits),
        tensor.bytes,
        tensor.kind,
        _scale_cell(quantization, spelled) if quantization else "",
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


def _scale_cell(quantization: Quantization, spelled: _Spelled) -> Cell:
    text, scales = tensors.scale_text(quantization), quantization.scale
    return Measure(text, _short(min(scales)), spelled.get(id(scales), "")) if scales else text


def _spelled_scales(report: Report) -> _Spelled:
    stated = (tensor.quantization for graph in report.graphs for tensor in graph.tensors)
    rows = [quantization.scale for quantization in stated if quantization and len(quantization.scale) > 1]
    return dict(zip(map(id, rows), spelled_rows(rows), strict=True))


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
