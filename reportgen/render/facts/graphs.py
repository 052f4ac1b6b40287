"""A model's subgraphs or functions."""

from dataclasses import dataclass

from reportgen.core.model import Graph
from reportgen.core.record.report import Report
from reportgen.core.text import plural
from reportgen.formats.table import FORMATS
from reportgen.render.facts.parts import Link


@dataclass(frozen=True)
class GraphsFacts:
    heading: str
    graphs: list[Link]
    network: Link | None
    """Where the layers are, if not in the main graph."""


def graphs_facts(report: Report) -> GraphsFacts:
    links = [Link(graph.name, f"graph-{at}", _note(graph)) for at, graph in enumerate(report.graphs)]
    # In a TF2 export the main graph is one call, and the network is in a function.
    layers = [_layer_count(graph) for graph in report.graphs]
    network = links[layers.index(max(layers))] if max(layers) and not layers[0] else None
    return GraphsFacts(FORMATS[report.format].traits.graphs_heading, links, network)


def _note(graph: Graph) -> str:
    nodes = plural(len(graph.nodes), "node")
    return nodes if graph.used else f"{nodes}, not used for inference"


def _layer_count(graph: Graph) -> int:
    return sum(1 for node in graph.nodes if (node.parameters or node.macs) and not node.calls)
