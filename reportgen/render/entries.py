"""A model's row on the index."""

from reportgen.core.record.index import CardBrief, Entry, PortSummary
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.render.facts.container import original
from reportgen.render.facts.overview import overview
from reportgen.render.facts.tensors import scale_text, zero_point_text
from reportgen.site.addresses import INDEX_PAGE, RECORD_FILE, model_folder


def _summarize_port(port: Port) -> PortSummary:
    return PortSummary(
        port.name,
        port.dtype,
        port.allocated_shape or port.shape,
        port.bytes,
        scale_text(port.quantization),
        zero_point_text(port.quantization),
        port.key,
        port.value,
        port.suggested_shape,
    )


def make_entry(report: Report, download: str | None, card: CardBrief | None = None) -> Entry:
    folder = model_folder(report.source)
    return Entry(
        source=report.source,
        page=f"{folder}/{INDEX_PAGE}",
        data=f"{folder}/{RECORD_FILE}",
        sha256=report.sha256,
        bytes=report.bytes,
        format=report.format,
        inputs=[_summarize_port(port) for port in report.inputs],
        outputs=[_summarize_port(port) for port in report.outputs],
        quantization=report.quantization.verdict,
        op_counts=report.op_counts,
        parameters=report.parameters,
        macs=report.macs,
        macs_assume_size=report.cost.assumes_size,
        arena_bytes=report.memory.arena_bytes if report.memory else None,
        minimum_runtime=report.deployment.minimum_runtime if report.deployment else None,
        findings=report.findings,
        download=download,
        changes=report.changes,
        overview=overview(report),
        network=report.architecture.signature if report.architecture else None,
        card=card,
        original=original(report),
    )
