"""Files for zipfile and tarfile to read from."""

import gzip
import io
from typing import IO, BinaryIO, cast

from reportgen import limits
from reportgen.containers.allowance import Allowance
from reportgen.core.extent import CHUNK_BYTES, Extent
from reportgen.core.source import HEAD_BYTES

# Enough to read a member's head, and then the member from its start.
_LOOK_BACK = 2 * HEAD_BYTES


class Guarded:
    """Those libraries read a header in one piece, however large it claims to be."""

    def __init__(self, file: IO[bytes], size: int | None, most: int) -> None:
        self._file, self._size, self._most = file, size, most
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            if self._size is None:
                raise ValueError("a header's size is negative")
            size = max(self._size - self.tell(), 0)
        limits.check(size, self._most, "bytes of directory in one piece")
        return self._file.read(size)


def guarded(file: IO[bytes], size: int | None, most: int) -> BinaryIO:
    return cast(BinaryIO, Guarded(file, size, most))


class Inflated(io.BufferedIOBase):
    """Gzip data as a file. Unlike GzipFile's, a short step back does not start again from the beginning."""

    def __init__(self, packed: Extent, allowance: Allowance) -> None:
        self._source = gzip.GzipFile(fileobj=packed.stream(), mode="rb")
        self._allowance = allowance
        self._window = b""
        self._window_start = self._position = 0

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if offset < 0 or whence != io.SEEK_SET:
            raise ValueError("seek outside the data")
        self._position = offset
        return offset

    def read(self, size: int | None = -1) -> bytes:
        assert size is not None and size >= 0, "there is no telling how much is left"
        if self._position < self._window_start:
            self._window, self._window_start = b"", self._source.seek(0)
        while self._window_start + len(self._window) < self._position + size and self._advance():
            pass
        start = self._position - self._window_start
        data = self._window[start : start + size]
        self._position += len(data)
        return data

    def _advance(self) -> bool:
        more = self._source.read(CHUNK_BYTES)
        self._allowance.decode(len(more))
        dropped = min(max(self._position - _LOOK_BACK - self._window_start, 0), len(self._window))
        self._window = self._window[dropped:] + more
        self._window_start += dropped
        return bool(more)
