"""How a model is quantized, and which ops were left in float."""

from collections import Counter

from msgspec import Struct

from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.formats.table import FORMATS
from reportgen.render.facts.parts import Few, Link, few, node_fragment, tally

_MOST_FLOAT_NODES = 50


class QuantizationFacts(Struct, frozen=True):
    verdict: str
    explanation: str
    port_types: str
    float_ops: str
    float_nodes: Few[Link]
    float_ops_are_exceptions: bool
    has_no_float_op: bool
    """False too where that cannot be known."""


def quantization_facts(report: Report) -> QuantizationFacts:
    summary = report.quantization
    links = []
    for graph, index in summary.float_ops:
        node = report.graphs[graph].nodes[index]
        links.append(Link(node.name, node_fragment(graph, index), node.op))
    can_tell = FORMATS[report.format].traits.stores_scales and summary.verdict != "opaque"
    return QuantizationFacts(
        verdict=summary.label,
        explanation=summary.explanation,
        port_types=f"Inputs: {_types(report.inputs)}. Outputs: {_types(report.outputs)}.",
        float_ops=tally(Counter(link.note for link in links).most_common()),
        float_nodes=few(links, _MOST_FLOAT_NODES),
        float_ops_are_exceptions=summary.verdict == "mixed",
        has_no_float_op=can_tell and not links,
    )


def _types(ports: list[Port]) -> str:
    return ", ".join(dict.fromkeys(port.dtype for port in ports)) or "none"
