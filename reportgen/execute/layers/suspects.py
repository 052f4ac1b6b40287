"""Rank the layers that add error by what each would do to the outputs if it were the only one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from reportgen.core.ratios import worst_first
from reportgen.core.record.verification import IDENTICAL_DB
from reportgen.execute.bench import Both
from reportgen.execute.difference import Difference, numbers
from reportgen.execute.layers.causes import Diagnosis, diagnose
from reportgen.execute.layers.measuring import Layer, Values
from reportgen.execute.layers.runs import Run, Sides
from reportgen.execute.layers.structure import Structure
from reportgen.execute.progress import Tell
from reportgen.execute.units import from_real, to_real
from reportgen.formats.runner import Array

_BY_ADDED_ERROR, _BY_GROWTH, _MOST_SUSPECTS = 5, 4, 5
_ONLY_FLOAT_ROUNDING_DB = 100
_FAULTY_DB = 20
_HARMLESS_DB = 60
_MISLEADS_READERS_DB = 25
_NEAR_THE_WORST_DB = 10
OF_A_RANGE = ("input-range", "clipping", "wide-range")


@dataclass
class Candidate:
    layer: Layer
    seen: list[Values] = field(default_factory=list)
    trials: list["_Trial"] = field(default_factory=list)


@dataclass(frozen=True)
class _Trial:
    feeds: Both
    outputs: dict[int, Array]
    """The reference's own."""
    replaced: dict[int, Array]


@dataclass(frozen=True)
class Blamed:
    layer: Layer
    diagnosis: Diagnosis
    alone_db: float | None


def find_suspects(
    sides: Sides, pairs: Mapping[int, int], layers: Sequence[Layer], rounds: Sequence[int], agrees: bool, tell: Tell
) -> list[Blamed]:
    """Worst first. Where the outputs agree, only layers with a plain fault."""
    limit = _FAULTY_DB if agrees else _ONLY_FLOAT_ROUNDING_DB
    candidates = [Candidate(layer) for layer in _most_likely(sides, layers) if worst_first(layer.added_db) < limit]
    for number in rounds if candidates else ():
        tell("Looking at the layers that add most error")
        _observe(sides, Run(sides, number), pairs, candidates)
    blamed = []
    for candidate in candidates:
        tell("Trying each suspect's error by itself")
        if candidate.trials:
            diagnosis = diagnose(sides, candidate.layer, candidate.trials[0].feeds, candidate.seen)
            if not agrees or _is_faulty(candidate.layer, diagnosis):
                blamed.append(Blamed(candidate.layer, diagnosis, _alone_db(sides, candidate)))
    blamed = [one for one in blamed if not _is_harmless(sides, one, agrees)] or ([] if agrees else blamed)
    blamed.sort(key=lambda one: (worst_first(one.alone_db), worst_first(one.layer.added_db)))
    near = worst_first(blamed[0].alone_db) + _NEAR_THE_WORST_DB if blamed else 0
    kept = [one for one in blamed if worst_first(one.alone_db) <= near or _is_faulty(one.layer, one.diagnosis)]
    return _causes_first(sides, kept, blamed)[:_MOST_SUSPECTS]


def _is_faulty(layer: Layer, diagnosis: Diagnosis) -> bool:
    return worst_first(layer.added_db) < _FAULTY_DB and diagnosis.cause not in ("rounding", "computation")


def is_wrong_in_any_order(sides: Sides, one: Blamed) -> bool:
    """After a choice that the models make apart, a layer's error may be no more than another order."""
    layer, cause = one.layer, one.diagnosis.cause
    if sides.bench.choices.may_be_reordered(layer.partner, layer.tensor):
        return cause == "non-finite"
    return worst_first(layer.added_db) < _FAULTY_DB and cause != "rounding"


def _is_harmless(sides: Sides, one: Blamed, agrees: bool) -> bool:
    """Wrong weights are a fault even where these samples hide it. Random samples may not fit a sound range."""
    if one.diagnosis.cause in ("weights", "bias") and _is_faulty(one.layer, one.diagnosis):
        return False
    if one.layer.is_lost_in_an_output:
        return False
    is_unjudged = agrees and sides.bench.samples.kind == "random" and one.diagnosis.cause in OF_A_RANGE
    return is_unjudged or worst_first(one.alone_db) >= _HARMLESS_DB


