"""The row of C and C++ source in the table of containers. Its patterns are compiled only when there is source."""

from collections.abc import Iterator

from reportgen import limits
from reportgen.containers.allowance import Allowance
from reportgen.containers.base import Container, Entry, Trouble
from reportgen.core.extent import Extent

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
        from reportgen.containers.arrays.search import may_hold_array

        # A large file's listing may be remembered, which is quicker still.
        return whole.size > limits.MIB or may_hold_array(whole.read())

    def entries(self, whole: Extent, file_name: str, allowance: Allowance) -> Iterator[Entry | Trouble]:
        from reportgen.containers.arrays.entries import array_entries

        limits.check(whole.size, limits.SOURCE_CODE_BYTES, "bytes of source code")
        allowance.decode(whole.size)
        return array_entries(whole, allowance)
