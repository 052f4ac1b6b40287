"""How values are spelled, wherever they are shown."""

import json
import os
import re
import struct
from collections.abc import Iterable, Sequence
from typing import Any

UNKNOWN = "unknown"
# Controls, direction overrides and what XML forbids: all would act on a terminal or a page instead of showing.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def decode_name(raw: bytes) -> str:
    return raw.decode("utf-8", "backslashreplace")


def path_text(path: str | os.PathLike[str]) -> str:
    return decode_name(os.fsencode(path))


document_encoding = json.detect_encoding


def decode_document(raw: bytes, errors: str = "backslashreplace") -> str:
    """The text of a file as an editor saved it, with or without a byte-order mark."""
    return raw.decode(document_encoding(raw), errors)


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def first_of_fused(name: str) -> str:
    return name[: name.index(";", 1) + 1] + "…" if ";" in name[1:] else name


def shorten(text: str, length: int) -> str:
    """Keep the end, where names differ. Of a fused op's several names, keep the first."""
    if len(text) > length:
        text = first_of_fused(text)
    return text if len(text) <= length else "…" + text[1 - length :]


def shape_text(shape: Sequence[int | None] | None) -> str:
    if shape is None:
        return "unknown rank"
    return "[" + ", ".join(["?" if size is None else str(size) for size in shape]) + "]"


def compact_shape(shape: Sequence[int | None] | None) -> str:
    if shape is None:
        return "?"
    return "×".join(["?" if size is None else str(size) for size in shape]) or "scalar"


def float32_text(value: float) -> str:
    """The fewest digits that give the same float32 back."""
    try:
        stored = struct.pack("f", value)
        for digits in (6, 7, 8):
            text = f"{value:.{digits}g}"
            if struct.pack("f", float(text)) == stored:
                return repr(float(text))
    except OverflowError:
        return repr(value)
    return repr(float(f"{value:.9g}"))


def value_text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return float32_text(value)
    if isinstance(value, list):
        return "[" + ", ".join(map(value_text, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {value_text(item)}" for key, item in value.items()) + "}"
    return "?" if value is None else str(value)


def count_text(count: int | None) -> str:
    return UNKNOWN if count is None else f"{count:,}"


def rounded_count(count: float | None) -> str:
    return _with_unit(count, 1000, ("", "K", "M", "G", "T"))


def size_text(size: float | None) -> str:
    return _with_unit(size, 1024, ("B", "KiB", "MiB", "GiB", "TiB"))


def _with_unit(amount: float | None, step: int, units: Sequence[str]) -> str:
    if amount is None:
        return UNKNOWN
    power = 0
    while abs(amount) >= 999.5 and power < len(units) - 1:
        amount /= step
        power += 1
    return f"{amount:.3g} {units[power]}".strip()


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def some_of(names: Iterable[str], shown: int = 4) -> str:
    names = list(names)
    rest = len(names) - shown
    return ", ".join(shorten(name, 80) for name in names[:shown]) + (f" and {rest:,} more" if rest > 0 else "")


def version_key(version: str | None) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d{1,9}", version or ""))
