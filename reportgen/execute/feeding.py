"""How samples go into one model: one at a time, or in its fixed batch."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.core.record.ports import Port
from reportgen.core.text import shape_text
from reportgen.errors import UsageError
from reportgen.execute.samples import Samples, open_samples
from reportgen.execute.slots import Slot, fits
from reportgen.execute.units import to_stored
from reportgen.formats.runner import Array
from reportgen.settings import ModelSettings

Feeds = dict[int, Array]


class Feeding:
    def __init__(self, slots: Sequence[Slot], side: int, samples: Samples, integers_are_stored: bool = False) -> None:
        """`side` picks the model's own port in each slot. Raises UsageError for samples of another shape."""
        self._ports = [slot.ports[side] for slot in slots]
        self._origin, self._integers_are_stored = samples.origin, integers_are_stored
        self._is_row: list[bool] = []
        """Whether a sample is one row of the input's batch. Otherwise it is the whole input."""
        batches = set()
        for slot, port, column in zip(slots, self._ports, samples.columns, strict=True):
            declared = slot.shape if port.shape is None else port.shape
            self._is_row.append(declared != [] and fits(column.shape[1:], declared and declared[1:]))
            if not self._is_row[-1] and not fits(column.shape[1:], declared):
                raise wrong_shape(samples.origin, column.shape, port, declared)
            batches.add((declared[0] if declared else None) if self._is_row[-1] else 1)
        fixed = {batch for batch in batches if batch}
        if len(fixed) > 1:
            raise UsageError(
                f"The inputs differ in their first axis, so the samples of {self._origin} cannot be batched. "
                "Give each sample the whole shape of its input."
            )
        self.fixed_batch = fixed.pop() if fixed else None

    def feeds(self, samples: Sequence[Array]) -> Feeds:
        """For one run, from a batch of each column."""
        return {
            port.index: to_stored(
                port, rows if is_row else rows[0, ...], self._origin, integers_are_stored=self._integers_are_stored
            )
            for port, rows, is_row in zip(self._ports, samples, self._is_row, strict=True)
        }


def wrong_shape(origin: str, shape: Sequence[int], port: Port, declared: Sequence[int | None] | None) -> UsageError:
    hint = " Add the batch axis." if declared is not None and len(declared) == len(shape) + 1 else ""
    return UsageError(
        f"{origin} has shape {shape_text(shape)}, but input '{port.name}' takes {shape_text(declared)}.{hint}"
    )


def usual_batch(slots: Sequence[Slot]) -> int:
    """For models that leave it open. Some graphs then work with one size only, which their record suggests."""
    return max((shape[0] or 1 for slot in slots if (shape := slot.usual_shape)), default=1)


def rows_of(number: int, size: int, count: int) -> list[int]:
    """The samples of one batch. The last batch is filled up with the first samples."""
    return [row % count for row in range(number * size, (number + 1) * size)]


def each_batch(slots: Sequence[Slot], samples: Samples, feeding: Feeding) -> Iterator[Feeds]:
    size = feeding.fixed_batch or usual_batch(slots)
    for number in range(math.ceil(samples.count / size)):
        yield feeding.feeds([column[rows_of(number, size, samples.count)] for column in samples.columns])


def feeds_for(ports: Sequence[Port], stated: ModelSettings) -> Iterator[Feeds]:
    """The samples of `stated.data` as these inputs take them, by `Port.index`, for one run after another."""
    slots = [Slot([port]) for port in ports]
    with open_samples(slots, stated) as samples:
        for feeds in each_batch(slots, samples, Feeding(slots, 0, samples)):
            require_finite(list(feeds.values()), samples)
            yield feeds


def require_finite(arrays: Sequence[Array], samples: Samples) -> None:
    if any(array.dtype.kind in "fc" and not np.isfinite(array).all() for array in arrays):
        raise UsageError(f"{samples.origin} holds NaN or infinity. Leave those samples out.")
