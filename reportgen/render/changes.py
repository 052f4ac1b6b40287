"""How a diff reads, in any output."""

from dataclasses import dataclass

from reportgen.core.record.changes import Figure, LayerChange, ModelDiff
from reportgen.core.text import count_text


@dataclass(frozen=True)
class LayerGroup:
    kind: str
    detail: str
    layers: list[LayerChange]


def layer_groups(diff: ModelDiff) -> list[LayerGroup]:
    """Layers that changed alike go together, so that quantizing a model is a few lines and not one for each layer."""
    groups: dict[tuple[str, str], list[LayerChange]] = {}
    for layer in diff.layers:
        groups.setdefault((layer.kind, layer.detail or layer.op), []).append(layer)
    ordered = sorted(groups.items(), key=lambda item: (item[0][0] == "changed", item[0][0], -len(item[1])))
    return [LayerGroup(kind, detail, layers) for (kind, detail), layers in ordered]


def status_text(diff: ModelDiff) -> str:
    status = "same structure, new weights" if diff.status == "new weights" else diff.status
    return status + (f", was {diff.old_source}" if diff.old_source not in (None, diff.source) else "")


def figure_cells(figure: Figure) -> list[str]:
    """Name, old, new and the difference."""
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
    verdict = {0: "No change breaks", 1: "1 change breaks"}.get(breaking, f"{breaking:,} changes break")
    return f"{verdict} callers. Models: {counts or 'none'}."
