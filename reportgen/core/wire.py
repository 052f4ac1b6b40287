"""A look into protobuf bytes that have no schema here, or that may break off midway."""

import struct
from collections.abc import Iterator

_VARINT, _LENGTH_DELIMITED, _FIXED_32 = 0, 2, 5
_FIXED_SIZES = {1: 8, _FIXED_32: 4}


def _values(message: bytes, number: int) -> Iterator[bytes | int | float]:
    """Up to the first byte that is no protobuf."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        if tag and tag & 7 in (_VARINT, _LENGTH_DELIMITED):
            value, position = _varint(message, position)
            length = value if tag & 7 == _LENGTH_DELIMITED else 0
            if tag >> 3 == number:
                yield message[position : position + length] if tag & 7 == _LENGTH_DELIMITED else value
            position += length
        else:
            if tag == number << 3 | _FIXED_32 and position + 4 <= len(message):
                yield struct.unpack_from("<f", message, position)[0]
            position += _FIXED_SIZES.get(tag & 7, len(message))


def fields(message: bytes, number: int) -> Iterator[bytes]:
    """Each string or message under this field number."""
    return (value for value in _values(message, number) if isinstance(value, bytes))


def integer(message: bytes, number: int) -> int | None:
    value = next((value for value in _values(message, number) if isinstance(value, int)), None)
    return None if value is None else (value + (1 << 63)) % (1 << 64) - (1 << 63)


def integers(message: bytes, number: int) -> Iterator[int]:
    """A repeated field that is never negative, packed or not."""
    for value in _values(message, number):
        position = 0
        while isinstance(value, bytes) and position < len(value):
            element, position = _varint(value, position)
            yield element
        if isinstance(value, int):
            yield value


def real(message: bytes, number: int) -> float | None:
    return next((value for value in _values(message, number) if isinstance(value, float)), None)


def first(message: bytes, number: int) -> bytes:
    return next(fields(message, number), b"")


def _varint(message: bytes, position: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(message[position : position + 10]):
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, position + count + 1
    return 0, len(message)
