"""The catalogue's filters. Each is a menu, and a key in the address."""

import re
from collections import Counter

from msgspec import Struct

from reportgen.core.record.index import Entry
from reportgen.render.facts.findings import NOUNS, by_severity

_LABELS = {"format": "Format", "quantization": "Quantization", "findings": "Findings", "task": "Task"}
_FIGURE = re.compile(r"(?<![\w-])\d")
_TONES = {"good": "passes", "warning": "in doubt", "bad": "fails", "neutral": "unknown"}


class Facet(Struct, frozen=True):
    key: str
    label: str
    choices: list[tuple[str, int]]
    """Each with how many models it keeps."""


def facet_values(entry: Entry) -> dict[str, list[str]]:
    """The choices that keep this model."""
    severities = [NOUNS[severity] for severity in by_severity(entry.findings)]
    codes = list(dict.fromkeys(finding.code for finding in entry.findings))
    values: dict[str, list[str]] = {
        "format": [entry.overview.format],
        "quantization": [entry.overview.quantization],
        "findings": severities + codes or ["none"],
    }
    if entry.card and entry.card.task:
        values["task"] = [entry.card.task]
    for line in entry.overview.verdicts:
        # A verdict that is a figure would be a choice of its own for each model.
        values[line.key] = [_TONES[line.tone] if _FIGURE.search(line.brief) else line.brief]
    return values


def facets(entries: list[Entry]) -> list[Facet]:
    labels = _LABELS | {line.key: line.label for entry in entries for line in entry.overview.verdicts}
    counts: dict[str, Counter[str]] = {key: Counter() for key in labels}
    for entry in entries:
        for key, values in facet_values(entry).items():
            counts[key].update(values)
    return [Facet(key, labels[key], sorted(found.items(), key=_order)) for key, found in counts.items() if found]


def _order(choice: tuple[str, int]) -> tuple[int, str]:
    broad = [*NOUNS.values(), "none"]
    return (broad.index(choice[0]) if choice[0] in broad else len(broad), choice[0].lower())
