"""Tables of a flatbuffer, with the bounds checks that generated bindings lack and at a fraction of their cost."""

import struct
from collections.abc import Iterator
from typing import Any

from reportgen import limits
from reportgen.core.text import decode_name
from reportgen.errors import damaged

_SCALARS = {code: struct.Struct(f"<{code}") for code in "bBiIqQfH?"}
_signed = _SCALARS["i"].unpack_from
_unsigned = _SCALARS["I"].unpack_from
_ABSENT_FIELDS = (0,) * 16


class Flatbuffer:
    """Reads past the end raise struct.error."""

    def __init__(self, data: memoryview | bytes) -> None:
        self.data = data
        self.layouts: dict[int, tuple[int, tuple[int, ...]]] = {}
        # Tables may share data, so a small file could otherwise unfold without bound.
        self._allowance = 4 * len(data) + 16 * limits.MIB

    def root(self) -> "Table":
        return Table(self, _unsigned(self.data, 0)[0])

    def spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise damaged("its tables refer to the same bytes over and over")


class Table:
    """Fields go by their position in the schema, which only ever grows at the end."""

    __slots__ = ("buffer", "fields", "inline_size", "position")

    def __init__(self, buffer: Flatbuffer, position: int) -> None:
        self.buffer = buffer
        self.position = position
        vtable = position - _signed(buffer.data, position)[0]
        layout = buffer.layouts.get(vtable)
        if layout is None:
            if vtable < 0:
                raise struct.error
            length, inline_size = struct.unpack_from("<HH", buffer.data, vtable)
            fields = struct.unpack_from(f"<{min(max(length - 4, 0) // 2, 64)}H", buffer.data, vtable + 4)
            layout = buffer.layouts[vtable] = inline_size, fields + _ABSENT_FIELDS
        self.inline_size, self.fields = layout

    def scalar(self, field: int, code: str, default: int = 0) -> int:
        offset = self.fields[field]
        return int(_SCALARS[code].unpack_from(self.buffer.data, self.position + offset)[0]) if offset else default

    def real(self, field: int) -> float:
        offset = self.fields[field]
        return float(_SCALARS["f"].unpack_from(self.buffer.data, self.position + offset)[0]) if offset else 0.0

    def table(self, field: int) -> "Table | None":
        if not (offset := self.fields[field]):
            return None
        position = self.position + offset
        return Table(self.buffer, position + _unsigned(self.buffer.data, position)[0])

    def span(self, field: int) -> tuple[int, int]:
        """Where a vector's elements start, and how many it claims."""
        if not (offset := self.fields[field]):
            return 0, 0
        data = self.buffer.data
        position = self.position + offset
        position += _unsigned(data, position)[0]
        return position + 4, _unsigned(data, position)[0]

    def numbers(self, field: int, code: str) -> list[Any]:
        if not self.fields[field]:
            return []
        start, count = self.span(field)
        values = struct.unpack_from(f"<{count}{code}", self.buffer.data, start)
        self.buffer.spend(count * 4)
        return list(values)

    def text(self, field: int) -> str:
        start, count = self.span(field)
        raw = struct.unpack_from(f"{count}s", self.buffer.data, start)[0]
        self.buffer.spend(count)
        return decode_name(raw)

    def count(self, field: int) -> int:
        start, count = self.span(field)
        if start + 4 * count > len(self.buffer.data):
            raise struct.error
        return count

    def tables(self, field: int) -> Iterator["Table"]:
        start = self.span(field)[0]
        for index, offset in enumerate(self.numbers(field, "I")):
            yield Table(self.buffer, start + 4 * index + offset)

    def table_at(self, field: int, index: int) -> "Table":
        position = self.span(field)[0] + 4 * index
        return Table(self.buffer, position + _unsigned(self.buffer.data, position)[0])
