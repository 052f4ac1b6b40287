"""The part that each piece of a graph plays in training: the network, its critics, the labels and the loss."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.core.model import Part
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.critics import find_critics
from reportgen.formats.graphdef.interface.heads import through_copies
from reportgen.formats.graphdef.interface.names import LOSS_NAME, is_moment
from reportgen.formats.graphdef.interface.roles import describe_feed
from reportgen.formats.graphdef.interface.weights import LayerWeights, find_weights

LOSS_OPS = r"(Sparse)?SoftmaxCrossEntropyWithLogits|CTCLoss(V2)?|InTopK(V2)?|\w+CandidateSampler"
_LENGTH_OPERANDS = frozenset({"sequence_length", "seq_lengths"})
_AROUND_A_MEAN = frozenset({"StopGradient", "Reshape", "ExpandDims"})
_MAGNITUDES = frozenset({"Square", "Abs", "Pow", "L2Loss"})


@dataclass(frozen=True)
class Training:
    """Sets of nodes, except for `labels`."""

    weights: LayerWeights
    layers: set[int]
    """The network's own."""
    before_layers: set[int]
    critics: set[int]
    """Their layers."""
    labels: set[int]
    """Tensors."""
    loss: set[int]
    """The loss and the metrics: what depends on a label, on a loss op or on a mean over everything."""
    comparisons: set[int]
    """Where a prediction meets its target, be that a label, the input itself or another prediction."""
    errors: set[int]
    """What follows from a comparison or from a critic."""
    objectives: set[int]
    taught: set[int]
    """What the trained loss depends on."""


def find_training(flow: Flow, parts: Mapping[int, Part]) -> Training:
    weights = find_weights(flow, parts)
    gradients = (index for index, part in parts.items() if part == "gradients")
    read = {parent for index in gradients for parent in flow.parents[index] if parent not in parts}
    differentiated = reach(read, flow.parents.__getitem__)
    loss_ops = {index for index in flow.matching(LOSS_OPS) if index not in parts}
    objectives = _objectives(flow, bool(differentiated)) | loss_ops
    feeding = differentiated | reach(objectives, flow.parents.__getitem__)

    critics = find_critics(flow, weights, feeding)
    layers = _own_layers(flow, weights, flow.downstream(critics | loss_ops))
    before_layers = flow.ahead_of(layers)
    labels = {
        tensor
        for tensor in _late_inputs(flow, layers | before_layers)
        if not feeding.isdisjoint(flow.value_consumers(tensor)) and _is_label(flow, tensor)
    }
    readers = {index for tensor in labels for index in flow.value_consumers(tensor)}
    differences = _differences(flow, feeding - before_layers)
    comparisons = (flow.until_network(readers) & flow.learned) | loss_ops | differences
    loss, errors = flow.downstream(objectives | readers), flow.downstream(differences | critics)
    taught = differentiated or feeding
    return Training(weights, layers, before_layers, critics, labels, loss, comparisons, errors, objectives, taught)


def _own_layers(flow: Flow, weights: LayerWeights, judging: set[int]) -> set[int]:
    """A product without weights, or with constant ones after the learned layers, is only arithmetic."""
    layers = weights.of_layer.keys() - judging
    learned = layers & weights.layers_using(weights.learned)
    if learned != layers:
        layers &= flow.upstream(learned)
    return layers or flow.layers


def _late_inputs(flow: Flow, network: set[int]) -> list[int]:
    """Those that are read, but by no layer."""
    return [
        tensor
        for source in sorted(flow.sources)
        for tensor in flow.nodes[source].outputs
        if (consumers := flow.value_consumers(tensor))
        and flow.tensors[tensor].dtype != "bool"
        and network.isdisjoint(consumers)
    ]


def _is_label(flow: Flow, tensor: int) -> bool:
    """A late input may also be a length, a factor, or the picture to which a network adds its correction."""
    described = flow.tensors[tensor]
    if describe_feed(flow, tensor).role != "data":
        return False
    way = flow.until_network(flow.value_consumers(tensor))
    meetings = {flow.op(index).removesuffix("V2") for index in way & flow.learned}
    if described.shape == []:
        return not meetings <= {"Add", "Mul", "RealDiv"}
    if described.dtype.startswith("int") and len(described.shape or [0]) == 1:
        return not _is_length(flow, tensor, way - flow.learned)
    return not (meetings == {"Add"} and len(described.shape or ()) > 2)


def _is_length(flow: Flow, tensor: int, way: set[int]) -> bool:
    """It is named as one by an op, or a mask is made by comparing it with positions."""
    readers = (flow.nodes[index] for index in flow.consumers[tensor])
    return any(node.role(node.inputs.index(tensor)) in _LENGTH_OPERANDS for node in readers) or any(
        flow.op(index) == "Less" and "Range" in map(flow.op, flow.parents[index]) for index in way
    )


def _differences(flow: Flow, tail: set[int]) -> set[int]:
    """Subtractions of one tensor of data from another, of which only the size counts."""

    def is_error(index: int) -> bool:
        operands = [parent for parent in flow.parents[index] if parent in flow.dynamic and flow.shape_of(parent) != []]
        measured = flow.op(index) != "Sub" or not _MAGNITUDES.isdisjoint(map(flow.op, flow.children[index]))
        return len(operands) == 2 and measured and not _centres(flow, index)

    return set(filter(is_error, tail.intersection(flow.matching("Sub|SquaredDifference")) & flow.learned))


def _centres(flow: Flow, difference: int) -> bool:
    """A normalization takes a tensor's own mean from it."""
    operands = flow.parents[difference]
    means = (index for index in through_copies(flow, operands[-1], _AROUND_A_MEAN) if flow.op(index) == "Mean")
    return is_moment(flow, difference) or any(operands[0] in flow.parents[mean] for mean in means)


def _objectives(flow: Flow, has_gradients: bool) -> set[int]:
    reductions = _final_reductions(flow)
    if not (reductions and flow.is_frozen) or has_gradients:
        return reductions
    # A scalar from the network and a late input may be an honest result, such as a distance. Someone who froze
    # it asked for it, so there it takes the marks of a loss or a metric to set it aside.
    inputs = (
        tensor for tensor in _late_inputs(flow, flow.layers | flow.before_layers) if flow.tensors[tensor].shape != []
    )
    late = flow.downstream(index for tensor in inputs for index in flow.value_consumers(tensor))
    marked = flow.downstream(index for index in flow.matching("Equal|Log") if index in late or index in flow.learned)
    return {index for index in reductions & late if index in marked or LOSS_NAME.search(flow.nodes[index].name)}


def _final_reductions(flow: Flow) -> set[int]:
    """Means and sums over everything, after the last layer, from which only scalars follow."""
    reductions = {
        index
        for index in flow.matching("Mean|Sum|L2Loss")
        if index in flow.learned and index not in flow.before_layers and _gives_scalar(flow, index)
    }
    after = flow.downstream(reductions)
    tensors = (index for index in after if flow.shape_of(index) and not flow.forward_children(index))
    return reductions - reach(tensors, lambda index: after.intersection(flow.parents[index]))


def _gives_scalar(flow: Flow, index: int) -> bool:
    """Of an unknown rank, a reduction over all axes takes them from a Range."""
    shape = flow.shape_of(index)
    return shape == [] or (shape is None and "Range" in map(flow.op, flow.parents[index]))
