"""A model's subgraphs or functions, and what their drawings leave out."""

from msgspec import Struct

from reportgen.core.model import Graph
from reportgen.core.record.report import Report
from reportgen.core.text import plural
from reportgen.draw.drawing import Drawing
from reportgen.draw.groups import Group
from reportgen.formats.table import FORMATS
from reportgen.render.facts.parts import Link

UNUSED = "Inference does not use this, so it is not drawn."
NO_DRAWING = "There is no drawing of this model."


class GraphsFacts(Struct, frozen=True):
    heading: str
    graphs: list[Link]


def graphs_facts(report: Report) -> GraphsFacts:
    links = [Link(graph.name, f"graph-{at}", _note(graph)) for at, graph in enumerate(report.graphs)]
    return GraphsFacts(FORMATS[report.format].traits.graphs_heading, links)


def _note(graph: Graph) -> str:
    nodes = plural(len(graph.nodes), "node")
    return nodes if graph.used else f"{nodes}, not used for inference"


def caption(drawing: Drawing) -> str:
    members = drawing.levels[0].group.members
    sentences = []
    if aside := [member.label for member in members if isinstance(member, Group) and member.is_aside]:
        sentences.append(f"Set aside below the network, without their edges to it: {', '.join(aside)}.")
    if cut := drawing.count_cut_edges():
        sentences.append(f"Only the dashed ends are drawn of {plural(cut, 'long edge')}.")
    if drawing.left_out:
        sentences.append(f"Only in the nodes' panels: {plural(drawing.left_out, 'control edge')}.")
    return " ".join(sentences)
