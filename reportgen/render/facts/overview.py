"""A model at a glance. Every output starts from this."""

from reportgen.core.record.index import Overview
from reportgen.core.record.report import Report
from reportgen.formats.table import FORMATS
from reportgen.render.facts import ends, figures, interface, ports, verdicts


def overview(report: Report) -> Overview:
    traits = FORMATS[report.format].traits
    return Overview(
        format=traits.title,
        quantization=report.quantization.label,
        figures=figures.headline_figures(report),
        verdicts=verdicts.verdict_lines(report),
        inputs=[ports.port_line(port, traits) for port in report.inputs],
        outputs=[ports.port_line(port, traits) for port in report.outputs],
        ports_caveat=interface.ports_caveat(report),
        ports_advice=ends.advice_lines(report),
    )


def assumptions(model: Overview) -> list[str]:
    """For an output that has no room beside each figure."""
    found = [f"{figures.caption(figure)}." for figure in model.figures if figure.assumption]
    if model.ports_caveat:
        found.append(model.ports_caveat)
    return found
