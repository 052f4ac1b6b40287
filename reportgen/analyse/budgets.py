"""Hold a model's figures to the limits in the settings. A figure that is not known fails, as one too high does."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from reportgen.analyse.report import worst_first
from reportgen.core.model import Finding
from reportgen.core.record.budgets import (
    EXCEEDED,
    UNKNOWABLE,
    Budget,
    BudgetCheck,
    Figure,
    Outcome,
    parse_count,
    parse_size,
)
from reportgen.core.record.report import Report
from reportgen.core.text import version_key


def held_to_budgets(report: Report, budgets: Mapping[str, Budget]) -> Report:
    checks = [check for pattern, budget in budgets.items() for check in _checks(report, pattern, budget)]
    findings = [_finding(check) for check in checks if check.outcome != "within"]
    return replace(report, budgets=checks, findings=worst_first([*findings, *report.findings])) if checks else report


def _checks(report: Report, pattern: str, budget: Budget) -> Iterator[BudgetCheck]:
    for figure, name, limit, value in _amounts(report, budget):
        outcome = _outcome(None if value is None else value <= limit)
        yield BudgetCheck(pattern, figure, name, limit, value, outcome)
    if budget.runtime is not None:
        yield BudgetCheck(pattern, "runtime", None, budget.runtime, *_runtime(report, budget.runtime))
    for name in budget.runs_on:
        verdict = target.verdict if (target := report.targets.get(name)) and target.verdict != "unknown" else None
        outcome = _outcome(None if verdict is None else verdict == "runs")
        yield BudgetCheck(pattern, "runs_on", name, "runs", verdict, outcome)


def _amounts(report: Report, budget: Budget) -> Iterator[tuple[Figure, str | None, int, int | None]]:
    if budget.file_size is not None:
        yield "file_size", None, parse_size(budget.file_size), report.bytes
    if budget.parameters is not None:
        yield "parameters", None, parse_count(budget.parameters), report.parameters
    if budget.macs is not None:
        yield "macs", None, parse_count(budget.macs), _dearest_run(report)
    for name, limit in budget.ram.items():
        target = report.targets.get(name)
        yield "ram", name, parse_size(limit), target.whole_ram_bytes if target else None
    for name, limit in budget.flash.items():
        target = report.targets.get(name)
        yield "flash", name, parse_size(limit), target.whole_flash_bytes if target else None


def _dearest_run(report: Report) -> int | None:
    counts = [report.macs, *(use.macs for use in report.signature_uses)]
    if 0 < len(report.signature_uses) < len(report.signatures):
        return None
    return None if None in counts or report.cost.assumes_size else max(count or 0 for count in counts)


def _runtime(report: Report, limit: str) -> tuple[str | None, Outcome]:
    """A limit of 2.14 allows 2.14.1."""
    needed = report.deployment.minimum_runtime if report.deployment else None
    allowed = version_key(limit)
    return needed, _outcome(None if needed is None else version_key(needed)[: len(allowed)] <= allowed)


def _outcome(is_within: bool | None) -> Outcome:
    if is_within is None:
        return "unknown"
    return "within" if is_within else "exceeded"


def _finding(check: BudgetCheck) -> Finding:
    stated = f"The budget for '{check.pattern}' says {check.limit_text}"
    if check.outcome == "unknown":
        return Finding(UNKNOWABLE, "error", f"{check.label}: unknown. {stated}, which cannot be checked.")
    return Finding(EXCEEDED, "error", f"{check.label}: {check.value_text}. {stated}.")
