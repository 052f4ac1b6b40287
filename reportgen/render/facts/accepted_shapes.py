"""The sizes that a graph's open inputs accept."""

from dataclasses import dataclass

from reportgen.core.record.ports import AcceptedShape, Dimension, Port
from reportgen.core.text import plural


@dataclass(frozen=True)
class AxisFacts:
    sizes: str
    suggested: str
    set_by: str | None
    is_fixed: bool


@dataclass(frozen=True)
class AcceptedFacts:
    name: str
    axes: list[AxisFacts]
    notes: list[str]
    basis: str


def dimension_text(dimension: Dimension) -> str:
    if dimension.max == dimension.min:
        return str(dimension.min)
    if dimension.max is not None:
        sizes = f"{dimension.min} to {dimension.max}"
    else:
        sizes = f"{dimension.min} or more" if dimension.min > 1 else "any"
    return sizes + (f" in steps of {dimension.step}" if dimension.step > 1 else "")


def sizes_text(dimensions: list[Dimension]) -> str:
    return "[" + ", ".join(map(dimension_text, dimensions)) + "]"


def limits_text(accepts: AcceptedShape) -> str:
    if not accepts.dimensions:
        return ""
    setters = [f"axis {axis} by {limits.set_by}" for axis, limits in enumerate(accepts.dimensions) if limits.set_by]
    causes = f", set on {', '.join(setters)}" if setters else ""
    return f"Accepts {sizes_text(accepts.dimensions)}{causes}."


def accepted_facts(port: Port, accepts: AcceptedShape) -> AcceptedFacts:
    axes = [
        AxisFacts(
            sizes=dimension_text(dimension),
            suggested=str(port.suggested_shape[axis]) if port.suggested_shape else "",
            set_by=dimension.set_by,
            is_fixed=dimension.min == dimension.max,
        )
        for axis, dimension in enumerate(accepts.dimensions or ())
    ]
    trials = plural(accepts.trials, "trial")
    basis = f"From {trials} of TensorFlow's shape inference, which cannot see limits that depend on values."
    return AcceptedFacts(port.name, axes, accepts.notes, basis)
