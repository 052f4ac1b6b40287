"""The row of C and C++ source in the table of containers."""

import io
from collections.abc import Iterator
from functools import partial

from reportgen import limits
from reportgen.containers.allowance import Allowance
from reportgen.containers.arrays.search import SMALLEST_MODEL, Array, Source, may_hold_array
from reportgen.containers.base import MAGIC_BYTES, Container, Entry, Trouble
from reportgen.containers.names import numbered
from reportgen.core.extent import Extent
from reportgen.errors import damaged

_NEEDS_COMPILER = "The array starts like a model, but not all of its elements are numbers that can be read as written."
_SETUP = r"""source = re.sub(rb"(?s)/\*.*?\*/|//[^\n]*|#[^\n]*", b"", file.read())

def array(name, width):
    numbers = re.search(rb"\b%s\s*\[[^;]*\{([^}]*)" % name, source)[1].replace(b",", b" ").split()
    return b"".join((int(number, 0) % 256**width).to_bytes(width, "little") for number in numbers)
"""


class Arrays(Container):
    name = "source"
    title = "C or C++ source file"
    extensions = frozenset({".c", ".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ino"})
    when_empty = "Source code with no array that holds a TFLite model."
    imports = ("import re",)
    setup = _SETUP

    def recognise(self, head: bytes, suffix: str) -> bool:
        return suffix in self.extensions

    def may_hold_models(self, whole: Extent) -> bool:
        # A large file's listing may be remembered, which is quicker still.
        return whole.size > limits.MIB or may_hold_array(whole.read())

    def entries(self, whole: Extent, file_name: str, allowance: Allowance) -> Iterator[Entry | Trouble]:
        limits.check(whole.size, limits.SOURCE_CODE_BYTES, "bytes of source code")
        allowance.decode(whole.size)
        arrays = _arrays(whole, allowance)
        for name, array in zip(numbered([array.name for array in arrays]), arrays, strict=True):
            yield _entry(name, array)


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
