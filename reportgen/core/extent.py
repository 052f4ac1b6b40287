"""A stretch of a file on disk: a whole model, a member of a bundle or one weight tensor."""

import hashlib
import io
import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from reportgen.errors import damaged

# Mapped pages count as resident memory, so bulk data is read in pieces. A multiple of every element size.
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Extent:
    file: BinaryIO
    start: int
    size: int

    def part(self, offset: int, size: int, what: str) -> "Extent":
        if offset + size > self.size:
            raise damaged(f"{what} ends at byte {offset + size:,}, but there are only {self.size:,}")
        return Extent(self.file, self.start + offset, size)

    def read(self, offset: int = 0, size: int | None = None) -> bytes:
        left = max(self.size - offset, 0)
        if not left:
            return b""
        self.file.seek(self.start + offset)
        return self.file.read(left if size is None else min(size, left))

    def chunks(self) -> Iterator[bytes]:
        for offset in range(0, self.size, CHUNK_BYTES):
            yield self.read(offset, CHUNK_BYTES)

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()

    def mapped(self) -> memoryview:
        whole = mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ)
        return memoryview(whole)[self.start : self.start + self.size]

    def stream(self) -> BinaryIO:
        return io.BufferedReader(_Window(self))


def whole_file(file: BinaryIO) -> Extent:
    return Extent(file, 0, file.seek(0, io.SEEK_END))


class _Window(io.RawIOBase):
    """An extent as a file of its own, for zipfile."""

    def __init__(self, extent: Extent) -> None:
        self._extent = extent
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = (0, self._position, self._extent.size)[whence] + offset
        if position < 0:
            raise OSError("seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._extent.read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
