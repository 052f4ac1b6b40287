"""Ops, parameters and MACs in full, with what the counts rest on."""

from collections.abc import Iterable

from msgspec import Struct

from reportgen.core.record.report import Report
from reportgen.core.text import count_text, plural, shorten
from reportgen.core.topology import graphs_behind
from reportgen.formats.table import FORMATS
from reportgen.render.facts.parts import tally

_LONGEST_KEY = 30
_MOST_RANKED = 6


class OpFacts(Struct, frozen=True):
    kinds: str
    note: str


class SignatureCost(Struct, frozen=True):
    key: str
    parameters: str
    macs: str
    activation_bytes: str


class CostFacts(Struct, frozen=True):
    parameters: str
    macs: str
    partial_count: str
    notes: str
    uncounted: str
    scope: str
    signatures: list[SignatureCost]


def op_facts(report: Report) -> OpFacts:
    is_partial = FORMATS[report.format].traits.counts_only_served_ops
    note = "Only what the signatures reach is counted." if is_partial else ""
    return OpFacts(plural(len(report.op_counts), "kind"), note)


def cost_facts(report: Report) -> CostFacts:
    cost = report.cost
    is_partial = report.macs is None and cost.counted_macs > 0
    return CostFacts(
        parameters=count_text(report.parameters),
        macs=count_text(report.macs),
        partial_count=f"of which {cost.counted_macs:,} could be counted" if is_partial else "",
        notes=" ".join(cost.notes),
        uncounted=tally(cost.uncounted_ops.items()),
        scope=f" {scope}" if (scope := signature_scope(report)) else "",
        signatures=[
            SignatureCost(use.key, count_text(use.parameters), count_text(use.macs), count_text(use.activation_bytes))
            for use in report.signature_uses
        ],
    )


def signature_scope(report: Report) -> str:
    """Words to follow a figure that is for one signature among several."""
    if not report.signature_uses:
        return ""
    key = next((use.key for use in report.signature_uses if use.graph == 0), None)
    return f"for {shorten(key, _LONGEST_KEY) if key else 'subgraph 0'}"


def graphs_by_signature(report: Report) -> list[tuple[str, Iterable[int]]]:
    """The graphs whose layers are to be ranked together, each with words for their heading."""
    if not report.signature_uses:
        return [("", range(len(report.graphs)))]
    return [
        (f" for {shorten(use.key, _LONGEST_KEY)}", sorted(graphs_behind(report.graphs, [use.graph])))
        for use in report.signature_uses[:_MOST_RANKED]
    ]
