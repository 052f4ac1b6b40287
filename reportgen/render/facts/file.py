"""What kind of file a model is, and how to know it again."""

from dataclasses import dataclass

from reportgen.core.record.report import Report
from reportgen.formats.table import FORMATS


@dataclass(frozen=True)
class FileFacts:
    sha256: str
    bytes: int
    extent: str
    """What the hash and the size cover, where that is not one file."""
    details: dict[str, str]


def file_facts(report: Report) -> FileFacts:
    extent = ""
    if FORMATS[report.format].traits.keeps_variables:
        extent = "Both cover the graph file, then the variables in order of name."
    return FileFacts(report.sha256, report.bytes, extent, report.details)
