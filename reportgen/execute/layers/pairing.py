"""Pair the inner tensors of two models. Converters fuse, rename and strip, so names only break ties.

A wrong layer spoils the values of all that follows it. So the reference is run again with the model's values at the
pairs found so far, after which those that follow match again.
"""

import bisect
import math
from collections.abc import Iterator, Sequence
from itertools import islice

from reportgen.execute.layers.runs import Pairs, Run, Sides
from reportgen.execute.layers.sketches import misfit, sketches
from reportgen.execute.ports import PortPair
from reportgen.execute.progress import Tell
from reportgen.execute.units import grid_of

_MOST_PASSES = 10
_CLOSE, _LOOSE = 0.002, 0.1
"""Misfits: one that shows a partner by itself, and one that does with the structure's support."""
_GROWTH_IN_A_LAYER = 3
_CLEARLY = 2
"""How many times better a fit must be to outweigh the structure or the order."""
_WINDOW = 64


def pair_layers(sides: Sides, runs: Sequence[Run], outputs: Sequence[PortPair], tell: Tell) -> Pairs:
    pairing = _Pairing(sides, runs)
    for _ in range(_MOST_PASSES):
        tell("Pairing the layers")
        if not pairing.match() and not pairing.guess(only_first=True):
            break
        if not pairing.unpaired():
            break
        pairing.run_again()
    else:  # nothing matches for long, as after training anew
        pairing.guess(only_first=False)
    for reference, model, _basis in outputs:
        tensor, partner = sides.model.original.get(model.index), sides.reference.original.get(reference.index)
        if tensor is not None and partner is not None and tensor not in pairing.pairs and partner not in pairing.taken:
            pairing.take(tensor, partner)
    return pairing.pairs


