"""The two ends of a network: its detection heads, and the arithmetic before its first layer and after its last."""

from reportgen.architecture.ops import Op
from reportgen.architecture.recognise import steps_of
from reportgen.architecture.repeats import repeat_of
from reportgen.architecture.roles import MINOR
from reportgen.architecture.units import Level, Unit, combine, main_ops, named_by_ops, regroup

_LONGEST_HEAD = 6
_MOST_SCALES = 16
_FEWEST_UNITS = 3


def gather_heads(units: list[Unit]) -> list[Unit]:
    """A detector's heads predict on maps of several scales, and their results are flattened and concatenated."""
    if not any(unit.role == "concat" for unit in units):
        return units
    level = Level(units)
    # One layer may follow, to decode the boxes. A classifier over several scales ends in a dense layer instead.
    after = _layers_after(level)
    last_dense = max((index for index, unit in enumerate(units) if unit.role == "dense"), default=-1)
    candidates = (index for index in range(last_dense + 1, len(units)) if after[index] <= 1)
    collectors = [index for index in candidates if _collects_maps(level, index)]
    # With one collector, nothing tells where the last head ends and the trunk begins.
    longest = _LONGEST_HEAD if len(collectors) > 1 else 1
    chains = [_private_chain(level, end, longest) for index in collectors for end in level.sources[index]]
    tap_of = {units[index]: units[chain[0]].sources[0] for chain in chains for index in chain}
    if len(set(tap_of.values())) < 2:
        return units
    groups = regroup(units, [-1 if unit in tap_of else index for index, unit in enumerate(units)])
    if sum(group[0] in tap_of for group in groups) > 1:
        return units
    by_tap: dict[Op, list[list[Unit]]] = {}
    for chain in chains:
        by_tap.setdefault(tap_of[units[chain[0]]], []).append([units[index] for index in chain])
    together = repeat_of([_head(by_tap[tap]) for tap in sorted(by_tap, key=lambda op: op.position)])
    together.detail = "one for each scale"
    return [together if group[0] in tap_of else group[0] for group in groups]


def _head(chains: list[list[Unit]]) -> Unit:
    head = combine([unit for chain in chains for unit in chain], "block")
    steps = [step for chain in chains for step in steps_of(chain)]
    head.steps_are_branches = len(steps) == len(chains) > 1
    head.steps = steps if head.steps_are_branches else main_ops(head.ops)
    return head.named("detection head", "Detection head")


def _layers_after(level: Level) -> list[int]:
    """For each unit, the most layers on any path from it."""
    after = [0] * len(level.units)
    for index in reversed(range(len(after))):
        for later in level.consumers[index]:
            after[index] = max(after[index], level.units[later].layers + after[later])
    return after


def _collects_maps(level: Level, index: int) -> bool:
    unit, sources = level.units[index], level.sources[index]
    if unit.role != "concat" or not 2 <= len(sources) <= _MOST_SCALES:
        return False
    maps = [level.units[source] for source in sources]
    if not all(unit.kind in ("convolution", "branches") and unit.sources for unit in maps):
        return False
    if all(1 in (unit.core.shape or [])[1:3] for unit in maps):
        return False  # convolutions over a sequence end in a reshape too
    is_private = all(level.only_consumer(source) == index for source in sources)
    return is_private and all(_is_flattened(op) for op in unit.core.sources)


def _is_flattened(op: Op) -> bool:
    """A reshape, or an activation or a change of type after one."""
    for _ in range(3):
        if op.plain in ("reshape", "flatten"):
            return True
        if op.role not in MINOR or not op.sources:
            break
        op = op.sources[0]
    return False


def _private_chain(level: Level, end: int, longest: int) -> list[int]:
    chain = [end]
    while len(chain) < longest and len(level.sources[chain[0]]) == 1:
        before = level.sources[chain[0]][0]
        if level.only_consumer(before) is None or not level.units[before].sources:
            break
        chain.insert(0, before)
    return chain


def gather_arithmetic(units: list[Unit]) -> list[Unit]:
    """Connected units without layers share a box, where there are many or they have no name of their own."""
    level = Level(units)
    after_layer = [False] * len(units)
    before_layer = [count > 0 for count in _layers_after(level)]
    for index in range(len(units)):
        after_layer[index] = any(units[source].layers or after_layer[source] for source in level.sources[index])
    places = {
        unit: (after_layer[index], before_layer[index])
        for index, unit in enumerate(units)
        if not unit.layers and (after_layer[index] or before_layer[index])
    }
    sets = _Sets(len(units))
    for index, unit in enumerate(units):
        for source in level.sources[index]:
            if unit in places and places[unit] == places.get(units[source]):
                is_inner = all(places[unit])
                if not is_inner or (source == index - 1 and _is_nameless(unit) and _is_nameless(units[source])):
                    sets.join(index, source)
    groups = regroup(units, [sets.find(index) for index in range(len(units))])
    return [unit for group in groups for unit in _gathered(group, places.get(group[0]))]


def _is_nameless(unit: Unit) -> bool:
    return unit.kind in ("other", "join") or unit.is_minor


def _gathered(group: list[Unit], place: tuple[bool, bool] | None) -> list[Unit]:
    if len(group) == 1 or place is None:
        return group
    if len(group) < _FEWEST_UNITS and any(unit.kind not in ("other", "join") for unit in group):
        return group
    unit = combine(group, "block")
    if all(place) or any(part.kind == "upsampling" for part in group):
        return [named_by_ops(unit)]
    unit.steps = main_ops(unit.ops, shown=4)
    return [unit.named("other", "Post-processing" if place[0] else "Pre-processing")]


class _Sets:
    def __init__(self, count: int) -> None:
        self._parent = list(range(count))

    def find(self, index: int) -> int:
        while self._parent[index] != index:
            self._parent[index] = self._parent[self._parent[index]]
            index = self._parent[index]
        return index

    def join(self, one: int, other: int) -> None:
        self._parent[self.find(one)] = self.find(other)
