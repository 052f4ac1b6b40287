"""Pair each input that holds a recurrent network's state with the tensor that holds its next value."""

from collections.abc import Iterator

from reportgen.core.model import is_float
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import Flow

_UNPACKING = frozenset({"Identity", "StridedSlice", "Slice", "Split", "Unpack", "Squeeze", "Reshape"})
_PACKING = frozenset({"Identity", "StridedSlice", "Pack", "ConcatV2", "ExpandDims", "Reshape"})


def carried_state(flow: Flow) -> dict[int, list[int]]:
    """From an input to the tensors to feed back into it."""
    given = [
        index
        for index in flow.matching("Placeholder(V2|WithDefault)?")
        if flow.value_children(index)
        and flow.shape_of(index) != []
        and is_float(flow.tensors[_first(flow, index)].dtype)
    ]
    pairs: dict[int, list[int]] = {}
    for source in given:
        pieces = reach([source], lambda index: _children(flow, index, _UNPACKING))
        cells = [cell for piece in sorted(pieces) if (cell := _last_cell(flow, piece)) != piece]
        pairs[source] = [*pairs.get(source, []), *_exits(flow, pieces), *cells]
        for hidden in (hidden for cell in cells for hidden in _hidden_states(flow, cell)):
            holder = source if len(pieces) > 2 else _partner(flow, source, given)
            if holder is not None:
                pairs.setdefault(holder, []).append(hidden)
    return {
        _first(flow, source): list(dict.fromkeys(_first(flow, _packed(flow, node)) for node in nodes))
        for source, nodes in pairs.items()
        if nodes
    }


def _first(flow: Flow, index: int) -> int:
    return flow.nodes[index].outputs[0]


def _children(flow: Flow, index: int, ops: frozenset[str] | tuple[str, ...]) -> list[int]:
    return [child for child in flow.value_children(index) if flow.op(child) in ops and flow.nodes[child].outputs]


def _exits(flow: Flow, pieces: set[int]) -> list[int]:
    """Where the variables that these start leave a v1 loop."""
    nodes = sorted(pieces)
    for op in ("Enter", "Merge", "Switch", "Exit"):
        nodes = [child for index in nodes for child in _children(flow, index, (op,))]
    return [index for index in nodes if index in flow.learned]


def _gated(flow: Flow, index: int) -> Iterator[int]:
    for product in _children(flow, index, ("Mul",)):
        if any(flow.op(parent) == "Sigmoid" and parent != index for parent in flow.parents[product]):
            yield product


def _last_cell(flow: Flow, state: int) -> int:
    """At each unrolled step, an LSTM or a GRU keeps a gated share of its state and adds to that."""
    passed = set()
    while state not in passed:
        passed.add(state)
        sums = (total for product in _gated(flow, state) for total in _children(flow, product, ("Add", "AddV2")))
        state = next(sums, state)
    return state


def _hidden_states(flow: Flow, cell: int) -> list[int]:
    """An LSTM's second state is the gated tanh of its first."""
    return [product for squashed in _children(flow, cell, ("Tanh",)) for product in _gated(flow, squashed)][:1]


def _partner(flow: Flow, source: int, given: list[int]) -> int | None:
    alike = (other for other in given if other != source and flow.shape_of(other) == flow.shape_of(source))
    return min(alike, key=lambda other: (abs(other - source), other < source), default=None)


def _packed(flow: Flow, state: int) -> int:
    """The state as its author wrapped it up to be fetched, if they did."""
    wrapped = reach([state], lambda index: _children(flow, index, _PACKING))
    return min((index for index in wrapped if not flow.children[index]), default=state)
