"""Why a layer adds error, and what to try."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.core.model import Node, Tensor
from reportgen.core.ops import SETTING_ROLES
from reportgen.core.ratios import db_text, share_text
from reportgen.core.record.verification import Cause
from reportgen.core.text import some_of
from reportgen.execute.bench import Both
from reportgen.execute.choosing import COMPARISONS
from reportgen.execute.difference import Difference, power
from reportgen.execute.layers.measuring import ROUNDING, Layer, Values
from reportgen.execute.layers.runs import Sides
from reportgen.execute.layers.structure import FIXED_RANGE, WEIGHTED, Structure, kind_of
from reportgen.execute.selection import COMPARING_STEP
from reportgen.execute.units import Grid, grid_of, holds_reals, to_real
from reportgen.formats.runner import Array

_FEW_LEVELS = 0.25
_WEIGHTS_EXPLAIN_WITHIN_DB = 15
_SOUND_DB = 30
_OFFSET_LEAVES = 0.1
_VALUES_FOR_AN_OFFSET = 3

_CALIBRATE = "Calibrate on samples like these, prepared in the same way."
_FINER = "Keep this layer in float, or use 16-bit activations."
_CONVERT = "Check that both models come from the same checkpoint, and convert again."


class Diagnosis(NamedTuple):
    cause: Cause
    reason: str
    advice: str


class _Constant(NamedTuple):
    role: str
    sqnr_db: float
    is_only_rounded: bool


def diagnose(sides: Sides, layer: Layer, feeds: Both, seen: Sequence[Values]) -> Diagnosis:
    if layer.added_db is None:
        reason = "It gives NaN or infinity from inputs for which the reference's layer does not."
        return Diagnosis("non-finite", reason, "Look for an overflow, a zero divisor or damaged weights here.")
    if layer.grid and layer.range_noise >= layer.computing_noise:
        return _of_range(layer, layer.grid, sides.model.original[layer.tensor] in sides.model.fed)
    node, theirs = layer.node, sides.reference.producer(layer.partner)
    if node is None:
        return Diagnosis("rounding", "The input's type cannot hold the samples exactly.", "Use a wider type.")
    if theirs and theirs.op == node.op and layer.tensor not in sides.model.copied:
        constants = list(_constants(sides, node, theirs, feeds))
        if found := _of_constants(constants, layer.added_db) or _of_options(node, theirs):
            return found
        return _of_errors(sides.model, layer, node, seen, may_be_weights=not constants)
    return _of_errors(sides.model, layer, node, seen, may_be_weights=True)


def range_text(low: float, high: float) -> str:
    """Coarse, since an end of the samples' range is a sample's value."""
    largest = max(abs(low), abs(high))
    if not largest:
        return "0 to 0"
    digits = (2 if 100 <= largest < 1000 else 1) - math.floor(math.log10(largest))
    return " to ".join(f"{round(end, digits) + 0:g}" for end in (low, high))


def _of_range(layer: Layer, grid: Grid, is_input: bool) -> Diagnosis:
    held, needed = range_text(grid.low, grid.high), range_text(layer.low, layer.high)
    ends = grid.nearest(np.array([layer.low, layer.high]))
    used = round(float(ends[1] - ends[0]) / grid.step) + 1
    levels = f"only {used:,} of its {grid.levels:,} levels {'is' if used == 1 else 'are'} used"
    clips = f"clips {share_text(layer.clipped / layer.count)} of the values"
    is_clipping, is_wide = layer.clipping_noise > layer.range_noise / 2, used <= _FEW_LEVELS * grid.levels
    if is_input and (is_clipping or is_wide):
        effect = f"its range {clips}" if is_clipping else levels
        reason = f"The input was calibrated for {held} and the samples are {needed}, so {effect}."
        return Diagnosis("input-range", reason, "Scale the calibration data and these samples in the same way.")
    if layer.is_lost_in_an_output:
        reason = f"It shares the range of a joined output, {held}, so {levels}. Its values run from {needed}."
        return Diagnosis("wide-range", reason, "Give it an output of its own, or scale the joined parts alike.")
    if is_clipping:
        return Diagnosis("clipping", f"Its range, {held}, {clips}, which run from {needed}.", _CALIBRATE)
    if layer.node and kind_of(layer.node.op) in FIXED_RANGE:
        return Diagnosis("rounding", f"The op's fixed range, {held}, rounds its values too coarsely.", _FINER)
    if is_wide:
        reason = f"Its range, {held}, is so wide that {levels}. The values run from {needed}."
        return Diagnosis("wide-range", reason, f"Leave outliers out of the calibration data. {_CALIBRATE}")
    reason = f"Its range, {held}, fits, but {grid.levels:,} levels are coarse for most of its values."
    return Diagnosis("rounding", reason, _FINER)


def _constants(sides: Sides, node: Node, theirs: Node, feeds: Both) -> Iterator[_Constant]:
    def is_constant(side: Structure, tensor: int) -> bool:
        return (
            tensor >= 0 and tensor not in side.live and side.runner.can_give(tensor) and _is_real(side.tensors[tensor])
        )

    operands = [
        (node.role(at), ours, other)
        for at, (ours, other) in enumerate(zip(node.inputs, theirs.inputs, strict=False))
        if node.role(at) not in SETTING_ROLES and is_constant(sides.model, ours) and is_constant(sides.reference, other)
    ]
    if not operands:
        return
    actual = sides.model.runner.run(feeds.model, [ours for _, ours, _ in operands])
    expected = sides.reference.runner.run(feeds.reference, [other for _, _, other in operands])
    for role, ours, other in operands:
        if ours in actual and other in expected and actual[ours].shape == expected[other].shape:
            tensors, difference = (sides.reference.tensors[other], sides.model.tensors[ours]), Difference()
            errors = difference.add(to_real(tensors[0], expected[other]), to_real(tensors[1], actual[ours]))
            steps = sum(max(tensor.quantization.scale, default=0) for tensor in tensors if tensor.quantization)
            yield _Constant(role, difference.sqnr_db or 0, bool(np.abs(errors).max(initial=0) <= ROUNDING * steps))


def _is_real(tensor: Tensor) -> bool:
    return holds_reals(tensor) or bool(tensor.quantization and tensor.quantization.is_affine)


def _of_constants(constants: Sequence[_Constant], added_db: float) -> Diagnosis | None:
    for role, sqnr_db, is_only_rounded in sorted(constants, key=lambda one: ("bias" in one.role, one.sqnr_db)):
        ratio = f"with a signal-to-noise ratio of {db_text(sqnr_db)}"
        if "bias" in role:
            if sqnr_db < max(_SOUND_DB, added_db) and not is_only_rounded:
                return Diagnosis("bias", "Its bias differs from the reference's.", _CONVERT)
        elif sqnr_db < added_db + _WEIGHTS_EXPLAIN_WITHIN_DB and not (is_only_rounded and sqnr_db > _SOUND_DB):
            if is_only_rounded:
                advice = "Quantize them per channel or with more bits, or keep this layer in float."
                return Diagnosis("rounding", f"Its weights are rounded coarsely, {ratio}.", advice)
            return Diagnosis("weights", f"Its weights differ from the reference's, {ratio}.", _CONVERT)
    return None


def _of_options(node: Node, theirs: Node) -> Diagnosis | None:
    names = [name for name, value in node.options.items() if theirs.options.get(name, value) != value]
    if node.activation != theirs.activation and (theirs.activation is None or "RELU" not in theirs.activation):
        names.append("activation")
    if not names:
        return None
    return Diagnosis("computation", f"Its options differ from the reference's: {some_of(names)}.", _CONVERT)


def _of_errors(model: Structure, layer: Layer, node: Node, seen: Sequence[Values], may_be_weights: bool) -> Diagnosis:
    """Across formats the weights are laid out and folded differently, so only the errors can tell."""
    has_weights = kind_of(node.op) in WEIGHTED and len(model.operands(layer.maker)) == 1
    shape = model.tensors[layer.tensor].shape
    if has_weights and shape and shape[-1] and _is_an_offset(seen, shape[-1]):
        return Diagnosis("bias", "Each channel is off by a constant, so its bias is wrong.", _CONVERT)
    computes = "From the same input it computes other values than the reference"
    if comparison := next(
        filter(None, (_lost_threshold(model, tensor) for tensor in model.operands(layer.maker))), None
    ):
        reason = f"It goes by a {comparison.op} of quantized values, to which a threshold this small is 0."
        return Diagnosis("computation", reason, "Keep the comparison in float, or test for equality.")
    if any(one in model.live and one not in model.fed and not holds_reals(model.tensors[one]) for one in node.inputs):
        reason = "It goes by indices or truth values from earlier ops, and near ties may make those differ."
        return Diagnosis("computation", reason, "Compare the models before the op that sorts or selects.")
    is_rounded = any(model.tensors[one].quantization for one in node.inputs if one >= 0 and one not in model.live)
    if has_weights and may_be_weights and is_rounded and (layer.added_db or 0) > _SOUND_DB:
        return Diagnosis("rounding", "Its error is no more than rounded weights explain.", _FINER)
    if has_weights and may_be_weights:
        return Diagnosis("weights", f"{computes}. Most likely its weights differ.", _CONVERT)
    if has_weights:
        advice = "Keep this layer in float. In a dynamic-range model, outliers in its input are the usual cause."
        return Diagnosis("computation", f"{computes}, although its weights match.", advice)
    return Diagnosis("computation", f"{computes}.", "Check how this op was converted, or keep it in float.")


def _lost_threshold(model: Structure, tensor: int) -> Node | None:
    """The comparison that makes this tensor, if its threshold is too small for the kernel."""
    if (node := model.producer(tensor)) is None or kind_of(node.op) not in COMPARISONS:
        return None
    grids = (grid_of(model.tensors[one]) for one in node.inputs if one not in model.live)
    return node if any(grid and grid.high - grid.low < COMPARING_STEP for grid in grids) else None


def _is_an_offset(seen: Sequence[Values], channels: int) -> bool:
    if not seen or any(values.actual.size % channels for values in seen):
        return False
    _, expected, actual = (np.concatenate(arrays).reshape(-1, channels) for arrays in zip(*seen, strict=True))
    # An activation or a range hides the offset wherever it clamps.
    is_free = _is_inside(expected) & _is_inside(actual)
    counts = is_free.sum(axis=0)

    def about_the_mean(values: Array) -> float:
        free = np.where(is_free, values, 0)
        return power(np.where(is_free, free - free.sum(axis=0) / np.maximum(counts, 1), 0))

    # Other weights also give an offset where the inputs vary little, but they change what variation there is.
    whole = min(power(np.where(is_free, actual - expected, 0)), about_the_mean(expected))
    has_enough = counts.sum() >= _VALUES_FOR_AN_OFFSET * np.count_nonzero(counts)
    return bool(has_enough) and about_the_mean(actual - expected) < _OFFSET_LEAVES * whole


def _is_inside(values: Array) -> Array:
    return np.asarray((values > values.min()) & (values < values.max()))
