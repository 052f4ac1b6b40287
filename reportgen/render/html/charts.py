"""The charts of a model's page."""

import math
from collections.abc import Iterator

from markupsafe import Markup
from msgspec import Struct

from reportgen.core.model import Graph
from reportgen.core.quantized import formula
from reportgen.core.record.device import Placement
from reportgen.core.record.report import Report
from reportgen.core.text import shorten, size_text
from reportgen.formats.table import FORMATS
from reportgen.render.facts.parts import tensor_fragment
from reportgen.render.html.axes import Axis, LogAxis, SignedLogAxis
from reportgen.render.html.plot import Mark, plot

_MOST_MARKS = 250
"""About one for every two pixels."""


class Chart(Struct, frozen=True):
    svg: Markup
    caption: str


def _whole_numbers(value: float) -> str:
    return f"{value:.0f}" if value == int(value) else ""


def _thinned(marks: Iterator[Mark]) -> list[Mark]:
    """Of each run of neighbours, the tallest."""
    every = list(marks)
    run = math.ceil(len(every) / _MOST_MARKS) or 1
    return [
        max(every[start : start + run], key=lambda mark: mark.y[1] - mark.y[0]) for start in range(0, len(every), run)
    ]


def _op_axis() -> Axis:
    return Axis("op", _whole_numbers)


def _op_mark(position: int, low: float, high: float, text: str, tensor: int) -> Mark:
    return Mark((position + 0.1, position + 0.9), (low, high), text, f"#{tensor_fragment(0, tensor)}")


def scales(report: Report) -> list[Chart]:
    if not FORMATS[report.format].traits.stores_scales:
        return []
    found = []
    if marks := _thinned(_activation_ranges(report.graphs[0])):
        svg = plot("Real range of each quantized activation", marks, _op_axis(), SignedLogAxis("real value"))
        found.append(Chart(svg, "The real range that each activation covers. A sudden jump means coarse steps."))
    if marks := _thinned(_scale_spreads(report.graphs[0])):
        svg = plot("Smallest to largest scale of each filter", marks, _op_axis(), LogAxis("scale"))
        caption = "Smallest to largest per-channel scale of each filter. A tall bar often marks dead channels."
        found.append(Chart(svg, caption))
    return found


def _activation_ranges(graph: Graph) -> Iterator[Mark]:
    for position, node in enumerate(graph.nodes):
        if node.folded_into is not None:
            continue
        for tensor in (graph.tensors[index] for index in node.outputs):
            if tensor.dtype != "int32" and (span := formula(tensor)) and span.real_min < span.real_max:
                text = f"{node.op} {shorten(tensor.name, 50)}: {span.real_min:.4g} to {span.real_max:.4g}"
                yield _op_mark(position, span.real_min, span.real_max, text, tensor.index)


def _scale_spreads(graph: Graph) -> Iterator[Mark]:
    for position, node in enumerate(graph.nodes):
        for at, index in enumerate(node.inputs):
            quantization = graph.tensors[index].quantization if index >= 0 and node.role(at) != "bias" else None
            if quantization and len(quantization.scale) > 1 and (low := min(quantization.scale)) > 0:
                high = max(quantization.scale)
                text = f"{node.op} {shorten(node.name, 50)}: {low:.3g} to {high:.3g}"
                yield _op_mark(position, low, high, text, index)


def arena(report: Report) -> Chart | None:
    if not report.memory or not (plan := report.memory.plan):
        return None
    at_peak = {(buffer.graph, buffer.tensor) for buffer in report.memory.peak_tensors}

    def is_at_peak(buffer: Placement) -> bool:
        return (buffer.graph, buffer.tensor) in at_peak

    shown = sorted(plan, key=lambda buffer: (not is_at_peak(buffer), -buffer.bytes))[:_MOST_MARKS]
    marks = [_buffer_mark(report, buffer, "peak" if is_at_peak(buffer) else "") for buffer in shown]
    svg = plot("Arena offset and lifetime of each tensor", marks, _op_axis(), Axis("offset", size_text, base=2))
    which = ", for the largest ones" if len(shown) < len(plan) else ""
    return Chart(svg, f"Where and when each tensor lives{which}. Orange: alive at the peak.")


def _buffer_mark(report: Report, buffer: Placement, style: str) -> Mark:
    name = shorten(report.graphs[buffer.graph].tensors[buffer.tensor].name, 50)
    return Mark(
        # Step 0 comes before op 0.
        (max(buffer.first_step - 1, 0), max(buffer.last_step, 0.2)),
        (buffer.offset, buffer.offset + buffer.bytes),
        f"{name} (tensor {buffer.tensor}): {buffer.bytes:,} bytes",
        f"#{tensor_fragment(buffer.graph, buffer.tensor)}",
        style,
    )
