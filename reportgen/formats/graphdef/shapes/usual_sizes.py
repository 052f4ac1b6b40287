"""The sizes worth trying where a graph records none."""

import re

from reportgen.core.record.ports import Dimension
from reportgen.formats.graphdef.model import Trial

_PICTURE_SIZES = (224, 256, 300, 299, 320, 160, 128, 96, 64, 32, 28, 416, 512, 640, 1024)
_SEQUENCE_SIZES = (16, 128, 1, 1024, 16000)
_MOST_NAMED = 10


def usual_sizes(is_picture: bool) -> tuple[int, ...]:
    return _PICTURE_SIZES if is_picture else _SEQUENCE_SIZES


def sizes_named_in(verdict: Trial) -> list[int]:
    return sorted({int(number) for number in re.findall(r"\b[1-9]\d{0,5}\b", verdict.objection)})[:_MOST_NAMED]


def roundest(limits: Dimension) -> int:
    """A network is designed for an end of its range, where strides neither crop nor pad more than they must."""
    low, high = limits.min, limits.max
    if high is None:
        return low
    ends = [size for size in _PICTURE_SIZES if size in (low, high)]
    multiples = [low + -low % step for step in (32, 16, 8, 4, 2)]
    return next((size for size in (*ends, *_PICTURE_SIZES, *multiples) if low <= size <= high), low)
