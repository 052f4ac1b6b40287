"""Samples in real units: from arrays, from pictures, or made up."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from reportgen.core.record.verification import SampleKind
from reportgen.core.text import shape_text, some_of
from reportgen.errors import UsageError
from reportgen.execute.arrays import ONLY_ARRAY, Rows, open_arrays
from reportgen.execute.slots import Slot, plain_name, plain_names
from reportgen.execute.units import holds_reals, numpy_type
from reportgen.formats.runner import Array
from reportgen.settings import ModelSettings

RANDOM_RUNS = 16
_OPEN_SIZE = 64
_DEVIATIONS_TO_AN_END = 4
_SIGNED_SHARE = 0.1
_RANDOM_NOTE = (
    "No samples were given, so these are seeded random ones. "
    "They show a wrong conversion, but cannot judge a calibration. Give real samples for that."
)

_Named = TypeVar("_Named")


@dataclass(frozen=True)
class Samples:
    kind: SampleKind
    origin: str
    """For messages. It may be a local path."""
    columns: Sequence[Rows]
    """One for each slot."""
    notes: Sequence[str] = ()
    files: Sequence[Path] = field(default_factory=list)
    """Of pictures."""
    are_fitted_to_model: bool = False
    rescaled: "Samples | None" = None
    """Where they are fitted to the model: the same pictures, at the other usual scale."""

    @property
    def count(self) -> int:
        return self.columns[0].shape[0] if self.columns else 1


@contextmanager
def open_samples(slots: Sequence[Slot], stated: ModelSettings) -> Iterator[Samples]:
    """From `stated.data`. Without that, seeded random ones."""
    if stated.data is None:
        yield random_samples(slots)
    elif stated.data.is_dir():
        yield picture_samples(stated.data, slots, stated)
    else:
        with open_arrays(stated.data) as arrays:
            yield array_samples(arrays, slots, str(stated.data))


def picture_samples(folder: Path, slots: Sequence[Slot], stated: ModelSettings) -> Samples:
    from reportgen.execute.pictures import Pictures

    if len(slots) != 1:
        raise UsageError(f"{folder} can feed one input, but the model has {len(slots)}. Use a .npz file.")
    pictures = Pictures(folder, slots[0], stated)

    def samples(one: Pictures, rescaled: Samples | None = None) -> Samples:
        return Samples("pictures", str(folder), [one], [one.note], one.files, one.is_fitted_to_model, rescaled)

    rescaled = pictures.rescaled()
    return samples(pictures, samples(rescaled) if rescaled else None)


def array_samples(arrays: Mapping[str, Rows], slots: Sequence[Slot], origin: str) -> Samples:
    columns = arrays_for(arrays, slots, origin)
    counts = {column.shape[0] if column.shape else 0 for column in columns}
    if len(counts) > 1 or 0 in counts:
        shapes = ", ".join(shape_text(column.shape) for column in columns)
        problem = "differ in their number of samples" if len(counts) > 1 else "hold no sample"
        raise UsageError(f"The arrays of {origin} {problem}: {shapes}. The first axis counts the samples.")
    unused = [name for name, array in arrays.items() if not any(array is column for column in columns)]
    notes = [f"These arrays match no input, and were not used: {some_of(unused)}."] if unused else []
    return Samples("arrays", origin, columns, notes)


def arrays_for(arrays: Mapping[str, _Named], slots: Sequence[Slot], origin: str) -> list[_Named]:
    """One for each slot, found under its key, name or index."""
    if len(arrays) == len(slots) == 1:
        return list(arrays.values())
    if ONLY_ARRAY in arrays:
        raise UsageError(f"{origin} holds one array, but the model has {len(slots)} inputs. Use a .npz file.")
    if len(arrays) == len(slots) and all(re.fullmatch(r"arr_\d+", name) for name in arrays):
        return list(arrays.values())  # as numpy.savez names what it is given in order
    names = [_name_for(slot, list(arrays)) for slot in slots]
    if missing := [slot.name for slot, name in zip(slots, names, strict=True) if name is None]:
        raise UsageError(
            f"{origin} has no array for {', '.join(missing)}, only {some_of(arrays) or 'none'}. "
            "Save each under its name, key or index."
        )
    return [arrays[name] for name in names if name is not None]


def _name_for(slot: Slot, names: list[str]) -> str | None:
    for port in slot.ports:
        exact = [name for name in names if name in (port.key, port.name)]
        if found := exact or [name for name in names if plain_name(name) in plain_names(port)]:
            return found[0]
    return next((name for name in names if name == str(slot.ports[0].index)), None)


def random_samples(slots: Sequence[Slot]) -> Samples:
    shapes = [_shape_to_make_up(slot) for slot in slots]
    batches = {shape[0] if len(shape) > 1 else None for shape in shapes}
    if len(batches) == 1 and (batch := batches.pop()):
        shapes = [[RANDOM_RUNS * batch, *shape[1:]] for shape in shapes]
    else:
        shapes = [[RANDOM_RUNS, *shape] for shape in shapes]
    columns = [_Random(slot, tuple(shape), seed) for seed, (slot, shape) in enumerate(zip(slots, shapes, strict=True))]
    texts = [f"Input {slot.name} takes text, and was fed empty strings." for slot in slots if _takes_text(slot)]
    return Samples("random", "The random input", columns, [_RANDOM_NOTE, *texts])


def _takes_text(slot: Slot) -> bool:
    return slot.ports[0].dtype == "string"


def _shape_to_make_up(slot: Slot) -> list[int]:
    if slot.usual_shape is None:
        raise UsageError(f"The shape of input '{slot.name}' is unknown, so none can be made up. Give samples.")
    return [(_OPEN_SIZE if axis else 1) if size is None else size for axis, size in enumerate(slot.usual_shape)]


@dataclass(frozen=True)
class _Random:
    slot: Slot
    shape: tuple[int, ...]
    seed: int

    def __getitem__(self, rows: list[int]) -> Array:
        return np.stack([self._sample(np.random.default_rng([self.seed, row])) for row in rows])

    def _sample(self, generator: np.random.Generator) -> Array:
        port, shape = self.slot.ports[0], self.shape[1:]
        dtype = numpy_type(port)
        if _takes_text(self.slot):
            return np.full(shape, b"")
        if any(one.role == "size" for one in self.slot.ports):
            return np.ones(shape, dtype)
        if all(map(holds_reals, self.slot.ports)) or dtype.kind == "c":
            # Values that fill a calibrated range evenly are far wilder than real ones, and clip in every layer.
            low, high = self._range()
            is_signed = min(-low, high) > _SIGNED_SHARE * (high - low)
            centre = 0 if is_signed else (low + high) / 2
            values = generator.normal(centre, min(centre - low, high - centre) / _DEVIATIONS_TO_AN_END, shape)
            return np.clip(values, low, high).astype(np.float32)
        is_byte = dtype.kind != "b" and dtype.itemsize == 1
        lowest, count = (np.iinfo(dtype).min, 256) if is_byte else (0, self.slot.ids)
        return generator.integers(lowest, lowest + count, shape).astype(dtype)

    def _range(self) -> tuple[float, float]:
        grid, metadata = self.slot.grid, self.slot.metadata
        if grid:
            return grid.low, grid.high
        if metadata and metadata.std[0] > 0:
            return -metadata.mean[0] / metadata.std[0], (255 - metadata.mean[0]) / metadata.std[0]
        return -1, 1
