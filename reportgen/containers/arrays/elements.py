"""The elements of an array in simplified source, as bytes."""

import re
from collections.abc import Iterator

from reportgen.containers.base import MAGIC_BYTES, by_magic
from reportgen.core.extent import CHUNK_BYTES

TYPE_WORD = (
    rb"(?:(?:un)?signed|char(?:8_t)?|short|int|long|const|u?int\d+(?:_t)?|[us]\d+|std|byte|BYTE"
    rb"|static_cast|U?INT\d+_C)\b"
)
_WRAPPING = re.compile(rb"\b%s|[(){}<>:]" % TYPE_WORD)
_NUMBER = re.compile(rb"\s*+([-+]?)\s*+(0x[0-9a-f]+|0b[01]+|(0[0-7]*)|[1-9]\d{0,19})[ul]{0,3}\s*", re.I)
_SPACE = b" \t\r\n"
_WIDTHS = (1, 2, 4, 8)


class NoNumber(Exception):
    """An element is a macro, an expression or too large."""


def element_width(start: bytes) -> int | None:
    """In bytes, if the elements that this text starts with spell a model. Type names are too varied to go by."""
    elements = start.partition(b";")[0].split(b",", MAGIC_BYTES)
    for width in _WIDTHS:
        try:
            head = b"".join(_encoded(_value(element), width) for element in elements[: MAGIC_BYTES // width])
        except NoNumber:
            continue
        if by_magic(head):
            return width
    return None


class Decoder(dict[bytes, bytes]):
    """Remembers each spelling, since an array of bytes has few."""

    def __init__(self, width: int) -> None:
        self._width = width
        self.is_plain = True
        """Whether Python's `int` has read every element."""

    def __missing__(self, element: bytes) -> bytes:
        try:
            value = int(element, 0)
        except ValueError:
            value, self.is_plain = _value(element), False
        self[element] = _encoded(value, self._width)
        return self[element]

    def decode(self, text: bytes, start: int, end: int) -> bytes:
        return b"".join(map(self._decode_run, _runs(text, start, end)))

    def _decode_run(self, run: bytes) -> bytes:
        if self._width == 1 and (data := _padded_hex(run)):
            return data
        self.clear()
        return b"".join(map(self.__getitem__, run.split(b",")))


def _runs(text: bytes, start: int, end: int) -> Iterator[bytes]:
    """Whole elements, about a chunk at a time."""
    while start < end:
        comma = text.find(b",", start + CHUNK_BYTES, end)
        run = text[start:comma] if comma >= 0 else text[start:end].rstrip().removesuffix(b",")
        if run:
            yield run
        start = comma + 1 if comma >= 0 else end


def _padded_hex(run: bytes) -> bytes | None:
    """What xxd writes, several times as fast."""
    tight = run.translate(None, _SPACE) + b","
    count = len(tight) // 5
    if (tight[0::5], tight[1::5].lower(), tight[4::5]) != (b"0" * count, b"x" * count, b"," * count):
        return None
    digits = bytearray(2 * count)
    digits[0::2], digits[1::2] = tight[2::5], tight[3::5]
    try:
        return bytes.fromhex(digits.decode("ascii"))
    except ValueError:
        return None


def _value(element: bytes) -> int:
    number = _NUMBER.fullmatch(element) or _NUMBER.fullmatch(_WRAPPING.sub(b" ", element).replace(b"'", b"").strip())
    if number is None:
        raise NoNumber
    return int(number[1] + number[2], 8 if number[3] else 0)


def _encoded(value: int, width: int) -> bytes:
    """Little-endian, as every device that runs these models is."""
    try:
        return value.to_bytes(width, "little", signed=value < 0)
    except OverflowError:
        raise NoNumber from None
