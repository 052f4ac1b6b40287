"""The one-line verdicts. Each shows on a page's first screen, in `show`, in the Markdown and as a column of the index.

A new one is a function in its subject's module, and a row in `VERDICTS`.
"""

from collections.abc import Callable, Iterable

from reportgen.core.record.index import VerdictLine
from reportgen.core.record.report import Report
from reportgen.render.facts import budgets, changes, targets, verification

VERDICTS: list[Callable[[Report], Iterable[VerdictLine]]] = [
    verification.verdicts,
    changes.verdicts,
    budgets.verdicts,
    targets.verdicts,
]
"""Each gives as many lines as apply to the model, or none."""


def verdict_lines(report: Report) -> list[VerdictLine]:
    return [line for word in VERDICTS for line in word(report)]
