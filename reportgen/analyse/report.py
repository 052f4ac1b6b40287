"""The part of a record that every format fills alike."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from reportgen.analyse.cost import Totals
from reportgen.analyse.findings import check_weights
from reportgen.analyse.trimming import trimmed
from reportgen.architecture.find import find_architecture
from reportgen.core.memory import is_huge, release_freed_memory
from reportgen.core.model import Finding, Model, Node
from reportgen.core.pasted import for_member
from reportgen.core.record.report import SCHEMA_VERSION, Report
from reportgen.core.source import ModelSource, Packing

_SEVERITY_ORDER = ("error", "warning", "info")


def make_report(
    model: Model, source: ModelSource, totals: Totals, nodes: Iterable[Node], findings: Iterable[Finding], **fields: Any
) -> Report:
    """`nodes` are those to count. `fields` are the rest of the record, which is the format's to work out."""
    counts = Counter(node.op for node in nodes)
    report = Report(
        schema_version=SCHEMA_VERSION,
        source=source.source,
        sha256=source.sha256,
        bytes=source.bytes,
        format=model.format,
        op_counts=dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))),
        parameters=totals.parameters,
        macs=totals.macs,
        findings=worst_first([*model.findings, *check_weights(model), *findings]),
        cost=totals.cost,
        details=model.details,
        signatures=model.signatures,
        fingerprint=model.fingerprint,
        other_files=list(source.other_files),
        nearby_labels=list(source.nearby_labels),
        graphs=totals.graphs,
        **fields,
    )
    if is_huge(report.graphs):
        release_freed_memory()  # a runtime that loaded the model leaves over 1 KB an op
    report = replace(report, architecture=find_architecture(report), graphs=list(map(trimmed, report.graphs)))
    return packed(report, source.file_name, source.packing) if source.packing else report


def packed(report: Report, file_name: str, packing: Packing) -> Report:
    """The record of the same model in a container."""
    return replace(for_member(report, file_name, packing), findings=worst_first([*report.findings, *packing.findings]))


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: _SEVERITY_ORDER.index(finding.severity))
