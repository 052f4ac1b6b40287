"""In a single file, a record points to the rows of per-channel scales in its page's data, and does not repeat them.

They are digits that hardly pack, and a tenth of such a file. start.js puts them back too.
"""

import re
from array import array

import msgspec

from reportgen.errors import ModelError

# In a record's text, a string's quotes and every "<" are escaped. So neither of these can be part of a name.
_ROW = re.compile(rb'(\{"scale":)(\[[-+.,e\d]+\])')
_POINTER = re.compile(rb"<(\d{1,9})>")


class _PageData(msgspec.Struct):
    scales: list[str] = []


def has_pointers(record: bytes) -> bool:
    return _POINTER.search(record) is not None


def with_pointers(record: bytes, data: bytes) -> bytes:
    """Only a row that comes back byte for byte is replaced."""
    pointers = {row: b"<%d>" % number for number, row in enumerate(_rows(data))}
    return _ROW.sub(lambda row: row[1] + pointers.get(row[2], row[2]), record) if pointers else record


def with_rows(record: bytes, data: bytes) -> bytes:
    try:
        rows = _rows(data)
        return _POINTER.sub(lambda pointer: rows[int(pointer[1])], record)
    except (IndexError, ValueError) as error:
        raise ModelError("A record's scales are damaged.") from error


def _rows(data: bytes) -> list[bytes]:
    """As a record has them: the exact value of each float32."""
    texts = msgspec.json.decode(data, type=_PageData).scales
    return [msgspec.json.encode(array("f", map(float, text.split(", "))).tolist()) for text in texts]
