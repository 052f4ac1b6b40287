"""Follow each head of a network up to where the loss or a critic takes it over."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.core.model import elements
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.heads import finish_head
from reportgen.formats.graphdef.interface.names import LOSS_NAME, in_scope_of_measure, scope
from reportgen.formats.graphdef.interface.training import Training

PROBABILITY_OPS = frozenset({"Softmax", "Sigmoid"})
_LOGARITHMS = frozenset({"Log", "Log1p", "LogSoftmax"})
_MEASURES = frozenset({"Square", "Abs", "ArgMax", "Gather", "GatherV2", "GatherNd", "Select", "SelectV2"})
_FOR_THE_LOSS = frozenset({"StopGradient", "Cast", "Neg", "Split", "Unpack", "Slice", "CheckNumerics"})
_FOR_A_CRITIC = _FOR_THE_LOSS | {"Sub", "ConcatV2", "Reshape", "Pad", "ResizeBilinear", "ExpandDims", "Tile"}
_SLICING = frozenset({"StridedSlice", "Slice", "Split", "SplitV", "Unpack"})
_LONGEST_WALK = 500


@dataclass(frozen=True)
class Predictions:
    ends: set[int]
    unfinished: set[int]
    """The nodes between a head and its end."""
    judged: set[int]
    """The ends that go to a critic."""
    pieces: set[int]
    """What the loss computes from the slices of an end."""
    reassembled: set[int]
    """Where such pieces are joined into the shape of their end, as when boxes are decoded."""


def find_predictions(flow: Flow, training: Training) -> Predictions:
    comparisons = training.comparisons - flow.downstream(training.critics)
    to_critics = flow.upstream(training.critics)
    # Summaries and penalties also branch off a head. The way that counts is the one to the weightiest goal.
    ways = [flow.upstream(comparisons & training.taught), to_critics, flow.upstream(comparisons | training.objectives)]
    ends, unfinished, judged = set[int](), set[int](), set[int]()
    for head in _heads(flow, training, to_critics):
        if way := next((way for way in ways if head in way), None):
            *before, end = _trimmed(flow, _bottlenecks(flow, head, way, training), way is to_critics)
            unfinished.update(before)
            ends.add(end)
            if head in to_critics:
                judged.add(end)
        elif head in training.layers:
            ends.add(finish_head(flow, head))
    pieces, reassembled = set[int](), set[int]()
    for end in ends - judged:
        own = _pieces(flow, end, training)
        pieces |= own
        reassembled.update(index for index in own if _is_rejoined(flow, index, end))
    return Predictions(ends, unfinished, judged, pieces - reassembled, reassembled)


def _pieces(flow: Flow, end: int, training: Training) -> set[int]:
    shaped = reach([end], lambda index: (child for child in flow.value_children(index) if flow.op(child) == "Reshape"))
    slices = [child for index in shaped for child in flow.value_children(index) if flow.op(child) in _SLICING]
    if sum(len(flow.nodes[index].outputs) for index in slices) < 2:
        return set()
    return reach(slices, flow.value_children, avoid=training.loss) & training.taught - training.before_layers


def _is_rejoined(flow: Flow, index: int, end: int) -> bool:
    if flow.op(index) != "ConcatV2" or not (shape := flow.shape_of(index)) or not shape[-1]:
        return False
    wholes = (end, *(child for child in flow.value_children(end) if flow.op(child) == "Reshape"))
    return any((flow.shape_of(whole) or [])[-1:] == shape[-1:] for whole in wholes)


def _heads(flow: Flow, training: Training, to_critics: set[int]) -> Iterator[int]:
    """The last layers, and those that a critic sees. For one inside a loop or a branch, where its results leave."""
    inside = flow.in_control_flow
    left = reach(training.layers & inside, lambda index: flow.value_children(index) if index in inside else ())
    yield from sorted((training.layers | left) - inside - training.before_layers)
    # In a cycle of generators, further layers follow the one that is judged.
    seen = reach(training.critics, lambda index: () if index in training.layers else flow.parents[index])
    for layer in sorted(seen & training.layers & training.before_layers & to_critics - inside):
        if training.layers.isdisjoint(seen & flow.downstream(flow.value_children(layer))):
            yield layer


def _bottlenecks(flow: Flow, head: int, way: set[int], training: Training) -> list[int]:
    """The nodes through which all of a head's values pass, up to where the loss starts."""
    path, seen = [head], {head}
    waiting: list[tuple[int, int]] = []
    index = head
    while len(seen) < _LONGEST_WALK:
        for child in way.intersection(flow.value_children(index)) - seen:
            seen.add(child)
            heapq.heappush(waiting, (flow.position[child], child))
        if not waiting:
            break
        _, index = heapq.heappop(waiting)
        if flow.op(index) == "LogSoftmax" and _is_activation_of(flow, index, head):
            return [*path, index]
        if flow.op(index) in _LOGARITHMS:
            return _up_to_probabilities(flow, path)
        if index in training.loss or index in training.errors or index in training.layers:
            break
        if not waiting and index not in flow.in_control_flow:
            if flow.op(index) in _MEASURES:
                break
            path.append(index)
    return path


def _is_activation_of(flow: Flow, index: int, layer: int) -> bool:
    return scope(flow, index) == scope(flow, layer) != "" and not in_scope_of_measure(flow, layer)


def _up_to_probabilities(flow: Flow, path: list[int]) -> list[int]:
    """Before a logarithm, a loss clips them or adds a little."""
    last = max((at for at, index in enumerate(path) if flow.op(index) in PROBABILITY_OPS), default=len(path))
    while last + 1 < len(path) and flow.op(path[last + 1]) in ("Identity", "Squeeze", "Reshape"):
        last += 1
    return path[: last + 1]


def _trimmed(flow: Flow, path: list[int], for_critic: bool) -> list[int]:
    """Without the last steps, if they only get the prediction ready for its judge."""
    preparing = _FOR_A_CRITIC if for_critic else _FOR_THE_LOSS
    names_tell = not LOSS_NAME.search(flow.nodes[path[0]].name)
    for last in range(len(path) - 1, 0, -1):
        node = flow.nodes[path[last]]
        named_as_loss = names_tell and LOSS_NAME.search(node.name)
        is_pictured = node.op != "ConcatV2" and "ImageSummary" in map(flow.op, flow.children[path[last]])
        prepares = node.op in preparing or regroups(flow, path[last - 1], path[last])
        if not named_as_loss and (is_pictured or not prepares):
            return path[: last + 1]
    return path[:1]


def find_codes(flow: Flow, training: Training) -> set[int]:
    """The narrowest point of a network that is trained without labels or a critic, as an autoencoder is."""
    if training.labels or training.critics or not training.weights.optimizers:
        return set()
    inner = {parent for layer in training.layers & training.taught for parent in flow.parents[layer]} & flow.learned
    sizes = {index: elements((flow.shape_of(index) or [None, None])[1:]) for index in inner - flow.in_control_flow}
    least = min(filter(None, sizes.values()), default=None)
    narrowest = {index for index, size in sizes.items() if least and size == least}
    return narrowest - flow.ahead_of(narrowest)


def regroups(flow: Flow, before: int, after: int) -> bool:
    """Losses fold positions into the batch, or group finished embeddings in pairs and triplets."""
    if flow.op(after) != "Reshape":
        return False
    old, new = flow.shape_of(before) or [], flow.shape_of(after) or []
    keeps_rows = len(new) < len(old) and elements(old[1:]) is not None and elements(old[1:]) == elements(new[1:])
    return flow.op(before) == "Mul" or (len(new) <= min(len(old), 2) and not keeps_rows)
