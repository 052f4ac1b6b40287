"""A model's findings, in brief."""

from dataclasses import dataclass

from reportgen.core.model import Finding
from reportgen.core.text import plural


@dataclass(frozen=True)
class FindingsBrief:
    count: str
    has_warnings: bool
    codes: str
    messages: str


def findings_brief(findings: list[Finding]) -> FindingsBrief:
    warnings = [finding for finding in findings if finding.severity != "info"]
    return FindingsBrief(
        count=plural(len(warnings), "warning") if warnings else plural(len(findings), "note"),
        has_warnings=bool(warnings),
        codes=" ".join(finding.code for finding in findings),
        messages=" ".join(finding.message for finding in findings),
    )
