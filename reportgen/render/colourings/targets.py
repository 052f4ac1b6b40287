"""Where each op runs on a target."""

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
    marks = {
        (layer.graph, layer.node): Mark(_TAKEN, rounded_count(layer.cycles), f"An estimated {layer.cycles:,} cycles.")
        for layer in target.layers
    }
    marks |= {(op.graph, op.node): Mark(_LEFT, detail=op.reason) for op in target.fallback}
    left = Swatch(fallback_label(target), RED if target.verdict == "no" else AMBER)
    return Colouring(
        key=key,
        title=f"target: {target.title}",
        legend=[_others(target), left],
        mark=worst_of(marks, Mark(_TAKEN)),
        note="Figures are estimated cycles." if target.layers else " ".join(target.notes[:1]),
    )


def _others(target: Target) -> Swatch:
    return Swatch(target.accelerator, GREEN) if target.accelerator else Swatch("No objection", GREY)
