"""The largest part of a graph that holds all its layers and none of some nodes."""

from collections.abc import Iterable

from reportgen.core.model import DTYPE_BITS, Shape, is_open
from reportgen.core.ports import feed_shape
from reportgen.core.record.conversion import Cut
from reportgen.core.topology import reach
from reportgen.formats.graphdef.convert.survey import Survey


def cut_around(survey: Survey, blockers: Iterable[int]) -> Cut | None:
    """None where one of them lies between layers, or beside them."""
    flow, avoided = survey.flow, set(blockers) & survey.varying
    learned = flow.learned & survey.live
    feeding = flow.upstream(learned)
    front = (avoided & feeding) - learned
    if not avoided or not (avoided & learned).isdisjoint(flow.before_layers):
        return None
    outputs = _ends_before(survey, avoided - front)
    if not outputs:
        return None
    starts = _starts_after(survey, front, flow.needed_for(outputs, survey.fed) & survey.varying)
    if starts is None:
        return None
    needed = flow.needed_for(outputs, survey.fed.union(starts))
    read = {tensor for index in needed for tensor in flow.nodes[index].inputs}
    shapes = {port.name: feed_shape(port) for port in survey.inputs if port.index in read and is_open(port.shape)}
    shapes |= {flow.tensors[tensor].name: shape for tensor, shape in sorted(starts.items()) if tensor in read}
    if not needed.isdisjoint(avoided) or any(is_open(shape) or 0 in (shape or ()) for shape in shapes.values()):
        return None
    inputs = {name: [size for size in shape or () if size] for name, shape in shapes.items()}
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


def _starts_after(survey: Survey, front: set[int], running: set[int]) -> dict[int, Shape] | None:
    """Moves on from the front until every tensor that crosses has a plain type and a whole shape."""
    flow = survey.flow
    dropped = reach(front, lambda index: (parent for parent in flow.parents[index] if parent in running))
    pending, starts = list(dropped), {}
    while pending:
        index = pending.pop()
        for tensor in flow.nodes[index].outputs:
            described, readers = flow.tensors[tensor], running.intersection(flow.consumers[tensor]) - dropped
            shape, is_last_chance = described.working_shape, not readers.isdisjoint(flow.learned)
            if is_last_chance and shape and len(shape) > 1:
                shape = [shape[0] or 1, *shape[1:]]  # what a layer reads starts with the batch
            # What a TensorArray op reads may be its `flow`, which only looks like a number.
            is_inside = index in flow.in_control_flow or any("TensorArray" in flow.nodes[at].op for at in readers)
            if described.dtype in DTYPE_BITS and not is_open(shape) and not is_inside:
                starts[tensor] = shape
            elif is_last_chance:
                return None
            else:
                dropped |= readers
                pending += readers
    return None if any(_looks_up_weights(survey, index) for index in dropped) else starts


def _looks_up_weights(survey: Survey, index: int) -> bool:
    """An embedding is part of the network, though it is no layer."""
    flow = survey.flow
    return "Gather" in flow.nodes[index].op and not flow.weighted.isdisjoint(flow.parents[index])
