"""How a graph becomes a TFLite model, and what stands in the way."""

import shlex
from dataclasses import dataclass

from reportgen.core.model import Finding
from reportgen.core.record.conversion import Obstacle
from reportgen.core.record.report import Report

_NO_COMMAND = (
    "There is no tflite_convert line for this graph: that command cannot edit a graph "
    "(freeze it, pin a switch, cut off a queue, dequantize weights) or get past an obstacle."
)
_NO_OBSTACLE = "Predicted: every op that the outputs need has a TFLite builtin."
_BASIS = "Predictions come from the converter's answers on one-op graphs. reportgen convert asks it about this one."


@dataclass(frozen=True)
class ConversionFacts:
    obstacles: list[Finding]
    """With a line that says so where there is none."""
    basis: str
    convert_command: str | None
    cut_command: str | None
    command: str | None
    why_no_command: str
    python: str


def conversion_facts(report: Report) -> ConversionFacts | None:
    if not (conversion := report.conversion):
        return None
    convert, cut = conversion.convert_command, conversion.cut
    # The cut's flags stand in for those that the command has.
    with_cut = shlex.join([*shlex.split(convert)[:3], *cut.flags]) if convert and cut else None
    return ConversionFacts(
        obstacles=list(map(_finding, conversion.obstacles)) or [Finding("none", "info", _NO_OBSTACLE)],
        basis=_BASIS,
        convert_command=convert,
        cut_command=with_cut if with_cut and with_cut.isprintable() else None,
        command=conversion.command,
        why_no_command=_NO_COMMAND,
        python=conversion.python,
    )


def _finding(obstacle: Obstacle) -> Finding:
    message = f"Predicted: {obstacle.message}" if obstacle.predicted else obstacle.message
    return Finding(obstacle.kind, "error" if obstacle.stops_converter else "warning", message)
