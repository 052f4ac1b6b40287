"""Where to cut a detector so that only its network remains."""

from collections.abc import Container

from reportgen.core.ops import DETECTION_OP
from reportgen.core.record.graphs import DetectorCut
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.heads import finish_head

_PART_OF_A_LAYER = ("Pad", "PadV2", "SpaceToBatchND", "Transpose")


def detector_cut(flow: Flow, needed: set[int]) -> DetectorCut | None:
    suppression = needed.intersection(flow.matching(rf"\w*NonMaxSuppression\w*|{DETECTION_OP}"))
    # In a cascade, layers follow the suppression and no single cut exists.
    if not suppression or not suppression.isdisjoint(flow.before_layers):
        return None
    layers = sorted(flow.layers & needed)
    ends = {finish_head(flow, layer) for layer in layers if layer not in flow.before_layers}
    ends -= flow.upstream(parent for end in ends for parent in flow.parents[end])
    starts = {
        _layer_input(flow, tensor, needed)
        for layer in layers
        for tensor in flow.nodes[layer].inputs
        if flow.producer[tensor] in flow.dynamic and flow.producer[tensor] not in flow.learned
    }
    if not starts or not ends:
        return None
    outputs = [flow.tensors[tensor].name for end in sorted(ends) for tensor in flow.nodes[end].outputs[:1]]
    return DetectorCut([flow.tensors[tensor].name for tensor in sorted(starts)], outputs)


def _layer_input(flow: Flow, tensor: int, needed: Container[int]) -> int:
    producer = flow.producer[tensor]
    if producer is not None and producer in needed and flow.nodes[producer].op in _PART_OF_A_LAYER:
        return next(iter(flow.nodes[producer].inputs), tensor)
    return tensor
