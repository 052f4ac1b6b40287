"""An op that chooses, with its like in the other model: what to compare of them, and what to take over."""

import math
import re
from typing import NamedTuple

import numpy as np

from reportgen.core.model import Graph, Node
from reportgen.execute.choosing import (
    COMPARISONS,
    EXTREMES,
    SUPPRESSION,
    TOP_K,
    WHOLE_SUPPRESSIONS,
    Choosing,
    choice_of,
    is_sorted_top_k,
)
from reportgen.execute.layers.structure import kind_of
from reportgen.execute.rounds import Values
from reportgen.execute.units import carried_over, grid_of, to_real
from reportgen.formats.runner import Array, Runner

COMPARING_STEP = 1 / 256
"""LiteRT rounds quantized values to this before it compares them."""
_THRESHOLD = "threshold"
_LIMITS = ("max_output_size", "iou_threshold", "score_threshold")
_SETTINGS = (*_LIMITS, "soft_nms_sigma", "max_total_size", _THRESHOLD)
_CANDIDATES = ("boxes_before_nms", "confidences_before_nms")


class _Kind(NamedTuple):
    name: str
    operands: tuple[str, ...]


_KINDS = {
    SUPPRESSION: _Kind("non-max suppression", (*_CANDIDATES, *_LIMITS, "soft_nms_sigma")),
    WHOLE_SUPPRESSIONS[0]: _Kind("non-max suppression", (*_CANDIDATES, _LIMITS[0], "max_total_size", *_LIMITS[1:])),
    WHOLE_SUPPRESSIONS[1]: _Kind("non-max suppression", ("overlaps_before_nms", _CANDIDATES[1], *_LIMITS)),
    TOP_K: _Kind("top-k", ("values_before_top_k",)),
    "argmax": _Kind("arg-max", ("values_before_arg_max",)),
    "argmin": _Kind("arg-min", ("values_before_arg_min",)),
    **dict.fromkeys(COMPARISONS, _Kind("a threshold", ("values_before_threshold",) * 2)),
}


def is_setting(key: str | None) -> bool:
    return re.sub(r"_\d+$", "", key or "") in _SETTINGS


class Operand(NamedTuple):
    reference: int
    model: int
    name: str


class Selection(NamedTuple):
    reference: Node
    model: Node
    operands: list[Operand]
    shape: tuple[int, ...] | None = None
    """Of the reference's choice, where the model's has another: converters move a reshape past a comparison."""

    @property
    def kind(self) -> str:
        return kind_of(self.model.op)

    @property
    def name(self) -> str:
        return _KINDS[self.kind].name

    @property
    def needed(self) -> list[int]:
        """The model's tensors that its choice is read from."""
        return [*self.model.outputs, *(self.model.inputs if self.kind in COMPARISONS else ())]

    def chosen(self, reference: Runner, model: Runner, values: Values) -> dict[int, Array]:
        """From the model's values, by the reference's tensors. Nothing where the choice is empty."""
        theirs = choice_of(self.reference)
        ours = self.model.outputs if self.kind == SUPPRESSION else self.model.outputs[-len(theirs) :]
        if any(tensor not in values for tensor in ours):
            return {}
        given = {tensor: values[tensor] for tensor in ours}
        pairs = list(zip(theirs, ours, strict=False))
        if self.kind in COMPARISONS:
            given[ours[0]] = _as_it_should_be(self.model, model.graph, values)
        if self.shape is not None:
            if given[ours[0]].size % math.prod(self.shape[1:]):
                return {}
            given[ours[0]] = given[ours[0]].reshape((-1, *self.shape[1:]) if self.shape else ())
        if self.kind == SUPPRESSION and len(ours) > 1:
            *lists, count = ours  # indices, perhaps scores, and last a count
            if not _is_padded(self.reference):
                given |= {tensor: given[tensor][: given[count].item()] for tensor in lists}
            if len(theirs) > 1:
                pairs = [*zip(theirs[:-1], lists, strict=False), (theirs[-1], count)]
        return {
            taker: carried_over(model.graph.tensors[giver], given[giver], reference.graph.tensors[taker])
            for taker, giver in pairs
        }

    def fitted(self, expected: Values, actual: Values) -> "Selection | None":
        """None if these values show that the ops differ. Another k or axis is a fault, which taking over would hide."""
        both = [one[:2] for one in self.operands if not is_setting(one.name)]
        if self.kind not in (SUPPRESSION, *WHOLE_SUPPRESSIONS):
            both.append((self.reference.outputs[-1], self.model.outputs[-1]))
        if any(theirs not in expected or ours not in actual for theirs, ours in both):
            return None
        shapes = [(expected[theirs].shape, actual[ours].shape) for theirs, ours in both]
        if all(theirs == ours for theirs, ours in shapes):
            has_other_axis = self.kind in EXTREMES and _axis(self.reference, expected) != _axis(self.model, actual)
            return None if has_other_axis else self
        if self.kind in COMPARISONS and all(_is_reshaped(*pair) for pair in shapes):
            return self._replace(shape=shapes[-1][0])
        return None


def _as_it_should_be(comparison: Node, graph: Graph, values: Values) -> Array:
    """The kernel's rounding may decide a near tie. But it also makes `0 < 1e-6` false, which is a fault."""
    given, tensors = values[comparison.outputs[0]], [graph.tensors[index] for index in comparison.inputs]
    if not any(map(grid_of, tensors)) or any(tensor.index not in values for tensor in tensors):
        return given
    first, second = (to_real(tensor, values[tensor.index]) for tensor in tensors)
    value = second if tensors[0].weights else first
    is_near_tie = (np.abs(first - second) <= COMPARING_STEP) & (value != 0)
    return np.where(is_near_tie, given, COMPARISONS[kind_of(comparison.op)](first, second))


def _axis(node: Node, values: Values) -> int:
    return int(values[node.inputs[1]].item()) % values[node.inputs[0]].ndim


def _is_reshaped(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """The same sizes in another order speak for a transpose."""
    first, second = ([size for size in shape if size != 1] for shape in (one, other))
    return math.prod(one) == math.prod(other) > 0 and (first == second or sorted(first) != sorted(second))


def are_alike(theirs: Node, ours: Node) -> bool:
    kind = kind_of(ours.op)
    if kind != kind_of(theirs.op):
        return False
    if kind == TOP_K:
        return is_sorted_top_k(ours) or not is_sorted_top_k(theirs)
    if kind in WHOLE_SUPPRESSIONS:
        return theirs.options == ours.options
    return kind != SUPPRESSION or _is_padded(ours) or len(ours.outputs) == len(theirs.outputs) == 1


def _is_padded(node: Node) -> bool:
    """The builtins, which are spelled in capitals, always are."""
    return node.op.isupper() or bool(node.options.get("pad_to_max_output_size"))


def make_selection(reference: Choosing, model: Choosing, theirs: Node, ours: Node) -> Selection:
    kind = kind_of(ours.op)
    operands = [Operand(*one) for one in zip(theirs.inputs, ours.inputs, _KINDS[kind].operands, strict=False)]
    if kind in COMPARISONS:
        operands = [one if one.model in model.structure.live else one._replace(name=_THRESHOLD) for one in operands]
    if kind in EXTREMES:  # the converter drops a softmax before these
        their_logits, our_logits = reference.logits_of(theirs.inputs[0]), model.logits_of(ours.inputs[0])
        if their_logits is not None and our_logits is None:
            operands = [operands[0]._replace(reference=their_logits)]
        elif our_logits is not None and their_logits is None:
            operands = [operands[0]._replace(model=our_logits)]
    return Selection(theirs, ours, operands)
