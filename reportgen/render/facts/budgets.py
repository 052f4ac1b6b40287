"""A model's figures against the limits in the settings."""

from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.core.record.budgets import BudgetCheck
from reportgen.core.record.index import VerdictLine
from reportgen.core.record.report import Report
from reportgen.core.text import plural

_TONES = {"within": "good", "exceeded": "bad", "unknown": "bad"}


@dataclass(frozen=True)
class BudgetRow:
    check: BudgetCheck
    tone: str
    percent: int | None
    """Of the limit, where both are amounts."""
    bar_percent: int


def verdicts(report: Report) -> Iterator[VerdictLine]:
    if not report.budgets:
        return
    failing = [check for check in report.budgets if check.outcome != "within"]
    if not failing:
        yield VerdictLine(
            "budget", "Budget", "good", "within", f"Within {plural(len(report.budgets), 'limit')}.", "budget"
        )
        return
    brief = "exceeded" if any(check.outcome == "exceeded" for check in failing) else "unknown"
    text = f"Not within {len(failing)} of {plural(len(report.budgets), 'limit')}: "
    text += "; ".join(f"{check.label} ({check.value_text}, budget {check.limit_text})" for check in failing)
    yield VerdictLine("budget", "Budget", "bad", brief, f"{text}.", "budget")


def budget_rows(report: Report) -> list[BudgetRow] | None:
    return [_row(check) for check in report.budgets] or None


def _row(check: BudgetCheck) -> BudgetRow:
    percent = None
    if isinstance(check.value, int) and isinstance(check.limit, int) and check.limit:
        percent = -(-100 * check.value // check.limit)  # upwards, so that no excess shows as 100%
    return BudgetRow(check, _TONES[check.outcome], percent, min(percent or 0, 100))
