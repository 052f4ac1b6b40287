"""Layers can be compared only between runs of the same samples, so a larger fixed batch is filled with copies."""

from collections.abc import Collection, Mapping

import numpy as np
from msgspec.structs import replace

from reportgen.core.model import NodeAddress
from reportgen.core.record.ports import Port
from reportgen.execute.bench import Bench
from reportgen.execute.slots import Slot
from reportgen.formats.runner import NOTHING, Array, Runner

_SAME_WITHIN = 1e-4


def with_one_batch(bench: Bench) -> Bench | None:
    """Both models take the smaller batch. None unless the larger is a multiple of it."""
    smaller, larger = sorted(bench.batches)
    if smaller == larger:
        return bench
    if larger % smaller:
        return None
    side, runners = bench.batches.index(larger), [bench.reference, bench.model]
    runners[side] = _Repeating(runners[side], {slot.ports[side].index for slot in bench.slots}, larger // smaller)

    def narrowed(at: int, port: Port) -> Port:
        return replace(port, shape=[smaller, *port.shape[1:]]) if at == side and port.shape else port

    slots = [Slot([narrowed(at, port) for at, port in enumerate(slot.ports)]) for slot in bench.slots]
    even = Bench(runners, bench.inputs, slots, bench.samples)
    even.choices = bench.choices
    return even


class _Repeating(Runner):
    def __init__(self, runner: Runner, fed: Collection[int], copies: int) -> None:
        super().__init__(runner.name, runner.graph, runner.inputs, runner.outputs, runner.signature, runner.signatures)
        self._runner, self._fed, self._copies = runner, fed, copies
        self.steps, self.observable = runner.steps, runner.observable

    def run(
        self, feeds: Mapping[int, Array], wanted: Collection[int], replaced: Mapping[int, Array] = NOTHING
    ) -> dict[int, Array]:
        """Leaves out a tensor whose first axis does not hold the copies, as in a time-major one."""
        filled = {index: self._repeated(array) if index in self._fed else array for index, array in feeds.items()}
        values = self._runner.run(filled, wanted, {index: self._repeated(array) for index, array in replaced.items()})
        firsts = {index: self._first_copy(index, array) for index, array in values.items()}
        return {index: array for index, array in firsts.items() if array is not None}

    def _repeated(self, array: Array) -> Array:
        return np.concatenate([array] * self._copies)

    def _first_copy(self, index: int, array: Array) -> Array | None:
        if self.graph.tensors[index].kind == "constant":
            return array
        if not array.ndim or not array.size or len(array) % self._copies or array.dtype.kind not in "fiu":
            return None
        first, *others = np.split(array, self._copies)
        are_same = np.allclose(others, first, _SAME_WITHIN, _SAME_WITHIN, equal_nan=True)
        return first if are_same else None

    def address(self, node: int) -> NodeAddress:
        return self._runner.address(node)

    def can_give(self, tensor: int) -> bool:
        return self._runner.can_give(tensor)

    def close(self) -> None:
        """Whoever opened the runner closes it."""
