"""Pair the inputs and outputs of two models: by signature key, by name, then by shape and values."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reportgen.core.model import is_open
from reportgen.core.record.ports import Port
from reportgen.core.record.verification import PairedBy
from reportgen.core.text import shape_text, some_of
from reportgen.errors import UsageError
from reportgen.execute.difference import distance
from reportgen.execute.slots import fits, plain_names, port_label, takes_data, telling_names
from reportgen.execute.units import holds_reals
from reportgen.formats.runner import Array, Runner

_MOST_ORDERS = 120
_PREFERENCE_FOR_A_NAMESAKE = 0.5


class PortPair(NamedTuple):
    reference: Port
    model: Port
    basis: PairedBy


class _Pairing:
    def __init__(self, reference: Sequence[Port], model: Sequence[Port]) -> None:
        self.pairs: list[PortPair] = []
        self.references = list({port.index: port for port in reference}.values())
        self.models = list({port.index: port for port in model}.values())
        """Like `references`, those that are left."""

    def take(self, reference: Port, model: Port, basis: PairedBy) -> None:
        self.pairs.append(PortPair(reference, model, basis))
        self.references.remove(reference)
        self.models.remove(model)

    def take_unique(self, basis: PairedBy, match: Callable[[Port, Port], bool]) -> None:
        found = [(one, other) for one in self.references for other in self.models if match(one, other)]
        for one, other in found:
            if sum(pair[0] is one or pair[1] is other for pair in found) == 1:
                self.take(one, other, basis)

    def take_named(self, could_pair: Callable[[Port, Port], bool]) -> None:
        self.take_unique("key", lambda one, other: one.key is not None and one.key == other.key)
        self.take_unique(
            "name", lambda one, other: could_pair(one, other) and bool(telling_names(one) & telling_names(other))
        )


def _takes_the_same(one: Port, other: Port) -> bool:
    if (one.dtype == "string") != (other.dtype == "string"):
        return False
    if one.shape is None or other.shape is None:
        return True
    shorter, longer = sorted((one.shape, other.shape), key=len)
    if len(shorter) == len(longer) > 1:
        return fits(shorter[1:], longer[1:])  # the batch may differ
    return fits(shorter, longer) or (fits(shorter, longer[1:]) and longer[0] in (1, None))


def _are_alike(one: Port, other: Port) -> bool:
    return _takes_the_same(one, other) and holds_reals(one) == holds_reals(other)


def input_orders(reference: Runner, model: Runner) -> list[list[PortPair]]:
    """Each way to pair the inputs that names and shapes leave open. A switch needs no partner."""
    pairing = _Pairing(reference.inputs, model.inputs)
    pairing.take_named(_takes_the_same)
    if sum(map(takes_data, pairing.references)) == sum(map(takes_data, pairing.models)):
        pairing.references = list(filter(takes_data, pairing.references))
        pairing.models = list(filter(takes_data, pairing.models))
    pairing.take_unique("shape", _are_alike)
    pairing.take_unique("shape", _takes_the_same)
    left = [list(filter(takes_data, ports)) for ports in (pairing.references, pairing.models)]
    orders = list(itertools.islice(_orders(*left), _MOST_ORDERS + 1)) if len(left[0]) == len(left[1]) else []
    if not orders or not all(_takes_the_same(one, other) for one, other, _ in pairing.pairs):
        raise _unpairable("inputs", reference, model, *(map(_declared, runner.inputs) for runner in (reference, model)))
    if len(orders) > _MOST_ORDERS:
        raise UsageError(
            f"{reference.name} and {model.name} cannot be paired: too many of their inputs have one shape and "
            f"no name in common ({some_of(map(port_label, left[0]))})."
        )
    positions = {port.index: position for position, port in enumerate(reference.inputs)}
    return [sorted(pairing.pairs + order, key=lambda pair: positions[pair.reference.index]) for order in orders]


def _orders(references: list[Port], models: list[Port]) -> Iterator[list[PortPair]]:
    if not references:
        yield []
        return
    first, *rest = references
    rivals = sum(_are_alike(one, first) for one in references)
    choices = [port for port in models if _are_alike(first, port)]
    for port in choices if len(choices) >= rivals else ():
        for order in _orders(rest, [other for other in models if other is not port]):
            yield [PortPair(first, port, "values"), *order]


def pair_outputs(
    reference: Runner,
    model: Runner,
    expected: Mapping[int, Array],
    actual: Mapping[int, Array],
    known: Sequence[PortPair],
    follow_a_choice: Callable[[int, int], bool],
) -> list[PortPair]:
    """From the real values of one run. The model may have further outputs. The last of both are paired as `known`."""

    def have_one_size(one: Port, other: Port) -> bool:
        return expected[one.index].size == actual[other.index].size

    def may_vary(one: Port, other: Port) -> bool:
        if have_one_size(one, other) or any(port.shape and is_open(port.shape[1:]) for port in (one, other)):
            return True
        # Each model may keep another number of rows.
        has_like_rows = expected[one.index].shape[1:] == actual[other.index].shape[1:]
        return has_like_rows and follow_a_choice(one.index, other.index)

    def gap(ports: tuple[Port, Port]) -> float:
        one, other = ports
        found = distance(expected[one.index], actual[other.index]) if have_one_size(one, other) else math.inf
        return found * _PREFERENCE_FOR_A_NAMESAKE if plain_names(one) & plain_names(other) else found

    pairing = _Pairing(*(runner.outputs[: len(runner.outputs) - len(known)] for runner in (reference, model)))
    pairing.take_named(may_vary)
    pairing.take_unique("shape", have_one_size)
    for one, other in sorted(itertools.product(pairing.references, pairing.models), key=gap):
        if one in pairing.references and other in pairing.models and may_vary(one, other):
            pairing.take(one, other, "values")
    if pairing.references or not all(may_vary(one, other) for one, other, _ in pairing.pairs):
        given = (
            [f"{port_label(port)} {shape_text(values[port.index].shape)}" for port in runner.outputs]
            for runner, values in ((reference, expected), (model, actual))
        )
        raise _unpairable("outputs", reference, model, *given)
    return [*sorted(pairing.pairs, key=lambda pair: model.outputs.index(pair.model)), *known]


def _declared(port: Port) -> str:
    return f"{port_label(port)} {port.dtype} {shape_text(port.shape)}"


def _unpairable(what: str, reference: Runner, model: Runner, *listings: Iterator[str] | list[str]) -> UsageError:
    first, second = (some_of(listing, 6) or "none" for listing in listings)
    return UsageError(f"The {what} cannot be paired. {reference.name} has {first}, but {model.name} has {second}.")
