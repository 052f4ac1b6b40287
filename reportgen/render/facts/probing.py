"""How to get at a tensor whose memory a later op reuses."""

import shlex

from msgspec import Struct

from reportgen.core.record.report import Report

ADVICE = "A later op may reuse its memory. For its true value, run reportgen probe with --tensor {index}."


class Example(Struct, frozen=True):
    label: str
    command: str


def probe_examples(report: Report) -> list[Example] | None:
    """None for a model whose tensors share no arena."""
    if not report.memory:
        return None
    inner = (tensor.index for tensor in report.graphs[0].tensors if tensor.lifetime and tensor.kind == "intermediate")
    if (index := next(inner, None)) is None:
        return []
    probe = f"reportgen probe {shlex.quote(f'./{report.source}')} --tensor {index}"
    return [
        Example(f"The true value of tensor {index}", f"{probe} --input zeros -o values.npz"),
        Example("A copy with it as an output, for a device", f"{probe} --expose debug.tflite"),
    ]


def needing_probe(report: Report) -> list[int]:
    """Of the main graph, which is what `probe` runs unless it is told otherwise."""
    return [tensor.index for tensor in report.graphs[0].tensors if tensor.readable_after_invoke is False]
