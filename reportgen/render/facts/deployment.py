"""What a model needs of a runtime and of an accelerator."""

from dataclasses import dataclass

from reportgen.core.record.device import Deployment
from reportgen.core.record.report import Report
from reportgen.core.text import UNKNOWN, some_of

_NO_BLOCKERS = "There are no float ops, dynamic shapes or custom ops. Each accelerator still has its own list of ops."


@dataclass(frozen=True)
class DeploymentFacts:
    needs: list[tuple[str, str]]
    integer_verdict: str
    integer_blockers: list[str]
    micro_resolver: str
    micro_missing: str


def deployment_facts(report: Report) -> DeploymentFacts | None:
    if not (deployment := report.deployment):
        return None
    blockers = []
    if report.quantization.verdict == "opaque":
        verdict = "The model is already compiled for its accelerator."
    elif deployment.integer_blockers:
        verdict, blockers = "These stand in the way:", deployment.integer_blockers
    else:
        verdict = _NO_BLOCKERS
    missing = ", ".join(deployment.micro_missing)
    return DeploymentFacts(_needs(deployment), verdict, blockers, deployment.micro_resolver, missing)


def _needs(deployment: Deployment) -> list[tuple[str, str]]:
    computed = UNKNOWN
    if deployment.computed_runtime:
        computed = f"{deployment.computed_runtime}, forced by {some_of(deployment.forced_by, 6)}"
    return [
        ("Declared runtime", deployment.declared_runtime or "not declared"),
        ("Computed runtime", computed),
        *((special.op, special.needs) for special in deployment.special_ops),
    ]
