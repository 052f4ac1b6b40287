"""How a graph becomes a TFLite model, and what stands in the way."""

from dataclasses import dataclass

from reportgen.core.model import Finding
from reportgen.core.record.report import Report

_NO_COMMAND = (
    "There is no tflite_convert line for this graph: the command cannot edit a graph "
    "(pin a switch, cut off a queue, dequantize weights) or get past an obstacle."
)


@dataclass(frozen=True)
class ConversionFacts:
    obstacles: list[Finding]
    command: str | None
    why_no_command: str
    python: str


def conversion_facts(report: Report) -> ConversionFacts | None:
    if not (conversion := report.conversion):
        return None
    obstacles = [
        Finding(obstacle.kind, "error" if obstacle.stops_converter else "warning", obstacle.message)
        for obstacle in conversion.obstacles
    ]
    return ConversionFacts(obstacles, conversion.command, _NO_COMMAND, conversion.python)
