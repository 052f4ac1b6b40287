"""Fold units that are alike apart from their widths, and runs of several units that come again."""

import re
from collections.abc import Hashable, Sequence
from itertools import groupby

from reportgen.architecture.layers import trimmings
from reportgen.architecture.recognise import is_pointwise
from reportgen.architecture.roles import LAYERS
from reportgen.architecture.units import Level, Unit, combine

_KERNEL_SIZE = re.compile(r" \d+(×\d+)+$")
_LONGEST_PATTERN = 12
# Repeats that each also feed something else are folded only when there are so many that it is plainly a rule.
_FEWEST_TAPPED = 4
_FEWEST_ACROSS_STAGES = 3


def fold_within_stages(level: Level) -> Level:
    """A stage lasts until the data shrinks or grows, as in the tables of papers."""
    keys: list[Hashable] = []
    stage = 0
    for unit in level.units:
        if any(op.shrinks or op.role in ("resize", "deconv") for op in unit.ops):
            stage += 1
        keys.append((stage, _likeness(unit)))
    return _Folder(level, keys, fewest=2, allows_taps=True).fold()


def fold_plain_stages(level: Level) -> Level:
    """Such as a convolution and a pooling, several times over. Stages that are repeats of a block stay apart."""
    keys = [one if one.form == "repeat" and one.parts[0].form != "layer" else _likeness(one) for one in level.units]
    return _Folder(level, keys, fewest=_FEWEST_ACROSS_STAGES, allows_taps=False).fold()


def fold_across_stages(level: Level) -> Level:
    return _Folder(level, list(map(_likeness, level.units)), fewest=2, allows_taps=False).fold()


def fold_siblings(level: Level, fewest: int) -> Level:
    """Neighbours in the list that are alike and have the same sources, such as a network's heads."""
    units, sources = level.units, level.sources
    alike = groupby(range(len(units)), lambda index: (_likeness(units[index]), sources[index]))
    folded = []
    for _, indices in alike:
        run = [units[index] for index in indices]
        if len(run) >= fewest:
            run = [repeat_of(run)]
            run[0].detail = "side by side"
        folded += run
    return level.regrouped(folded)


def _instances(unit: Unit) -> Sequence[Unit]:
    return unit.parts if unit.form == "repeat" else [unit]


def _likeness(unit: Unit) -> Hashable:
    unit.likeness = unit.likeness or _traits(unit)
    return unit.likeness


def _traits(unit: Unit) -> Hashable:
    if unit.form == "repeat":
        return len(unit.parts), _likeness(unit.parts[-1])
    if unit.form == "group":
        return tuple(map(_likeness, unit.parts))
    if unit.form == "layer":
        return unit.label, trimmings(unit), unit.detail
    # A shortcut's projection does not make a block another kind of block.
    filters = sorted(op.title for op in unit.ops if op.role in LAYERS and not is_pointwise(op))
    steps = () if unit.kind == "cell" else tuple((step.label, step.repeats) for step in unit.steps)
    return unit.label, tuple(filters), steps


def repeat_of(units: list[Unit]) -> Unit:
    instances = [instance for unit in units for instance in _instances(unit)]
    last = instances[-1]
    repeat = combine(instances, "repeat", last)
    repeat.steps, repeat.steps_are_branches = last.steps, last.steps_are_branches
    repeat.shortcut = next((instance.shortcut for instance in instances if instance.shortcut), None)
    if all(instance.detail == last.detail for instance in instances):
        repeat.detail = last.detail
    if repeat.shortcut and (count := sum(instance.shortcut is not None for instance in instances)) < len(instances):
        repeat.detail = f"shortcut in {count} of {len(instances)}"
    return repeat


def group_of(units: list[Unit]) -> Unit:
    """Units in one box, named after the two that matter most."""
    parts = [part for unit in units for part in (unit.parts if unit.form == "group" else [unit])]
    if len(parts) == 1:
        return parts[0]
    group = combine(parts, "group")
    weight: dict[str, float] = {}
    for part in _leaves(parts):
        is_resampling = part.kind in ("pooling", "upsampling")
        weight[part.label] = weight.get(part.label, 0) + part.layers + (0.5 if is_resampling else 0)
    main = sorted(weight, key=lambda label: -weight[label])[:2]
    labels = [label for label in weight if label in main]
    # The steps give the kernel sizes. The title needs them only to tell its two halves apart.
    short = [_KERNEL_SIZE.sub("", label) for label in labels]
    first, *second = short if len(set(short)) == 2 else labels
    group.label = " + ".join([first, *map(_in_sentence, second)])
    if parts[0].kind in ("pooling", "upsampling"):
        group.kind = parts[0].kind
    group.steps = [part.step for part in parts]
    group.detail = next((part.detail for part in parts if part.kind == "attention"), "")
    return group


