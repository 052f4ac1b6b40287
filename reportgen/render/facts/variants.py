"""A family in words: what each variant is, and what it gains and loses against the reference."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from reportgen.core.record.index import Entry, HeadlineFigure, Metric
from reportgen.core.text import plural, shorten
from reportgen.render.facts import metrics
from reportgen.render.facts.families import Family

_GROUNDS = {"bytes": "the same bytes", "layers": "the same layers", "names": "alike names", "cards": "stated in cards"}
# Conversion changes these without making a model better or worse.
_NOT_COMPARED = ("ops", "parameters")
_SMALLEST_CHANGE = 0.01


class Difference(Struct, frozen=True):
    text: str
    tone: Literal["good", "bad", "neutral"]


def figure_difference(figure: HeadlineFigure, reference: Entry) -> Difference | None:
    other = next((each for each in reference.overview.figures if each.key == figure.key), None)
    if other is None or figure.key in _NOT_COMPARED or figure.assumption or other.assumption:
        return None
    if not (isinstance(figure.value, int) and isinstance(other.value, int) and other.value):
        return None
    ratio = figure.value / other.value
    if abs(ratio - 1) < _SMALLEST_CHANGE:
        return None
    if ratio < 1:
        return Difference(f"−{min(1 - ratio, 0.99):.0%}" if ratio else "−100%", "good")
    return Difference(f"+{ratio - 1:.0%}" if ratio < 2 else f"×{ratio:,.1f}", "bad")


def metric_difference(metric: Metric, other: Metric | None) -> Difference | None:
    if other is None or not (change := metric.value - other.value):
        return None
    text = ("+" if change > 0 else "−") + metrics.number_text(abs(change))
    if not (sign := metrics.better_sign(metric)):
        return Difference(text, "neutral")
    return Difference(text, "good" if sign * change > 0 else "bad")


def file_name(entry: Entry) -> str:
    return entry.source.rpartition("/")[2]


def family_note(family: Family) -> str:
    grounds = ", ".join(_GROUNDS[ground] for ground in family.grounds)
    if family.grounds == ["bytes"]:
        return f"{len(family.members):,} copies of one model."
    against = shorten(file_name(family.reference), 48)
    return f"{plural(len(family.members), 'variant')}: {grounds}. Gains and losses are against {against}."


def _form(entry: Entry) -> str:
    return f"{entry.overview.format} {entry.overview.quantization}"


def variant_labels(family: Family) -> dict[str, str]:
    """By source. A variant goes by its form, or by its path where two have the same."""
    counts = Counter(map(_form, family.members))
    return {
        entry.source: _form(entry) if counts[_form(entry)] == 1 else shorten(entry.source, 32)
        for entry in family.members
    }
