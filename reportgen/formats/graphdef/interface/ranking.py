"""Put possible outputs together into whole readings of a graph, and rank those by their evidence."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.ends import End, Landmarks, describe_ends, results_of
from reportgen.formats.graphdef.interface.evidence import SETS_ASIDE, Shares, Sign, weigh
from reportgen.formats.graphdef.interface.extras import Extra, Extras
from reportgen.formats.graphdef.interface.heads import through_copies
from reportgen.formats.graphdef.interface.names import age
from reportgen.formats.graphdef.interface.signs import find_signs
from reportgen.formats.graphdef.interface.training import Training

_MOST_SEEDS = 16
_FEWEST_STEPS = 3
_PICKED_OUT = frozenset({Sign.COLLECTED, Sign.MARKED})
_READOUTS = frozenset({Sign.PROBABILITIES, Sign.DECISION})
_READING_OUT = frozenset({"Identity", "Reshape", "Squeeze", "Cast", "Softmax", "Sigmoid", "ArgMax", "TopKV2"})


@dataclass(frozen=True)
class Reading:
    ends: tuple[End, ...]
    extra: Extra
    shares: Shares

    @property
    def nodes(self) -> set[int]:
        return {end.node for end in self.ends}

    @property
    def weights(self) -> frozenset[int]:
        return _weights(self.ends)


class Ranking:
    def __init__(self, flow: Flow, training: Training, marks: Landmarks, points: set[int]) -> None:
        self._flow = flow
        self._before_layers = training.before_layers
        ends = describe_ends(flow, training, marks.candidates(), points)
        self.signs = find_signs(flow, training, marks, ends)
        self.ends = sorted(ends, key=lambda end: (-weigh(dict.fromkeys(self.signs[end.node], 1)), age(flow, end.node)))
        self._extras = Extras(flow, training, ends, points)
        self._likely = [end for end in self.ends if SETS_ASIDE.isdisjoint(self.signs[end.node])]
        self._alike: dict[Hashable, list[End]] = {}
        for end in self.ends:
            self._alike.setdefault(self._kind(end), []).append(end)
        self._wanted_weights = _weights(self._likely) & training.weights.trained
        self._stages = [end for end in self._likely if end.node in marks.scored and Sign.EARLY in self.signs[end.node]]
        self._kept = [end for end in self.ends if self._was_asked_for(end)]
        self._singled_out = [end for end in self._likely if self._is_singled_out(end)]

    def readings(self) -> list[Reading]:
        """Best first. Of equals, the one that was built first."""
        sets = dict.fromkeys(tuple(sorted(set(ends), key=lambda end: end.node)) for ends in self._proposals() if ends)
        found = [reading for ends in sets for reading in self._with_extras(ends)]
        return sorted(found, key=lambda one: (-weigh(one.shares), sorted(age(self._flow, node) for node in one.nodes)))

    def outputs(self, reading: Reading) -> list[int]:
        tensors = [tensor for end in reading.ends for tensor in results_of(self._flow, end.node)]
        return list(dict.fromkeys([*tensors, *reading.extra.fetches]))

    def _proposals(self) -> Iterator[list[End]]:
        yield self._kept
        yield from ([end] for end in self.ends[:_MOST_SEEDS] if Sign.SUPERSEDED in self.signs[end.node])
        seeds = [end for end in self._likely if not self._is_leftover(end)]
        for seed in (seeds or self.ends)[:_MOST_SEEDS]:
            yield [seed]
            if Sign.EARLY in self.signs[seed.node]:
                continue
            whole = self._completed(seed)
            yield whole
            if seed is self.ends[0] or seed in self._singled_out or Sign.PREDICTION in self.signs[seed.node]:
                yield whole + self._companions(whole)
                yield whole + self._other_readouts(seed)[:1]
                yield whole + [end for end in self._stages if end.node in seed.after]
            if any(seed.node in end.after for end in self._kept):
                yield [seed, *(end for end in self._kept if seed.node not in end.after)]

    def _is_leftover(self, end: End) -> bool:
        signs = self.signs[end.node]
        is_chosen = bool(signs & {Sign.NAMED_AS_RESULT, Sign.COLLECTED, Sign.CODE})
        is_chosen |= Sign.UNREAD in signs and not end.layers <= self._before_layers
        return (Sign.EARLY in signs and not is_chosen) or (Sign.PIECE in signs and Sign.PREDICTION not in signs)

    def _completed(self, seed: End) -> list[End]:
        """With the best end for each part of the network that is still unused, from the same copy if there is one."""
        chosen, used = [seed, *self._other_steps(seed)], seed.weights
        for end in sorted(self._likely, key=lambda end: end.layers.isdisjoint(seed.layers)):
            adds_a_part = not end.weights <= used and Sign.EARLY not in self.signs[end.node]
            if adds_a_part and seed.node not in end.after and not _are_copies(seed, end):
                chosen.append(end)
                used |= end.weights
        return chosen

    def _other_steps(self, end: End) -> list[End]:
        """An unrolled decoder gives a result at each step, from the same weights and ever more layers."""
        steps = [
            other
            for other in self._alike[self._kind(end)]
            if not other.layers.isdisjoint(end.layers) and len(other.layers) != len(end.layers)
        ]
        return steps if len({len(step.layers) for step in (end, *steps)}) >= _FEWEST_STEPS else []

    def _kind(self, end: End) -> Hashable:
        return end.weights, self._flow.op(end.node), self.signs[end.node]

    def _companions(self, chosen: Iterable[End]) -> list[End]:
        """The further results that the author singled out, and that need no further input."""
        chosen = list(chosen)
        inputs = frozenset[int]().union(*(end.inputs for end in chosen))
        nodes = {end.node for end in chosen}
        passed = nodes.union(*(end.after for end in chosen))
        found: list[End] = []
        for end in self._singled_out:
            is_beside = end.inputs <= inputs and end.node not in passed and nodes.isdisjoint(end.after)
            if is_beside and not any(_are_copies(end, one) or self._repeats(end, one) for one in (*chosen, *found)):
                found.append(end)
        return found

    def _repeats(self, end: End, chosen: End) -> bool:
        """A softmax and an argmax of one head say the same, so either serves."""
        signs, others = self.signs[end.node], self.signs[chosen.node]
        is_readout = Sign.DECISION in signs or self._flow.op(end.node) in ("Softmax", "LogSoftmax", "Log")
        if not is_readout or signs & _PICKED_OUT or not others & _READOUTS or end.weights != chosen.weights:
            return False
        return signs & _READOUTS != others & _READOUTS or not self._scores(end).isdisjoint(self._scores(chosen))

    def _other_readouts(self, chosen: End) -> list[End]:
        kind = self.signs[chosen.node] & _READOUTS
        return [
            end for end in self._singled_out if self._repeats(end, chosen) and kind.isdisjoint(self.signs[end.node])
        ]

    def _scores(self, end: End) -> set[int]:
        return set(through_copies(self._flow, end.node, _READING_OUT))

    def _is_singled_out(self, end: End) -> bool:
        signs = self.signs[end.node]
        if signs & {Sign.EARLY, Sign.TAKEN_FURTHER, Sign.UNDECODED} or self._flow.is_frozen:
            return False
        is_finished = Sign.UNREAD in signs and bool(signs & {Sign.NAMED, Sign.DECODED, *_READOUTS})
        return is_finished or Sign.COLLECTED in signs or {Sign.MARKED, Sign.NAMED_AS_RESULT} <= signs

    def _was_asked_for(self, end: End) -> bool:
        """What only comes out of a queue was kept for the sake of training."""
        signs = self.signs[end.node]
        return Sign.KEPT in signs and not {Sign.BYPASSES, Sign.FROM_PIPELINE} <= signs

    def _says_twice(self, ends: tuple[End, ...]) -> bool:
        decided = {end.layers for end in ends if Sign.DECISION in self.signs[end.node]}
        return any(end.layers in decided and Sign.DECISION not in self.signs[end.node] for end in ends)

    def _with_extras(self, ends: tuple[End, ...]) -> Iterator[Reading]:
        shares = self._shares(ends)
        for extra in self._extras.ways(ends):
            yield Reading(ends, extra, shares | {extra.fault: 1} if extra.fault else shares)

    def _shares(self, ends: tuple[End, ...]) -> dict[Sign, float]:
        # What freezing kept beside the network neither adds to a reading nor takes from it.
        weighed = [end for end in ends if not {Sign.KEPT, Sign.BYPASSES} <= self.signs[end.node]] or ends
        counts = Counter(sign for end in weighed for sign in self.signs[end.node])
        shares = {sign: count / len(weighed) for sign, count in counts.items()}
        unused = self._wanted_weights - _weights(ends)
        faults = {
            Sign.DROPS_KEPT: not {end.node for end in ends}.issuperset(end.node for end in self._kept),
            Sign.DROPS_NAMED: bool(self._companions(ends)),
            Sign.SAYS_TWICE: self._says_twice(ends),
            Sign.DROPS_HEAD: bool(unused),
            Sign.DROPS_STEPS: not set(ends).issuperset(self._other_steps(ends[0])),
        }
        if unused:
            shares[Sign.UNUSED_WEIGHTS] = len(unused) / len(self._wanted_weights)
        return shares | {sign: 1 for sign, holds in faults.items() if holds}


def _weights(ends: Iterable[End]) -> frozenset[int]:
    return frozenset[int]().union(*(end.weights for end in ends))


def _are_copies(one: End, other: End) -> bool:
    shared = one.weights & other.weights
    return one.layers.isdisjoint(other.layers) and 2 * len(shared) > min(len(one.weights), len(other.weights))
