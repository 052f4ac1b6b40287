"""Compare two records of one model. What is not proved the same is never called so."""

from collections.abc import Iterator, Mapping

from reportgen.compare.causes import explained
from reportgen.compare.files import file_changes, surrounding_changes, unmatched_labels
from reportgen.compare.layers import LayerDiff, compare_layers
from reportgen.compare.ports import port_changes
from reportgen.compare.preparation import feature_changes, processing_changes, vocabulary_changes
from reportgen.compare.runtime import runtime_changes, unknown_targets
from reportgen.compare.sides import sides_of
from reportgen.core.model import Finding
from reportgen.core.record.changes import Change, Figure, ModelDiff, Status
from reportgen.core.record.report import Report
from reportgen.core.release import StoredRecord
from reportgen.core.serial import read_stored
from reportgen.core.text import plural
from reportgen.formats.table import FORMATS

_BEYOND_OLD_RECORDS = (
    "what release 0.1.0 did not record: wiring, unpublished settings, variables, assets, the rest of a bundle, "
    "tf.Example features, and processing other than normalization and sample rate"
)


def compare_with(partner: StoredRecord | None, new: Report) -> ModelDiff:
    if partner is None:
        return ModelDiff(new.source, None, "added")
    if partner.failure:
        message = f"Its baseline could not be read, so it may break callers. {partner.failure}"
        return ModelDiff(new.source, partner.source, "unknown", [Change("baseline-unreadable", True, message)])
    return compare_models(read_stored(partner.json, Report, f"The record of {partner.source}"), new)


def compare_models(old: Report, new: Report) -> ModelDiff:
    if old.sha256 == new.sha256 and _other_content(old) == _other_content(new):
        changes = list(surrounding_changes(old, new))
        status: Status = "changed" if changes else "identical"
        return ModelDiff(new.source, old.source, status, changes, not_compared=unmatched_labels(old, new))
    same_runtime = FORMATS[old.format].runtime == FORMATS[new.format].runtime
    layers = _layers(old, new) if same_runtime else LayerDiff()
    sides = sides_of(old, new)
    changes = [
        *port_changes(sides, old, new),
        *processing_changes(sides, old, new),
        *feature_changes(old, new),
        *file_changes(old, new),
        *runtime_changes(old, new),
    ]
    if same_runtime:
        if all(change.code != "vocabulary" for change in changes):  # an asset's own name says more
            changes += vocabulary_changes(old, new)
        changes += _inner_changes(old, new, layers)
    else:
        changes.append(Change("format", True, f"The format changed from {old.format} to {new.format}."))
    figures = _differing(_figures(old), _figures(new), None)
    if not (old.fingerprint and new.fingerprint) and same_runtime and not layers.changes:
        # Release 0.1.0 counted the same layers differently.
        figures = [figure for figure in figures if figure.name == "Bytes"]
    targets = unknown_targets(old, new) if same_runtime else ()
    return ModelDiff(
        source=new.source,
        old_source=old.source,
        status=_status(old, new, changes, layers),
        changes=explained(changes, sides),
        figures=figures,
        op_counts=_differing(dict(sorted(old.op_counts.items())), dict(sorted(new.op_counts.items())), 0),
        layers=layers.changes,
        new_weights=layers.new_weights,
        not_compared=[
            *_unread(old, new),
            *unmatched_labels(old, new),
            *targets,
        ],
    )


def breaking_findings(diff: ModelDiff) -> list[Finding]:
    if not (lines := list(dict.fromkeys(change.cause or change.message for change in diff.breaking))):
        return []
    more = f" And {len(lines) - 1} more." if len(lines) > 1 else ""
    return [Finding("breaking-change", "warning", f"Since the baseline: {lines[0]}{more}")]


def _other_content(report: Report) -> object:
    """All that belongs to a model and is outside its hash. Weights may lie in files that it names."""
    tensors = (tensor for graph in report.graphs for tensor in graph.tensors if tensor.kind != "variable")
    files = [(file.role == "variables" or file.name, file.digest) for file in report.other_files]
    return files, [tensor.weights.digest for tensor in tensors if tensor.weights]


def _layers(old: Report, new: Report) -> LayerDiff:
    """The fingerprints decide whether anything changed. Aligning the layers only says where."""
    before, after = old.fingerprint, new.fingerprint
    if before is None or after is None:
        return compare_layers(old.graphs, new.graphs, is_partial=True)
    if before.structure != after.structure:
        return compare_layers(old.graphs, new.graphs, is_partial=bool(before.unread or after.unread))
    if before.values == after.values or before.unread != after.unread:
        return LayerDiff()
    aligned = compare_layers(old.graphs, new.graphs, is_partial=False)
    # The options of a precompiled op hold its weights.
    return LayerDiff(new_weights=aligned.new_weights + sum(layer.kind == "changed" for layer in aligned.changes))


def _inner_changes(old: Report, new: Report, layers: LayerDiff) -> Iterator[Change]:
    if (was := old.quantization.verdict) != (now := new.quantization.verdict):
        yield Change("quantization", False, f"Quantization changed from {was} to {now}.")
    before, after = old.fingerprint, new.fingerprint
    # Fingerprints that lack different things differ for that alone.
    if before and after and before.unread == after.unread and not layers.changes:
        if before.structure != after.structure:
            yield Change("computation", False, "Its wiring, or something else that decides its results, changed.")
        elif before.values != after.values and not layers.new_weights:
            yield Change("weights", False, "Weights changed, or changed places.")
    if layers.new_weights:
        yield Change("weights", False, f"New weights or calibration in {plural(layers.new_weights, 'layer')}.")


def _status(old: Report, new: Report, changes: list[Change], layers: LayerDiff) -> Status:
    codes = {change.code for change in changes}
    # Calibration changes the scales that callers see.
    breaks = any(change.breaking and not change.code.endswith(("scale", "zero-point")) for change in changes)
    if layers.changes or breaks or not codes.isdisjoint({"computation", "packed-file"}):
        return "changed"
    if "weights" in codes:
        return "new weights"
    if any(change.breaking for change in changes):
        return "changed"
    return "unknown" if any(_unread(old, new)) else "same structure and weights"


def _unread(old: Report, new: Report) -> list[str]:
    if old.fingerprint is None or new.fingerprint is None:
        return [_BEYOND_OLD_RECORDS]
    return list(dict.fromkeys([*old.fingerprint.unread, *new.fingerprint.unread]))


def _differing(old: Mapping[str, int | None], new: Mapping[str, int | None], absent: int | None) -> list[Figure]:
    figures = (Figure(name, old.get(name, absent), new.get(name, absent)) for name in {**old, **new})
    return [figure for figure in figures if figure.old != figure.new]


def _figures(report: Report) -> dict[str, int | None]:
    return {
        "Bytes": report.bytes,
        "Parameters": report.parameters,
        "MACs": report.macs,
        "Arena bytes": report.memory.arena_bytes if report.memory else None,
    }
