"""Two models, fed the same samples."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.execute.choices import Choices
from reportgen.execute.feeding import Feeding, Feeds, require_finite, rows_of, usual_batch
from reportgen.execute.ports import PortPair
from reportgen.execute.rounds import Values
from reportgen.execute.samples import Samples
from reportgen.execute.slots import Slot, switch_value
from reportgen.execute.units import to_real
from reportgen.formats.runner import Array, Runner

_LARGEST_FLOAT = float(np.finfo(np.float32).max)


class Both(NamedTuple):
    reference: dict[int, Array]
    model: dict[int, Array]


class Bench:
    """A round is the fewest samples that fill whole batches of both models."""

    def __init__(
        self, runners: Sequence[Runner], inputs: Sequence[PortPair], slots: Sequence[Slot], samples: Samples
    ) -> None:
        self.reference, self.model = runners
        self.inputs, self.slots, self.samples = inputs, slots, samples
        self.choices = Choices()
        self._switches = [_switches(runner, inputs, side) for side, runner in enumerate(runners)]
        self._feedings = [Feeding(slots, side, samples) for side in range(len(runners))]
        fixed = [feeding.fixed_batch for feeding in self._feedings]
        self.batches = [batch or max(filter(None, fixed), default=usual_batch(slots)) for batch in fixed]
        self.round_size = math.lcm(*self.batches)
        self.rounds = math.ceil(samples.count / self.round_size)

    @property
    def class_names(self) -> list[str]:
        return self.model.class_names or self.reference.class_names

    def rows(self, number: int) -> list[int]:
        """The samples of a round, without those that only fill it up."""
        return list(range(number * self.round_size, min((number + 1) * self.round_size, self.samples.count)))

    def progress(self, number: int) -> str:
        return f"{self.rows(number)[-1] + 1:,} of {self.samples.count:,} samples"

    def feeds(self, number: int) -> Both:
        """For models of one batch size, where a round is one run of each."""
        return Both(*(runs[0] for runs in self.runs(number)))

    def chosen(self, feeds: Feeds) -> dict[int, Array]:
        """What the reference takes over from the model, for a run with these feeds of the model."""
        return self.choices.chosen(self.reference, self.model, [feeds])

    def outputs(self, number: int) -> Both:
        """Real values."""
        expected, actual = self.choices.run(self.reference, self.model, self.runs(number))
        count = len(self.rows(number))
        return Both(self._real(0, expected, count), self._real(1, actual, count))

    def runs(self, number: int) -> list[list[Feeds]]:
        """Those of the reference, and those of the model."""
        columns = [column[rows_of(number, self.round_size, self.samples.count)] for column in self.samples.columns]
        require_finite(columns, self.samples)
        return [
            [
                switches | feeding.feeds([column[start : start + batch] for column in columns])
                for start in range(0, self.round_size, batch)
            ]
            for feeding, batch, switches in zip(self._feedings, self.batches, self._switches, strict=True)
        ]

    def _real(self, side: int, values: Values, count: int) -> dict[int, Array]:
        outputs, settings = {}, {pair[:2][side].index for pair in self.choices.settings}
        for port in (self.reference, self.model)[side].outputs:
            real = to_real(port, np.atleast_1d(values.get(port.index, np.empty(0))), np.float64)
            if port.index in settings and real.dtype.kind == "f":  # the converter stores no infinity
                real = np.clip(real, -_LARGEST_FLOAT, _LARGEST_FLOAT)
            per_sample, rest = divmod(len(real), self.round_size)
            outputs[port.index] = real if rest else real[: count * per_sample]
        return outputs


def _switches(runner: Runner, inputs: Sequence[PortPair], side: int) -> Feeds:
    """A converter may keep a switch as a plain input. Only the graph's record then knows its value."""
    values = {port.index: port.value for port in runner.inputs}
    for pair in inputs:
        values[pair[:2][side].index] = switch_of(pair)
    return {
        port.index: switch_value(port, values[port.index]) for port in runner.inputs if values[port.index] is not None
    }


def switch_of(pair: PortPair) -> object:
    return pair.model.value if pair.reference.value is None else pair.reference.value
