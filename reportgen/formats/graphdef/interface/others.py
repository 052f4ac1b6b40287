"""The inputs and outputs that were not chosen but are worth knowing, best first."""

from collections.abc import Iterable

from reportgen.core.record.graphs import Candidate
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.inputs import is_placeholder, resting_switches
from reportgen.formats.graphdef.interface.names import named_by_hand
from reportgen.formats.graphdef.interface.options import Choice
from reportgen.formats.graphdef.interface.training import Training

MOST_LISTED = 12
_MOST_MEASURES = 3
_MOST_UNREAD = 3


def other_inputs(flow: Flow, unused: Iterable[int], training: Training, offered: Iterable[int]) -> Choice:
    """`offered` are the inputs of the alternatives."""
    ranked = sorted((*found, tensor) for tensor in unused if (found := _rank(flow, tensor, training)))
    reasons = {tensor: reason for _, reason, tensor in ranked}
    unread = [tensor for tensor in sorted(unused) if not flow.consumers[tensor] and is_placeholder(flow, tensor)]
    if len(unread) <= _MOST_UNREAD:  # more of them stand in for weights
        reasons |= dict.fromkeys(unread, "Nothing reads it.")
    return {tensor: reasons.get(tensor, "An alternative starts here.") for tensor in (*offered, *reasons)}


def _rank(flow: Flow, tensor: int, training: Training) -> tuple[int, str] | None:
    described, readers = flow.tensors[tensor], flow.consumers[tensor]
    if resting_switches(flow, [tensor]):
        return 0, "A switch whose default is its value for inference, so it need not be fed."
    if tensor in training.labels:
        return 1, "A label: it meets the network only in the loss."
    if described.dtype == "string" and training.before_layers.isdisjoint(readers):
        return None  # the name of a checkpoint
    if any(index in training.layers or index in training.before_layers for index in readers):
        return 0, "It feeds layers, but the chosen outputs do not need it."
    if not readers or not is_placeholder(flow, tensor):
        return None
    if any(index not in flow.machinery for index in readers):
        return 2, "The chosen outputs do not need it."
    # The larger ones carry weights and gradients in.
    return (3, "Only training reads it.") if not described.shape else None


def measures(flow: Flow, training: Training) -> Choice:
    """A few of the losses and metrics that have a name."""
    final = [
        index
        for index in sorted(training.loss & flow.learned - flow.in_control_flow)
        if not flow.forward_children(index) and flow.nodes[index].outputs and not flow.shape_of(index)
    ]
    chosen = sorted(named_by_hand(flow, final))
    return {flow.nodes[index].outputs[0]: "A loss or a metric." for index in chosen[:_MOST_MEASURES]}


def as_candidates(flow: Flow, choice: Choice, chosen: Iterable[int]) -> list[Candidate]:
    taken = set(chosen)
    listed = [tensor for tensor in choice if tensor not in taken][:MOST_LISTED]
    return [Candidate(flow.tensors[tensor].name, tensor, choice[tensor]) for tensor in listed]
