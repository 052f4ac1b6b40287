"""Where each op runs on a target."""

from collections.abc import Sequence

from reportgen.core.record.device import Target
from reportgen.core.record.report import Report
from reportgen.core.text import rounded_count
from reportgen.render.colourings.base import AMBER, GREEN, GREY, RED, Colouring, Mark, Swatch, worst_of
from reportgen.render.facts.targets import all_targets, colouring_key, fallback_label

_TAKEN, _LEFT = range(2)


def by_target(report: Report) -> list[Colouring]:
    keys = ((colouring_key(name, target), target) for name, target in all_targets(report).items())
    return [_colouring(key, target) for key, target in keys if key]


def _colouring(key: str, target: Target) -> Colouring:
    cycles = {(layer.graph, layer.node): layer.cycles for layer in target.layers}
    worst = worst_of({(op.graph, op.node): Mark(_LEFT, detail=op.reason) for op in target.fallback}, Mark(_TAKEN))

    def mark(graph: int, nodes: Sequence[int]) -> Mark:
        found, known = worst(graph, nodes), [cycles[graph, node] for node in nodes if (graph, node) in cycles]
        if found.swatch == _LEFT or not known:
            return found
        return Mark(_TAKEN, rounded_count(sum(known)), f"An estimated {sum(known):,} cycles.")

    left = Swatch(fallback_label(target), RED if target.verdict == "no" else AMBER)
    return Colouring(
        key=key,
        title=f"target: {target.title}",
        legend=[_others(target), left],
        mark=mark,
        note="Figures are estimated cycles. A group shows its total." if target.layers else " ".join(target.notes[:1]),
    )


def _others(target: Target) -> Swatch:
    return Swatch(target.accelerator, GREEN) if target.accelerator else Swatch("No objection", GREY)
