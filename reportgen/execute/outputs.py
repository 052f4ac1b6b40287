"""Measure one output against the reference's, round by round."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from reportgen.core.record.verification import OutputKind
from reportgen.core.text import shape_text
from reportgen.errors import UsageError
from reportgen.execute.choices import Choices
from reportgen.execute.difference import Difference, numbers, power
from reportgen.execute.ports import PortPair
from reportgen.execute.slots import port_label, telling_names
from reportgen.execute.units import grid_of
from reportgen.execute.variation import Variation
from reportgen.formats.runner import Array

_NAMED_LIKE_SCORES = re.compile("logit|class|score|prob|softmax|label")
_NAMED_OTHERWISE = re.compile("embed|feature|box|regress|coord|point|landmark|state")
_SUM_TOLERANCE = 0.01
_LOOSEST_SUM_TOLERANCE = 0.5
_CLOSE_SHARE_OF_RANGE = 0.1
_CLOSE_STEPS = 2


class OutputMeter:
    def __init__(self, pair: PortPair, kind: OutputKind, sample_size: int, is_setting: bool) -> None:
        self.pair, self.kind, self.is_setting = pair, kind, is_setting
        self.step = max((grid.step for port in pair[:2] if (grid := grid_of(port))), default=0.0)
        self.difference, self.variation = Difference(), Variation(sample_size)
        self.largest_error = 0.0
        self.values = self.misshapen_rounds = 0
        self.decisions = self.changed = self.clearly_changed = 0
        """Top classes, or exact values. A change is clear unless the reference had all but a tie."""
        self.labelled = self.right = self.reference_right = self.lost = 0
        self._origin: float | None = None
        self._sum = self._squares = self._ranges = 0.0

    @property
    def spread(self) -> float:
        """The power of the reference's values about their mean."""
        return max(self._squares - self._sum**2 / self.values, 0) if self.values else 0

    def add(self, expected: Array, actual: Array, samples: int) -> float:
        """Returns this round's noise."""
        if expected.size != actual.size or (expected.dtype.kind == "S") != (actual.dtype.kind == "S"):
            self.misshapen_rounds += 1
            return 0
        if not expected.size:
            return 0
        actual = actual.reshape(expected.shape)
        if self.kind == "exact":
            self.decisions += expected.size
            self.changed = self.clearly_changed = self.changed + int(np.count_nonzero(expected != actual))
        elif self.kind != "values":
            self._add_decisions(*(np.nan_to_num(_by_row(array)) for array in (expected, actual)))
        return 0 if expected.dtype.kind == "S" else self._add_numbers(numbers(expected), numbers(actual), samples)

    def _add_numbers(self, expected: Array, actual: Array, samples: int) -> float:
        errors = self.difference.add(expected, actual)
        self.variation.add(expected, errors, samples)
        self.largest_error = max(self.largest_error, float(np.abs(errors).max()))
        finite = expected[np.isfinite(expected)]
        if self._origin is None:
            self._origin = float(finite.mean()) if finite.size else 0
        self.values += finite.size
        self._sum += float((finite - self._origin).sum())
        self._squares += power(finite - self._origin)
        return power(errors)

    def _add_decisions(self, expected: Array, actual: Array) -> None:
        chosen = actual.argmax(axis=1)
        is_changed = chosen != expected.argmax(axis=1)
        lead = expected.max(axis=1) - expected[np.arange(len(chosen)), chosen]
        self.decisions += len(chosen)
        self._ranges += float(np.ptp(expected, axis=1).sum())
        close = max(_CLOSE_STEPS * self.step, _CLOSE_SHARE_OF_RANGE * self._ranges / self.decisions)
        self.changed += int(is_changed.sum())
        self.clearly_changed += int((lead > close).sum())

    def add_labels(self, expected: Array, actual: Array, labels: Array) -> None:
        if expected.size != actual.size:
            return
        theirs, ours = self._classes(expected), self._classes(actual.reshape(expected.shape))
        classes = {"values": 2, "exact": None}.get(self.kind, _by_row(expected).shape[1])
        if classes and labels.size == theirs.size * classes:
            labels = labels.reshape(-1, classes).argmax(axis=1)  # one-hot
        name = port_label(self.pair.model)
        if labels.size != theirs.size:
            raise UsageError(f"A label of shape {shape_text(labels.shape[1:])} does not fit output '{name}'.")
        labels = labels.ravel()
        if classes and not np.isin(labels, np.arange(classes)).all():
            raise UsageError(
                f"Output '{name}' has {classes} classes, so labels run from 0 to {classes - 1}. Some do not."
            )
        self.labelled += labels.size
        self.right += int((ours == labels).sum())
        self.reference_right += int((theirs == labels).sum())
        self.lost += int(((theirs == labels) & (ours != labels)).sum())

    def _classes(self, values: Array) -> Array:
        if self.kind == "exact":
            return values.ravel()
        if self.kind == "values":
            return values.ravel() > 0.5
        return np.asarray(_by_row(values).argmax(axis=1))


