"""Networks that were built twice with weights of their own: a target network, or a notebook's cell run again."""

from collections.abc import Hashable, Iterable
from itertools import permutations

from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import ELEMENTWISE, Flow
from reportgen.formats.graphdef.interface.ends import End
from reportgen.formats.graphdef.interface.names import age, unnumbered

_FEWEST_WEIGHTS = 2
_MOST_COMPARED = 16


def superseded(flow: Flow, ends: Iterable[End]) -> set[int]:
    """The ends whose twin is the one in use."""
    alike: dict[Hashable, list[End]] = {}
    for end in ends:
        if len(end.weights) >= _FEWEST_WEIGHTS and not flow.is_frozen:
            shapes = sorted(str(flow.shape_of(holder)) for holder in end.weights)
            alike.setdefault((flow.op(end.node), *shapes), []).append(end)
    return {
        end.node
        for group in alike.values()
        for end, other in permutations(group[-_MOST_COMPARED:], 2)
        if _are_apart(end, other) and _gives_way(flow, end, other)
    }


def _are_apart(end: End, other: End) -> bool:
    return end.weights.isdisjoint(other.weights) and end.inputs != other.inputs


def _gives_way(flow: Flow, end: End, other: End) -> bool:
    is_copy, is_original = _is_copied(flow, other, end), _is_copied(flow, end, other)
    if is_copy or is_original:
        return not is_original
    return unnumbered(flow, end.node) == unnumbered(flow, other.node) and age(flow, end.node) < age(flow, other.node)


def _is_copied(flow: Flow, source: End, target: End) -> bool:
    """Whether the weights of one are assigned to the other, whole or blended."""

    def operands(index: int) -> list[int]:
        return flow.parents[index] if ELEMENTWISE.fullmatch(flow.op(index)) or "Read" in flow.op(index) else []

    assignments = (index for index in flow.children[min(target.weights)] if flow.op(index).startswith("Assign"))
    values = (value for index in assignments for value in flow.parents[index][1:])
    return not source.weights.isdisjoint(reach(values, operands))
