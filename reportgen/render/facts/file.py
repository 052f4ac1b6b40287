"""What kind of file a model is, and how to know it again."""

from msgspec import Struct

from reportgen.core.record.report import Report
from reportgen.formats.table import FORMATS
from reportgen.render.facts.container import copies
from reportgen.render.facts.parts import Few
from reportgen.site.addresses import INDEX_PAGE, PAGE_TO_TOP, model_folder


class FileFacts(Struct, frozen=True):
    sha256: str
    bytes: int
    extent: str
    """What the hash and the size cover, where that is not one file."""
    details: dict[str, str]
    copies: Few[tuple[str, str]]
    """The source of each, and the address of its page from this one."""


def file_facts(report: Report) -> FileFacts:
    extent = ""
    if FORMATS[report.format].traits.keeps_variables:
        extent = "Both cover the graph file, then the variables in order of name."
    others = copies(report) or Few([], 0)
    links = [(source, f"{PAGE_TO_TOP}{model_folder(source)}/{INDEX_PAGE}") for source in others.shown]
    return FileFacts(report.sha256, report.bytes, extent, report.details, Few(links, others.hidden))
