"""A new colouring is one function and one row. The function gives none where the record has nothing to show."""

from collections.abc import Callable

from reportgen.core.record.report import Report
from reportgen.render.colourings import amounts, error, kinds, targets
from reportgen.render.colourings.base import Colouring

COLOURINGS: list[Callable[[Report], list[Colouring]]] = [
    kinds.by_op,
    kinds.by_type,
    amounts.by_macs,
    amounts.by_memory,
    targets.by_target,
    error.by_error,
]
"""In the order of the menu. The viewer starts with the first."""


def colourings_of(report: Report) -> list[Colouring]:
    return [colouring for make in COLOURINGS for colouring in make(report)]
