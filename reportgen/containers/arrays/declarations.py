"""What simplified source says of an array, apart from its elements."""

import re
from typing import NamedTuple

_LOOK_BACK = 2000
_DIRECTIVE = re.compile(rb"#[^\n]*")
_ATTRIBUTE = re.compile(rb"\[\[[^\]]*\]\]")
_ARRAY = re.compile(rb"\b([A-Za-z_]\w*+)\s*+\[([^\]]*+)\]")
_CALL = re.compile(rb"\b\w++\s*+\((?:[^()]|\([^()]*\))*+\)")
_WORD = re.compile(rb"\b[A-Za-z_]\w*")
_KEYWORD = re.compile(rb"const|constexpr|static|inline|extern|volatile|auto|unsigned|char|std|string(_view)?|u8|\w+_t")
_LENGTH = re.compile(
    rb"(?:len|length|size)(?:_bytes)?\b\s*+=?\s*+\(?(\d{1,12}|0x[0-9a-f]{1,10})[ul]*+\)?[ \t\r]*+[;\n]"
)
_LONGEST_NAME = 200
UNNAMED = "array"


class Declaration(NamedTuple):
    name: str
    elements: int | None = None
    """How many, if a number stands in its brackets."""


def declaration_before(text: bytes, start: int) -> Declaration:
    before = _DIRECTIVE.sub(b"", text[max(start - _LOOK_BACK, 0) : start]).rstrip(b"{ \t\r\n")
    statement = _ATTRIBUTE.sub(b"", re.split(rb"[;{}]", before)[-1])
    declared = statement.rpartition(b"=")[0] or statement
    if arrays := _ARRAY.findall(declared):
        name, count = arrays[-1]
        return Declaration(name.decode(), _number(count.strip().rstrip(b"uUlL")))
    # As in `std::array<uint8_t, 8> name ALIGNED` or `const char* name`.
    after_type = re.split(rb"[>*]", _CALL.sub(b"", declared))[-1]
    words = [word.decode() for word in _WORD.findall(after_type) if not _KEYWORD.fullmatch(word)]
    not_macros = [word for word in words if not word.isupper()]
    return Declaration(not_macros[-1] if not_macros else words[0] if words else UNNAMED)


def stated_lengths(text: bytes) -> dict[str, int | None]:
    """From constants such as `model_len`, by the array's name in lower case. None where they disagree."""
    lengths: dict[str, int | None] = {}
    text = text.lower()
    for constant in _LENGTH.finditer(text):
        before = text[max(constant.start() - _LONGEST_NAME, 0) : constant.start()]
        key, length = re.split(rb"\W", before)[-1].removesuffix(b"_").decode(), _number(constant[1])
        lengths[key] = length if lengths.get(key, length) == length else None
    return lengths


def _number(digits: bytes) -> int | None:
    try:
        return int(digits, 0)
    except ValueError:
        return None
