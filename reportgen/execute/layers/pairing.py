"""Pair the inner tensors of two models. Converters fuse, rename and strip, so names only break ties.

A wrong layer spoils the values of all that follows it. So the reference is run again with the model's values at the
pairs found so far, after which those that follow match again.
"""

import bisect
import math
from collections import ChainMap
from collections.abc import Iterator, Sequence
from itertools import islice

from reportgen.core.model import OMITTED
from reportgen.execute.choosing import choice_of
from reportgen.execute.layers.alike import Alike
from reportgen.execute.layers.runs import Pairs, Run, Sides
from reportgen.execute.layers.sketches import misfit, sketches
from reportgen.execute.ports import PortPair
from reportgen.execute.progress import Tell
from reportgen.execute.units import grid_of

_MOST_PASSES = 10
_CLOSE, _LOOSE = 0.002, 0.1
"""Misfits: one that shows a partner by itself, and one that does with the structure's support."""
_EQUAL, _SOUND = 1e-7, 0.0005
"""Misfits that a few float layers, and a few quantized ones, stay within."""
_CLEARLY = 2
"""How many times better a fit must be to outweigh the structure or the order."""
_WINDOW = 64


def pair_layers(sides: Sides, runs: Sequence[Run], outputs: Sequence[PortPair], tell: Tell) -> Pairs:
    pairing = _Pairing(sides, runs)
    for _ in range(_MOST_PASSES):
        tell("Pairing the layers")
        if not pairing.match() and not pairing.guess(can_check=True):
            break
        if pairing.is_settled():
            break
        pairing.run_again()
    else:  # nothing matches for long, as after training anew
        pairing.guess(can_check=False)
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
        self._by_size: dict[int, list[int]] = {}
        for tensor in self._theirs:
            self._by_size.setdefault(self._their_sizes[tensor], []).append(tensor)
        self.pairs: Pairs = {}
        self.taken: set[int] = set()
        choices = (tensor for one in sides.bench.choices.selections for tensor in choice_of(one.model))
        self._stops = ChainMap(self.pairs, dict.fromkeys(choices, OMITTED))
        self._alike = Alike(sides, runs[0], self.pairs, self.taken)
        for slot in sides.bench.slots:
            self.take(slot.ports[1].index, slot.ports[0].index)
        self._guesses: dict[int, dict[int, float]] = {}
        """Those still to be checked, each with the misfits that followed it."""
        self._refuted: set[int] = set()

    def take(self, tensor: int, partner: int) -> None:
        self.pairs[tensor] = partner
        self.taken.add(partner)

    def unpaired(self) -> list[int]:
        return [tensor for tensor in self._model.copies if tensor not in self.pairs and tensor in self._sizes]

    def is_settled(self) -> bool:
        return not self.unpaired() and not any(self._guesses.values())

    def run_again(self) -> None:
        wanted = set(self._theirs)
        self._theirs = sketches(self._reference, [run.forced(self.pairs, wanted) for run in self._runs])
        if self._take_back_wrong_guesses():
            self.run_again()

    def match(self) -> bool:
        """Pair what the structure leaves no doubt about, and what the values show. Returns whether any was."""
        before = len(self.pairs)
        places: dict[int, int] = {}
        waiting = self.unpaired()
        turn = {tensor: at for at, tensor in enumerate(waiting)}
        for tensor in self._model.copies:
            operands = self._model.operands(tensor)
            places[tensor] = max((places.get(operand, 0) for operand in operands), default=0)
            if tensor in turn:
                rivals = waiting[turn[tensor] + 1 : turn[tensor] + _WINDOW]
                if (partner := self._partner(tensor, places[tensor], rivals)) is not None:
                    self.take(tensor, partner)
            if tensor in self.pairs:
                places[tensor] = self._reference.place[self.pairs[tensor]]
        return len(self.pairs) > before

    def _partner(self, tensor: int, place: int, rivals: list[int]) -> int | None:
        if len(twins := self._alike.twins(tensor)) == 1:
            return twins[0]
        likely = twins or self._alike.counterparts(tensor)
        others = [] if twins else [one for one in self._nearby(tensor, place) if one not in likely]
        fitting = [(gap, gap, one) for one in likely if (gap := self._misfit(tensor, one)) <= _LOOSE]
        fitting += [(gap * _CLEARLY, gap, one) for one in others if (gap := self._misfit(tensor, one)) <= _CLOSE]
        rivals = [one for one in rivals if self._sizes[one] == self._sizes[tensor]]
        for _, gap, partner in sorted(fitting):
            better = (one for one in rivals if self._misfit(one, partner) * _CLEARLY < gap)
            if self._alike.are_both_whole(tensor, partner) and not any(
                self._alike.are_both_whole(one, partner) for one in better
            ):
                return partner
        return None

    def guess(self, can_check: bool) -> bool:
        """Pair by structure alone where a layer's values are off. Returns whether any was.

        With `can_check`, another run follows. What comes after a guess is then left to be matched by its values.
        """
        before, spoiled = len(self.pairs), set[int]()
        for tensor in self.unpaired():
            if can_check and not spoiled.isdisjoint(self._model.operands(tensor)):
                spoiled.add(tensor)
            elif tensor not in self._refuted and (
                likely := self._alike.twins(tensor) or self._doubtful(tensor, can_check)
            ):
                self._guesses[tensor] = self._misfits_after(tensor)
                self.take(tensor, min(likely, key=lambda one: self._doubt(tensor, one)))
                spoiled.add(tensor)
        return len(self.pairs) > before

    def _doubtful(self, tensor: int, can_check: bool) -> list[int]:
        """If the next paired tensors match, this one differs only in its layout, or is a step that one model lacks."""
        limit = _CLOSE if not can_check else _SOUND if grid_of(self._model.tensors[tensor]) else _EQUAL
        misfits = self._misfits_after(tensor).values()
        return [] if misfits and max(misfits) <= limit else self._alike.counterparts(tensor)

    def _misfits_after(self, tensor: int) -> dict[int, float]:
        """What the reference takes over from the model matches whatever came before it."""
        following = (one for one in self._model.after(tensor, self._stops) if one in self.pairs)
        chosen = self._runs[0].chosen
        return {one: self._misfit(one, self.pairs[one]) for one in following if self.pairs[one] not in chosen}

    def _take_back_wrong_guesses(self) -> bool:
        """A right guess brings what follows it closer. Returns whether any did the opposite."""
        wrong = [
            tensor
            for tensor, before in self._guesses.items()
            if any(
                _CLEARLY * gap + _SOUND < self._misfit(one, self.pairs[one]) < math.inf for one, gap in before.items()
            )
        ]
        self._guesses.clear()
        for tensor in wrong:
            self.taken.remove(self.pairs.pop(tensor))
        self._refuted.update(wrong)
        return bool(wrong)

    def _doubt(self, tensor: int, partner: int) -> tuple[float, bool, float]:
        name, gap = self._model.tensors[tensor].name, self._misfit(tensor, partner)
        is_namesake = bool(name) and name == self._reference.tensors[partner].name
        return min(gap, _LOOSE), not is_namesake, gap

    def _misfit(self, tensor: int, partner: int) -> float:
        if self._sizes.get(tensor) != self._their_sizes.get(partner):
            return math.inf
        return misfit(self._ours.get(tensor), grid_of(self._model.tensors[tensor]), self._theirs.get(partner))

    def _nearby(self, tensor: int, place: int) -> Iterator[int]:
        """Free tensors of its size that follow the partners of what it depends on."""
        alike = self._by_size.get(self._sizes[tensor], [])
        first = bisect.bisect(alike, place, key=self._reference.place.__getitem__)
        return islice((alike[at] for at in range(first, len(alike)) if alike[at] not in self.taken), _WINDOW)
