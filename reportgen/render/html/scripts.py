"""Data that a page loads on demand. Browsers refuse `fetch` on file://, but they run script tags."""

from collections.abc import Iterable
from typing import Any

import msgspec

from reportgen.site.embedding import as_script


def stepped(lists: Iterable[Iterable[int]]) -> list[list[int]]:
    """Each number as its difference from the one before. Indices never repeat, but the steps between them do."""
    last, steps = 0, []
    for numbers in lists:
        part = []
        for number in numbers:
            part.append(number - last)
            last = number
        steps.append(part)
    return steps


def data_script(value: Any) -> bytes:
    """`reportgen.core.load` gives the value back."""
    return as_script(msgspec.json.encode(value))
