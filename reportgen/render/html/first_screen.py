"""What a model's page says above its sections."""

from dataclasses import dataclass

from markupsafe import Markup

from reportgen.core.record.index import Overview
from reportgen.core.record.report import Report
from reportgen.render.facts import file, interface, ports
from reportgen.render.facts.overview import overview
from reportgen.render.html.picture import inline_picture


@dataclass(frozen=True)
class FirstScreen:
    overview: Overview
    state: str
    given_name: str
    download: str | None
    picture: Markup | None
    ports: ports.PortTable
    alternatives: list[interface.Alternatives]


def first_screen(report: Report, download: str | None, root: str) -> FirstScreen:
    """A relative `download` starts at the site's top, to which `root` leads."""
    if download and "://" not in download and not download.startswith("/"):
        download = root + download
    return FirstScreen(
        overview=overview(report),
        state=interface.freezing_state(report),
        given_name=file.given_name(report),
        download=download,
        picture=inline_picture(report),
        ports=ports.port_table(report),
        alternatives=interface.alternatives(report),
    )
