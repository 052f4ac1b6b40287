"""What a page keeps of a model's drawings: their files, their data, and the section before any script runs."""

from msgspec import Raw, Struct

from reportgen.core.record.report import Report
from reportgen.draw.drawing import Drawing
from reportgen.draw.svg import to_svg
from reportgen.render.facts.graphs import NO_DRAWING, caption, graphs_facts
from reportgen.render.facts.parts import Link
from reportgen.render.html.drawing_data import drawing_data
from reportgen.render.html.picture import svg_size

_MOST_GRAPHS_IN_OPEN_LIST = 8


class ListedGraph(Struct, frozen=True):
    link: Link
    svg_file: str | None


class ViewerFacts(Struct, frozen=True):
    absence: str
    """Shown where there is no `svg_file`."""
    caption: str
    svg_file: str | None
    size: tuple[int, int] | None
    network: Link | None
    """The graph that the viewer opens on, if not the main one."""
    heading: str
    graphs: list[ListedGraph]
    list_is_open: bool


class Viewer(Struct, frozen=True):
    files: dict[str, bytes]
    drawn: Raw
    facts: ViewerFacts


def svg_file(graph: int) -> str:
    return f"graph-{graph}.svg"


def make_viewer(report: Report, drawings: list[Drawing]) -> Viewer:
    files = {svg_file(drawing.index): to_svg(drawing, drawing.first_open()).encode() for drawing in drawings}
    return Viewer(files, drawing_data(report, drawings), _facts(report, drawings, files))


def _facts(report: Report, drawings: list[Drawing], files: dict[str, bytes]) -> ViewerFacts:
    facts = graphs_facts(report)
    listed = [
        ListedGraph(link, svg_file(at) if report.graphs[at].svg else None) for at, link in enumerate(facts.graphs)
    ]
    home = drawings[0] if drawings else None
    return ViewerFacts(
        absence=NO_DRAWING,
        caption=caption(home) if home else "",
        svg_file=svg_file(home.index) if home else None,
        size=svg_size(files[svg_file(home.index)].decode()) if home else None,
        network=facts.graphs[home.index] if home and home.index else None,
        heading=facts.heading,
        graphs=sorted(listed, key=lambda graph: graph.svg_file is None),
        list_is_open=len(listed) <= _MOST_GRAPHS_IN_OPEN_LIST,
    )
