"""Tables whose rows are bars, largest first."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from reportgen.core.ops import family
from reportgen.core.record.report import Report
from reportgen.draw.families import FAMILY_COLOURS
from reportgen.render.facts.cost import graphs_by_signature
from reportgen.render.facts.parts import node_fragment

_TOP_LAYERS = 10


class Part(NamedTuple):
    label: str
    amount: int
    colour: str | None = None
    fragment: str | None = None


class Bar(Struct, frozen=True):
    part: Part
    percent_of_largest: float
    percent_of_total: float


class Bars(Struct, frozen=True):
    title: str
    label: str
    unit: str
    rows: list[Bar]


def _scaled(parts: Iterable[Part], most: int | None = None) -> list[Bar]:
    ordered = sorted((part for part in parts if part.amount), key=lambda part: -part.amount)
    total = sum(part.amount for part in ordered)
    return [
        Bar(part, round(100 * part.amount / ordered[0].amount, 1), round(100 * part.amount / total, 1))
        for part in ordered[:most]
    ]


def _layer(report: Report, graph: int, index: int, amount: int) -> Part:
    node = report.graphs[graph].nodes[index]
    return Part(node.name, amount, FAMILY_COLOURS[family(node.op, node.origin)], node_fragment(graph, index))


def op_bars(report: Report) -> Bars:
    origins = {node.op: node.origin for graph in report.graphs for node in graph.nodes}
    parts = (Part(op, count, FAMILY_COLOURS[family(op, origins[op])]) for op, count in report.op_counts.items())
    return Bars("Ops", "Op", "Count", _scaled(parts))


def _mac_bars(report: Report, scope: str, graphs: Iterable[int]) -> Bars:
    macs = (
        _layer(report, at, index, node.macs)
        for at in graphs
        for index, node in enumerate(report.graphs[at].nodes)
        if node.macs and not node.calls
    )
    return Bars(f"Layers with the most MACs{scope}", "Layer", "MACs", _scaled(macs, _TOP_LAYERS))


def cost_bars(report: Report) -> list[Bars]:
    weights = (_layer(report, graph, index, size) for graph, index, size in report.cost.weight_bytes)
    contents = (Part(share.label, share.bytes) for share in report.cost.file_bytes)
    tables = [
        *(_mac_bars(report, scope, graphs) for scope, graphs in graphs_by_signature(report)),
        Bars("Layers with the most weight bytes", "Layer", "Bytes", _scaled(weights, _TOP_LAYERS)),
        Bars("Where the file's bytes go", "Content", "Bytes", _scaled(contents)),
    ]
    return [table for table in tables if table.rows]
