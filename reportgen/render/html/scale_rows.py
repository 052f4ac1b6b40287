"""Every channel's scale as text. An int8 network may have 100,000, which are rounded all at once."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

from msgspec import json

from reportgen.core.text import float32_text

_FEW = 2000
"""So many do not repay numpy's import."""
_LARGEST_EXACT_POWER = 22


def spelled_rows(rows: Sequence[Sequence[float]]) -> list[str]:
    """Each value with the digits that `float32_text` gives it, and commas between."""
    if sum(map(len, rows)) <= _FEW:
        return [", ".join(map(float32_text, row)) for row in rows]
    short = _shortened(list(chain.from_iterable(rows)))
    spans = pairwise(accumulate(map(len, rows), initial=0))
    # The encoder spells a whole row in one call, where `str` takes one for each number.
    return [json.encode(short[start:stop])[1:-1].decode().replace(",", ", ") for start, stop in spans]


def _shortened(values: list[float]) -> list[float]:
    """For each float32, the number with the fewest digits that gives it back."""
    import numpy as np

    exact = np.array(values)
    with np.errstate(all="ignore"):
        leading = np.floor(np.log10(np.abs(exact)))
        # Dividing two whole numbers that a double holds gives the nearest double to the decimal.
        is_exact = (leading <= 0) & (8 - leading <= _LARGEST_EXACT_POWER)
        powers = np.array([float(10**power) for power in range(_LARGEST_EXACT_POWER + 1)])
        short, places = exact, np.where(is_exact, -leading, 0).astype(int)
        for digits in (9, 8, 7, 6):
            power = powers[places + digits - 1]
            rounded = np.rint(exact * power) / power
            short = np.where(rounded.astype(np.float32) == exact, rounded, short)
    short[~is_exact] = [float(float32_text(value)) for value in exact[~is_exact].tolist()]
    return list(short.tolist())
