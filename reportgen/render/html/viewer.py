"""What the graph viewer's section holds before any script runs."""

from dataclasses import dataclass

from markupsafe import Markup

from reportgen.core.record.report import Report
from reportgen.draw.drawing import Drawing
from reportgen.draw.families import FAMILY_COLOURS
from reportgen.render.facts.graphs import graphs_facts
from reportgen.render.facts.parts import Link

_MOST_GRAPHS_IN_OPEN_LIST = 8


@dataclass(frozen=True)
class ListedGraph:
    link: Link
    svg_file: str | None


@dataclass(frozen=True)
class ViewerFacts:
    overview: Markup | None
    caption: str
    family_colours: dict[str, str]
    marks_changes: bool
    network: Link | None
    heading: str
    graphs: list[ListedGraph]
    list_is_open: bool


def svg_file(graph: int) -> str:
    return f"graph-{graph}.svg"


def viewer_facts(report: Report, drawings: list[Drawing]) -> ViewerFacts:
    facts = graphs_facts(report)
    listed = [
        ListedGraph(link, svg_file(at) if report.graphs[at].svg else None) for at, link in enumerate(facts.graphs)
    ]
    return ViewerFacts(
        overview=Markup(drawings[0].svg) if drawings else None,
        caption=drawings[0].view.caption if drawings else "",
        family_colours=FAMILY_COLOURS,
        marks_changes=report.changes is not None,
        network=facts.network,
        heading=facts.heading,
        graphs=listed,
        list_is_open=len(listed) <= _MOST_GRAPHS_IN_OPEN_LIST,
    )
