"""How a graph's inputs and outputs were chosen, what else might serve, and whether it must be frozen."""

from dataclasses import dataclass

from reportgen.core.record.report import Report
from reportgen.core.text import some_of
from reportgen.formats.table import FORMATS
from reportgen.render.facts.parts import Few, Link, few, tensor_fragment

_MOST_CANDIDATES = 50
_CONFIDENCE = {
    "high": "Confidence is high: no other reading comes close.",
    "medium": "Confidence is medium: check them before you rely on them.",
    "low": "Confidence is low: they are a guess.",
}


@dataclass(frozen=True)
class Alternatives:
    label: str
    count: int
    first_names: str
    candidates: Few[Link]


def ports_caveat(report: Report) -> str:
    if not report.interface or report.interface.basis != "structure":
        return ""
    caveat = "The graph stores no signature, so its inputs and outputs are worked out from its structure."
    return f"{caveat} {_CONFIDENCE[report.interface.confidence]}" if report.interface.confidence else caveat


def alternatives(report: Report) -> list[Alternatives]:
    if not report.interface:
        return []
    found = []
    for side, others in (("inputs", report.interface.other_inputs), ("outputs", report.interface.other_outputs)):
        if links := [Link(other.name, tensor_fragment(0, other.index), other.reason) for other in others]:
            names = some_of(link.text for link in links)
            found.append(Alternatives(f"Other possible {side}", len(links), names, few(links, _MOST_CANDIDATES)))
    return found


def freezing_state(report: Report) -> str:
    if not report.interface or FORMATS[report.format].traits.keeps_variables:
        return ""
    state = "frozen" if report.interface.frozen else "not frozen"
    return f"{state}, training graph" if report.interface.training else state


def outputs_to_freeze(report: Report) -> str | None:
    """As `--output_node_names` takes them. None for a model that needs no freezing."""
    if not report.interface or report.interface.frozen or FORMATS[report.format].traits.keeps_variables:
        return None
    return ",".join(report.interface.freeze_outputs)
