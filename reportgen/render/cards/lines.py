"""What a line of GitHub's Markdown starts, and where quotes and list items end."""

import re
from typing import NamedTuple

from markdown.util import BLOCK_LEVEL_ELEMENTS

CODE_INDENT = 4
FENCE = re.compile(r"( {0,3})(`{3,}(?=[^`]*$)|~{3,})")
HEADING = re.compile(r" {0,3}(#{1,6})(?: |$)")
RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *$")
QUOTE = re.compile(r" {0,3}> ?")
_MARKER = re.compile(r" {0,3}(?:(\d{1,9})([.)])|([-+*]))( +|$)")
_MARKERS = re.compile(r"(?: *(?:>|[-+*] |\d{1,9}[.)] ))* *")
_RAW_START = re.compile(r" {0,3}<(?:(!--)|(script|pre|style|textarea)(?:[ >]|$))", re.IGNORECASE)
_TAG_START = re.compile(r" {0,3}</?([a-z][a-z0-9]*)(?:[ >]|/>|$)", re.IGNORECASE)
_LONE_TAG = re.compile(r" {0,3}</?[a-z][a-z0-9-]*(?: [^<>]*|/)?> *$", re.IGNORECASE)
# So far in, at any depth of lists, a line can only go on with its paragraph.
_LAZY = " " * 200


class Marker(NamedTuple):
    sign: str
    """Items of one list share it."""
    number: int | None
    width: int
    """How far the item's content is indented."""


def is_blank(line: str) -> bool:
    return not line.strip(" ")


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def marker_of(line: str) -> Marker | None:
    if RULE.match(line) or not (match := _MARKER.match(line)):
        return None
    has_content = match.end() < len(line) and len(match[4]) <= CODE_INDENT
    width = match.end() if has_content else match.start(4) + 1
    return Marker(match[2] or match[3], int(match[1]) if match[1] else None, width)


def _starts_html(line: str) -> bool:
    tag = _TAG_START.match(line)
    return bool(_RAW_START.match(line) or (tag and tag[1].lower() in BLOCK_LEVEL_ELEMENTS))


def _starts_other_than_list(line: str) -> bool:
    return any(pattern.match(line) for pattern in (FENCE, HEADING, RULE, QUOTE)) or _starts_html(line)


def ends_text(line: str) -> bool:
    """Whether a line cannot belong to the table, or to the quoted or listed paragraph, above it."""
    return is_blank(line) or _starts_other_than_list(line) or bool(marker_of(line) or _LONE_TAG.match(line))


def interrupts_paragraph(line: str) -> bool:
    if marker := marker_of(line):
        return marker.number in (None, 1) and not is_blank(line[marker.width :])
    return is_blank(line) or _starts_other_than_list(line)


def html_end(lines: list[str], start: int) -> int | None:
    """None where no block of HTML starts."""
    following = range(start, len(lines))
    if raw := _RAW_START.match(lines[start]):
        closing = "-->" if raw[1] else f"</{raw[2].lower()}>"
        return next((at + 1 for at in following if closing in lines[at].lower()), len(lines))
    if _starts_html(lines[start]) or _LONE_TAG.match(lines[start]):
        return next((at for at in following if is_blank(lines[at])), len(lines))
    return None


def _is_lazy(above: str, line: str) -> bool:
    """A paragraph's later lines may leave out the quote's sign or the item's indent."""
    markers = _MARKERS.match(above)
    assert markers
    text = above[markers.end() :]
    is_paragraph = indent_of(above) > len(_LAZY) // 2 or not (ends_text(text) or text.startswith("|"))
    return is_paragraph and not ends_text(line)


def quote_lines(lines: list[str], start: int) -> list[str]:
    inside: list[str] = []
    for at in range(start, len(lines)):
        if sign := QUOTE.match(lines[at]):
            inside.append(lines[at][sign.end() :])
        elif _is_lazy(inside[-1], lines[at]):
            inside.append(_LAZY + lines[at])
        else:
            break
    return inside


def item_lines(lines: list[str], start: int, marker: Marker) -> list[str]:
    """With the blank lines that follow it."""
    inside = [lines[start][marker.width :]]
    for at in range(start + 1, len(lines)):
        if is_blank(lines[at]) or indent_of(lines[at]) >= marker.width:
            inside.append(lines[at][marker.width :])
        elif _is_lazy(inside[-1], lines[at]):
            inside.append(_LAZY + lines[at])
        else:
            break
    return inside
