"""All files of one model's page."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup, escape
from msgspec.structs import replace

from reportgen.core.ops import family
from reportgen.core.record.report import Report
from reportgen.core.serial import to_json
from reportgen.core.text import printable
from reportgen.draw.drawing import Drawing
from reportgen.draw.svg import FAMILY_COLOURS
from reportgen.render.html import charts
from reportgen.render.html.cards import Card
from reportgen.render.html.environment import render
from reportgen.render.html.tables import node_table, tensor_table
from reportgen.render.html.viewer_data import viewer_files
from reportgen.site.addresses import INDEX_PAGE, RECORD_FILE, model_folder
from reportgen.site.theme import Theme

_TOP_LAYERS = 10
_MOST_LABELS = 3000


@dataclass(frozen=True)
class Bar:
    label: str
    amount: int
    percent_of_largest: float
    percent_of_total: float
    colour: str | None = None
    link: str | None = None


def model_files(
    report: Report, drawings: list[Drawing], theme: Theme, card: Card | None, download: str | None
) -> dict[str, bytes]:
    """By path in the site."""
    folder = model_folder(report.source)
    overviews = {drawing.view.graph: drawing.svg for drawing in drawings if drawing.view.parent is None}
    files = {svg_file(graph): svg.encode() for graph, svg in overviews.items()}
    report = _with_drawings(report, folder, overviews.keys())
    nodes, tensors = node_table(report), tensor_table(report)
    context: dict[str, Any] = {"root": "../../", "report": report, "nodes": nodes, "tensors": tensors}
    files[INDEX_PAGE] = render(
        theme,
        "model.html",
        **context,
        overview=Markup(drawings[0].svg) if drawings else None,
        caption=drawings[0].view.caption if drawings else "",
        family_colours=FAMILY_COLOURS,
        is_tflite=report.format == "tflite",
        card=card,
        download=download if not download or "://" in download or download.startswith("/") else f"../../{download}",
        bars=_bars(report),
        charts=_charts(report),
        float_ops=Counter(
            report.graphs[graph].nodes[node].op for graph, node in report.quantization.float_ops
        ).most_common(),
        inner_tensor=next(
            (tensor for tensor in report.graphs[0].tensors if tensor.lifetime and tensor.kind == "intermediate"), None
        ),
        page=f"{folder}/{INDEX_PAGE}",
        main_function=_main_function(report),
        label_items=_label_items,
    )
    if nodes.is_long or tensors.is_long:
        files["listing.html"] = render(theme, "listing.html", **context)
    files |= viewer_files(report, drawings, nodes, tensors)
    files[RECORD_FILE] = to_json(report)
    return {f"{folder}/{name}": content for name, content in files.items()} | (card.images if card else {})


def svg_file(graph: int) -> str:
    return f"graph-{graph}.svg"


def _with_drawings(report: Report, folder: str, drawn: Container[int]) -> Report:
    """A copy whose graphs name their SVG files."""
    graphs = [
        replace(graph, svg=f"{folder}/{svg_file(at)}") if at in drawn else graph
        for at, graph in enumerate(report.graphs)
    ]
    return replace(report, graphs=graphs)


def _main_function(report: Report) -> int | None:
    """In a TF2 export the main graph is one call, and the network is in a function."""
    layers = [
        sum(bool(node.parameters or node.macs) and not node.calls for node in graph.nodes) for graph in report.graphs
    ]
    return layers.index(max(layers)) if max(layers) and not layers[0] else None


def _label_items(labels: list[str]) -> Markup:
    rest = len(labels) - _MOST_LABELS
    shown = labels[:_MOST_LABELS] + [f"and {rest:,} more, in the record"] * (rest > 0)
    return Markup("".join(f"<li>{escape(printable(label))}</li>" for label in shown))


def _scaled(rows: list[tuple[str, int, str | None, str | None]], most: int | None = None) -> list[Bar]:
    total = sum(row[1] for row in rows)
    rows = sorted((row for row in rows if row[1]), key=lambda row: -row[1])[:most]
    return [
        Bar(label, amount, round(100 * amount / rows[0][1], 1), round(100 * amount / total, 1), colour, link)
        for label, amount, colour, link in rows
    ]


def _bars(report: Report) -> dict[str, list[Bar]]:
    origins = {node.op: node.origin for graph in report.graphs for node in graph.nodes}

    def colour(op: str) -> str:
        return FAMILY_COLOURS[family(op, origins[op])]

    def layer(graph: int, index: int, amount: int) -> tuple[str, int, str, str]:
        node = report.graphs[graph].nodes[index]
        return node.name, amount, colour(node.op), f"#node-{graph}-{index}"

    macs = [
        layer(at, index, node.macs)
        for at, graph in enumerate(report.graphs)
        for index, node in enumerate(graph.nodes)
        if node.macs and not node.calls
    ]
    return {
        "ops": _scaled([(op, count, colour(op), None) for op, count in report.op_counts.items()]),
        "file": _scaled([(share.label, share.bytes, None, None) for share in report.cost.file_bytes]),
        "macs": _scaled([*macs], _TOP_LAYERS),
        "weights": _scaled([layer(*row) for row in report.cost.weight_bytes], _TOP_LAYERS),
    }


def _charts(report: Report) -> dict[str, Markup]:
    if report.memory is None:
        return dict.fromkeys(("ranges", "scales", "arena"), Markup())
    return {
        "ranges": charts.activation_ranges(report),
        "scales": charts.scale_spreads(report),
        "arena": charts.arena_plan(report, report.memory),
    }
