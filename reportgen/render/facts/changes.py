"""How a diff reads, in any output."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from reportgen.core.record.changes import Change, Figure, LayerChange, ModelDiff
from reportgen.core.record.index import VerdictLine
from reportgen.core.record.report import Report
from reportgen.core.text import count_text, some_of


@dataclass(frozen=True)
class LayerGroup:
    kind: str
    detail: str
    layers: list[LayerChange]

    @property
    def examples(self) -> str:
        return some_of((layer.name for layer in self.layers), 2)


@dataclass(frozen=True)
class ChangeFacts:
    source: str
    status: str
    changes: list[Change]
    figures: list[list[str]]
    """Each a name, the old and the new value, and their difference."""
    groups: list[LayerGroup]


def change_facts(diff: ModelDiff) -> ChangeFacts:
    figures = [_figure_cells(figure) for figure in diff.figures + diff.op_counts]
    return ChangeFacts(diff.source, status_text(diff), diff.changes, figures, _layer_groups(diff))


def baseline_facts(report: Report) -> ChangeFacts | None:
    return change_facts(report.changes) if report.changes else None


def verdicts(report: Report) -> Iterator[VerdictLine]:
    if not (diff := report.changes):
        return
    status = status_text(diff)
    line = partial(VerdictLine, "changes", "Since the baseline", section="changes")
    if diff.breaking:
        yield line("bad", f"breaking, {status}", f"{status}. {_breaks_text(len(diff.breaking))}")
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
    status = "same structure, new weights" if diff.status == "new weights" else diff.status
    return status + (f", was {diff.old_source}" if diff.old_source not in (None, diff.source) else "")


def _figure_cells(figure: Figure) -> list[str]:
    difference = ""
    if figure.old is not None and figure.new is not None:
        change = figure.new - figure.old
        difference = f"{change:+,}" + (f" ({change / figure.old:+.1%})" if figure.old else "")
    return [figure.name, count_text(figure.old), count_text(figure.new), difference]


def breaking_first(diffs: list[ModelDiff]) -> list[ModelDiff]:
    return sorted(diffs, key=lambda diff: (not diff.breaking, diff.status == "identical", diff.source))


def headline(diffs: list[ModelDiff]) -> str:
    breaking = sum(len(diff.breaking) for diff in diffs)
    statuses = [diff.status if diff.status in ("added", "removed", "identical") else "changed" for diff in diffs]
    counts = ", ".join(
        f"{statuses.count(status):,} {status}"
        for status in ("changed", "added", "removed", "identical")
        if status in statuses
    )
    return f"{_breaks_text(breaking)} Models: {counts or 'none'}."
