"""Fit text to a width. Widths are estimated for Helvetica and Arial, so that no installed font changes a layout."""

import re
from functools import lru_cache
from itertools import repeat

from reportgen.core.text import printable

TEXT_SIZE = 12
TITLE_SIZE = 13
_BOLDER = 1.08
_EMS = {
    **dict.fromkeys("ijl'|", 0.23),
    **dict.fromkeys(" ftI.,:;/![]\\", 0.28),
    **dict.fromkeys("r-()", 0.34),
    **dict.fromkeys("cksvxyz", 0.5),
    **dict.fromkeys("abdeghnopqu0123456789_?*", 0.56),
    **dict.fromkeys("×+<>=", 0.59),
    **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZw", 0.72),
    **dict.fromkeys("mM%", 0.88),
}
_OTHER_EM = 1.05
_LONGEST_TEXT = 200
_WORD = re.compile(r"\S+(?: ×\S+)?")  # a count stays with what it counts


@lru_cache(maxsize=4096)
def width_of(text: str, is_title: bool = False) -> float:
    size = TITLE_SIZE * _BOLDER if is_title else TEXT_SIZE
    return size * sum(map(_EMS.get, text, repeat(_OTHER_EM)))


def clip(text: str, width: float, is_title: bool = False, keep_end: bool = False) -> str:
    text = printable(text[-_LONGEST_TEXT:] if keep_end else text[:_LONGEST_TEXT])
    if width_of(text, is_title) <= width:
        return text
    room = width - width_of("…", is_title)
    kept = []
    for character in reversed(text) if keep_end else text:
        room -= width_of(character, is_title)
        if room < 0:
            break
        kept.append(character)
    return "…" + "".join(reversed(kept)) if keep_end else "".join(kept).rstrip(" ,") + "…"


def wrap(text: str, width: float, most_lines: int, is_title: bool = False) -> list[str]:
    lines: list[str] = []
    for word in _WORD.findall(text[:_LONGEST_TEXT]):
        if lines and (len(lines) == most_lines or width_of(f"{lines[-1]} {word}", is_title) <= width):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [clip(line, width, is_title) for line in lines]