class _Pairing:
    def __init__(self, sides: Sides, runs: Sequence[Run]) -> None:
        self._model, self._reference, self._runs = sides.model, sides.reference, runs
        self._sizes = {tensor: value.size for tensor, value in runs[0].model.items()}
        self._their_sizes = {tensor: value.size for tensor, value in runs[0].reference.items()}
        self._ours = sketches(self._model, [run.model for run in runs])
        self._theirs = sketches(self._reference, [run.reference for run in runs])
        self._place = {tensor: place for place, tensor in enumerate(self._reference.order)}
        self._by_size: dict[int, list[int]] = {}
        for tensor in self._theirs:
            self._by_size.setdefault(self._their_sizes[tensor], []).append(tensor)
        self.pairs: Pairs = {}
        self.taken: set[int] = set()
        for slot in sides.bench.slots:
            self.take(slot.ports[1].index, slot.ports[0].index)
        self._forced: set[int] = set()

    def take(self, tensor: int, partner: int) -> None:
        self.pairs[tensor] = partner
        self.taken.add(partner)

    def unpaired(self) -> list[int]:
        return [tensor for tensor in self._model.copies if tensor not in self.pairs and tensor in self._sizes]

    def run_again(self) -> None:
        wanted = set(self._theirs)
        self._theirs = sketches(self._reference, [run.forced(self.pairs, wanted) for run in self._runs])
        self._forced = set(self.pairs)

    def match(self) -> bool:
        """Pair what the structure leaves no doubt about, and what the values show. Returns whether any was."""
        before = len(self.pairs)
        places: dict[int, int] = {}
        inherited: dict[int, float] = {}
        waiting = self.unpaired()
        turn = {tensor: at for at, tensor in enumerate(waiting)}
        for tensor in self._model.copies:
            operands = self._model.operands(tensor)
            places[tensor] = max((places.get(operand, 0) for operand in operands), default=0)
            inherited[tensor] = max((inherited.get(operand, 0) for operand in operands), default=0)
            if tensor in turn:
                rivals = waiting[turn[tensor] + 1 : turn[tensor] + _WINDOW]
                if (partner := self._partner(tensor, places[tensor], inherited[tensor], rivals)) is not None:
                    self.take(tensor, partner)
            if tensor in self.pairs:
                places[tensor] = self._place[self.pairs[tensor]]
                inherited[tensor] = 0 if tensor in self._forced else min(self._misfit(tensor, self.pairs[tensor]), 1)
        return len(self.pairs) > before

    def _partner(self, tensor: int, place: int, inherited: float, rivals: list[int]) -> int | None:
        if len(twins := self._twins(tensor)) == 1:
            return twins[0]
        likely = twins or self._counterparts(tensor)
        others = [] if twins else [one for one in self._nearby(tensor, place) if one not in likely]
        limit = min(_CLOSE + _GROWTH_IN_A_LAYER * inherited, _LOOSE)
        fitting = [(gap, gap, one) for one in likely if (gap := self._misfit(tensor, one)) <= _LOOSE]
        fitting += [(gap * _CLEARLY, gap, one) for one in others if (gap := self._misfit(tensor, one)) <= limit]
        rivals = [one for one in rivals if self._sizes[one] == self._sizes[tensor]]
        for _, gap, partner in sorted(fitting):
            better = (one for one in rivals if self._misfit(one, partner) * _CLEARLY < gap)
            if self._are_both_whole(tensor, partner) and not any(self._are_both_whole(one, partner) for one in better):
                return partner
        return None

    def guess(self, only_first: bool) -> bool:
        """Pair by structure alone where a layer's values are off. Returns whether any was.

        `only_first` leaves what follows a guess to be matched by its values.
        """
        before, spoiled = len(self.pairs), set[int]()
        for tensor in self._model.copies:
            if only_first and not spoiled.isdisjoint(self._model.operands(tensor)):
                spoiled.add(tensor)
            elif tensor not in self.pairs and tensor in self._sizes:
                likely = self._twins(tensor) or ([] if self._ends_well(tensor) else self._counterparts(tensor))
                if likely:
                    self.take(tensor, min(likely, key=lambda one: self._doubt(tensor, one)))
                    spoiled.add(tensor)
        return len(self.pairs) > before

    def _doubt(self, tensor: int, partner: int) -> tuple[float, bool, float]:
        name, gap = self._model.tensors[tensor].name, self._misfit(tensor, partner)
        is_namesake = bool(name) and name == self._reference.tensors[partner].name
        return min(gap, _LOOSE), not is_namesake, gap

    def _ends_well(self, tensor: int) -> bool:
        """If the next paired tensors match, this one differs only in its layout, or is a step that one model lacks."""
        following = [one for one in self._model.after(tensor, self.pairs) if one in self.pairs]
        return bool(following) and all(self._misfit(one, self.pairs[one]) <= _CLOSE for one in following)

    def _misfit(self, tensor: int, partner: int) -> float:
        if self._sizes.get(tensor) != self._their_sizes.get(partner):
            return math.inf
        return misfit(self._ours.get(tensor), grid_of(self._model.tensors[tensor]), self._theirs.get(partner))

    def _are_both_whole(self, tensor: int, partner: int) -> bool:
        """Neither is only a part of what the other has fused."""
        model, reference = self._model, self._reference
        return (tensor, partner) == (
            model.fused_end(tensor, reference, partner),
            reference.fused_end(partner, model, tensor),
        )

    def _nearby(self, tensor: int, place: int) -> Iterator[int]:
        """Free tensors of its size that follow the partners of what it depends on."""
        alike = self._by_size.get(self._sizes[tensor], [])
        first = bisect.bisect(alike, place, key=self._place.__getitem__)
        return islice((alike[at] for at in range(first, len(alike)) if alike[at] not in self.taken), _WINDOW)

    def _twins(self, tensor: int) -> list[int]:
        """The same op on the partners of its operands."""
        model, reference, node = self._model, self._reference, self._model.producer(tensor)
        operands = [self.pairs.get(operand, -1) for operand in model.operands(tensor)]
        if node is None or not operands or -1 in operands:
            return []
        rarest = min(operands, key=lambda one: len(reference.wiring.consumers[one]))
        return [
            partner
            for partner in dict.fromkeys(reference.results_of(rarest))
            if partner not in self.taken
            and (theirs := reference.producer(partner)) is not None
            and (theirs.op, reference.position(partner)) == (node.op, model.position(tensor))
            and sorted(reference.operands(partner)) == sorted(operands)
            and partner in self._their_sizes
            and self._runs[0].reference[partner].shape == self._runs[0].model[tensor].shape
            and self._are_both_whole(tensor, partner)
        ]

    def _counterparts(self, tensor: int) -> list[int]:
        """The same kind of op at the same distance from the same pairs, with all that the model has fused into it."""
        model, reference, span = self._model, self._reference, self._model.span(tensor, self.pairs)
        if span is None or not span.starts:
            return []
        starts = frozenset(self.pairs[start] for start in span.starts)
        last = max(starts, key=self._place.__getitem__)
        found: dict[int, bool] = {}
        for other in reference.after(last, self.taken):
            if reference.kind(other) == model.kind(tensor) and reference.position(other) == model.position(tensor):
                end, theirs = reference.fused_end(other, model, tensor), reference.span(other, self.taken)
                is_free = self.taken.isdisjoint((other, end)) and self._their_sizes.get(end) == self._sizes[tensor]
                if is_free and theirs and theirs.weighted == span.weighted and self._are_both_whole(tensor, end):
                    found[end] = theirs.starts == starts
        # The other starts may differ where a converter has merged ops that did the same.
        return [end for end, has_same_starts in found.items() if has_same_starts] or list(found)
