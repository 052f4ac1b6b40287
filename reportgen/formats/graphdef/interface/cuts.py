"""Where to cut a graph so that its network remains, without the decoding before it or the post-processing after."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.core.model import is_open
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.ends import CONTROL_CALLS, DECODERS
from reportgen.formats.graphdef.interface.heads import finish_head
from reportgen.formats.graphdef.interface.signs import SUPPRESSION

_PART_OF_A_LAYER = ("Pad", "PadV2", "SpaceToBatchND", "Transpose")
_PROCESSING = re.compile(
    rf"{SUPPRESSION}|{DECODERS}|(De|En)code\w+|Parse\w+|Resize\w+|AudioSpectrogram|Mfcc|I?RFFT|\w*PyFunc\w*"
    r"|LookupTable\w+|\w*String\w*|Where"
)


_LOOPS = r"Exit|(Stateless)?While"
# A cut through every feature column of an estimator helps no one.
_MOST_INNER_INPUTS = 4


@dataclass(frozen=True)
class Cut:
    title: str
    inner_inputs: list[int]
    outputs: list[int]


def find_cuts(flow: Flow, needed: set[int], outputs: list[int]) -> Iterator[Cut]:
    layers = flow.layers & needed
    before = flow.ahead_of(layers) & needed
    ends = _ends(flow, layers, before) or outputs
    starts = _starts(flow, layers, needed)
    preparing = (before - flow.learned) & flow.dynamic
    if decoded := _decoded(flow, preparing):
        preparing &= flow.downstream(index for tensor in decoded for index in flow.consumers[tensor])
        yield Cut("The network without decoding and post-processing", decoded, ends)
    is_prepared = _processes(flow, preparing) or not preparing.isdisjoint(flow.matching(_LOOPS))
    prepares = is_prepared and 0 < len(starts) <= _MOST_INNER_INPUTS
    finishes = _processes(flow, (needed & flow.learned) - before) and ends != outputs
    if prepares or (finishes and not decoded):
        yield Cut("The network without pre- and post-processing", starts if prepares else [], ends)


def detector_cut(flow: Flow, needed: set[int]) -> Cut | None:
    suppression = needed.intersection(flow.matching(SUPPRESSION))
    # In a cascade, layers follow the suppression and no single cut exists.
    if not suppression or not suppression.isdisjoint(flow.before_layers):
        return None
    layers = flow.layers & needed
    starts, ends = _starts(flow, layers, needed), _ends(flow, layers, flow.before_layers)
    return Cut("The detector's network", starts, ends) if starts and ends else None


def _processes(flow: Flow, nodes: set[int]) -> bool:
    return not nodes.isdisjoint(flow.matching(_PROCESSING))


def _ends(flow: Flow, layers: set[int], before: set[int]) -> list[int]:
    ends = {finish_head(flow, layer) for layer in layers - before}
    ends -= flow.ahead_of(ends)
    if any(end in flow.in_control_flow or flow.op(end) in CONTROL_CALLS for end in ends):
        return []
    return [tensor for end in sorted(ends) for tensor in flow.nodes[end].outputs[:1]]


def _starts(flow: Flow, layers: set[int], needed: set[int]) -> list[int]:
    """What the first layers take."""
    starts = {
        _layer_input(flow, tensor, needed)
        for layer in layers
        for tensor in flow.nodes[layer].inputs
        if flow.producer[tensor] in flow.dynamic and flow.producer[tensor] not in flow.learned
    }
    return sorted(starts) if flow.in_control_flow.isdisjoint(flow.producers_of(starts)) else []


def _layer_input(flow: Flow, tensor: int, needed: set[int]) -> int:
    producer = flow.producer[tensor]
    if producer is not None and producer in needed and flow.op(producer) in _PART_OF_A_LAYER:
        return next(iter(flow.nodes[producer].inputs), tensor)
    return tensor


def _decoded(flow: Flow, preparing: set[int]) -> list[int]:
    """The first numbers that are made from text or from a file's bytes, if their shapes are settled."""
    text = {index for index in preparing if "string" in _input_types(flow, index)}
    last = text - reach((parent for index in text for parent in flow.parents[index]), flow.parents.__getitem__)
    made = [flow.tensors[tensor] for index in sorted(last) for tensor in flow.nodes[index].outputs]
    read = [
        tensor for tensor in made if any(_leads_on(flow, index, preparing) for index in flow.consumers[tensor.index])
    ]
    is_settled = len(read) <= _MOST_INNER_INPUTS and all(
        tensor.shape is not None and not is_open(tensor.shape[1:]) for tensor in read
    )
    if not is_settled or not last.isdisjoint(flow.in_control_flow) or any(tensor.dtype == "string" for tensor in read):
        return []
    return [tensor.index for tensor in read]


def _input_types(flow: Flow, index: int) -> set[str]:
    return {flow.tensors[tensor].dtype for tensor in flow.nodes[index].inputs}


def _leads_on(flow: Flow, index: int, preparing: set[int]) -> bool:
    return index in preparing or index in flow.layers
