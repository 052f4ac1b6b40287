"""Compare two records of one model."""

from reportgen.compare.interface import breaking_changes
from reportgen.compare.layers import compare_layers
from reportgen.core.model import Finding
from reportgen.core.record.changes import Change, Figure, ModelDiff
from reportgen.core.record.report import Report
from reportgen.core.text import plural

_VARIABLES = "Variables SHA-256"


def compare_models(old: Report | None, new: Report) -> ModelDiff:
    if old is None:
        return ModelDiff(new.source, None, "added")
    diff = ModelDiff(new.source, old.source, "identical")
    if old.sha256 == new.sha256 and _digests(old) == _digests(new):  # weights may lie in other files
        return diff
    layers = compare_layers(old.graphs, new.graphs)
    diff.changes = sorted(breaking_changes(old, new), key=lambda change: not change.breaking)
    diff.layers, diff.new_weights = layers.changes, layers.new_weights
    diff.figures = [
        Figure(name, was, now)
        for (name, was), now in zip(_figures(old).items(), _figures(new).values(), strict=True)
        if was != now
    ]
    diff.op_counts = [
        Figure(op, old.op_counts.get(op, 0), new.op_counts.get(op, 0))
        for op in sorted(old.op_counts.keys() | new.op_counts.keys())
        if old.op_counts.get(op) != new.op_counts.get(op)
    ]
    if (was := old.quantization.verdict) != (now := new.quantization.verdict):
        diff.changes.append(Change("quantization", False, f"Quantization changed from {was} to {now}."))
    if layers.new_weights:
        diff.changes.append(
            Change("weights", False, f"New weights or calibration in {plural(layers.new_weights, 'layer')}.")
        )
    if new_variables := old.details.get(_VARIABLES) != new.details.get(_VARIABLES):
        diff.changes.append(Change("weights", False, "The stored variables changed."))
    if diff.layers:
        diff.status = "changed"
    elif layers.new_weights or new_variables:
        diff.status = "new weights"
    else:
        diff.status = "changed" if diff.breaking else "same structure and weights"
    return diff


def breaking_findings(diff: ModelDiff) -> list[Finding]:
    if not (breaking := diff.breaking):
        return []
    more = f" And {len(breaking) - 1} more." if len(breaking) > 1 else ""
    return [Finding("breaking-change", "warning", f"Since the baseline: {breaking[0].message}{more}")]


def _digests(report: Report) -> list[str | None]:
    return [tensor.weights.digest for graph in report.graphs for tensor in graph.tensors if tensor.weights]


def _figures(report: Report) -> dict[str, int | None]:
    return {
        "Bytes": report.bytes,
        "Parameters": report.parameters,
        "MACs": report.macs,
        "Arena bytes": report.memory.arena_bytes if report.memory else None,
    }
