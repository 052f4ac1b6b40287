"""The columns of the catalogue that depend on what its models have: metrics, figures and verdicts."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from reportgen.core.record.index import Entry, HeadlineFigure
from reportgen.core.text import rounded_count, shorten, size_text
from reportgen.render.facts import figures, metrics, variants
from reportgen.render.facts.families import Family
from reportgen.render.html.scatter import Dimension, dimension

_MOST_METRICS = 24
_LONGEST_NOTE = 28
# Where the table is too wide, a column of a higher rank is the first to go.
_FIGURE_RANKS = {"bytes": 0, "macs": 3, "parameters": 6, "runtime": 7, "ops": 8}
_OTHER_FIGURE_RANK, _VERDICT_RANK, _FIRST_METRIC_RANK, _MINOR_RANK = 4, 2, 1, 5


@dataclass(frozen=True)
class Cell:
    value: str | float | None
    text: str
    difference: variants.Difference | None = None
    tone: str = ""
    link: str = ""
    details: str = ""
    note: str = ""
    is_qualified: bool = False
    """Whether it holds only for an assumed size or for one signature."""


@dataclass
class Column:
    key: str
    heading: str
    kind: str
    rank: int
    cells: dict[str, Cell] = field(default_factory=dict)
    """By source."""
    dimension: Dimension | None = None

    @property
    def numbers(self) -> dict[str, float]:
        return {source: cell.value for source, cell in self.cells.items() if isinstance(cell.value, int | float)}


def _with_references(families: list[Family]) -> Iterator[tuple[Entry, Entry]]:
    return ((entry, family.reference) for family in families for entry in family.members)


def metric_columns(families: list[Family]) -> list[Column]:
    """The commonest first."""
    stated = metrics.metrics_by_source([entry for entry, _ in _with_references(families)])
    counts = Counter(label for own in stated.values() for label in own)
    columns = {
        label: Column(f"metric:{label}", label, "number", _MINOR_RANK if place else _FIRST_METRIC_RANK)
        for place, (label, _) in enumerate(counts.most_common(_MOST_METRICS))
    }
    for entry, reference in _with_references(families):
        for label, metric in stated[entry.source].items():
            if label in columns:
                difference = variants.metric_difference(metric, stated[reference.source].get(label))
                columns[label].cells[entry.source] = Cell(metric.value, metrics.number_text(metric.value), difference)
    for column in columns.values():
        column.dimension = dimension(column.key, column.heading, column.numbers, metrics.number_text, 10)
    return list(columns.values())


def figure_columns(families: list[Family]) -> list[Column]:
    columns: dict[str, Column] = {}
    sizes = set()
    for entry, reference in _with_references(families):
        for figure in entry.overview.figures:
            rank = _FIGURE_RANKS.get(figure.key, _OTHER_FIGURE_RANK)
            column = columns.setdefault(figure.key, Column(figure.key, figure.label, "number", rank))
            difference = variants.figure_difference(figure, reference)
            column.cells[entry.source] = Cell(
                figure.value, figures.cell_text(figure), difference, is_qualified=bool(figure.assumption)
            )
            if isinstance(figure.value, str):
                column.kind = "text"
            elif _is_size(figure):
                sizes.add(figure.key)
    for column in columns.values():
        if column.numbers:
            spell, base = (size_text, 2) if column.key in sizes else (rounded_count, 10)
            plain = dimension(column.key, column.heading, column.numbers, spell, base)
            qualified = {source for source, cell in column.cells.items() if cell.is_qualified}
            column.dimension = replace(plain, qualified=qualified)
    return list(columns.values())


def _is_size(figure: HeadlineFigure) -> bool:
    return isinstance(figure.value, int) and size_text(figure.value) in figure.text


def verdict_columns(entries: list[Entry]) -> list[Column]:
    columns: dict[str, Column] = {}
    for entry in entries:
        for line in entry.overview.verdicts:
            column = columns.setdefault(line.key, Column(line.key, line.label, "verdict", _MINOR_RANK))
            if line.tone != "neutral":
                column.rank = _VERDICT_RANK
            link = f"{entry.page}#{line.section}"
            # On two lines, "runs (predicted)" leaves the column narrow.
            word, *rest = re.split(r" (?=\()|, ", line.brief, maxsplit=1)
            note = shorten("".join(rest), _LONGEST_NOTE)
            column.cells[entry.source] = Cell(line.brief, word, None, line.tone, link, line.text, note)
    return list(columns.values())
