"""Which models are variants of one network."""

import posixpath
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from reportgen.core.record.index import Entry, PortSummary
from reportgen.render.facts.names import network_name, ways_to_name

# From the source towards the most reduced. Any other form comes before the compiled ones.
_FORMS = ("float32", "fake-quantized", "float16", "float8", "weight-only", "dynamic-range", "mixed", "int16x8")
# Folding norms into weights changes the count by about this much at most.
_PARAMETER_SLACK = 0.12


@dataclass(frozen=True)
class Family:
    name: str
    members: list[Entry]
    reference: Entry
    """The one that the others are measured against."""
    grounds: list[str]
    """What showed that they belong together."""


@dataclass(eq=False)
class _Group:
    members: list[Entry]
    stated_name: str
    grounds: set[str] = field(default_factory=set)


class _Groups:
    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self.of = {entry.source: _Group([entry], entry.card.family if entry.card else "") for entry in entries}

    def sharing(self, key: Callable[[Entry], Hashable]) -> Iterable[list[Entry]]:
        """The models that have each value of the key. An empty value counts for nothing."""
        found: dict[Hashable, list[Entry]] = {}
        for entry in self._entries:
            if value := key(entry):
                found.setdefault(value, []).append(entry)
        return found.values()

    def holding(self, entries: Iterable[Entry]) -> list[_Group]:
        return list(dict.fromkeys(self.of[entry.source] for entry in entries))

    def join(self, entries: Iterable[Entry], ground: str) -> None:
        """Families that cards name differently stay apart."""
        first, *others = self.holding(entries)
        for group in others:
            if first.stated_name and group.stated_name.lower() not in ("", first.stated_name.lower()):
                continue
            first.members += group.members
            first.grounds |= {ground, *group.grounds}
            first.stated_name = first.stated_name or group.stated_name
            self.of.update((member.source, first) for member in group.members)

    def complement(self, entries: list[Entry]) -> bool:
        """Whether no two of their groups hold the same form. Two float files are two models, unless more is known."""
        forms = [
            form
            for group in self.holding(entries)
            for form in {(each.format, each.quantization) for each in group.members if each.quantization != "opaque"}
        ]
        return len(forms) == len(set(forms))


def families(entries: list[Entry]) -> list[Family]:
    """Every model is in one, perhaps alone. They are in the order of their first sources."""
    groups = _Groups(entries)
    for named in groups.sharing(lambda entry: entry.card and entry.card.family.lower()):
        groups.join(named, "cards")
    origins = _stated_origins(entries)
    for pair in origins:
        groups.join(pair, "cards")
    for copies in groups.sharing(lambda entry: entry.original):
        groups.join(copies, "bytes")
    for alike in groups.sharing(lambda entry: entry.network and (entry.network, _name(entry))):
        groups.join(alike, "layers")
    for alike in groups.sharing(lambda entry: entry.network and (entry.network, _widths(entry.inputs))):
        if groups.complement(alike):
            groups.join(alike, "layers")
    # A compiled model hides its layers, and a converter may rearrange them.
    for alike in groups.sharing(lambda entry: (_name(entry), _widths(entry.outputs)) if entry.outputs else None):
        if groups.complement(alike) and _weigh_alike(alike):
            groups.join(alike, "names")
    roots = {origin.source for origin, _ in origins} - {variant.source for _, variant in origins}
    return [_family(group, roots) for group in groups.holding(entries)]


def _name(entry: Entry) -> str:
    return network_name(entry.source).lower()


def _widths(ports: list[PortSummary]) -> tuple[int, ...]:
    """The last axis of each that carries data."""
    return tuple(sorted((port.shape[-1] or 0) if port.shape else 0 for port in ports if port.value is None))


def _weigh_alike(entries: list[Entry]) -> bool:
    counts = [entry.parameters for entry in entries if entry.parameters is not None]
    return not counts or min(counts) >= (1 - _PARAMETER_SLACK) * max(counts)


def _stated_origins(entries: list[Entry]) -> list[tuple[Entry, Entry]]:
    """Each model that a card names as the origin of another, with that other."""
    called: dict[str, list[Entry]] = {}
    for entry in entries:
        for name in ways_to_name(entry.source):
            called.setdefault(name, []).append(entry)
    pairs = []
    for entry in entries:
        if entry.card and (name := entry.card.variant_of):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(entry.card.source), name))
            matches = called.get(beside.lower()) or called.get(name.lower(), [])
            if len(matches) == 1 and matches[0] is not entry:
                pairs.append((matches[0], entry))
    return pairs


def _reduction(entry: Entry) -> int:
    if entry.quantization in _FORMS:
        return _FORMS.index(entry.quantization)
    return len(_FORMS) + 1 if entry.quantization == "opaque" else len(_FORMS)


def _family(group: _Group, stated_origins: set[str]) -> Family:
    # A deployed file has more figures than its source graph, so it comes later but is the better measure.
    members = sorted(group.members, key=lambda each: (_reduction(each), len(each.overview.figures), each.source))
    reference = min(
        members, key=lambda each: (each.source not in stated_origins, _reduction(each), -len(each.overview.figures))
    )
    name = group.stated_name or network_name(reference.source) or reference.source
    return Family(name, members, reference, sorted(group.grounds))
