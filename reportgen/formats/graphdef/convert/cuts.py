"""The largest part of a graph that holds all its layers and none of some nodes."""

from collections.abc import Iterable

from reportgen.core.model import DTYPE_BITS, is_open
from reportgen.core.ports import feed_shape
from reportgen.core.record.conversion import Cut
from reportgen.core.topology import reach
from reportgen.formats.graphdef.convert.survey import Survey


def cut_around(survey: Survey, blockers: Iterable[int]) -> Cut | None:
    """None where one of them lies between layers."""
    flow, avoided = survey.flow, set(blockers) & survey.varying
    front = avoided & flow.before_layers
    if not avoided or not front.isdisjoint(flow.learned):
        return None
    outputs = _ends_before(survey, avoided - front)
    if not outputs:
        return None
    starts = _starts_after(survey, front, flow.needed_for(outputs, survey.fed) & survey.varying)
    if starts is None:
        return None
    needed = flow.needed_for(outputs, survey.fed | starts)
    read = {tensor for index in needed for tensor in flow.nodes[index].inputs}
    shapes = {port.name: feed_shape(port) for port in survey.inputs if port.index in read and is_open(port.shape)}
    shapes |= {flow.tensors[tensor].name: flow.tensors[tensor].working_shape for tensor in sorted(starts & read)}
    if not needed.isdisjoint(avoided) or any(map(is_open, shapes.values())):
        return None
    inputs = {name: [size or 1 for size in shape or ()] for name, shape in shapes.items()}
    return Cut(inputs, [flow.tensors[tensor].name for tensor in outputs])


def _ends_before(survey: Survey, back: set[int]) -> list[int]:
    flow = survey.flow
    dropped = reach(back, lambda index: (child for child in flow.children[index] if child in survey.live))
    # No one can fetch from inside a loop or a branch.
    dropped = reach(dropped, lambda index: (parent for parent in flow.parents[index] if parent in flow.in_control_flow))
    if not dropped.isdisjoint(flow.layers):
        return []
    ends = [port.index for port in survey.outputs if flow.producer[port.index] not in dropped]
    kept = (flow.learned & survey.live) - dropped
    crossing = {tensor for index in dropped for tensor in flow.nodes[index].inputs if flow.producer[tensor] in kept}
    return ends + sorted(crossing.difference(ends))


def _starts_after(survey: Survey, front: set[int], running: set[int]) -> set[int] | None:
    """Moves on from the front until every tensor that crosses has a plain type and a whole shape."""
    flow = survey.flow
    dropped = reach(front, lambda index: (parent for parent in flow.parents[index] if parent in running))
    pending, starts = list(dropped), set()
    while pending:
        index = pending.pop()
        for tensor in flow.nodes[index].outputs:
            described, readers = flow.tensors[tensor], running.intersection(flow.consumers[tensor]) - dropped
            is_plain = described.dtype in DTYPE_BITS and not is_open(described.working_shape)
            if is_plain and index not in flow.in_control_flow:
                starts.add(tensor)
                continue
            if not readers.isdisjoint(flow.learned):
                return None
            dropped |= readers
            pending += readers
    return starts
