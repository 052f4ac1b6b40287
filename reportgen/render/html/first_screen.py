"""What a model's page says above its sections."""

import math

from msgspec import Struct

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
# As site-summary.css sets them at a width of 1280.
_HEAD_PIXELS, _FIGURES_PIXELS, _PORT_PIXELS, _LINE_PIXELS = 226, 54, 28, 22
_LETTERS_BESIDE_FIGURES, _LETTERS_IN_A_LINE = 36, 150


class Identity(Struct, frozen=True):
    """What the model is, by its card or else by its embedded metadata."""

    folder: str
    file: str
    title: str
    lead: str
    task: str
    licence: str


class FirstScreen(Struct, frozen=True):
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
    identity = _identity(report, card or Card())
    port_rows = sum(len(side.shown) + min(side.hidden, 1) for side in first_ports.values())
    lines = [identity.title + identity.lead, model.ports_caveat]
    above = _height_above(report.source, lines, port_rows, verdicts)
    return FirstScreen(
        identity=identity,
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


def _height_above(source: str, paragraphs: list[str], port_rows: int, verdicts: list[VerdictLine]) -> int:
    """An estimate, so that the picture can be drawn for the room that is left."""
    head = _HEAD_PIXELS if len(source) <= _LETTERS_BESIDE_FIGURES else _HEAD_PIXELS + _FIGURES_PIXELS
    lines = sum(math.ceil(len(text) / _LETTERS_IN_A_LINE) for text in paragraphs)
    half_lines = sum(math.ceil(2 * len(each.label + each.text) / _LETTERS_IN_A_LINE) for each in verdicts)
    return head + _PORT_PIXELS * port_rows + _LINE_PIXELS * (lines + math.ceil(half_lines / 2))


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
