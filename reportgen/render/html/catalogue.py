"""The tables of the index: a row for each model, with variants together, and a row for each op."""

from collections import Counter

from markupsafe import Markup, escape
from msgspec import Struct

from reportgen.core.record.index import Entry, Index, PortLine
from reportgen.core.text import printable, shorten, some_of
from reportgen.render.facts import ports, variants
from reportgen.render.facts.families import Family, families
from reportgen.render.facts.findings import FindingsBrief, findings_brief
from reportgen.render.facts.overview import assumptions
from reportgen.render.html.catalogue_columns import Column, figure_columns, metric_columns, verdict_columns
from reportgen.render.html.facets import Facet, facet_values, facets
from reportgen.render.html.scatter import Point, Scatter, scatter
from reportgen.site.addresses import family_anchor

_MOST_PORTS = 2
_MOST_USERS_IN_SIGHT = 4
_POINT_STYLES = dict.fromkeys(("float32", "float16", "float8", "fake-quantized"), "float") | {"opaque": "compiled"}


class ModelRow(Struct, frozen=True):
    entry: Entry
    folder: str
    file: str
    copy_of: str
    old_source: str
    """If it was renamed since the baseline."""
    ports: str
    inputs: str
    outputs: str
    findings: FindingsBrief
    assumptions: str
    facets: dict[str, list[str]]
    point: Point


class Shelf(Struct, frozen=True):
    """A family, or a model that has no variant."""

    name: str
    anchor: str
    note: str
    rows: list[ModelRow]


class Catalogue(Struct, frozen=True):
    columns: list[Column]
    facets: list[Facet]
    shelves: list[Shelf]
    removed: list[str]
    scatter: Scatter | None


class OpRow(Struct, frozen=True):
    op: str
    models: int
    summary: str
    """Stands for the links where they are many."""
    links: Markup


def catalogue(index: Index) -> Catalogue:
    found = sorted(families(index.models), key=lambda family: len(family.members) == 1)
    stated, figures = metric_columns(found), figure_columns(found)
    file_names = Counter(map(variants.file_name, index.models))
    shelves = [_shelf(family, file_names) for family in found]
    return Catalogue(
        columns=[*stated, *figures, *verdict_columns(index.models)],
        facets=facets(index.models),
        shelves=shelves,
        removed=[diff.source for diff in index.removed],
        scatter=_scatter(stated, figures, [row.point for shelf in shelves for row in shelf.rows]),
    )


def _shelf(family: Family, file_names: Counter[str]) -> Shelf:
    same_bytes: dict[str, list[Entry]] = {}
    for entry in family.members:
        same_bytes.setdefault(entry.original or entry.source, []).append(entry)
    rows = [_row(entry, copies[0], file_names) for copies in same_bytes.values() for entry in copies]
    if len(rows) == 1:
        return Shelf("", "", "", rows)
    return Shelf(family.name, family_anchor(family.reference.source), variants.family_note(family), rows)


def _row(entry: Entry, original: Entry, file_names: Counter[str]) -> ModelRow:
    folder, _, file = entry.source.rpartition("/")
    model = entry.overview
    old_source = entry.changes.old_source if entry.changes else None
    label = shorten(file if file_names[file] == 1 else entry.source, 30)
    return ModelRow(
        entry=entry,
        folder=folder,
        file=file,
        copy_of="" if original is entry else original.source,
        old_source=old_source if old_source and old_source != entry.source else "",
        ports=f"{_first_ports(model.inputs)} → {_first_ports(model.outputs)}",
        inputs="; ".join(map(ports.brief_text, model.inputs)),
        outputs="; ".join(map(ports.brief_text, model.outputs)),
        findings=findings_brief(entry.findings),
        assumptions=" ".join(assumptions(model)),
        facets=facet_values(entry),
        point=Point(entry.source, label, entry.page, _POINT_STYLES.get(entry.quantization, "integer")),
    )


def _first_ports(lines: list[PortLine]) -> str:
    shown = lines if len(lines) <= _MOST_PORTS else lines[:1]
    more = f" and {len(lines) - 1:,} more" if len(shown) < len(lines) else ""
    return (", ".join(map(ports.brief_text, shown)) or "none") + more


def _scatter(stated: list[Column], figures: list[Column], points: list[Point]) -> Scatter | None:
    """It opens on size against the commonest metric, if enough models have that, or else against MACs."""
    dimensions = {column.key: column.dimension for column in (*stated, *figures) if column.dimension}
    if len(points) < 2 or len(dimensions) < 2:
        return None
    common = [column.key for column in stated if len(column.cells) >= max(2, len(points) / 4)]
    up = next(dimensions[key] for key in (*common, "macs", *dimensions) if key in dimensions and key != "bytes")
    return scatter(list(dimensions.values()), dimensions["bytes"], up, points)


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
    return OpRow(op, len(users), summary, Markup(links))
