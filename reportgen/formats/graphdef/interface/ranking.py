"""Put possible outputs together into whole readings of a graph, and rank those by their evidence."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.ends import End, Landmarks, describe_ends, results_of
from reportgen.formats.graphdef.interface.evidence import SETS_ASIDE, Shares, Sign, weigh
from reportgen.formats.graphdef.interface.signs import find_signs
from reportgen.formats.graphdef.interface.state import carried_state
from reportgen.formats.graphdef.interface.training import Training

_MOST_SEEDS = 16


@dataclass(frozen=True)
class Reading:
    ends: tuple[End, ...]
    state: tuple[int, ...]
    """Further tensors to fetch, which are fed back."""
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
        ends = describe_ends(flow, training, marks.candidates(), points)
        self.signs = find_signs(flow, training, marks, ends)
        self.ends = sorted(ends, key=lambda end: (-weigh(dict.fromkeys(self.signs[end.node], 1)), self._age(end)))
        self.state = carried_state(flow)
        self._likely = [end for end in self.ends if SETS_ASIDE.isdisjoint(self.signs[end.node])]
        self._wanted_weights = _weights(self._likely) & training.weights.trained
        self._kept = [end for end in self.ends if self._was_asked_for(end)]
        self._singled_out = [end for end in self._likely if self._is_singled_out(end)]

    def readings(self) -> list[Reading]:
        """Best first. Of equals, the one that was built first."""
        sets = dict.fromkeys(tuple(sorted(set(ends), key=lambda end: end.node)) for ends in self._proposals() if ends)
        found = [reading for ends in sets for reading in self._with_and_without_state(ends)]
        return sorted(found, key=lambda reading: (-weigh(reading.shares), sorted(map(self._age, reading.ends))))

    def outputs(self, reading: Reading) -> list[int]:
        tensors = [tensor for end in reading.ends for tensor in results_of(self._flow, end.node)]
        return list(dict.fromkeys([*tensors, *reading.state]))

    def _age(self, end: End) -> tuple[int, str]:
        """TensorFlow numbers the later of two names. The order in which nodes are stored means nothing."""
        name = self._flow.nodes[end.node].name
        return len(name), name

    def _proposals(self) -> Iterator[list[End]]:
        yield self._kept
        seeds = [end for end in self._likely if not self._is_leftover(end)]
        for seed in (seeds or self.ends)[:_MOST_SEEDS]:
            yield [seed]
            if Sign.EARLY in self.signs[seed.node]:
                continue
            whole = self._completed(seed)
            yield whole
            if seed is self.ends[0] or seed in self._singled_out or Sign.PREDICTION in self.signs[seed.node]:
                yield whole + self._companions(whole)
            if any(seed.node in end.after for end in self._kept):
                yield [seed, *(end for end in self._kept if seed.node not in end.after)]

    def _is_leftover(self, end: End) -> bool:
        signs = self.signs[end.node]
        is_chosen = bool(signs & {Sign.NAMED_AS_RESULT, Sign.COLLECTED})
        return (Sign.EARLY in signs and not is_chosen) or (Sign.PIECE in signs and Sign.PREDICTION not in signs)

    def _completed(self, seed: End) -> list[End]:
        """With the best end for each part of the network that is still unused, from the same copy if there is one."""
        chosen, used = [seed], seed.weights
        for end in sorted(self._likely, key=lambda end: end.layers.isdisjoint(seed.layers)):
            adds_a_part = not end.weights <= used and Sign.EARLY not in self.signs[end.node]
            if adds_a_part and seed.node not in end.after and not _are_copies(seed, end):
                chosen.append(end)
                used |= end.weights
        return chosen

    def _companions(self, chosen: Iterable[End]) -> list[End]:
        """The further results that the author singled out, and that need no further input."""
        chosen = list(chosen)
        inputs = frozenset[int]().union(*(end.inputs for end in chosen))
        nodes = {end.node for end in chosen}
        passed = nodes.union(*(end.after for end in chosen))
        has_scores = any(self.signs[end.node] & {Sign.PROBABILITIES, Sign.DECISION} for end in chosen)
        return [
            end
            for end in self._singled_out
            if end.inputs <= inputs and end.node not in passed and nodes.isdisjoint(end.after)
            if not any(_are_copies(end, one) for one in chosen)
            if not (has_scores and self._is_plain_readout(end) and any(end.weights == one.weights for one in chosen))
        ]

    def _is_plain_readout(self, end: End) -> bool:
        """A softmax and an argmax of one head say the same, so either serves."""
        signs = self.signs[end.node]
        is_readout = Sign.DECISION in signs or self._flow.op(end.node) == "Softmax"
        return is_readout and signs.isdisjoint({Sign.COLLECTED, Sign.MARKED})

    def _is_singled_out(self, end: End) -> bool:
        signs = self.signs[end.node]
        if signs & {Sign.EARLY, Sign.TAKEN_FURTHER, Sign.UNDECODED} or self._flow.is_frozen:
            return False
        is_finished = Sign.UNREAD in signs and bool(signs & {Sign.NAMED, Sign.DECODED, Sign.PROBABILITIES})
        return is_finished or Sign.COLLECTED in signs or {Sign.MARKED, Sign.NAMED_AS_RESULT} <= signs

    def _was_asked_for(self, end: End) -> bool:
        """What only comes out of a queue was kept for the sake of training."""
        signs = self.signs[end.node]
        return Sign.KEPT in signs and not {Sign.BYPASSES, Sign.FROM_PIPELINE} <= signs

    def _with_and_without_state(self, ends: tuple[End, ...]) -> Iterator[Reading]:
        flow = self._flow
        inputs = sorted(frozenset[int]().union(*(end.inputs for end in ends)))
        fetched = {tensor for end in ends for tensor in flow.nodes[end.node].outputs}
        state = [tensor for fed in inputs for tensor in self.state.get(fed, ()) if tensor not in fetched]
        if flow.is_frozen:
            state = [tensor for tensor in state if not flow.consumers[tensor]]
        shares = self._shares(ends)
        yield Reading(ends, tuple(state), shares)
        if state:
            yield Reading(ends, (), shares | {Sign.DROPS_STATE: 1})

    def _shares(self, ends: tuple[End, ...]) -> dict[Sign, float]:
        # What freezing kept beside the network neither adds to a reading nor takes from it.
        weighed = [end for end in ends if not {Sign.KEPT, Sign.BYPASSES} <= self.signs[end.node]] or ends
        counts = Counter(sign for end in weighed for sign in self.signs[end.node])
        shares = {sign: count / len(weighed) for sign, count in counts.items()}
        unused = self._wanted_weights - _weights(ends)
        faults = {
            Sign.DROPS_KEPT: not {end.node for end in ends}.issuperset(end.node for end in self._kept),
            Sign.DROPS_NAMED: bool(self._companions(ends)),
            Sign.DROPS_HEAD: bool(unused),
        }
        if unused:
            shares[Sign.UNUSED_WEIGHTS] = len(unused) / len(self._wanted_weights)
        return shares | {sign: 1 for sign, holds in faults.items() if holds}


def _weights(ends: Iterable[End]) -> frozenset[int]:
    return frozenset[int]().union(*(end.weights for end in ends))


def _are_copies(one: End, other: End) -> bool:
    shared = one.weights & other.weights
    return one.layers.isdisjoint(other.layers) and 2 * len(shared) > min(len(one.weights), len(other.weights))
