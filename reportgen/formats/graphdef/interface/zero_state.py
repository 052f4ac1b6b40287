"""A recurrent state that starts as zeros in the graph, over which a script may feed the last call's."""

import re

from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import Flow

# A script has no hold on the zeros that TensorFlow or Keras make when they are given no first state.
_MADE_BY_LIBRARY = re.compile(r"(^|/)((rnn|fw|bw)(_\d+)?/(\w*ZeroState\w*/)*|(lstm|gru)(_\d+)?/)zeros", re.IGNORECASE)
# Tables often have a row or two more than there are words, for padding.
_SPARE_ROWS = 2


def zero_starts(flow: Flow) -> list[int]:
    """Tensors of zeros that the author made, or the copy by which the author named them."""
    zeros = [
        index
        for index in flow.matching("Const|Fill")
        if flow.value_children(index) and _is_zeros(flow, index) and not _MADE_BY_LIBRARY.search(flow.nodes[index].name)
    ]
    starts = dict.fromkeys(_last_copy(flow, index) for index in zeros)
    return [tensor for index in starts for tensor in flow.nodes[index].outputs[:1]]


def _is_zeros(flow: Flow, index: int) -> bool:
    node = flow.nodes[index]
    if len(flow.shape_of(index) or ()) < 2:
        return False
    if node.op == "Fill":
        return [flow.scalar(tensor) for tensor in node.inputs[1:]] == [0]
    weights = flow.tensors[node.outputs[0]].weights
    return weights is not None and weights.min == weights.max == 0


def _last_copy(flow: Flow, zeros: int) -> int:
    def wrappers(index: int) -> list[int]:
        children = flow.value_children(index)
        return children if len(children) == 1 and flow.op(children[0]) in ("Pack", "Identity") else []

    copies = (index for index in reach([zeros], wrappers) if flow.op(index) == "Identity")
    return max(copies, key=flow.position.__getitem__, default=zeros)


def predicts_its_input(flow: Flow, index: int) -> bool:
    """Whether a node scores the words that it looks up, as a language model does, which is run a step at a time."""
    width = (flow.shape_of(index) or [None])[-1]
    if not width or width <= _SPARE_ROWS:
        return False
    lookups = flow.upstream([index]).intersection(flow.matching("(Resource)?Gather(V2)?|OneHot")) & flow.dynamic
    sizes = (_vocabulary_size(flow, lookup) for lookup in lookups - flow.learned)
    return any(size and 0 <= size - width <= _SPARE_ROWS for size in sizes)


def _vocabulary_size(flow: Flow, lookup: int) -> int | None:
    if flow.op(lookup) == "OneHot":
        return (flow.shape_of(lookup) or [None])[-1]
    return next((shape[0] for table in flow.parents[lookup][:1] if (shape := flow.shape_of(table))), None)
