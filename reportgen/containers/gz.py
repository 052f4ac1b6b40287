"""One file, packed by gzip."""

import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, cast

from reportgen.containers.allowance import Allowance
from reportgen.containers.base import MAGIC_BYTES, Container, Entry, Trouble
from reportgen.containers.names import plain_name
from reportgen.containers.streams import Inflated
from reportgen.core.extent import Extent
from reportgen.core.source import HEAD_BYTES
from reportgen.core.text import path_text


class Gzip(Container):
    name = "gzip"
    title = "gzip file"
    extensions = frozenset({".gz"})
    when_empty = "A gzip file with no model in it."
    imports = ("import gzip",)

    def recognise(self, head: bytes, suffix: str) -> bool:
        return is_gzip(head)

    def entries(self, whole: Extent, file_name: str, allowance: Allowance) -> Iterator[Entry | Trouble]:
        """Not under the name in its header, which may be an old one, or a path."""

        def open_entry() -> IO[bytes]:
            return cast(IO[bytes], Inflated(whole, allowance))

        head = inflated_head(whole.read(0, HEAD_BYTES), MAGIC_BYTES)
        name = plain_name(PurePosixPath(path_text(file_name)).stem)
        yield Entry(name, None, head, open_entry, "gzip.decompress(file.read())")


def is_gzip(head: bytes) -> bool:
    return head.startswith(b"\x1f\x8b")


def inflated_head(head: bytes, size: int) -> bytes:
    """Empty if it is damaged."""
    try:
        return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(head, size)
    except zlib.error:
        return b""
