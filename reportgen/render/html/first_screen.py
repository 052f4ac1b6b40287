"""What a model's page says above its sections."""

from dataclasses import dataclass

from reportgen.core.record.index import Overview, VerdictLine
from reportgen.core.record.report import Report
from reportgen.render.facts import container, findings, interface
from reportgen.render.facts.ends import EndsFacts, ends_facts
from reportgen.render.facts.overview import overview
from reportgen.render.facts.parts import Few, few
from reportgen.render.facts.ports import PortFacts, PortTable, port_table
from reportgen.render.html.cards import Card, clipped
from reportgen.render.html.picture import InlinePicture, inline_picture
from reportgen.site.addresses import PAGE_TO_TOP

_MOST_INPUTS, _MOST_OUTPUTS = 3, 4
# In pixels, as site-summary.css sets them at a width of 1280.
_HEAD_HEIGHT, _PORT_HEIGHT, _VERDICT_HEIGHT = 290, 28, 22


@dataclass(frozen=True)
class Identity:
    """What the model is, by its card or else by its embedded metadata."""

    folder: str
    file: str
    title: str
    lead: str
    task: str
    licence: str


@dataclass(frozen=True)
class FirstScreen:
    identity: Identity
    overview: Overview
    state: str
    download: str | None
    verdicts: list[VerdictLine]
    picture: InlinePicture | None
    ports: PortTable
    first_ports: dict[str, Few[PortFacts]]
    ends: EndsFacts | None
    alternatives: list[interface.Alternatives]

    @property
    def has_more_on_ports(self) -> bool:
        is_cut = any(side.hidden for side in self.first_ports.values())
        has_notes = any(port.description or port.accepts for port in (*self.ports.inputs, *self.ports.outputs))
        return is_cut or has_notes or bool(self.ends or self.alternatives or self.overview.ports_caveat)


def first_screen(report: Report, card: Card | None, download: str | None) -> FirstScreen:
    """A relative `download` starts at the site's top."""
    if download and "://" not in download and not download.startswith("/"):
        download = PAGE_TO_TOP + download
    model, table = overview(report), port_table(report)
    verdicts = [*model.verdicts, *container.verdicts(report), *findings.verdicts(report.findings)]
    first_ports = {"Input": few(table.inputs, _MOST_INPUTS), "Output": few(table.outputs, _MOST_OUTPUTS)}
    port_rows = sum(len(side.shown) + min(side.hidden, 1) for side in first_ports.values())
    above = _HEAD_HEIGHT + _PORT_HEIGHT * port_rows + _VERDICT_HEIGHT * len(verdicts)
    return FirstScreen(
        identity=_identity(report, card or Card()),
        overview=model,
        state=interface.freezing_state(report),
        download=download,
        verdicts=verdicts,
        picture=inline_picture(report, above),
        ports=table,
        first_ports=first_ports,
        ends=ends_facts(report),
        alternatives=interface.alternatives(report),
    )


def _identity(report: Report, card: Card) -> Identity:
    folder, _, file = report.source.rpartition("/")
    about = report.metadata.about if report.metadata else {}
    return Identity(
        folder=folder,
        file=file,
        title=card.title or clipped(about.get("Name", "")),
        lead=card.lead or clipped(about.get("Description", "")),
        task=card.brief.task if card.brief else "",
        licence=(card.brief and card.brief.licence) or about.get("Licence", ""),
    )
