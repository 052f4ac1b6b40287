"""Ops, parameters and MACs in full, with what the counts rest on."""

from dataclasses import dataclass

from reportgen.core.record.report import Report
from reportgen.core.text import count_text, plural
from reportgen.formats.table import FORMATS
from reportgen.render.facts.parts import tally


@dataclass(frozen=True)
class OpFacts:
    kinds: str
    note: str


@dataclass(frozen=True)
class CostFacts:
    parameters: str
    macs: str
    partial_count: str
    notes: str
    uncounted: str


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
    )
