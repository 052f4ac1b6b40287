"""The least error, or a tie, makes a top-k, an arg-max or a suppression choose otherwise, so sound models would differ.

Their operands are compared instead, and the reference is given the model's choice, so that what follows is checked too.
"""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reportgen.core.model import Node
from reportgen.core.ports import make_ports
from reportgen.execute.choosing import EXTREMES, SUPPRESSION, TOP_K, Choosing, choice_of, is_sorted_top_k
from reportgen.execute.difference import distance
from reportgen.execute.layers.structure import kind_of
from reportgen.execute.ports import PortPair
from reportgen.execute.units import to_real
from reportgen.formats.runner import Array, Runner

Values = Mapping[int, Array]

_SETTINGS = ("max_output_size", "iou_threshold", "score_threshold", "soft_nms_sigma")
_OPERANDS = {
    SUPPRESSION: ("boxes_before_nms", "confidences_before_nms", *_SETTINGS),
    TOP_K: ("values_before_top_k",),
    "argmax": ("values_before_arg_max",),
    "argmin": ("values_before_arg_min",),
}
_NAMES = {SUPPRESSION: "non-max suppression", TOP_K: "top-k", "argmax": "arg-max", "argmin": "arg-min"}


def is_setting(key: str | None) -> bool:
    return re.sub(r"_\d+$", "", key or "") in _SETTINGS


class Selection(NamedTuple):
    reference: Node
    model: Node
    operands: list[tuple[int, int]]
    """The reference's and the model's."""

    @property
    def kind(self) -> str:
        return kind_of(self.model.op)

    def chosen(self, reference: Runner, values: Values) -> dict[int, Array]:
        """From the model's values, by the reference's tensors. Nothing where the choice is empty."""
        theirs, ours = choice_of(self.reference), choice_of(self.model)
        if any(tensor not in values for tensor in ours):
            return {}
        if self.kind != SUPPRESSION:
            return {theirs[0]: values[ours[0]].astype(reference.graph.tensors[theirs[0]].dtype)}
        *lists, count = (values[tensor] for tensor in ours)  # indices, perhaps scores, and last a count
        if not _is_padded(self.reference):
            lists = [one[: count.item()] for one in lists]
        if len(theirs) == 1:
            return {theirs[0]: lists[0]}
        return dict(zip(theirs[:-1], lists, strict=False)) | {theirs[-1]: count}


@dataclass(frozen=True)
class Choices:
    """Sets of tensors are the reference's, then the model's."""

    selections: Sequence[Selection] = ()
    operands: Sequence[PortPair] = ()
    """To compare as further outputs."""
    picked: Sequence[set[int]] = field(default_factory=lambda: (set(), set()))
    unfollowed: Sequence[set[int]] = field(default_factory=lambda: (set(), set()))
    """What depends on a choice that each model makes for itself."""

    def chosen(self, reference: Runner, model: Runner, feeds: Values) -> dict[int, Array]:
        if not self.selections:
            return {}
        values = model.run(feeds, [tensor for one in self.selections for tensor in choice_of(one.model)])
        return _taken_over(self.selections, reference, values)

    def is_picked(self, pair: PortPair) -> bool:
        return pair.reference.index in self.picked[0] or pair.model.index in self.picked[1]

    def may_be_reordered(self, theirs: int, ours: int) -> bool:
        return theirs in self.unfollowed[0] or ours in self.unfollowed[1]

    def notes(self) -> Iterator[str]:
        for name in dict.fromkeys(_NAMES[one.kind] for one in self.selections):
            yield (
                f"The least error changes what {name} chooses. So its operands were compared, "
                "and the reference went on from the model's choice."
            )


def find_choices(sides: Sequence[Choosing], feeds: Sequence[Values] | None, has_labels: bool) -> Choices:
    """`feeds` are those of one run, if the models take the same batch. With labels, a ranking is itself the answer."""

    def counts(node: Node) -> bool:
        return not has_labels or kind_of(node.op) not in (TOP_K, *EXTREMES)

    stages = [[list(filter(counts, stage)) for stage in side.stages()] for side in sides]
    selections = _pair(sides, stages, feeds) if feeds else []
    unfollowed = []
    for at, side in enumerate(sides):
        followed = [one[at] for one in selections]
        unfollowed.append(side.ordered_by(node for node in side.nodes if counts(node) and node not in followed))
    return Choices(selections, list(_operand_ports(sides, selections)), [side.picked() for side in sides], unfollowed)


def _taken_over(selections: Sequence[Selection], reference: Runner, values: Values) -> dict[int, Array]:
    return {tensor: array for one in selections for tensor, array in one.chosen(reference, values).items()}


