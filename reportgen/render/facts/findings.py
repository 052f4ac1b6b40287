"""A model's findings, in brief."""

import textwrap
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from reportgen.core.model import Finding
from reportgen.core.record.index import VerdictLine
from reportgen.core.text import plural

NOUNS = {"error": "error", "warning": "warning", "info": "note"}
"""By severity, the gravest first."""
_LONGEST_MESSAGE = 120
_TONES: dict[str, Literal["bad", "warning", "neutral"]] = {"error": "bad", "warning": "warning", "info": "neutral"}


class FindingsBrief(Struct, frozen=True):
    count: str
    """Of the gravest kind."""
    tone: str
    codes: str
    messages: str


def by_severity(findings: list[Finding]) -> dict[str, list[Finding]]:
    groups = {severity: [finding for finding in findings if finding.severity == severity] for severity in NOUNS}
    return {severity: group for severity, group in groups.items() if group}


def findings_brief(findings: list[Finding]) -> FindingsBrief:
    severity, gravest = next(iter(by_severity(findings).items()), ("info", []))
    return FindingsBrief(
        count=plural(len(gravest), NOUNS[severity]),
        tone=_TONES[severity],
        codes=" ".join(finding.code for finding in findings),
        messages=" ".join(finding.message for finding in findings),
    )


def verdicts(findings: list[Finding]) -> Iterator[VerdictLine]:
    """For a page, which lists them further down."""
    if groups := by_severity(findings):
        counts = ", ".join(plural(len(group), NOUNS[severity]) for severity, group in groups.items())
        severity, gravest = next(iter(groups.items()))
        first = textwrap.shorten(gravest[0].message, _LONGEST_MESSAGE, placeholder=" …")
        yield VerdictLine("findings", "Findings", _TONES[severity], counts, f"{counts}. {first}", "findings")
