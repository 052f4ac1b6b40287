"""What a model needs of a runtime and of an accelerator."""

from msgspec import Struct

from reportgen.core.record.device import Deployment
from reportgen.core.record.report import Report
from reportgen.core.text import UNKNOWN, some_of

_NO_BLOCKERS = "There are no float ops, dynamic shapes or custom ops. Each accelerator still has its own list of ops."


class DeploymentFacts(Struct, frozen=True):
    needs: list[tuple[str, str]]
    integer_verdict: str
    integer_blockers: list[str]
    micro_resolver: str


def deployment_facts(report: Report) -> DeploymentFacts | None:
    if not (deployment := report.deployment):
        return None
    blockers = []
    if deployment.precompiled:
        verdict = f"The model is already {report.quantization.label}."
    elif deployment.integer_blockers:
        verdict, blockers = "These stand in the way:", deployment.integer_blockers
    else:
        verdict = _NO_BLOCKERS
    return DeploymentFacts(_needs(deployment), verdict, blockers, deployment.micro_resolver)


def _needs(deployment: Deployment) -> list[tuple[str, str]]:
    minimum = deployment.minimum_runtime or UNKNOWN
    if deployment.runtime_doubts:
        minimum += f", since it is not known which release first ran {some_of(deployment.runtime_doubts, 3)}"
    computed = UNKNOWN
    if deployment.computed_runtime:
        bound = " at least" if deployment.runtime_doubts else ""
        computed = f"{deployment.computed_runtime}{bound}, forced by {some_of(deployment.forced_by, 6)}"
    return [
        ("Minimum runtime", minimum),
        ("Declared runtime", deployment.declared_runtime or "not declared"),
        ("Computed runtime", computed),
        *((special.op, special.needs) for special in deployment.special_ops),
    ]
