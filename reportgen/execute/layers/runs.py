"""Both models' inner tensors for one round, and the reference's when each layer is given the model's inputs."""

from collections.abc import Mapping

from reportgen.execute.bench import Bench
from reportgen.execute.layers.structure import Structure
from reportgen.execute.units import carried_over, holds_reals
from reportgen.formats.runner import Array

Pairs = dict[int, int]
"""From originals of the model to those of the reference."""


class Sides:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.reference = Structure(bench.reference, [slot.ports[0].index for slot in bench.slots])
        self.model = Structure(bench.model, [slot.ports[1].index for slot in bench.slots])

    def are_real(self, tensor: int, partner: int) -> bool:
        return all(
            index in side.observable and holds_reals(side.tensors[index])
            for side, index in ((self.model, tensor), (self.reference, partner))
        )


class Run:
    """Arrays are as the models hold them."""

    def __init__(self, sides: Sides, number: int) -> None:
        self._sides = sides
        self.feeds = sides.bench.feeds(number)
        self.chosen = sides.bench.chosen(self.feeds.model)
        theirs = sides.reference.runner.run(self.feeds.reference, sorted(sides.reference.observable), self.chosen)
        self.reference = theirs | self.chosen
        self.model = sides.model.runner.run(self.feeds.model, sorted(sides.model.observable))

    def forced(self, pairs: Mapping[int, int], wanted: set[int]) -> dict[int, Array]:
        """What the reference's layers compute from the model's values of the paired tensors."""
        sides, replaced = self._sides, dict(self.chosen)
        for tensor, partner in pairs.items():
            given, taken = sides.model.handed_on(tensor), sides.reference.handed_on(partner)
            if sides.are_real(given, taken) and taken in self.reference:
                replaced[taken] = own = self.reference[taken]
                if given in self.model and self.model[given].size == own.size:
                    giver, taker = sides.model.tensors[given], sides.reference.tensors[taken]
                    replaced[taken] = carried_over(giver, self.model[given].reshape(own.shape), taker)
        return sides.reference.runner.run(self.feeds.reference, sorted(wanted), replaced) | self.chosen
