"""Find the models in one source file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from reportgen import limits
from reportgen.containers.allowance import Allowance
from reportgen.containers.arrays.declarations import UNNAMED, Declaration, declaration_before, stated_lengths
from reportgen.containers.arrays.elements import TYPE_WORD, Decoder, NoNumber, element_width
from reportgen.containers.arrays.text import (
    CHARACTER,
    COMMENT,
    as_utf8,
    literal_condition,
    pieces,
    simplified,
    without_dead_code,
)
from reportgen.containers.base import MAGIC_BYTES, by_magic
from reportgen.core.model import Finding
from reportgen.errors import ModelError

SMALLEST_MODEL = 96
_CAST = rb"%s\s*+[({<:']" % TYPE_WORD
# Each takes all that it looks at, so no text is scanned twice.
_RAW_LIST = re.compile(
    rb"\{(?=\s*+(?:[-+(\d'/#\\]|%s))(?:[^{};/#']{1,32}+|%s|\#[^\n]*+|%s|'|\{[^{};]{0,20}+\}){0,200}+"
    % (_CAST, COMMENT, CHARACTER),
    re.S,
)
# A zero, which ends the offset of a model's root, and then the first letter of its mark.
_RAW_STRING = re.compile(
    rb'\\(?:x0++|0{1,3}+)(?:"(?:\s|u8|//[^\n]{0,200}+|/\*.{0,200}?\*/|\\){0,999}+"|\\\r?\n){0,9}+(?:T|\\x0*54|\\124)'
)
# Its first letter in any base, or a number that is wide enough to hold two.
_MAY_SPELL_MARK = re.compile(rb"54|84|124|'T|\d'\d|\d{5}")
_BARE_LIST = re.compile(rb"(?:\s++|%s)*+\d" % COMMENT, re.S)
_START = re.compile(rb'\{(?=(?:\s++|#[^\n]*+)*+(?:[-+(\d]|%s))|"[0-9a-f]*+"(?:\s++|u8|#[^\n]*+|"[0-9a-f]*+")*+' % _CAST)
_BRACE = re.compile(rb"[{}]")
_DEFINITION = re.compile(rb"#define (\w+)([^\n]*)")
_SIMPLE_CONDITION = re.compile(rb"(!?)\s*(defined\b)?[\s(]*(\w+)[\s)]*")
_HEAD_TEXT = 8192
_GUESSED = (
    "Preprocessor conditions decide which elements the array has. They were guessed from the macros that this "
    "file defines, so a compiler may get other bytes."
)


@dataclass
class Array:
    name: str
    data: bytes = b""
    width: int = 1
    is_plain: bool = False
    """Whether it is a list of numbers that a regular expression finds by its name."""
    findings: list[Finding] = field(default_factory=list)
    is_cut_short: bool = False
    needs_compiler: bool = False


def may_hold_array(raw: bytes) -> bool:
    """Quick, and may mistake a comment for code."""
    text = as_utf8(raw)
    if _RAW_STRING.search(text):
        return True
    if _BARE_LIST.match(text):
        text = b"{" + text[:_HEAD_TEXT]
    starts = (start for start in _RAW_LIST.findall(text) if start.count(b",") >= MAGIC_BYTES - 1)
    likely = filter(_MAY_SPELL_MARK.search, starts)
    return any(element_width(_chosen(simplified(start[1:]), {})[0]) for start in likely)


class Source:
    def __init__(self, raw: bytes, allowance: Allowance) -> None:
        self._allowance = allowance
        text = as_utf8(raw)
        if _BARE_LIST.match(text):  # for another file to include between its braces
            text = b"%s[] = {%s\n};" % (UNNAMED.encode(), text)
        simple = simplified(text)
        self._text = without_dead_code(simple)
        self._is_plain = self._text is simple and raw.endswith(text) and not re.search(rb"\\\r?\n", text)
        self._outside: list[bytes] = []

    def arrays(self) -> list[Array]:
        found = list(islice(self._search(), limits.BUNDLE_MEMBERS + 1))
        if len(found) > limits.BUNDLE_MEMBERS:
            raise ModelError(f"It has more arrays of models than reportgen's limit of {limits.BUNDLE_MEMBERS:,}.")
        lengths = stated_lengths(b";".join(self._outside))
        for array, count in found:
            self._fit(array, count, lengths.get(array.name.lower()))
        return [array for array, _ in found]

    def _search(self) -> Iterator[tuple[Array, int | None]]:
        text, position, last_end = self._text, 0, 0
        while start := _START.search(text, position):
            position = start.end()
            is_list = start[0] == b"{"
            width = self._list_width(position) if is_list else self._string_width(start)
            if width is None:
                continue
            declared = declaration_before(text, start.start())
            array = Array(declared.name, width=width)
            try:
                if is_list:
                    position = _closing_brace(text, start.end())
                    self._read_list(array, start.end(), position)
                else:
                    declared = self._read_string(array, start, declared)
            except NoNumber:
                array.needs_compiler = True
            array.is_cut_short = position == len(text)
            self._outside.append(text[last_end : start.start()])
            last_end = position
            yield array, declared.elements
        self._outside.append(text[last_end:])

    @cached_property
    def _macros(self) -> dict[bytes, bytes]:
        return dict(_DEFINITION.findall(self._text))

    def _list_width(self, start: int) -> int | None:
        head = self._text[start : start + _HEAD_TEXT].partition(b";")[0]
        # Each element may have braces of its own. Stopping there keeps a table of many rows from being read many times.
        head = b"{".join(head.split(b"{", MAGIC_BYTES + 1)[: MAGIC_BYTES + 1])
        return element_width(_chosen(head, self._macros)[0] if b"#" in head else head)

    def _string_width(self, start: re.Match[bytes]) -> int | None:
        head = _chosen(self._text[start.start() : min(start.end(), start.start() + _HEAD_TEXT)], self._macros)[0]
        digits = b"".join(head.split(b'"')[1::2])[: 2 * MAGIC_BYTES]
        return 1 if len(digits) == 2 * MAGIC_BYTES and by_magic(bytes.fromhex(digits.decode())) else None

    def _read_list(self, array: Array, start: int, end: int) -> None:
        text, decoder = self._text, Decoder(array.width)
        if text.find(b"#", start, end) < 0:
            array.data = decoder.decode(text, start, end)
        else:
            body = self._compiled(array, text[start:end])
            array.data = decoder.decode(body, 0, len(body))
        if self._is_plain and decoder.is_plain and not array.findings:
            first = re.compile(rb"%s\s*\[[^;]{0,999}\{" % array.name.encode()).search(text, 0, start)
            array.is_plain = first is not None and first.end() == start

    def _read_string(self, array: Array, run: re.Match[bytes], declared: Declaration) -> Declaration:
        if not re.match(rb"[;,)}]|sv?\b|\Z", self._text[run.end() : run.end() + 3]):
            raise NoNumber
        array.data = bytes.fromhex(b"".join(self._compiled(array, run[0]).split(b'"')[1::2]).decode())
        # The zero that ends every string is no part of the model.
        return Declaration(declared.name) if declared.elements == len(array.data) + 1 else declared

    def _compiled(self, array: Array, body: bytes) -> bytes:
        chosen, is_guess = _chosen(body, self._macros)
        if b"#include" in chosen or b"#embed" in chosen:
            raise NoNumber
        if is_guess:
            array.findings.append(Finding("array-conditional", "warning", _GUESSED))
        return chosen

    def _fit(self, array: Array, count: int | None, length: int | None) -> None:
        """C fills an array up with zeros, and a constant may say where in them the model ends."""
        if len(array.data) < SMALLEST_MODEL:
            return
        size = len(array.data)
        filled = max((count or 0) * array.width, size)
        wanted = filled
        if length is not None and length * array.width != filled:
            if length <= filled and not array.data[length:].strip(b"\0"):
                wanted = length
            else:
                message = f"The source gives the array's length as {length:,}, but it has {filled:,} bytes."
                array.findings.append(Finding("array-length", "warning", message))
        if wanted != size:
            self._allowance.write(max(wanted - size, 0))
            array.data, array.is_plain = array.data[:wanted].ljust(wanted, b"\0"), False


def _closing_brace(text: bytes, start: int) -> int:
    """The end of the text if there is none."""
    first = text.find(b"}", start)
    if first >= 0 and text.find(b"{", start, first) < 0:
        return first
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == b"{" else -1
        if not depth:
            return brace.start()
    return len(text)


def _chosen(text: bytes, macros: dict[bytes, bytes]) -> tuple[bytes, bool]:
    """The branches that a compiler would take if it knew of these macros alone, and whether that matters."""

    def holds(word: bytes, condition: bytes) -> bool:
        if (literal := literal_condition(word, condition)) is not None:
            return literal
        if not (parts := _SIMPLE_CONDITION.fullmatch(condition[:200])):
            return False
        negation, defined, name = parts.groups()
        is_set = name in macros and bool(defined or word.endswith(b"def") or macros[name].strip() != b"0")
        return is_set != (bool(negation) or word == b"ifndef")

    if b"#" not in text:
        return text, False
    parts = [piece._replace(text=_DEFINITION.sub(b"", piece.text)) for piece in pieces(text, holds)]
    is_guess = any(piece.is_conditional and piece.text.strip() for piece in parts)
    return b"".join(piece.text for piece in parts if piece.is_compiled), is_guess
