"""How signal-to-noise ratios and shares of samples are spelled."""

import math

from reportgen.core.record.verification import IDENTICAL_DB


def db_text(ratio: float | None) -> str:
    if ratio is None:
        return "undefined"
    return "no error" if ratio >= IDENTICAL_DB else f"{ratio:.1f} dB"


def share_text(share: float) -> str:
    """Never rounded to none or to all."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def worst_first(ratio: float | None) -> float:
    """A key for sorting. An undefined ratio is the worst."""
    return -math.inf if ratio is None else ratio
