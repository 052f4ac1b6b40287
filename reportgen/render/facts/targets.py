"""Where a model runs: a line for each target, and what lies behind it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from reportgen.core.record.device import Fallback, LayerCycles, Target
from reportgen.core.record.index import VerdictLine
from reportgen.core.record.report import Report
from reportgen.core.text import count_text, plural, rounded_count, size_text, some_of
from reportgen.render.facts.parts import Few, Link, few, node_fragment

PRECOMPILED = "precompiled"
"""Stands for the accelerator that a file was compiled for, among the names of targets."""

_Tone = Literal["good", "warning", "bad", "neutral"]
_TONES: dict[str, _Tone] = {"runs": "good", "partly": "warning", "no": "bad", "unknown": "neutral"}
_LONGEST_MESSAGE = 160
_MOST_GROUPS = 25
_MOST_NODES = 12
_MOST_LAYERS = 10


@dataclass(frozen=True)
class FallbackGroup:
    op: str
    count: int
    reason: str
    nodes: Few[Link]


@dataclass(frozen=True)
class LayerFacts:
    link: Link
    op: str
    cycles: int
    share: str
    ram_bytes: int


@dataclass(frozen=True)
class TargetFacts:
    line: VerdictLine
    sentence: str
    """Without the shortening of the line."""
    figures: list[tuple[str, str]]
    notes: str
    fallback_title: str
    fallback: Few[FallbackGroup]
    layers: Few[LayerFacts]
    colouring: str | None


def all_targets(report: Report) -> dict[str, Target]:
    precompiled = report.deployment.precompiled if report.deployment else None
    return ({PRECOMPILED: precompiled} if precompiled else {}) | report.targets


def colouring_key(name: str, target: Target) -> str | None:
    """None where there is nothing to tell one op from another."""
    return f"target-{name}" if target.accelerator or target.fallback else None


def verdicts(report: Report) -> Iterator[VerdictLine]:
    return (_line(report, name, target) for name, target in all_targets(report).items())


def _line(report: Report, name: str, target: Target) -> VerdictLine:
    message = target.message
    if len(message) > _LONGEST_MESSAGE:
        message = message[:_LONGEST_MESSAGE].rpartition(" ")[0] + " …"
    text = " ".join(filter(None, (_sentence(report, name, target), message, _costs(target))))
    if name == PRECOMPILED:
        return VerdictLine(name, "Compiled for", "neutral", target.title, text, "targets")
    tone = "warning" if target.verdict == "runs" and target.message else _TONES[target.verdict]
    brief = f"{target.verdict} (predicted)" if _is_predicted(target) else target.verdict
    return VerdictLine(f"target-{name}", target.title, tone, brief, text, "targets")


def _is_predicted(target: Target) -> bool:
    return target.basis == "rules" and target.verdict != "unknown"


def _sentence(report: Report, name: str, target: Target) -> str:
    ops = some_of(dict.fromkeys(_op(report, each) for each in target.fallback), 3)
    left = f"{plural(len(target.fallback), 'op')} ({ops})"
    if name == PRECOMPILED:
        return f"{target.title}, with {left if target.fallback else 'no op'} left to the CPU."
    if target.verdict == "unknown":
        return "Unknown."
    if target.verdict == "no":
        return "Predicted not to run." if _is_predicted(target) else "Does not run."
    if target.verdict == "partly":
        return f"Runs partly, with {'' if target.accelerator else 'at least '}{left} left to the CPU."
    if _is_predicted(target):
        return "Predicted to run: it has kernels for every op and type."
    if target.accelerator and target.fallback:
        return f"Runs. {target.accelerator} takes all but {left}."
    return f"Runs, with every op on {_named(target.accelerator)}." if target.accelerator else "Runs."


def _named(accelerator: str) -> str:
    return f"the {accelerator}" if accelerator.endswith("PU") else accelerator


def _costs(target: Target) -> str:
    if target.ram_bytes is None:
        return ""
    cycles = "" if target.cycles is None else f", and an estimated {rounded_count(target.cycles)} NPU cycles"
    whole = f" (about {size_text(estimate)} in all)" if (estimate := _estimated_ram(target)) else ""
    return f"It needs {size_text(target.ram_bytes)} {target.ram_basis}{whole}{cycles}."


def _estimated_ram(target: Target) -> int | None:
    return None if target.whole_ram_bytes == target.ram_bytes else target.whole_ram_bytes


def _op(report: Report, at: Fallback | LayerCycles) -> str:
    return report.graphs[at.graph].nodes[at.node].op


def target_facts(report: Report) -> list[TargetFacts] | None:
    return [_facts(report, name, target) for name, target in all_targets(report).items()] or None


def _facts(report: Report, name: str, target: Target) -> TargetFacts:
    return TargetFacts(
        line=_line(report, name, target),
        sentence=f"{_sentence(report, name, target)} {target.message}".strip(),
        figures=list(_figures(target)),
        notes=" ".join([*([f"Asked of {target.tool}."] if target.tool else ()), *target.notes]),
        fallback_title=fallback_label(target),
        fallback=few(_groups(report, target.fallback), _MOST_GROUPS),
        layers=few(_layers(report, target.layers), _MOST_LAYERS),
        colouring=colouring_key(name, target),
    )


def fallback_label(target: Target) -> str:
    if target.accelerator:
        return f"Not on {_named(target.accelerator)}"
    return {"partly": "Left to the CPU", "unknown": "In doubt"}.get(target.verdict, "Not supported")


def _figures(target: Target) -> Iterator[tuple[str, str]]:
    if target.ram_bytes is not None:
        yield "RAM", f"{plural(target.ram_bytes, 'byte')} {target.ram_basis}"
    if estimate := _estimated_ram(target):
        yield "RAM in all", f"{plural(estimate, 'byte')}, estimated"
    if target.flash_bytes is not None:
        yield "Flash", plural(target.flash_bytes, "byte")
    if target.whole_flash_bytes and target.whole_flash_bytes != target.flash_bytes:
        yield "Flash in all", plural(target.whole_flash_bytes, "byte")
    if target.cycles is not None:
        yield "Estimated cycles", count_text(target.cycles)


def _groups(report: Report, fallback: list[Fallback]) -> list[FallbackGroup]:
    grouped = defaultdict(list)
    for each in fallback:
        grouped[_op(report, each), each.reason].append(each)
    return [
        FallbackGroup(op, len(ops), reason, Few([_number(each) for each in ops[:_MOST_NODES]], len(ops[_MOST_NODES:])))
        for (op, reason), ops in grouped.items()
    ]


def _number(op: Fallback) -> Link:
    return Link(f"{op.graph}:{op.node}" if op.graph else str(op.node), node_fragment(op.graph, op.node))


def _layers(report: Report, layers: list[LayerCycles]) -> list[LayerFacts]:
    total = sum(layer.cycles for layer in layers) or 1
    return [
        LayerFacts(
            link=Link(report.graphs[layer.graph].nodes[layer.node].name, node_fragment(layer.graph, layer.node)),
            op=_op(report, layer),
            cycles=layer.cycles,
            share=f"{layer.cycles / total:.1%}",
            ram_bytes=layer.ram_bytes,
        )
        for layer in sorted(layers, key=lambda layer: -layer.cycles)
    ]
