"""Find the networks that only judge another's result: discriminators, an actor's critic, a perceptual loss."""

from collections.abc import Container, Iterator
from itertools import permutations

from reportgen.core.ops import family
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.weights import LayerWeights, Optimizer

# Each one costs a walk of the graph.
_MOST_COMPARED = 8


def find_critics(flow: Flow, weights: LayerWeights, feeding_loss: Container[int]) -> set[int]:
    """Their layers."""
    if flow.is_frozen:
        return set()
    judging = {*_shown_real_and_made(flow, weights, feeding_loss), *_trained_against(flow, weights)}
    critics = {layer for layer, holders in weights.of_layer.items() if holders <= judging}
    if len(critics) == len(weights.of_layer):
        return set()
    return critics | _fixed_after_trained(flow, weights, feeding_loss)


def _shown_real_and_made(flow: Flow, weights: LayerWeights, feeding_loss: Container[int]) -> Iterator[int]:
    """The weights of a network that the loss applies both to another network's result and to data of its own."""
    before = flow.ahead_of(weights.of_layer)
    uses: dict[frozenset[int], list[int]] = {}
    for layer, holders in weights.of_layer.items():
        if layer not in before and layer in feeding_loss:
            uses.setdefault(holders, []).append(layer)
    for heads in [heads for heads in uses.values() if len(heads) > 1][:_MOST_COMPARED]:
        cones = [flow.upstream([head]) for head in heads[:_MOST_COMPARED]]
        for (real, own), (made, both) in permutations([(cone, weights.used_by(cone)) for cone in cones], 2):
            if own < both and _entries(flow, real) - _entries(flow, made):
                makers = [layer for layer in made if not weights.of_layer.get(layer, own) <= own]
                yield from own - weights.used_by(flow.upstream(makers))


def _entries(flow: Flow, cone: set[int]) -> set[int]:
    """The tensors by which data comes in. One queue may give both a picture and its target."""
    given = (tensor for index in cone & flow.sources for tensor in flow.nodes[index].outputs)
    return {tensor for tensor in given if not cone.isdisjoint(flow.consumers[tensor])}


def _trained_against(flow: Flow, weights: LayerWeights) -> Iterator[int]:
    """The weights that one optimizer's gradients only pass through, and that another trains for a different loss."""
    if not 1 < len(weights.optimizers) <= _MOST_COMPARED:
        return
    traced = [(optimizer, *_trace(flow, optimizer)) for optimizer in weights.optimizers]
    for (optimizer, passed, loss), (other, passed_by_other, other_loss) in permutations(traced, 2):
        if loss != other_loss and passed_by_other.isdisjoint(weights.trained) and passed & other.trains:
            yield from passed & other.trains
            # A critic's branch for the state lies off the way of the actor's gradients.
            yield from other.trains - weights.used_by(flow.upstream(weights.layers_using(optimizer.trains)))


def _trace(flow: Flow, optimizer: Optimizer) -> tuple[set[int], set[int]]:
    """The weights that its gradients pass through without training them, and the nodes of its loss."""
    backward = reach(optimizer.updates, lambda index: flow.parents[index] if index in flow.machinery else ())
    products = (index for index in backward if family(flow.op(index)) in ("convolution", "dense"))
    operands = {parent for index in products if index in flow.machinery for parent in flow.parents[index]}
    passed = {holder for index in operands for holder in flow.holders_behind(index)}
    return passed - optimizer.trains, (backward & flow.learned) - flow.before_layers


def _fixed_after_trained(flow: Flow, weights: LayerWeights, feeding_loss: Container[int]) -> set[int]:
    """Filters that nothing trains, between the trained layers and the loss. Fixed upsampling is none."""
    trained = weights.layers_using(weights.trained)
    fixed = [
        layer
        for layer in weights.of_layer.keys() - trained
        if layer in feeding_loss and family(flow.op(layer)) == "convolution" and "Backprop" not in flow.op(layer)
    ]
    return flow.downstream(trained).intersection(fixed) - flow.upstream(trained) if fixed else set()
