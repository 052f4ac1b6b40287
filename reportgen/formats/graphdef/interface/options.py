"""The ways to use a graph, best first: its signatures, or the readings of its structure, and the cuts inside them."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace

from reportgen.core.model import Signature
from reportgen.core.record.graphs import AlternativeKind, Confidence
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.cuts import find_cuts
from reportgen.formats.graphdef.interface.ends import MOST_ENDS, Landmarks, results_of
from reportgen.formats.graphdef.interface.evidence import Sign, confidence, for_and_against
from reportgen.formats.graphdef.interface.heads import through_copies
from reportgen.formats.graphdef.interface.predictions import PROBABILITY_OPS
from reportgen.formats.graphdef.interface.ranking import Ranking, Reading
from reportgen.formats.graphdef.interface.training import Training

Choice = dict[int, str]
"""Tensors, best first, each with its reason."""

MOST_ALTERNATIVES = 5
_MOST_OF_A_KIND = 2
_MOST_REASONS = 2
_MOST_GUESSES = 8
_LOGITS = "The logits, before the probabilities"


@dataclass(frozen=True)
class Option:
    kind: AlternativeKind
    title: str
    outputs: Choice
    inner_inputs: Choice = field(default_factory=dict)
    signature: Signature | None = None


@dataclass(frozen=True)
class Options:
    best: Option
    alternatives: list[Option] = field(default_factory=list)
    other_outputs: Choice = field(default_factory=dict)
    confidence: Confidence | None = None
    evidence: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def find_options(flow: Flow, training: Training, points: set[int]) -> Options:
    if flow.model.signatures:
        best, *others = map(_signed, flow.model.signatures)
        return Options(best, [other for other in others if other.outputs.keys() != best.outputs.keys()])
    if returned := [tensor for index in flow.matching("_Retval") for tensor in flow.nodes[index].inputs]:
        reason = "Marked as a result by a _Retval node."
        return Options(_prediction(dict.fromkeys(returned, reason)), confidence="high", evidence=[reason])
    marks = Landmarks(flow, training)
    if flow.is_frozen and len(marks.unread) > MOST_ENDS:
        return _guess(flow, sorted(marks.unread))
    ranking = Ranking(flow, training, marks, points)
    if readings := ranking.readings():
        options = _ranked(flow, ranking, readings)
        if marks.are_too_many:
            doubt = f"Only {MOST_ENDS} of its possible outputs were weighed."
            return replace(options, confidence="low", doubts=[doubt, *options.doubts])
        return options
    leaves = [index for index in sorted(marks.fetchable) if not flow.forward_children(index)]
    return _guess(flow, leaves[-_MOST_GUESSES:])


def cut_options(flow: Flow, needed: set[int], outputs: list[int]) -> Iterator[Option]:
    for cut in find_cuts(flow, needed, outputs):
        starts = dict.fromkeys(cut.inner_inputs, "The network starts here.")
        yield Option("cut", cut.title, dict.fromkeys(cut.outputs, "The network ends here."), starts)


def _signed(signature: Signature) -> Option:
    outputs = dict.fromkeys(signature.outputs.values(), f"In signature {signature.key}.")
    return Option("signature", f"Signature {signature.key}", outputs, signature=signature)


def _prediction(outputs: Choice) -> Option:
    return Option("prediction", "The likeliest reading", outputs)


def _guess(flow: Flow, leaves: list[int]) -> Options:
    reason = "A guess: nothing reads it, and no node looks more like a result."
    outputs = {tensor: reason for index in leaves for tensor in results_of(flow, index)}
    return Options(_prediction(outputs), confidence="low", doubts=[reason])


def _ranked(flow: Flow, ranking: Ranking, readings: list[Reading]) -> Options:
    distinct: dict[frozenset[Hashable], Reading] = {}
    for reading in readings:
        tensors = (*ranking.outputs(reading), *reading.extra.feeds)
        distinct.setdefault(frozenset(_value(flow, tensor) for tensor in tensors), reading)
    best, *others = distinct.values()
    fed = frozenset[int]().union(*(end.inputs for end in best.ends))
    ends = sorted(ranking.ends, key=lambda end: not end.inputs <= fed)
    reasons = {tensor: _reason(ranking.signs[end.node]) for end in ends for tensor in results_of(flow, end.node)}

    def outputs(reading: Reading) -> Choice:
        return {tensor: reading.extra.fetches.get(tensor) or reasons[tensor] for tensor in ranking.outputs(reading)}

    alternatives = []
    titles = Counter[str]()
    for other in others:
        kind, title = _relation(flow, other, best)
        if other.extra.fault and other.nodes != best.nodes:
            continue
        titles[title] += 1
        if titles[title] <= _MOST_OF_A_KIND:
            alternatives.append(Option(kind, title, outputs(other), other.extra.feeds))
    # Where the evidence cannot tell two copies of a network apart, either gives the same answers.
    rival = next(
        (other.shares for other in others if (other.weights, other.shares) != (best.weights, best.shares)), None
    )
    noise = {
        tensor for end in ranking.ends if _is_noise(ranking.signs[end.node]) for tensor in results_of(flow, end.node)
    }
    values = {_value(flow, tensor) for tensor in outputs(best)}
    noise.update(tensor for tensor in reasons if _value(flow, tensor) in values)
    return Options(
        replace(_prediction(outputs(best)), inner_inputs=best.extra.feeds),
        alternatives,
        {tensor: reason for tensor, reason in reasons.items() if tensor not in noise},
        confidence(best.shares, rival),
        *for_and_against(best.shares),
    )


def _value(flow: Flow, tensor: int) -> Hashable:
    """Equal for a tensor and its plain copies, and for a sum or a product that is written twice."""
    origin = flow.origin(tensor).index
    for node in (flow.nodes[index] for index in flow.producers_of([origin])):
        if node.op in ("Add", "AddV2", "Mul"):
            return node.op, frozenset(node.inputs)
    return origin


def _is_noise(signs: frozenset[Sign]) -> bool:
    return not signs & {Sign.NAMED, Sign.KEPT, Sign.COLLECTED} and bool(
        signs & {Sign.JUDGES, Sign.STATISTIC, Sign.BYPASSES}
    )


def _reason(signs: frozenset[Sign]) -> str:
    speaking_for, against = for_and_against(dict.fromkeys(signs, 1))
    return " ".join(speaking_for[:_MOST_REASONS] + against[:1]) or "It comes after the last layer."


def _relation(flow: Flow, other: Reading, best: Reading) -> tuple[AlternativeKind, str]:
    new = [end for end in other.ends if end.node not in best.nodes]
    if other.nodes == best.nodes and other.extra.feeds:
        return "whole", "With the state carried from call to call"
    if not new:
        return "part", "Some of the outputs" if other.nodes < best.nodes else "Without the state"
    if other.nodes > best.nodes:
        return "whole", "With further outputs"
    if all(any(end.node in chosen.after for chosen in best.ends) for end in new):
        final = [index for node in best.nodes for index in through_copies(flow, node)]
        logits = {parent for index in final if flow.op(index) in PROBABILITY_OPS for parent in flow.parents[index]}
        return "earlier", _LOGITS if all(end.node in logits for end in new) else "Earlier values"
    if all(not best.nodes.isdisjoint(end.after) for end in new):
        return "later", "Later values"
    layers = frozenset[int]().union(*(end.layers for end in best.ends))
    if other.weights == best.weights and not all(end.layers <= layers for end in new):
        return "prediction", "Another copy of the network"
    return "prediction", "Another result"
