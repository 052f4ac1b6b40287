"""Limits on a model, as the settings give them and as a model measures up to them."""

import re
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from reportgen.core.text import UNKNOWN, count_text, plural
from reportgen.errors import UsageError

EXCEEDED, UNKNOWABLE = "budget-exceeded", "budget-unknown"
"""The codes of the findings that fail a build."""

_AMOUNT = re.compile(r"(\d{1,3}(?:,\d{3})+|\d[\d_]{0,30}(?:\.\d{1,9})?|\.\d{1,9})\s*([a-z]*)")
_PREFIXES = {"k": 1, "m": 2, "g": 3, "t": 4}
_COUNT_UNITS = {"": 1, "b": 10**9} | {prefix: 1000**power for prefix, power in _PREFIXES.items()}
# A bare K or M is binary, as in a linker script.
_SIZE_UNITS = {"": 1, "b": 1, "byte": 1, "bytes": 1} | {
    prefix + ending: base**power
    for prefix, power in _PREFIXES.items()
    for ending, base in (("b", 1000), ("ib", 1024), ("i", 1024), ("", 1024))
}

_LABELS = {
    "file_size": "File size",
    "parameters": "Parameters",
    "macs": "MACs",
    "ram": "RAM on {}",
    "flash": "Flash on {}",
    "runtime": "Minimum runtime",
    "runs_on": "Runs on {}",
}
_SHARES = {"runs": "wholly", "partly": "partly", "no": "not at all"}

Amount = int | float | str
Figure = Literal["file_size", "parameters", "macs", "ram", "flash", "runtime", "runs_on"]
Outcome = Literal["within", "exceeded", "unknown"]


def parse_size(written: Amount) -> int:
    return _parse(written, _SIZE_UNITS, 'a size, such as 4096, "256 KiB" or "1MB"')


def parse_count(written: Amount) -> int:
    return _parse(written, _COUNT_UNITS, 'a count, such as 250000 or "1.5M"')


def _parse(written: Amount, units: dict[str, int], wanted: str) -> int:
    text = f"{written:f}" if isinstance(written, float) else str(written)
    match = _AMOUNT.fullmatch(text.strip().lower())
    if not match or match[2] not in units:
        raise UsageError(f"the budget '{written}' is not {wanted}.")
    amount = int(Decimal(re.sub("[,_]", "", match[1])) * units[match[2]])
    if amount >= 1 << 63:
        raise UsageError(f"the budget '{written}' is too large to be a limit.")
    return amount


class Budget(Struct):
    """The most that the models matching a pattern may take. `ram` and `flash` are by target."""

    file_size: Amount | None = None
    parameters: Amount | None = None
    macs: Amount | None = None
    ram: dict[str, Amount] = {}
    flash: dict[str, Amount] = {}
    runtime: str | None = None
    runs_on: list[str] = []

    def __post_init__(self) -> None:
        for size in (self.file_size, *self.ram.values(), *self.flash.values()):
            if size is not None:
                parse_size(size)
        for count in (self.parameters, self.macs):
            if count is not None:
                parse_count(count)
        if self.runtime is not None and not re.fullmatch(r"\d{1,9}\.\d{1,9}(\.\d{1,9})?", self.runtime):
            raise UsageError(f"the budget '{self.runtime}' is not a runtime's version, such as \"2.14\".")

    @property
    def targets(self) -> list[str]:
        return [*self.runs_on, *self.ram, *self.flash]


class BudgetCheck(Struct):
    """One figure of a model against its limit."""

    pattern: str
    figure: Figure
    target: str | None
    limit: int | str
    value: int | str | None
    outcome: Outcome

    @property
    def label(self) -> str:
        return _LABELS[self.figure].format(self.target)

    @property
    def limit_text(self) -> str:
        return self._text(self.limit)

    @property
    def value_text(self) -> str:
        return self._text(self.value)

    def _text(self, amount: int | str | None) -> str:
        if not isinstance(amount, int):
            return UNKNOWN if amount is None else _SHARES.get(amount, amount)
        return plural(amount, "byte") if self.figure in ("file_size", "ram", "flash") else count_text(amount)