def _pair(sides: Sequence[Choosing], stages: Sequence[list[list[Node]]], feeds: Sequence[Values]) -> list[Selection]:
    """By their operands' values, since converters reorder ops that stand side by side, as those of each class do."""
    reference, model = (side.runner for side in sides)
    found: list[Selection] = []
    for stage in zip(*stages, strict=False):
        theirs, ours = (
            [node for node in nodes if _is_open(side, node)] for side, nodes in zip(sides, stage, strict=True)
        )
        likely = [_selection(sides, *nodes) for nodes in itertools.product(theirs, ours) if _are_alike(*nodes)]
        if not likely:
            continue
        actual = model.run(feeds[1], _tensors([*found, *likely], 1, model))
        expected = reference.run(feeds[0], _tensors(likely, 0, reference), _taken_over(found, reference, actual))
        fitting = [one for one in likely if _fits(one, expected, actual)]
        gaps = [_gap(one, reference, model, expected, actual) for one in fitting]
        for _, one in sorted(zip(gaps, fitting, strict=True), key=lambda item: item[0]):
            if all(one.reference is not other.reference and one.model is not other.model for other in found):
                found.append(one)
    return found


def _is_open(side: Choosing, node: Node) -> bool:
    """Not inside a loop or a branch."""
    return kind_of(node.op) in _OPERANDS and choice_of(node)[0] in side.structure.observable


def _are_alike(theirs: Node, ours: Node) -> bool:
    kind = kind_of(ours.op)
    if kind != kind_of(theirs.op):
        return False
    if kind == TOP_K:
        return is_sorted_top_k(theirs) and is_sorted_top_k(ours)
    return kind != SUPPRESSION or _is_padded(ours)


def _is_padded(node: Node) -> bool:
    """The builtins, which are spelled in capitals, always are."""
    return node.op.isupper() or bool(node.options.get("pad_to_max_output_size"))


def _selection(sides: Sequence[Choosing], theirs: Node, ours: Node) -> Selection:
    kind = kind_of(ours.op)
    operands = list(zip(theirs.inputs, ours.inputs, strict=False))[: len(_OPERANDS[kind])]
    if kind in EXTREMES:  # the converter drops a softmax before these
        their_logits, our_logits = (side.logits_of(tensor) for side, tensor in zip(sides, operands[0], strict=True))
        if their_logits is not None and our_logits is None:
            operands = [(their_logits, ours.inputs[0])]
        elif our_logits is not None and their_logits is None:
            operands = [(theirs.inputs[0], our_logits)]
    return Selection(theirs, ours, operands)


def _tensors(selections: Sequence[Selection], side: int, runner: Runner) -> list[int]:
    wanted: set[int] = set()
    for one in selections:
        node = (one.reference, one.model)[side]
        wanted.update(node.inputs, choice_of(node), (operand[side] for operand in one.operands))
    return sorted(filter(runner.can_give, wanted))


def _fits(one: Selection, expected: Values, actual: Values) -> bool:
    """Another k or axis is a fault, which taking the choice over would hide."""

    def have_one_shape(theirs: int, ours: int) -> bool:
        return theirs in expected and ours in actual and expected[theirs].shape == actual[ours].shape

    def axis(node: Node, values: Values) -> int:
        return int(values[node.inputs[1]].item()) % values[node.inputs[0]].ndim

    if one.kind == SUPPRESSION:
        return all(have_one_shape(*operand) for operand in one.operands[:2])
    if not have_one_shape(*one.operands[0]) or not have_one_shape(one.reference.outputs[-1], one.model.outputs[-1]):
        return False
    return one.kind == TOP_K or axis(one.reference, expected) == axis(one.model, actual)


def _gap(one: Selection, reference: Runner, model: Runner, expected: Values, actual: Values) -> float:
    return sum(
        distance(
            to_real(reference.graph.tensors[theirs], expected[theirs]), to_real(model.graph.tensors[ours], actual[ours])
        )
        for theirs, ours in one.operands
        if theirs in expected and ours in actual
    )


def _operand_ports(sides: Sequence[Choosing], selections: Sequence[Selection]) -> Iterator[PortPair]:
    """Each once, and none that both models give anyway. Later ops of one kind have their number in the keys."""
    results = [{side.structure.original.get(port.index, port.index) for port in side.runner.outputs} for side in sides]
    seen = set()
    for position, one in enumerate(selections):
        number = sum(other.kind == one.kind for other in selections[: position + 1])
        for name, operand in zip(_OPERANDS[one.kind], one.operands, strict=False):
            originals = [side.structure.original.get(at, at) for side, at in zip(sides, operand, strict=True)]
            if operand in seen or (originals[0] in results[0] and originals[1] in results[1]):
                continue
            seen.add(operand)
            key = name if number == 1 else f"{name}_{number}"
            theirs, ours = (
                make_ports(side.runner.graph, [at], "output", {key: at})[0]
                for side, at in zip(sides, operand, strict=True)
            )
            yield PortPair(theirs, ours, "key")
