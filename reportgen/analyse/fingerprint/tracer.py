"""Work out something about each tensor from its operands, looking into calls."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from reportgen import limits
from reportgen.core.model import OMITTED, Graph, Node, NodeAddress
from reportgen.core.ops import PLAIN_CALL_ROLES
from reportgen.core.topology import Wiring, postorder

Fact = TypeVar("Fact")

# Calls can multiply a small file's work without bound.
_MOST_GROWTH = 10


class Tracer(ABC, Generic[Fact]):
    """A SavedModel's outputs all come from one call, so nothing tells them apart outside it."""

    def __init__(self, wiring_of: Callable[[int], Wiring], graphs: Iterable[Graph], nothing: Fact) -> None:
        """`graphs` are those that may be entered."""
        self.wiring_of = wiring_of
        self._nothing = nothing
        self._depth = 0
        self._work_left = _MOST_GROWTH * sum(_work(node) for graph in graphs for node in graph.nodes)

    @abstractmethod
    def of_source(self, graph: int, tensor: int) -> Fact:
        """For a tensor that no node computes."""

    @abstractmethod
    def of_results(self, address: NodeAddress, node: Node, operands: list[Fact]) -> list[Fact]:
        """For each output of a node that is no plain call."""

    def effects(self, graph: int) -> Iterable[int]:
        """The nodes that count although no result needs them."""
        return ()

    def waits_for(self, node: Node) -> list[int]:
        return []

    def of(self, graph: int, given: Mapping[int, Fact], wanted: Sequence[int]) -> list[Fact]:
        wiring, known = self.wiring_of(graph), {OMITTED: self._nothing, **given}

        def fact(tensor: int) -> Fact:
            if tensor not in known:
                known[tensor] = self.of_source(graph, tensor)
            return known[tensor]

        def producers(tensors: Iterable[int]) -> list[int]:
            return wiring.producers_of(tensor for tensor in tensors if tensor not in given)

        def before(index: int) -> list[int]:
            return producers(wiring.nodes[index].inputs) + self.waits_for(wiring.nodes[index])

        for index in postorder([*producers(wanted), *self.effects(graph)], before):
            node = wiring.nodes[index]
            self._work_left -= _work(node)
            results = self._results((graph, index), node, [fact(tensor) for tensor in node.inputs])
            known.update(zip(node.outputs, results, strict=False))
        return [fact(tensor) for tensor in wanted]

    def enter(self, graph: int, arguments: Sequence[Fact]) -> list[Fact] | None:
        """The facts of a function's results. Its arguments are the last operands, after any that steer the call."""
        if self._work_left <= 0 or self._depth >= limits.CALL_DEPTH:
            return None
        callee = self.wiring_of(graph).graph
        self._depth += 1
        results = self.of(graph, dict(zip(callee.inputs[::-1], arguments[::-1], strict=False)), callee.outputs)
        self._depth -= 1
        return results

    def _results(self, address: NodeAddress, node: Node, operands: list[Fact]) -> list[Fact]:
        if node.op in ("Identity", "IdentityN"):
            return operands
        if len(node.calls) == 1 and node.calls[0].role in PLAIN_CALL_ROLES:
            callee = node.calls[0].graph
            fits = len(self.wiring_of(callee).graph.inputs) == len(operands)
            if fits and (results := self.enter(callee, operands)) is not None:
                return results
        return self.of_results(address, node, operands)


def _work(node: Node) -> int:
    return 1 + len(node.inputs) + len(node.outputs)
