"""What a caller feeds and fetches beside the results: a recurrent state, or the transition scores of a CRF."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.ends import End
from reportgen.formats.graphdef.interface.evidence import Sign
from reportgen.formats.graphdef.interface.inputs import is_placeholder
from reportgen.formats.graphdef.interface.state import carried_state
from reportgen.formats.graphdef.interface.training import Training
from reportgen.formats.graphdef.interface.zero_state import predicts_its_input, zero_starts

_NEXT_STATE = "The state for the next call."
_FIRST_STATE = "The state from the last call. Feed zeros the first time."
_TRANSITIONS = "A CRF's transition scores, which Viterbi decoding needs beside the scores of the tags."
# Some taggers add a tag for the start and one for the end.
_ADDED_TAGS = 2


@dataclass(frozen=True)
class Extra:
    """Tensors, each with its reason."""

    feeds: dict[int, str]
    fetches: dict[int, str]
    fault: Sign | None = None


class Extras:
    def __init__(self, flow: Flow, training: Training, ends: Sequence[End], points: set[int]) -> None:
        self._flow = flow
        zeros = zero_starts(flow)
        self._state = carried_state(flow, [*(fed for fed in sorted(points) if is_placeholder(flow, fed)), *zeros])
        # An encoder's last state goes on to its decoder.
        handed_on = training.before_layers.intersection(flow.matching("Exit"))
        starts = [
            start
            for start in zeros
            if start in self._state and handed_on.isdisjoint(flow.producers_of(self._state[start]))
        ]
        served = flow.served_by([end.node for end in ends], points) if starts else {}
        self._starts = {
            end.node: [start for start in starts if served.get(flow.producers_of([start])[0], 0) >> bit & 1]
            for bit, end in enumerate(ends)
        }
        self._tables = _tables_of_the_loss(flow, training)
        self._is_language_model = cache(lambda index: predicts_its_input(flow, index))

    def ways(self, ends: Sequence[End]) -> Iterator[Extra]:
        """With and without the state."""
        tables = {table: _TRANSITIONS for end in ends for table in self._tables if self._scores_tags(end, table)}
        fetched = {tensor for end in ends for tensor in self._flow.nodes[end.node].outputs}
        state = self._next_state(sorted({fed for end in ends for fed in end.inputs}), fetched)
        starts = [start for end in ends for start in self._starts[end.node] if self._can_be_carried(start)]
        is_carried = bool(starts) and self._is_run_in_steps(ends, starts, fetched)
        yield Extra({}, state | tables, Sign.FORGETS if is_carried else None)
        if state:
            yield Extra({}, tables, Sign.DROPS_STATE)
        if starts:
            fetches = state | self._next_state(starts, fetched) | tables
            yield Extra(dict.fromkeys(starts, _FIRST_STATE), fetches, None if is_carried else Sign.NEEDLESS_STATE)

    def _next_state(self, inputs: list[int], fetched: set[int]) -> dict[int, str]:
        following = (tensor for fed in inputs for tensor in self._state.get(fed, ()))
        return {tensor: _NEXT_STATE for tensor in following if tensor not in fetched and self._is_on_offer(tensor)}

    def _is_on_offer(self, tensor: int) -> bool:
        return not (self._flow.is_frozen and self._flow.consumers[tensor])

    def _can_be_carried(self, start: int) -> bool:
        return all(map(self._is_on_offer, self._state[start]))

    def _is_run_in_steps(self, ends: Sequence[End], starts: list[int], fetched: set[int]) -> bool:
        is_named = "Identity" in map(self._flow.op, self._flow.producers_of(starts))
        # Where the last state is all that is fetched, it is the answer itself, as an encoder's is.
        is_asked_for = {tensor for start in starts for tensor in self._state[start]} < fetched
        return is_named or is_asked_for or any(self._is_language_model(end.node) for end in ends)

    def _scores_tags(self, end: End, table: int) -> bool:
        shape, tags = self._flow.shape_of(end.node) or [], (self._flow.tensors[table].shape or [0])[0]
        return len(shape) == 3 and bool(shape[2]) and 0 <= (tags or 0) - (shape[2] or 0) <= _ADDED_TAGS


def _tables_of_the_loss(flow: Flow, training: Training) -> list[int]:
    """Square variables that no layer reads, though a loop of the loss does."""
    tables = []
    for index in flow.matching("Variable(V2)?|VarHandleOp") if flow.in_control_flow or flow.model.graphs[1:] else ():
        shape = flow.shape_of(index) or []
        if (
            len(shape) == 2
            and shape[0] == shape[1]
            and index in training.taught
            and index not in training.before_layers
        ):
            reads = [child for child in flow.children[index] if flow.op(child) == "ReadVariableOp"]
            tables += flow.nodes[min(reads, default=index)].outputs[:1]
    return tables