def _leaves(parts: Sequence[Unit]) -> list[Unit]:
    leaves = []
    for part in parts:
        instances = _instances(part)
        if instances[0].form == "group":
            leaves += [leaf for instance in instances for leaf in _leaves(instance.parts)]
        else:
            leaves.append(part)
    return leaves


def _in_sentence(label: str) -> str:
    """Ops that go by their own names keep their spelling."""
    is_ours = "," not in label and label[1:].split(" ")[0].islower()
    return label[:1].lower() + label[1:] if is_ours else label


class _Folder:
    def __init__(self, level: Level, keys: list[Hashable], fewest: int, allows_taps: bool) -> None:
        numbers: dict[Hashable, int] = {}
        self._keys = [numbers.setdefault(key, len(numbers)) for key in keys]
        self._units = level.units
        self._level = level
        self._fewest = fewest
        self._allows_taps = allows_taps

    def fold(self) -> Level:
        return self._level.regrouped(self._fold(0, len(self._units)))

    def _fold(self, start: int, stop: int) -> list[Unit]:
        folded = []
        while start < stop:
            period, count = self._best_run(start, stop)
            # A pattern that can start at a norm or just after it reads better when it starts after it.
            is_out_of_step = period > 1 and not self._units[start].layers
            if count == 1 or (is_out_of_step and self._count(start + 1, period, stop) == count):
                folded.append(self._units[start])
                start += 1
                continue
            firsts = range(start, start + period * count, period)
            folded.append(repeat_of([group_of(self._fold(first, first + period)) for first in firsts]))
            start += period * count
        return folded

    def _best_run(self, start: int, stop: int) -> tuple[int, int]:
        """The period and count that cover the most units."""
        best = (1, 1)
        key, following = self._keys[start], self._keys[start + 1 : start + 1 + _LONGEST_PATTERN]
        for period, other in enumerate(following[: (stop - start) // 2], 1) if key in following else ():
            if other == key and not self._is_uniform(start, period):
                count = self._count(start, period, stop)
                if count > 1 and period * count > best[0] * best[1]:
                    best = (period, count)
        return best

    def _is_uniform(self, start: int, period: int) -> bool:
        """Pairs of one block would fold across a tap that stops the block itself from folding."""
        return period > 1 and len(set(self._keys[start : start + period])) == 1

    def _count(self, start: int, period: int, stop: int) -> int:
        count = self._count_while(start, period, stop, tapped=False)
        if count == 1 and self._allows_taps:
            count = self._count_while(start, period, stop, tapped=True)
            return count if count >= _FEWEST_TAPPED else 1
        return count if count >= self._fewest else 1

    def _count_while(self, start: int, period: int, stop: int, tapped: bool) -> int:
        pattern = self._keys[start : start + period]
        first = start + period
        while first + period <= stop and self._keys[first : first + period] == pattern:
            if not self._feeds_next(first - period, period) or self._is_tapped(first - period, period) != tapped:
                break
            first += period
        return (first - start) // period

    def _feeds_next(self, first: int, period: int) -> bool:
        following = range(first + period, first + 2 * period)
        return any(first <= source < first + period for index in following for source in self._level.sources[index])

    def _is_tapped(self, first: int, period: int) -> bool:
        """Whether a repeat feeds more than the next, or the next has a side input of its own. Folding hides that."""
        own, following = range(first, first + period), range(first + period, first + 2 * period)
        shared = {source for index in own for source in self._level.sources[index]}
        for index in following:
            is_new = any(source < first and source not in shared for source in self._level.sources[index])
            if is_new and self._units[index].kind != "cell":
                return True
        pattern = self._keys[first : first + period]
        for index in following[:-1]:
            if any(self._keys[consumer] not in pattern for consumer in self._level.consumers[index]):
                return True
        for index in own:
            unit = self._units[index]
            if unit.kind != "attention" and unit.gives_output:
                return True
            for consumer in self._level.consumers[index]:
                if consumer >= first + 2 * period and self._units[consumer].kind != "cell":
                    return True
        return False
