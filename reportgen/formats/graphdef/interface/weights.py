"""Which weights each layer uses, which of them are trained, and which are saved."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from reportgen.core.model import Part
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.machinery import OPTIMIZER_OPS, UPDATE_OPS


@dataclass(frozen=True)
class Optimizer:
    updates: list[int]
    trains: set[int]


@dataclass(frozen=True)
class LayerWeights:
    """Weights go by the node that holds them."""

    of_layer: dict[int, frozenset[int]]
    """Only the layers that have any."""
    optimizers: list[Optimizer]
    learned: set[int]
    """The variables, or in a frozen graph the constants."""
    trained: set[int]
    """Those that an optimizer updates, or all that are learned if there is none."""
    unsaved: set[int]

    def layers_using(self, holders: set[int]) -> set[int]:
        return {layer for layer, used in self.of_layer.items() if not used.isdisjoint(holders)}

    def used_by(self, nodes: Iterable[int]) -> frozenset[int]:
        return frozenset(holder for index in nodes for holder in self.of_layer.get(index, ()))


def find_weights(flow: Flow, parts: Mapping[int, Part]) -> LayerWeights:
    behind = cache(flow.holders_behind)
    of_layer = {
        layer: holders
        for layer in sorted(flow.layers)
        if (holders := frozenset[int]().union(*map(behind, flow.parents[layer])))
    }
    used = set[int]().union(*of_layer.values())
    variables = {index for index in used if flow.is_variable(index)}
    optimizers = _optimizers(flow, parts, variables)
    trained = {holder for optimizer in optimizers for holder in optimizer.trains}
    return LayerWeights(
        of_layer, optimizers, variables or used, trained or variables or used, _unsaved(flow, variables)
    )


def _optimizers(flow: Flow, parts: Mapping[int, Part], variables: set[int]) -> list[Optimizer]:
    """The updates of one optimizer are those that one node waits for."""
    steps: dict[int | None, Optimizer] = {}
    for index in flow.matching(f"{OPTIMIZER_OPS}|{UPDATE_OPS}") if variables else ():
        parents = flow.parents[index]
        follows_gradients = any(parts.get(parent) in ("gradients", "optimizer") for parent in parents[1:])
        if follows_gradients and parents[0] in variables:
            step = steps.setdefault(min(flow.waiters.get(index, []), default=None), Optimizer([], set()))
            step.updates.append(index)
            step.trains.add(parents[0])
    return list(steps.values())


def _unsaved(flow: Flow, variables: set[int]) -> set[int]:
    """By the checkpoint if it is at hand, and otherwise by what the graph's saver writes."""
    held = {index for index in variables if flow.tensors[flow.nodes[index].outputs[0]].weights}
    if not held and (saver := flow.model.annotations.saver):
        written = [tensor.index for tensor in flow.tensors if tensor.name == saver.removesuffix(":0")]
        held = variables & flow.needed_for(written)
    return variables - held if held else set()