def _by_row(values: Array) -> Array:
    sizes = [size for size in values.shape[1:] if size != 1] or values.shape[-1:]
    return values.reshape(-1, sizes[-1])


def make_meters(
    pairs: Sequence[PortPair], expected: Mapping[int, Array], count: int, wants_classes: bool, choices: Choices
) -> list[OutputMeter]:
    """`expected` is the first round, of `count` samples. `wants_classes` says that the user speaks of classes."""
    kinds = [_evident_kind(pair, expected[pair.reference.index], choices) for pair in pairs]
    is_alone = len(pairs) - len(choices.operands) == 1
    has_classes = "probabilities" in kinds
    for position, pair in enumerate(pairs):
        values = expected[pair.reference.index]
        if kinds[position] != "values" or values.dtype.kind != "f" or not values.size or values.size == count:
            continue
        if choices.is_picked(pair) or (pair in choices.operands and not wants_classes):
            continue
        names = " ".join(telling_names(pair.reference) | telling_names(pair.model))
        is_vector = values.size == count * values.shape[-1]
        is_likely = is_alone or (wants_classes and not has_classes)
        if is_vector and (_NAMED_LIKE_SCORES.search(names) or (is_likely and not _NAMED_OTHERWISE.search(names))):
            kinds[position], has_classes = "scores", True
        elif is_alone and wants_classes and pair not in choices.operands:
            kinds[position] = "scores"
    return [
        OutputMeter(pair, kind, expected[pair.reference.index].size // count, pair in choices.settings)
        for pair, kind in zip(pairs, kinds, strict=True)
    ]


def _evident_kind(pair: PortPair, values: Array, choices: Choices) -> OutputKind:
    if values.dtype.kind in "Sb" or (values.dtype.kind in "iu" and values.dtype.itemsize > 2):
        return "exact"
    if choices.is_picked(pair) or values.dtype.kind != "f" or not values.size or (rows := _by_row(values)).shape[1] < 2:
        return "values"
    grid = grid_of(pair.reference)
    rounding = min(rows.shape[1] * grid.step / 2, _LOOSEST_SUM_TOLERANCE) if grid else 0
    sums_to_one = bool((rows >= 0).all() and (np.abs(rows.sum(axis=1) - 1) <= _SUM_TOLERANCE + rounding).all())
    return "probabilities" if sums_to_one else "values"


def labelled_meter(meters: Sequence[OutputMeter], expected: Mapping[int, Array], count: int) -> OutputMeter:
    """The output that labels are for: class scores, or else one class number or one probability for each sample."""
    for kind in ("probabilities", "scores", "exact", "values"):
        for meter in meters:
            values = expected[meter.pair.reference.index]
            is_probability = (
                values.size == count and values.dtype.kind == "f" and 0 <= values.min() <= values.max() <= 1
            )
            if meter.kind == kind and values.dtype.kind != "S" and (kind != "values" or is_probability):
                return meter
    raise UsageError("The labels cannot be used, since no output holds class scores or class numbers.")
