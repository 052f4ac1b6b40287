"""What a model's page says above its sections."""

from dataclasses import dataclass

from reportgen.core.record.index import HeadlineFigure
from reportgen.core.record.report import Report
from reportgen.render.facts import figures, file, interface, ports


@dataclass(frozen=True)
class FirstScreen:
    format: str
    state: str
    given_name: str
    download: str | None
    figures: list[HeadlineFigure]
    ports: ports.PortTable
    ports_caveat: str
    alternatives: list[interface.Alternatives]


def first_screen(report: Report, download: str | None, root: str) -> FirstScreen:
    """A relative `download` starts at the site's top, to which `root` leads."""
    if download and "://" not in download and not download.startswith("/"):
        download = root + download
    return FirstScreen(
        format=file.format_title(report),
        state=interface.freezing_state(report),
        given_name=file.given_name(report),
        download=download,
        figures=figures.headline_figures(report),
        ports=ports.port_table(report),
        ports_caveat=interface.ports_caveat(report),
        alternatives=interface.alternatives(report),
    )
