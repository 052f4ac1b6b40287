"""What `probe` feeds: zeros, seeded random data or the user's own, for one run or for several."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reportgen.core.record.ports import Port
from reportgen.errors import UsageError
from reportgen.execute.arrays import open_arrays
from reportgen.execute.feeding import Feeding, Feeds, each_batch, wrong_shape
from reportgen.execute.opening import tensor_indices
from reportgen.execute.samples import Samples, array_samples, arrays_for, picture_samples
from reportgen.execute.slots import Slot, fits, make_slot, switch_value, takes_data
from reportgen.execute.units import numpy_type, to_stored
from reportgen.formats.runner import Array, Runner
from reportgen.settings import ModelSettings

Inputs = str | os.PathLike[str] | Mapping[str, ArrayLike]


class ProbeFeeds:
    def __init__(
        self, runner: Runner, inputs: Inputs, shapes: Mapping[str, Sequence[int]], seed: int, stated: ModelSettings
    ) -> None:
        self._runner, self._inputs, self._seed, self._stated = runner, inputs, seed, stated
        self._shapes = {self._input_named(name): shape for name, shape in shapes.items()}
        self.samples = 1
        """Known, like the notes, once the first feeds have been taken."""
        self.notes: Sequence[str] = ()

    def __iter__(self) -> Iterator[Feeds]:
        ports = self._runner.inputs
        switches = {port.index: switch_value(port, port.value) for port in ports if port.value is not None}
        return (switches | feeds for feeds in self._data())

    def _data(self) -> Iterator[Feeds]:
        inputs = self._inputs
        if isinstance(inputs, Mapping):
            yield from self._from_arrays({str(name): np.asarray(array) for name, array in inputs.items()}, "The input")
        elif inputs in ("zeros", "random"):
            generator = np.random.default_rng(self._seed) if inputs == "random" else None
            yield {
                slot.ports[0].index: _generated(slot.ports[0], self._shape(slot), generator) for slot in self._slots()
            }
        elif Path(inputs).is_dir():
            yield from self._batches(self._slots(), picture_samples(Path(inputs), self._slots(), self._stated))
        else:
            with open_arrays(Path(inputs)) as arrays:
                yield from self._from_arrays(arrays, os.fspath(inputs))

    def _slots(self, named: Sequence[str] = ()) -> list[Slot]:
        """A switch is among them only if it is named."""
        ports = [port for port in self._runner.inputs if takes_data(port) or {port.key, port.name} & set(named)]
        return [make_slot([self._runner], [port]) for port in ports]

    def _from_arrays(self, arrays: Mapping[str, Any], origin: str) -> Iterator[Feeds]:
        slots = self._slots(list(arrays))
        given = list(zip((slot.ports[0] for slot in slots), arrays_for(arrays, slots, origin), strict=True))
        if all(fits(array.shape, port.shape) for port, array in given):
            yield {
                port.index: to_stored(port, np.asarray(array), origin, integers_are_stored=True)
                for port, array in given
            }
        else:
            for port, array in given:
                if not array.shape:
                    raise wrong_shape(origin, array.shape, port, port.shape)
            yield from self._batches(slots, array_samples(arrays, slots, origin))

    def _batches(self, slots: list[Slot], samples: Samples) -> Iterator[Feeds]:
        self.samples, self.notes = samples.count, samples.notes
        return each_batch(slots, samples, Feeding(slots, 0, samples, integers_are_stored=True))

    def _input_named(self, name: str) -> int:
        [index] = tensor_indices(self._runner, [name])
        if all(port.index != index for port in self._runner.inputs):
            inputs = ", ".join(f"{port.name} ({port.index})" for port in self._runner.inputs)
            raise UsageError(f"'{name}' is no input of {self._runner.name}. Its inputs are {inputs}.")
        return index

    def _shape(self, slot: Slot) -> list[int]:
        port = slot.ports[0]
        if (shape := self._shapes.get(port.index)) is not None:
            if not fits(shape, port.shape):
                raise wrong_shape("--shape", shape, port, port.shape)
            return list(shape)
        if slot.usual_shape is None:
            raise UsageError(f"The shape of input '{port.name}' is unknown. Give it with --shape.")
        return [1 if size is None else size for size in slot.usual_shape]


def _generated(port: Port, shape: list[int], generator: np.random.Generator | None) -> Array:
    dtype = numpy_type(port)
    if port.role == "size":
        return np.ones(shape, dtype)
    if generator is None or dtype.kind == "S":
        # Real zeros: on a quantized input that is the zero point.
        zero = port.quantization.zero_point[0] if port.quantization and port.quantization.zero_point else 0
        return np.full(shape, b"" if dtype.kind == "S" else zero).astype(dtype)
    if dtype.kind in "fc":
        return generator.uniform(-1, 1, shape).astype(dtype)
    if dtype.kind != "b" and dtype.itemsize <= 2:
        return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, endpoint=True).astype(dtype)
    return generator.integers(0, 2, shape).astype(dtype)  # wider integers are ids, and every table has rows 0 and 1
