"""Every view of a model, drawn."""

from dataclasses import dataclass

from reportgen.core.record.report import Report
from reportgen.draw.layout import lay_out
from reportgen.draw.svg import to_svg
from reportgen.draw.views import View, graph_views
from reportgen.formats.table import FORMATS


@dataclass(frozen=True)
class Drawing:
    view: View
    svg: str


def draw_model(report: Report) -> list[Drawing]:
    """In the order of the views' numbers."""
    marks: dict[int, dict[int, str]] = {}
    for layer in report.changes.layers if report.changes else ():
        if layer.kind != "removed":
            marks.setdefault(layer.graph, {})[layer.node] = layer.kind
    show_names = FORMATS[report.format].traits.nodes_have_names
    views: list[View] = []
    for index, graph in enumerate(report.graphs):
        views += graph_views(graph, index, len(views), show_names, marks.get(index, {}))
    return [Drawing(view, to_svg(view, lay_out(view))) for view in views]
