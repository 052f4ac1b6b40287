"""How much work one file may cause, with all that is nested in it."""

from concurrent.futures import CancelledError
from threading import Event

from reportgen import limits
from reportgen.core.zips import most_inflated, most_written
from reportgen.errors import ModelError

# In the time that one of these takes, this many bytes could be hashed.
_EFFORT_OF_ENTRY = 16_000
_EFFORT_OF_DECODED_BYTE = 4


class Bomb(ModelError):
    """The whole file is refused, whichever of its members went past the limit."""


class Allowance:
    def __init__(self, size: int, stop: Event | None = None) -> None:
        self._size = size
        self._stop = stop or Event()
        self._entries = self._models = self._read = self._written = 0
        self.effort = 0
        """In bytes that could have been hashed instead."""

    def count_entry(self) -> None:
        self._entries += 1
        self.effort += _EFFORT_OF_ENTRY
        self._check(self._entries, limits.ARCHIVE_MEMBERS, "members")

    def count_model(self) -> None:
        self._models += 1
        self._check(self._models, limits.ARCHIVE_MODELS, "models")

    def read(self, size: int) -> None:
        """Also for bytes that are stored as they are, since many members can point at the same ones."""
        self._read += size
        self._check(self._read, most_inflated(self._size), "bytes once unpacked")

    def decode(self, size: int) -> None:
        self.effort += size * _EFFORT_OF_DECODED_BYTE
        self.read(size)

    def write(self, size: int) -> None:
        self._written += size
        self.effort += size * _EFFORT_OF_DECODED_BYTE
        self._check(self._written, most_written(self._size), "bytes once unpacked")

    def release(self, size: int) -> None:
        """Something written is gone again."""
        self._written -= size

    def _check(self, count: int, limit: int, what: str) -> None:
        if self._stop.is_set():
            raise CancelledError
        if count > limit:
            raise Bomb(f"It has at least {count:,} {what}, over reportgen's limit of {limit:,}.")