def _most_likely(sides: Sides, layers: Sequence[Layer]) -> list[Layer]:
    """Those that add most, those where lasting error grows most, the inputs, and lost parts of outputs."""
    model, growth = sides.model, _growth(sides.model, layers)
    chosen = sorted(layers, key=lambda layer: worst_first(layer.added_db))[:_BY_ADDED_ERROR]
    chosen += sorted(layers, key=lambda layer: -growth[layer.tensor])[:_BY_GROWTH]
    chosen += [
        one for one in layers if model.original[one.tensor] in model.fed and worst_first(one.added_db) < _FAULTY_DB
    ]
    return [layer for layer in layers if layer in chosen or layer.is_lost_in_an_output]


def _growth(model: Structure, layers: Sequence[Layer]) -> dict[int, float]:
    """Of the share of error that lasts to an output. Much is harmless, such as that of a mean which is all but 0."""
    shares = {layer.tensor: 10 ** (-(layer.total.sqnr_db or 0) / 10) for layer in layers}
    sources = {tensor: node.inputs if (node := model.producer(tensor)) else [] for tensor in model.order}
    lasting = dict.fromkeys((port.index for port in model.runner.outputs), math.inf)
    for tensor in reversed(model.order):
        lasting[tensor] = min(lasting.get(tensor, 0), shares.get(tensor, math.inf))
        for source in sources[tensor]:
            lasting[source] = max(lasting.get(source, 0), lasting[tensor])
    reached: dict[int, float] = {}
    growth = {}
    for tensor in model.order:
        inherited = max((reached.get(source, 0) for source in sources[tensor]), default=0)
        reached[tensor] = lasting[tensor] if tensor in shares else inherited
        growth[tensor] = reached[tensor] - inherited
    return growth


def _observe(sides: Sides, run: Run, pairs: Mapping[int, int], candidates: Sequence[Candidate]) -> None:
    forced = run.forced(pairs, {candidate.layer.partner for candidate in candidates})
    results = [port.index for port in sides.reference.runner.outputs]
    outputs = {index: run.reference[index] for index in results if index in run.reference}
    for candidate in candidates:
        layer = candidate.layer
        if values := layer.values(run, forced):
            real = layer.with_own_error(values).reshape(run.reference[layer.counterpart].shape)
            candidate.seen.append(values)
            injected = {layer.counterpart: from_real(sides.reference.tensors[layer.counterpart], real)}
            candidate.trials.append(_Trial(run.feeds, outputs, run.chosen | injected))


def _alone_db(sides: Sides, candidate: Candidate) -> float | None:
    if candidate.layer.added_db is None:
        return None
    reference = sides.reference
    differences: dict[int, Difference] = {}
    for trial in candidate.trials:
        changed = reference.runner.run(trial.feeds.reference, list(trial.outputs), trial.replaced) | trial.replaced
        for index, own in trial.outputs.items():
            if own.dtype.kind != "S" and index in changed and changed[index].size == own.size:
                both = (numbers(to_real(reference.tensors[index], array)) for array in (own, changed[index]))
                differences.setdefault(index, Difference()).add(*both)
    return min((difference.sqnr_db for difference in differences.values()), key=worst_first, default=IDENTICAL_DB)


def _causes_first(sides: Sides, kept: Sequence[Blamed], everyone: Sequence[Blamed]) -> list[Blamed]:
    """A wrong input range explains every other range. Any wrong range can upset the op that reads it."""
    poor_ranges = [
        one
        for one in everyone
        if one.diagnosis.cause in OF_A_RANGE and worst_first(one.layer.added_db) < _MISLEADS_READERS_DB
    ]
    ordered = [one for one in kept if one.diagnosis.cause == "input-range" and _is_faulty(one.layer, one.diagnosis)]
    for one in kept:
        if one.diagnosis.cause in ("bias", "computation") and one.layer.node:
            sources = {sides.model.original.get(tensor) for tensor in one.layer.node.inputs}
            ordered += [cause for cause in poor_ranges if sides.model.original[cause.layer.tensor] in sources]
        ordered.append(one)
    return list(dict.fromkeys(ordered))
