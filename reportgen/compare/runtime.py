"""Changes to what it takes to load a model."""

from collections.abc import Iterator

from reportgen.core.record.changes import Change
from reportgen.core.record.report import Report
from reportgen.core.text import version_key
from reportgen.formats.table import FORMATS

_BEST_FIRST = ("runs", "partly", "no")


def runtime_changes(old: Report, new: Report) -> Iterator[Change]:
    yield from _signatures(old, new)
    yield from _targets(old, new)
    yield from _refusals(old, new)
    yield from _loading_details(old, new)
    yield from _minimum_runtime(old, new)
    had, has = (
        {node.op: node.origin for graph in report.graphs for node in graph.nodes if node.origin != "builtin"}
        for report in (old, new)
    )
    for op in sorted(has.keys() - had.keys()):
        kind = "Flex" if has[op] == "flex" else "custom"
        yield Change(f"new-{has[op]}-op", True, f"It now needs the {kind} op {op}.")


def _refusals(old: Report, new: Report) -> Iterator[Change]:
    fresh = FORMATS[new.format].refusals.difference(finding.code for finding in old.findings)
    for finding in new.findings:
        # Release 0.1.0 looked only for the graver ones.
        if finding.code in fresh and (old.fingerprint or finding.severity != "info"):
            yield Change("target-lost", True, f"It no longer loads. {finding.message}")
            return


def _loading_details(old: Report, new: Report) -> Iterator[Change]:
    for key in FORMATS[old.format].loading_details:
        was, now = old.details.get(key), new.details.get(key)
        if was is not None and now is not None and set(was.split(", ")) != set(now.split(", ")):
            yield Change("target-lost", True, f"It no longer loads as it did. {key} changed from {was} to {now}.")


def _signatures(old: Report, new: Report) -> Iterator[Change]:
    earlier, later = (dict.fromkeys(signature.key for signature in report.signatures) for report in (old, new))
    yield from (
        Change("signature-removed", True, f"Signature {key} was removed.") for key in earlier if key not in later
    )
    yield from (Change("signature-added", False, f"Signature {key} was added.") for key in later if key not in earlier)


def _targets(old: Report, new: Report) -> Iterator[Change]:
    for name, now in new.targets.items():
        was = old.targets.get(name)
        if was is None or was.verdict == now.verdict or "unknown" in (was.verdict, now.verdict):
            continue
        is_relied_on = name == "cpu" or now.asked or was.asked
        if _BEST_FIRST.index(now.verdict) > _BEST_FIRST.index(was.verdict):
            loss = "no longer runs" if now.verdict == "no" else "now runs only partly"
            yield Change("target-lost", is_relied_on, f"It {loss} on {now.title}. {now.message}".strip())
        else:
            yield Change("target-gained", False, f"More of it runs on {now.title}.")


def unknown_targets(old: Report, new: Report) -> Iterator[str]:
    for name, now in new.targets.items():
        was = old.targets.get(name)
        if (name == "cpu" or now.asked) and (was is None or "unknown" in (was.verdict, now.verdict)):
            yield f"whether it still runs on {now.title}"


def _minimum_runtime(old: Report, new: Report) -> Iterator[Change]:
    before, after = (report.deployment.minimum_runtime if report.deployment else None for report in (old, new))
    if not before or not after or version_key(before) == version_key(after):
        return
    # Release 0.1.0 worked it out in another way.
    if (old.fingerprint is None) != (new.fingerprint is None) and _needs(new) <= _needs(old):
        return
    message = f"The minimum runtime changed from {before} to {after}."
    yield Change("minimum-runtime", version_key(after) > version_key(before), message)


def _needs(report: Report) -> set[object]:
    ops = {(node.op, node.version) for graph in report.graphs for node in graph.nodes}
    return {*ops, report.deployment and report.deployment.declared_runtime}
