"""The arrays of one source file, as a container's entries."""

import io
from collections.abc import Iterator
from functools import partial

from reportgen.containers.allowance import Allowance
from reportgen.containers.arrays.search import SMALLEST_MODEL, Array, Source, may_hold_array
from reportgen.containers.base import MAGIC_BYTES, Entry, Trouble
from reportgen.containers.names import numbered
from reportgen.core.extent import Extent
from reportgen.errors import damaged

_NEEDS_COMPILER = "The array starts like a model, but not all of its elements are numbers that can be read as written."


def array_entries(whole: Extent, allowance: Allowance) -> Iterator[Entry | Trouble]:
    arrays = _arrays(whole, allowance)
    return map(_entry, numbered([array.name for array in arrays]), arrays)


def _arrays(whole: Extent, allowance: Allowance) -> list[Array]:
    raw = whole.read()
    if not may_hold_array(raw):
        return []
    source = Source(raw, allowance)
    del raw  # it may be hundreds of megabytes
    return source.arrays()


def _entry(name: str, array: Array) -> Entry | Trouble:
    if array.is_cut_short:
        return Trouble(name, str(damaged("the array never ends")), "always")
    if array.needs_compiler:
        return Trouble(name, _NEEDS_COMPILER)
    if len(array.data) < SMALLEST_MODEL:
        return Trouble(name, f"The array starts like a model, but is a placeholder of only {len(array.data)} bytes.")
    code = f"array({array.name.encode()!r}, {array.width})" if array.is_plain else None
    opener = partial(io.BytesIO, array.data)
    return Entry(name, len(array.data), array.data[:MAGIC_BYTES], opener, code, findings=array.findings)
