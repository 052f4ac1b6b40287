"""Units, which are sets of ops that can be drawn as one box, and the graph that a list of them forms."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Literal

from reportgen.architecture.ops import Op
from reportgen.architecture.roles import LAYERS, MINOR
from reportgen.core.record.architecture import BlockKind, Shortcut, Step
from reportgen.core.topology import postorder

_KINDS: dict[str, BlockKind] = {
    "conv": "convolution",
    "depthwise": "convolution",
    "deconv": "upsampling",
    "resize": "upsampling",
    "dense": "fully connected",
    "product": "fully connected",
    "recurrent": "recurrent",
    "embedding": "embedding",
    "pool": "pooling",
    "global pool": "pooling",
    "concat": "join",
    "add": "join",
    "multiply": "join",
    "norm": "normalization",
    "batch norm": "normalization",
    "softmax": "activation",
    "activation": "activation",
}

_is_output = attrgetter("is_output")

Form = Literal["layer", "block", "group", "repeat"]
"""One op with its trimmings; a thing with a name; units that only share a box; or units that are alike."""


@dataclass(slots=True, eq=False, repr=False)
class Unit:
    ops: list[Op]
    sources: list[Op]
    exits: list[Op]
    """Its ops whose results are used outside."""
    layers: int
    core: Op
    """The op that it is named after."""
    form: Form
    role: str
    """A layer's role, or "block"."""
    kind: BlockKind
    label: str
    parts: "Sequence[Unit]" = ()
    detail: str = ""
    steps: Sequence[Step] = ()
    steps_are_branches: bool = False
    shortcut: Shortcut | None = None
    nesting: int = 0
    likeness: Hashable = None
    """Kept once it has been worked out, by which time the unit has its final name."""

    @property
    def is_minor(self) -> bool:
        return self.role in MINOR

    @property
    def gives_output(self) -> bool:
        return any(map(_is_output, self.exits))

    @property
    def repeats(self) -> int:
        return len(self.parts) if self.form == "repeat" else 1

    @property
    def step(self) -> Step:
        return Step(self.label, self.kind, self.repeats, self.shortcut == "add")

    def covering(self, whole: "Unit") -> "Unit":
        """The same block with more ops."""
        return replace(self, ops=whole.ops, sources=whole.sources, exits=whole.exits, layers=whole.layers)

    def named(self, kind: BlockKind, label: str, detail: str = "") -> "Unit":
        self.kind, self.label, self.detail = kind, label, detail
        return self


def unit_of(op: Op) -> Unit:
    layers = 1 if op.role in LAYERS or op.role == "embedding" else 0
    return Unit([op], op.sources, [op], layers, op, "layer", op.role, _KINDS.get(op.role, "other"), op.title)


def combine(parts: list[Unit], form: Form, like: Unit | None = None) -> Unit:
    """One unit, named like the given part, or else like the one with the most layers."""
    like = like or max(parts, key=lambda part: part.layers)
    ops = [op for part in parts for op in part.ops]
    inside = set(ops)
    sources = list({source: None for part in parts for source in part.sources if source not in inside})
    exits = [op for part in parts for op in part.exits if op.is_output or not inside.issuperset(op.consumers)]
    layers = sum(part.layers for part in parts)
    role = like.role if form == "layer" else "block"
    unit = Unit(ops, sources, exits or ops[-1:], layers, like.core, form, role, like.kind, like.label, parts)
    unit.nesting = max(part.nesting for part in parts)
    return unit


def main_ops(ops: Iterable[Op], shown: int = 3) -> list[Step]:
    """Layers if there are any, else whatever does more than move data, the most common first."""
    ops = list(ops)
    chosen = (
        [op for op in ops if op.role in LAYERS or op.role == "embedding"]
        or [op for op in ops if op.role not in MINOR]
        or [op for op in ops if op.role not in ("move", "copy")]
        or ops
    )
    counts = Counter((op.title, _KINDS.get(op.role, "other")) for op in chosen)
    return [Step(title, kind, count) for (title, kind), count in counts.most_common(shown)]


def named_by_ops(unit: Unit) -> Unit:
    steps = main_ops(unit.ops, shown=5)
    unit.steps = []
    others = ", ".join(step.label for step in steps[2:])
    return unit.named(steps[0].kind, ", ".join(step.label for step in steps[:2]), others and f"with {others}")


class Level:
    """The data edges among some units, by their positions in the list."""

    def __init__(self, units: list[Unit]) -> None:
        self.units = units
        self.sources: list[list[int]] = [[] for _ in units]
        self.consumers: list[list[int]] = [[] for _ in units]
        owner = {op: index for index, unit in enumerate(units) for op in unit.exits}
        for index, unit in enumerate(units):
            for op in unit.sources:
                if (source := owner.get(op)) is None:
                    continue
                consumers = self.consumers[source]
                if not consumers or consumers[-1] != index:
                    consumers.append(index)
                    self.sources[index].append(source)

    def regrouped(self, units: list[Unit]) -> "Level":
        """The level of these units, which is this one if they are the same."""
        return self if units == self.units else Level(units)

    def only_consumer(self, index: int) -> int | None:
        consumers = self.consumers[index]
        if len(consumers) != 1 or self.units[index].gives_output:
            return None
        return consumers[0]

    def leads_to_next(self, index: int) -> bool:
        """Whether the unit and the one after it form a plain chain."""
        return self.only_consumer(index) == index + 1 and len(self.units[index + 1].sources) == 1

    def longest_path(self, end: int) -> list[int]:
        """The path to a unit that has the most layers."""
        length: list[tuple[int, int]] = []
        previous: list[int | None] = []
        for index in range(end + 1):
            best = max(self.sources[index], key=length.__getitem__, default=None)
            layers, count = (0, 0) if best is None else length[best]
            length.append((layers + self.units[index].layers, count + 1))
            previous.append(best)
        path = [end]
        while (before := previous[path[-1]]) is not None:
            path.append(before)
        return path[::-1]


def regroup(units: list[Unit], group_of: Sequence[int]) -> list[list[Unit]]:
    """Gather units by their group's number, each group after those that it needs.

    If that would make a cycle, only neighbours in the list are gathered, which never does.
    """
    runs: list[list[Unit]] = []
    for index, unit in enumerate(units):
        if index == 0 or group_of[index] != group_of[index - 1]:
            runs.append([unit])
        else:
            runs[-1].append(unit)
    if len(runs) == len(set(group_of)):
        return runs
    members: dict[int, list[Unit]] = {}
    for unit, group in zip(units, group_of, strict=True):
        members.setdefault(group, []).append(unit)
    owner = {op: group for unit, group in zip(units, group_of, strict=True) for op in unit.ops}
    needs: dict[int, dict[int, None]] = {group: {} for group in members}
    for op, group in owner.items():
        for other in (*op.sources, *op.waits):
            if owner.get(other, group) != group:
                needs[group][owner[other]] = None
    by_last_member = reversed(dict.fromkeys(reversed(group_of)))
    order = postorder(by_last_member, needs.__getitem__)
    place = {group: position for position, group in enumerate(order)}
    if any(place[needed] > place[group] for group in order for needed in needs[group]):
        return runs
    return [members[group] for group in order]
