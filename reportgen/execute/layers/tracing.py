"""From two models on a bench to the layers' part of the record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from reportgen.core.ratios import worst_first
from reportgen.core.record.verification import LayerError, OutputCheck, Suspect
from reportgen.core.text import plural, shorten
from reportgen.execute.bench import Bench
from reportgen.execute.difference import decibels
from reportgen.execute.layers.batches import with_one_batch
from reportgen.execute.layers.measuring import Layer, layers_of
from reportgen.execute.layers.pairing import pair_layers
from reportgen.execute.layers.runs import Pairs, Run, Sides
from reportgen.execute.layers.structure import WEIGHTED
from reportgen.execute.layers.suspects import OF_A_RANGE, Blamed, find_suspects, is_wrong_in_any_order
from reportgen.execute.ports import PortPair
from reportgen.execute.progress import Tell
from reportgen.execute.slots import port_label
from reportgen.formats.refusal import Refusal

# Inner tensors cost several times what outputs do, so large models have theirs measured on fewer samples.
_VALUES_TO_MEASURE = 25_000_000
_FEWEST_ROUNDS, _MOST_ROUNDS, _MOST_SUSPECT_ROUNDS = 3, 128, 24
_SMALL_RUN = 1_000_000
_SPREAD_OUT_DB = 6
_OTHER_WEIGHTS_DB, _SEVERAL_LAYERS = 20, 3


@dataclass(frozen=True)
class Trace:
    samples: int = 0
    layers: list[LayerError] = field(default_factory=list)
    suspects: list[Suspect] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    loses_a_part: bool = False


def trace_error(
    bench: Bench, outputs: Sequence[PortPair], checks: Sequence[OutputCheck], noises: Sequence[float], tell: Tell
) -> Trace:
    """`noises` are those of the outputs, by round."""
    if (even := with_one_batch(bench)) is None:
        return Trace(notes=["The layers were not compared, since neither model's fixed batch divides the other's."])
    noises = [noises[number * even.round_size // bench.round_size] for number in range(even.rounds)]
    try:
        return _trace(Sides(even), outputs, checks, noises, tell)
    except Refusal:
        return Trace(
            notes=["The layers were not compared, since a runtime refuses to run with its inner tensors open."]
        )


def _trace(
    sides: Sides, outputs: Sequence[PortPair], checks: Sequence[OutputCheck], noises: Sequence[float], tell: Tell
) -> Trace:
    agrees = all(check.agrees for check in checks)
    pairs, values_in_a_run = _pair(sides, outputs, noises, tell)
    count = min(max(_VALUES_TO_MEASURE // (values_in_a_run or 1), _FEWEST_ROUNDS), _MOST_ROUNDS)
    rounds, layers = _across(noises, count), layers_of(sides, pairs)
    for done, number in enumerate(rounds):
        tell(f"Measuring layers: run {done + 1} of {len(rounds)}")
        _measure(Run(sides, number), pairs, layers)
    layers = [layer for layer in layers if layer.count]
    blamed = find_suspects(sides, pairs, layers, _across(noises, min(count, _MOST_SUSPECT_ROUNDS)), agrees, tell)
    blamed = _beyond_order(sides, blamed, checks)
    unexplained = list(_misplaced(sides, pairs, outputs, checks)) or _overall(sides, blamed, checks)
    return Trace(
        sum(len(sides.bench.rows(number)) for number in rounds),
        _layer_errors(sides, layers),
        [suspect for one in blamed if (suspect := _suspect(sides, pairs, one))],
        [*_retrained(sides, layers), *([] if agrees else unexplained)],
        any(layer.is_lost_in_an_output for layer in layers),
    )


def _beyond_order(sides: Sides, blamed: Sequence[Blamed], checks: Sequence[OutputCheck]) -> list[Blamed]:
    """Without those whose error may be no more than another order."""
    doubts = [check.may_be_order for check in checks if not check.agrees]
    all_in_doubt = bool(doubts) and all(doubts)

    def is_in_doubt(layer: Layer) -> bool:
        return all_in_doubt or sides.bench.choices.may_be_reordered(layer.partner, layer.tensor)

    return [one for one in blamed if not is_in_doubt(one.layer) or is_wrong_in_any_order(sides, one)]


def _pair(sides: Sides, outputs: Sequence[PortPair], noises: Sequence[float], tell: Tell) -> tuple[Pairs, int]:
    """Also gives the number of values in one run of the model."""
    runs = [Run(sides, 0)]
    values = sum(array.size for array in runs[0].model.values())
    if values < _SMALL_RUN:
        runs += [Run(sides, number) for number in range(1, min(len(noises), _FEWEST_ROUNDS))]
    return pair_layers(sides, runs, outputs, tell), values


def _measure(run: Run, pairs: Pairs, layers: Sequence[Layer]) -> None:
    forced = run.forced(pairs, {layer.partner for layer in layers})
    for layer in layers:
        layer.add(run, forced)


def _across(noises: Sequence[float], count: int) -> list[int]:
    """Rounds from the worst to the best, so that they stand for all."""
    ranked = np.argsort(noises, kind="stable")[::-1]
    return sorted({int(ranked[round(place)]) for place in np.linspace(0, len(ranked) - 1, count)})


def _layer_errors(sides: Sides, layers: Sequence[Layer]) -> list[LayerError]:
    """One for each node. Of several outputs, the worst."""
    by_node: dict[int, LayerError] = {}
    for layer in layers:
        if layer.node is None or (index := sides.model.wiring.producer[layer.maker]) is None:
            continue
        graph, node = sides.model.runner.address(index)
        error = LayerError(
            graph=graph,
            node=node,
            name=layer.node.name,
            op=layer.node.op,
            reference_name=sides.reference.tensors[layer.counterpart].name,
            sqnr_db=layer.total.sqnr_db,
            added_db=layer.added_db,
        )
        by_node[index] = min(by_node.get(index, error), error, key=lambda one: worst_first(one.sqnr_db))
    return list(by_node.values())


def _suspect(sides: Sides, pairs: Pairs, blamed: Blamed) -> Suspect | None:
    """An input that is quantized already has no node, so its first reader stands for it."""
    model, layer, (cause, reason, advice) = sides.model, blamed.layer, blamed.diagnosis
    nodes = model.wiring.producers_of([layer.maker]) if layer.node else model.wiring.consumers[layer.tensor]
    if not nodes:
        return None
    if cause in ("weights", "computation", "non-finite") and layer.tensor in pairs:
        span = model.span(layer.tensor, pairs)
        if span is None or span.inner:
            others = f"the {plural(len(span.inner), 'op')}" if span else "the many ops"
            reason += f" The fault may also lie in {others} next to it, for which the reference has no counterpart."
    graph, node = model.runner.address(nodes[0])
    return Suspect(
        graph=graph,
        node=node,
        name=model.wiring.nodes[nodes[0]].name,
        op=model.wiring.nodes[nodes[0]].op,
        cause=cause,
        reason=reason,
        advice=advice,
        added_db=layer.added_db,
        alone_db=blamed.alone_db,
    )


def _misplaced(sides: Sides, pairs: Pairs, outputs: Sequence[PortPair], checks: Sequence[OutputCheck]) -> Iterator[str]:
    for (reference, model, _), check in zip(outputs, checks, strict=True):
        partner = pairs.get(sides.model.original.get(model.index, -1))
        if not check.agrees and partner is not None and partner != sides.reference.original.get(reference.index):
            named = [one for one in sides.reference.runner.outputs if one.index in sides.reference.copies[partner]]
            name = port_label(named[0]) if named else shorten(sides.reference.tensors[partner].name, 80)
            yield (
                f"Output {port_label(model)} corresponds to the reference's {name or f'tensor {partner}'}, and not to "
                f"its {port_label(reference)}. Outputs may be swapped, or a last layer missing."
            )


def _retrained(sides: Sides, layers: Sequence[Layer]) -> Iterator[str]:
    weighted = [layer.computing for layer in layers if sides.model.kind(layer.maker) in WEIGHTED]
    off = sum(decibels(one.signal, one.noise) < _OTHER_WEIGHTS_DB for one in weighted)
    if off >= max(len(weighted) / 2, _SEVERAL_LAYERS):
        yield f"{off:,} of {len(weighted):,} layers with weights compute other values, as after further training."


def _overall(sides: Sides, blamed: Sequence[Blamed], checks: Sequence[OutputCheck]) -> Iterator[str]:
    if sides.bench.samples.kind == "random" and blamed and all(one.diagnosis.cause in OF_A_RANGE for one in blamed):
        yield "Only ranges are to blame, and random samples may not fit sound ones. The conversion may yet be right."
    ratios = [check.sqnr_db for check in checks if check.sqnr_db is not None]
    alone = [one.alone_db for one in blamed]
    if ratios and alone and all(ratio is not None and ratio > min(ratios) + _SPREAD_OUT_DB for ratio in alone):
        yield "No one layer explains the error. It builds up over many."
