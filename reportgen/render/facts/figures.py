"""A model's headline figures. A new one is one function here and one row in `FIGURES`."""

from collections.abc import Callable

from reportgen.core.record.index import HeadlineFigure
from reportgen.core.record.report import Report
from reportgen.core.text import UNKNOWN, count_text, plural, rounded_count, size_text
from reportgen.render.facts.cost import signature_scope
from reportgen.render.facts.parts import assumed

_AT_ASSUMED_SIZE = "at the assumed size"


def _size(report: Report) -> HeadlineFigure:
    size = report.bytes
    phrase = plural(size, "byte")
    if size >= 1024:
        phrase = f"{size_text(size)} ({phrase})"
    return HeadlineFigure("bytes", "Size", size, size_text(size), phrase, "cost")


def _ops(report: Report) -> HeadlineFigure:
    total = sum(report.op_counts.values())
    return HeadlineFigure("ops", "Ops", total, count_text(total), plural(total, "op"), "ops")


def _parameters(report: Report) -> HeadlineFigure:
    count = report.parameters
    phrase = f"parameters {UNKNOWN}" if count is None else plural(count, "parameter")
    return HeadlineFigure("parameters", "Parameters", count, rounded_count(count), phrase, "cost")


def _macs(report: Report) -> HeadlineFigure:
    count = report.macs
    phrase = f"MACs {UNKNOWN}" if count is None else plural(count, "MAC")
    assumption = _AT_ASSUMED_SIZE if report.cost.assumes_size else signature_scope(report)
    return HeadlineFigure("macs", "MACs", count, rounded_count(count), phrase, "cost", assumption)


def _activations(report: Report) -> HeadlineFigure | None:
    """They are only a part of an arena, which a target gives whole."""
    if not report.memory:
        return None
    size = report.memory.activation_bytes
    phrase = f"activations {UNKNOWN if size is None else plural(size, 'byte')}"
    return HeadlineFigure(
        "activations", "Activations", size, size_text(size), phrase, "memory", signature_scope(report)
    )


def _runtime(report: Report) -> HeadlineFigure | None:
    if not report.deployment:
        return None
    version = report.deployment.minimum_runtime
    phrase = f"runtime {version} or later" if version else f"minimum runtime {UNKNOWN}"
    return HeadlineFigure("runtime", "Min. runtime", version, version or UNKNOWN, phrase, "deployment")


FIGURES: list[Callable[[Report], HeadlineFigure | None]] = [_size, _ops, _parameters, _macs, _activations, _runtime]
"""Each gives None for a model that it does not apply to."""


def headline_figures(report: Report) -> list[HeadlineFigure]:
    return [figure for word in FIGURES if (figure := word(report))]


def caption(figure: HeadlineFigure) -> str:
    """To stand over the figure's `text`."""
    return f"{figure.label} {figure.assumption}".rstrip()


def cell_text(figure: HeadlineFigure) -> str:
    """For a column that is headed by the plain label."""
    if figure.assumption == _AT_ASSUMED_SIZE:
        return assumed(figure.text)
    return f"{figure.text} {figure.assumption}".rstrip()


def in_a_line(figures: list[HeadlineFigure]) -> str:
    return ", ".join(f"{figure.phrase} {figure.assumption}".rstrip() for figure in figures)
