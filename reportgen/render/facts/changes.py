"""How a diff reads, in any output."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from reportgen.compare.causes import model_seriousness
from reportgen.core.record.changes import Change, Figure, LayerChange, ModelDiff
from reportgen.core.record.index import Index, VerdictLine
from reportgen.core.record.report import Report
from reportgen.core.text import count_text, plural, some_of

_UNPROVED = "not fully compared"
_NOTES = {
    "added": "It is new since the baseline.",
    "identical": "Nothing changed.",
    "same structure and weights": "It computes what it did.",
}
_KINDS = {
    "unknown": _UNPROVED,
    "added": "added",
    "removed": "removed",
    "same structure and weights": "the same",
    "identical": "identical",
}


@dataclass(frozen=True)
class LayerGroup:
    kind: str
    detail: str
    layers: list[LayerChange]

    @property
    def examples(self) -> str:
        return some_of((layer.name for layer in self.layers), 2)


@dataclass(frozen=True)
class ChangeLine:
    breaking: bool
    message: str
    details: list[str]
    """The changes that this line stands for, if it is their common cause."""


@dataclass(frozen=True)
class ChangeFacts:
    source: str
    status: str
    lines: list[ChangeLine]
    not_compared: str
    figures: list[list[str]]
    """Each a name, the old and the new value, and their difference."""
    groups: list[LayerGroup]
    note: str = ""
    """For a model of which there is nothing else to say."""

    @property
    def breaking_lines(self) -> list[ChangeLine]:
        return [line for line in self.lines if line.breaking]


def change_facts(diff: ModelDiff) -> ChangeFacts:
    figures = [_figure_cells(figure) for figure in diff.figures + diff.op_counts]
    gaps = f"Not compared: {'; '.join(diff.not_compared)}." if diff.not_compared else ""
    lines, note = change_lines(diff.changes), _NOTES.get(diff.status, "")
    return ChangeFacts(diff.source, status_text(diff), lines, gaps, figures, _layer_groups(diff), note)


def change_lines(changes: list[Change]) -> list[ChangeLine]:
    lines: dict[str, ChangeLine] = {}
    for change in changes:
        message = change.cause or change.message
        line = lines.setdefault(message, ChangeLine(change.breaking, message, []))
        if change.cause:
            line.details.append(change.message)
    return list(lines.values())


def baseline_facts(report: Report) -> ChangeFacts | None:
    return change_facts(report.changes) if report.changes else None


def verdicts(report: Report) -> Iterator[VerdictLine]:
    if not (diff := report.changes):
        return
    status = status_text(diff)
    line = partial(VerdictLine, "changes", "Since the baseline", section="changes")
    if diff.breaking:
        yield line("bad", f"breaking, {status}", f"{status}. {_breaks_text(len(change_lines(diff.breaking)))}")
    else:
        yield line("neutral" if diff.status == "identical" else "warning", status, status)


def _breaks_text(count: int) -> str:
    subject = {0: "No change breaks", 1: "1 change breaks"}.get(count, f"{count:,} changes break")
    return f"{subject} callers."


def _layer_groups(diff: ModelDiff) -> list[LayerGroup]:
    """Layers that changed alike go together, so that quantizing a model is a few lines and not one for each layer."""
    groups: dict[tuple[str, str], list[LayerChange]] = {}
    for layer in diff.layers:
        groups.setdefault((layer.kind, layer.detail or layer.op), []).append(layer)
    ordered = sorted(groups.items(), key=lambda item: (item[0][0] == "changed", item[0][0], -len(item[1])))
    return [LayerGroup(kind, detail, layers) for (kind, detail), layers in ordered]


def status_text(diff: ModelDiff) -> str:
    retrained = f"new weights, {_UNPROVED}" if diff.not_compared else "same structure, new weights"
    status = {"new weights": retrained, "unknown": _UNPROVED}.get(diff.status, diff.status)
    return status + (f", was {diff.old_source}" if diff.old_source not in (None, diff.source) else "")


def _figure_cells(figure: Figure) -> list[str]:
    difference = ""
    if figure.old is not None and figure.new is not None:
        change = figure.new - figure.old
        difference = f"{change:+,}" + (f" ({change / figure.old:+.1%})" if figure.old else "")
    return [figure.name, count_text(figure.old), count_text(figure.new), difference]


def breaking_first(diffs: list[ModelDiff]) -> list[ModelDiff]:
    return sorted(diffs, key=model_seriousness)


def headline(diffs: list[ModelDiff]) -> str:
    breaking = sum(len(change_lines(diff.breaking)) for diff in diffs)
    statuses = [_KINDS.get(diff.status, "changed") for diff in diffs]
    counts = ", ".join(
        f"{statuses.count(status):,} {status}" for status in ("changed", *_KINDS.values()) if status in statuses
    )
    return f"{_breaks_text(breaking)} Models: {counts or 'none'}."


@dataclass(frozen=True)
class LinkedChanges:
    page: str | None
    """None for a model that is gone."""
    facts: ChangeFacts


@dataclass(frozen=True)
class IndexChanges:
    headline: str
    breaking: list[LinkedChanges]
    others: list[LinkedChanges]
    others_title: str


def _is_news(diff: ModelDiff) -> bool:
    return diff.status != "identical" or diff.old_source != diff.source or bool(diff.not_compared)


def index_changes(index: Index) -> IndexChanges:
    """Every model that differs or moved, most serious first."""
    pages = {entry.source: entry.page for entry in index.models}
    diffs = [diff for diff in index.diffs if _is_news(diff)]
    models = [LinkedChanges(pages.get(diff.source), change_facts(diff)) for diff in breaking_first(diffs)]
    breaking = [model for model in models if model.facts.breaking_lines]
    others = models[len(breaking) :]
    return IndexChanges(headline(index.diffs), breaking, others, f"{plural(len(others), 'model')} without a break")
