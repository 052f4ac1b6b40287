"""The tables of the index: a row for each model, and one for each op."""

from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup, escape

from reportgen.core.record.index import Entry, HeadlineFigure, PortLine, VerdictLine
from reportgen.core.text import printable, shorten, some_of
from reportgen.render.facts import ports
from reportgen.render.facts.findings import FindingsBrief, findings_brief
from reportgen.render.facts.overview import assumptions
from reportgen.render.facts.parts import Few, few, tally
from reportgen.render.html.tables import Column

_MOST_PORTS = 3
_MOST_TWINS = 20
_MOST_USERS_IN_SIGHT = 4


@dataclass(frozen=True)
class PortsCell:
    lines: Few[PortLine]
    value: str


@dataclass(frozen=True)
class Twins:
    """The models that have the same bytes."""

    first_other: str
    sources: str


@dataclass(frozen=True)
class ModelRow:
    entry: Entry
    folder: str
    file: str
    twins: Twins | None
    verdicts: dict[str, VerdictLine]
    ports: tuple[PortsCell, PortsCell]
    figures: dict[str, HeadlineFigure]
    findings: FindingsBrief
    assumptions: str


@dataclass(frozen=True)
class Catalogue:
    verdict_columns: list[Column]
    figure_columns: list[Column]
    rows: list[ModelRow]


@dataclass(frozen=True)
class OpRow:
    op: str
    models: int
    summary: str
    """Stands for the links where they are many."""
    links: Markup
    value: str


def catalogue(entries: list[Entry]) -> Catalogue:
    """It has a column for each verdict and figure that any model has."""
    by_hash: dict[str, list[str]] = {}
    for entry in entries:
        by_hash.setdefault(entry.sha256, []).append(entry.source)
    verdicts = {line.key: Column(line.key, line.label) for entry in entries for line in entry.overview.verdicts}
    figures = _figure_columns(figure for entry in entries for figure in entry.overview.figures)
    return Catalogue(list(verdicts.values()), figures, [_row(entry, by_hash[entry.sha256]) for entry in entries])


def _figure_columns(figures: Iterable[HeadlineFigure]) -> list[Column]:
    columns = {}
    for figure in figures:
        if isinstance(figure.value, str):
            columns[figure.key] = Column(figure.key, figure.label)
        elif figure.key not in columns:
            columns[figure.key] = Column(figure.key, figure.label, "number")
    return list(columns.values())


def _row(entry: Entry, same_bytes: list[str]) -> ModelRow:
    folder, _, file = entry.source.rpartition("/")
    other = next((source for source in same_bytes if source != entry.source), None)
    model = entry.overview
    return ModelRow(
        entry=entry,
        folder=folder,
        file=file,
        twins=Twins(shorten(other, 32), ", ".join(same_bytes[:_MOST_TWINS])) if other else None,
        verdicts={line.key: line for line in model.verdicts},
        ports=(_ports_cell(model.inputs), _ports_cell(model.outputs)),
        figures={figure.key: figure for figure in model.figures},
        findings=findings_brief(entry.findings),
        assumptions=" ".join(assumptions(model)),
    )


def _ports_cell(lines: list[PortLine]) -> PortsCell:
    return PortsCell(few(lines, _MOST_PORTS), "; ".join(map(ports.brief_text, lines)))


def op_rows(entries: list[Entry]) -> list[OpRow]:
    users: dict[str, list[Entry]] = {}
    for entry in entries:
        for op in entry.op_counts:
            users.setdefault(op, []).append(entry)
    return [_op_row(op, users[op]) for op in sorted(users, key=lambda op: (-len(users[op]), op))]


def _op_row(op: str, users: list[Entry]) -> OpRow:
    # The links are written here because there is one for each op of each model.
    links = ", ".join(
        f'<a href="{entry.page}">{escape(printable(entry.source))}</a> ×{entry.op_counts[op]}' for entry in users
    )
    summary = some_of((entry.source for entry in users), 3) if len(users) > _MOST_USERS_IN_SIGHT else ""
    return OpRow(op, len(users), summary, Markup(links), tally((entry.source, entry.op_counts[op]) for entry in users))
