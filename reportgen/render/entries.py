"""A model's row on the index."""

from urllib.parse import quote

from reportgen.core.record.index import Entry
from reportgen.core.record.report import Report
from reportgen.render.cells import summarize_port
from reportgen.site.addresses import INDEX_PAGE, RECORD_FILE, model_folder


def download_link(base: str | None, file_source: str) -> str | None:
    if not base:
        return None
    if "{name}" in base:
        return base.replace("{name}", quote(file_source.rpartition("/")[2]))
    return f"{base.rstrip('/')}/{quote(file_source)}"


def make_entry(report: Report, download: str | None) -> Entry:
    folder = model_folder(report.source)
    return Entry(
        source=report.source,
        page=f"{folder}/{INDEX_PAGE}",
        data=f"{folder}/{RECORD_FILE}",
        sha256=report.sha256,
        bytes=report.bytes,
        format=report.format,
        inputs=[summarize_port(port) for port in report.inputs],
        outputs=[summarize_port(port) for port in report.outputs],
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
    )
