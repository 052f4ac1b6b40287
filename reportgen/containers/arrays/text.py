"""C source, made simple enough to search."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from reportgen.core.text import document_encoding

COMMENT = rb"//[^\n]*+|/\*.*?(?:\*/|\Z)"
# A quote after a digit only parts the digits.
CHARACTER = rb"'(?:(?<![0-9A-Fa-f]')|(?<=u8'))(?:[^'\\\n]|\\[^\n][0-9A-Fa-f]{0,8}+)'"
_STRING = rb'"(?:[^"\\\n]++|\\.)*+"?'
_RAW_STRING = rb'"(?<=R")(?P<fence>[^\s()\\"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)'
_DIRECTIVE = rb"\#(?:[^\n/\"']++|%s|%s|%s|[/'])*+" % (COMMENT, _STRING, CHARACTER)
_TOKEN = re.compile(b"|".join([COMMENT, CHARACTER, _RAW_STRING, _STRING, _DIRECTIVE]), re.S)
_DIRECTIVE_PARTS = re.compile(rb"#\s*(\w*)\s*(\w*)(.*)", re.S)
_CONDITIONAL = re.compile(rb"#(if|ifdef|ifndef|elif|else|endif)\b([^\n]*)")
_KEPT_DIRECTIVES = (b"if", b"ifdef", b"ifndef", b"elif", b"else", b"endif", b"define", b"include", b"embed")
_LONGEST_SETTING = 200
_ESCAPE = re.compile(rb"\\(x[0-9A-Fa-f]+|[0-7]{1,3}|.)", re.S)
_STRETCH = re.compile(rb"(?:[^\\]++|\\(?:x[0-9A-Fa-f]++|[0-7]{1,3}+|.)){1,65536}+", re.S)
_LETTERS = {b"a": 7, b"b": 8, b"t": 9, b"n": 10, b"v": 11, b"f": 12, b"r": 13, b"e": 27}


def as_utf8(raw: bytes) -> bytes:
    encoding = document_encoding(raw)
    if not encoding.startswith("utf-8"):
        raw = raw.decode(encoding, "replace").encode()
    return raw.removeprefix(codecs.BOM_UTF8) if b"\n" in raw else raw.replace(b"\r", b"\n")


def simplified(text: bytes) -> bytes:
    """Without comments. A character becomes `(84)`, a string `"54464c33"` and a directive one tidy line."""
    if b"\\" in text:
        text = text.replace(b"\\\r\n", b"").replace(b"\\\n", b"")
    return _rewritten(text, _simple_token)


def _rewritten(text: bytes, rewrite: Callable[[bytes], bytes]) -> bytes:
    # Unlike re.sub, this copies a large array only once.
    view, result, position = memoryview(text), io.BytesIO(), 0
    for token in _TOKEN.finditer(text):
        result.writelines((view[position : token.start()], rewrite(token[0])))
        position = token.end()
    if not position:
        return text
    result.write(view[position:])
    return result.getvalue()


def _simple_token(token: bytes) -> bytes:
    return _simple_directive(token) if token.startswith(b"#") else _simple_literal(token)


def _simple_literal(token: bytes) -> bytes:
    if token.startswith(b"'"):
        return b"(%d)" % _unescaped(token[1:-1])[0]
    if token.startswith(b'"'):
        return b'"%s"' % _unescaped(token[1:].removesuffix(b'"')).hex().encode()
    return b" "


def _simple_directive(token: bytes) -> bytes:
    parts = _DIRECTIVE_PARTS.match(token)
    assert parts
    word, name, rest = parts[1], parts[2], _rewritten(parts[3], _simple_literal)
    if word == b"define" and len(rest) > _LONGEST_SETTING:
        return b";%s = %s;" % (name, rest)  # it may be the array itself
    if word not in _KEPT_DIRECTIVES:
        return b" "
    return b"\n#%s %s\n" % (word, (name + rest).translate(None, b'{};,"#').strip())


def _unescaped(literal: bytes) -> bytes:
    """A stretch at a time, since one literal may be a whole model."""
    return b"".join(map(_unescaped_stretch, _STRETCH.findall(literal)))


def _unescaped_stretch(stretch: bytes) -> bytes:
    parts = _ESCAPE.split(stretch)
    parts[1::2] = map(_escaped_byte, parts[1::2])
    return b"".join(parts)


@lru_cache(2048)
def _escaped_byte(escape: bytes) -> bytes:
    if escape.startswith(b"x") and len(escape) > 1:
        return bytes([int(escape[1:][-2:], 16)])
    if escape[0] in b"01234567":
        return bytes([int(escape, 8) % 256])
    return bytes([_LETTERS.get(escape, escape[0])])


class Piece(NamedTuple):
    text: bytes
    is_compiled: bool
    is_conditional: bool


@dataclass
class _Group:
    """One `#if` with its branches."""

    is_reached: bool
    is_compiled: bool = False
    is_settled: bool = False
    is_unknown: bool = False


def pieces(text: bytes, holds: Callable[[bytes, bytes], bool | None]) -> Iterator[Piece]:
    """Simplified text between conditionals. Where `holds` does not know, all branches stay, and their directives."""
    groups: list[_Group] = []
    position = 0
    for directive in _CONDITIONAL.finditer(text):
        word, condition = directive[1], directive[2].strip()
        is_compiled = not groups or groups[-1].is_compiled
        yield Piece(text[position : directive.start()], is_compiled, bool(groups))
        position = directive.end()
        if word.startswith(b"if"):
            groups.append(_Group(is_compiled))
        elif not groups:  # the text began in the first branch
            groups.append(_Group(is_reached=True, is_settled=True))
        group = groups.pop() if word == b"endif" else groups[-1]
        if word != b"endif" and not group.is_unknown:
            verdict = not group.is_settled and (word == b"else" or holds(word, condition))
            group.is_unknown, group.is_settled = verdict is None, group.is_settled or bool(verdict)
            group.is_compiled = group.is_reached and verdict is not False
            word = b"if" if word == b"elif" else word
        if group.is_unknown:
            yield Piece(b"#%s %s" % (word, condition), group.is_reached, True)
    yield Piece(text[position:], not groups or groups[-1].is_compiled, bool(groups))


def literal_condition(word: bytes, condition: bytes) -> bool | None:
    number = condition.strip(b"() ")
    return bool(number.strip(b"0")) if number.isdigit() else None


def without_dead_code(text: bytes) -> bytes:
    """What no macro can bring back, such as `#if 0`. It is the same object if there is none."""
    if all(literal_condition(*directive) is None for directive in _CONDITIONAL.findall(text)):
        return text
    return b"".join(piece.text for piece in pieces(text, literal_condition) if piece.is_compiled)
