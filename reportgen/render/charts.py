"""Small charts as inline SVG: rectangles on two axes, each linked to what it shows."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup, escape

from reportgen.analyse.tflite.usage import formula
from reportgen.record import Entry, Memory, Report
from reportgen.text import printable, rounded_count, shorten, size_text

_WIDTH, _HEIGHT = 640, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 14, 10, 40
_MOST_MARKS = 600


class Mark(NamedTuple):
    x: tuple[float, float]
    y: tuple[float, float]
    text: str
    link: str
    style: str = "plain"


@dataclass
class Axis:
    title: str
    spell: Callable[[float], str] = "{:g}".format
    log_base: int | None = None
    tick_steps: tuple[float, ...] = (1, 2, 5)
    low: float = 0
    high: float = 1

    def fit(self, values: Sequence[float]) -> None:
        if self.log_base:
            self.low = math.floor(math.log(min(values), self.log_base))
            self.high = max(math.ceil(math.log(max(values), self.log_base)), self.low + 1)
        else:
            self.low = min(0, *values)
            self.high = max(*values, self.low + 1e-9)

    def share(self, value: float) -> float:
        position = math.log(value, self.log_base) if self.log_base else value
        return (position - self.low) / (self.high - self.low)

    def ticks(self) -> list[float]:
        if self.log_base:
            return [
                self.log_base**power
                for power in range(int(self.low), int(self.high) + 1, math.ceil((self.high - self.low) / 7))
            ]
        base = 10 if len(self.tick_steps) > 1 else 2
        rough = (self.high - self.low) / 6
        unit = base ** math.floor(math.log(rough, base))
        step = next(unit * factor for factor in (*self.tick_steps, base) if unit * factor >= rough)
        return [step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def _chart(label: str, marks: list[Mark], across: Axis, up: Axis, smallest: float = 1.5) -> Markup:
    if not marks:
        return Markup()
    across.fit([value for mark in marks for value in mark.x])
    up.fit([value for mark in marks for value in mark.y])

    def x(value: float) -> float:
        return _LEFT + across.share(value) * (_WIDTH - _LEFT - _RIGHT)

    def y(value: float) -> float:
        return _HEIGHT - _BOTTOM - up.share(value) * (_HEIGHT - _BOTTOM - _TOP)

    parts = [f'<svg class="chart" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">']
    for tick in up.ticks():
        parts.append(f'<path class="grid" d="M{_LEFT} {y(tick):.0f}H{_WIDTH - _RIGHT}"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y(tick) + 4:.0f}" text-anchor="end">{up.spell(tick)}</text>')
    for tick in across.ticks():
        parts.append(
            f'<text x="{min(x(tick), _WIDTH - 22):.0f}" y="{_HEIGHT - _BOTTOM + 16}" text-anchor="middle">'
            f"{across.spell(tick)}</text>"
        )
    parts.append(f'<text x="{(_WIDTH + _LEFT) // 2}" y="{_HEIGHT - 4}" text-anchor="middle">{across.title}</text>')
    parts.append(
        f'<text transform="translate(11 {(_HEIGHT - _BOTTOM) // 2}) rotate(-90)" text-anchor="middle">{up.title}</text>'
    )
    for mark in marks:
        width, height = max(x(mark.x[1]) - x(mark.x[0]), smallest), max(y(mark.y[0]) - y(mark.y[1]), smallest)
        left, top = (x(mark.x[0]) + x(mark.x[1]) - width) / 2, (y(mark.y[0]) + y(mark.y[1]) - height) / 2
        parts.append(
            f'<rect class="mark {mark.style}" x="{left:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}" '
            f'data-href="{mark.link}"><title>{escape(printable(mark.text))}</title></rect>'
        )
    return Markup("".join(parts) + "</svg>")


def _whole_numbers(value: float) -> str:
    return f"{value:.0f}" if value == int(value) else ""


def _thinned(marks: Iterator[Mark]) -> list[Mark]:
    """Of each run of neighbours, the tallest."""
    every = list(marks)
    run = math.ceil(len(every) / _MOST_MARKS) or 1
    return [
        max(every[start : start + run], key=lambda mark: mark.y[1] - mark.y[0]) for start in range(0, len(every), run)
    ]


def activation_ranges(report: Report) -> Markup:
    def marks() -> Iterator[Mark]:
        graph = report.graphs[0]
        for position, node in enumerate(graph.nodes):
            for tensor in (graph.tensors[index] for index in node.outputs if node.folded_into is None):
                if tensor.dtype != "int32" and (span := formula(tensor)) and span.real_min < span.real_max:
                    text = f"{node.op} {shorten(tensor.name, 50)}: {span.real_min:.4g} to {span.real_max:.4g}"
                    yield Mark(
                        (position + 0.1, position + 0.9),
                        (span.real_min, span.real_max),
                        text,
                        f"#tensor-0-{tensor.index}",
                    )

    return _chart(
        "Real range of each quantized activation", _thinned(marks()), Axis("op", _whole_numbers), Axis("real value")
    )


def scale_spreads(report: Report) -> Markup:
    def marks() -> Iterator[Mark]:
        graph = report.graphs[0]
        for position, node in enumerate(graph.nodes):
            for at, index in enumerate(node.inputs):
                quantization = graph.tensors[index].quantization if index >= 0 and node.role(at) != "bias" else None
                if quantization and len(quantization.scale) > 1 and (low := min(quantization.scale)) > 0:
                    high = max(quantization.scale)
                    text = f"{node.op} {shorten(node.name, 50)}: {low:.3g} to {high:.3g}"
                    yield Mark((position + 0.1, position + 0.9), (low, high), text, f"#tensor-0-{index}")

    return _chart(
        "Smallest to largest scale of each filter",
        _thinned(marks()),
        Axis("op", _whole_numbers),
        Axis("scale", log_base=10),
    )


def arena_plan(report: Report, memory: Memory) -> Markup:
    at_peak = {(buffer.graph, buffer.tensor) for buffer in memory.peak_tensors}
    marks = [
        Mark(
            # Step 0 comes before op 0.
            (max(buffer.first_step - 1, 0), max(buffer.last_step, 0.2)),
            (buffer.offset, buffer.offset + buffer.bytes),
            f"{shorten(report.graphs[buffer.graph].tensors[buffer.tensor].name, 50)} "
            f"(tensor {buffer.tensor}): {buffer.bytes:,} bytes",
            f"#tensor-{buffer.graph}-{buffer.tensor}",
            "peak" if (buffer.graph, buffer.tensor) in at_peak else "plain",
        )
        for buffer in sorted(memory.plan, key=lambda b: ((b.graph, b.tensor) not in at_peak, -b.bytes))[:_MOST_MARKS]
    ]
    return _chart(
        "Arena offset and lifetime of each tensor",
        marks,
        Axis("op", _whole_numbers),
        Axis("offset", size_text, tick_steps=(1,)),
    )


def size_against_macs(entries: list[Entry]) -> Markup:
    marks = [
        Mark(
            (entry.bytes, entry.bytes),
            (entry.macs, entry.macs),
            f"{entry.source}: {size_text(entry.bytes)}, {rounded_count(entry.macs)} MACs",
            entry.page,
            "dot" if entry.format == "tflite" else "dot peak",
        )
        for entry in entries
        if entry.macs
    ]
    across, up = Axis("file size", size_text, log_base=4), Axis("MACs", rounded_count, log_base=10)
    return _chart("File size against MACs for each model", marks, across, up, smallest=8)
