"""Colour by the error against the reference: all of it, and what each layer adds."""

from collections.abc import Callable
from typing import NamedTuple

from reportgen.core.ratios import db_text, worst_first
from reportgen.core.record.report import Report
from reportgen.core.record.verification import LayerError, Verification
from reportgen.render.colourings.base import GREY, HEAT, Colouring, Mark, Swatch, worst_of

_LIMITS_DB = (40, 30, 20, 10)
_LABELS = ("40 dB or more", "30 to 40 dB", "20 to 30 dB", "10 to 20 dB", "under 10 dB")
_LEGEND = [Swatch("not measured", GREY), *map(Swatch, _LABELS, HEAT)]


class _Reading(NamedTuple):
    ratio: float | None
    detail: str


def by_error(report: Report) -> list[Colouring]:
    verification = report.verification
    if verification is None or not verification.layers:
        return []
    reasons = {(one.graph, one.node): f" {one.reason} {one.advice}" for one in verification.suspects}

    def total(layer: LayerError) -> _Reading:
        against = f" against the reference's {layer.reference_name}" if layer.reference_name else ""
        return _Reading(layer.sqnr_db, f"Signal to noise{against}: {db_text(layer.sqnr_db)}.")

    def added(layer: LayerError) -> _Reading:
        reason = reasons.get((layer.graph, layer.node), "")
        return _Reading(layer.added_db, f"Without what it inherits: {db_text(layer.added_db)}.{reason}")

    return [
        _colouring(verification, "error", "error", total, "with all that a layer inherits"),
        _colouring(verification, "added-error", "added error", added, "if a layer had inherited no error"),
    ]


def _mark(ratio: float | None, detail: str) -> Mark:
    return Mark(1 + sum(worst_first(ratio) < limit for limit in _LIMITS_DB), db_text(ratio), detail)


def _colouring(
    verification: Verification, key: str, title: str, read: Callable[[LayerError], _Reading], meaning: str
) -> Colouring:
    readings = {(layer.graph, layer.node): read(layer) for layer in verification.layers}
    marks = {node: _mark(*reading) for node, reading in readings.items()}
    note = f"Signal to noise against {verification.reference}, {meaning}. A group takes its worst colour."
    return Colouring(key, title, _LEGEND, worst_of(marks, Mark(0), lambda at: -worst_first(readings[at].ratio)), note)
