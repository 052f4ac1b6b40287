"""Walks over graphs. None recurses, since a graph may be deeper than Python's stack."""

import copy
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property
from typing import Self

from reportgen import limits
from reportgen.core.model import OMITTED, Graph, Node, Tensor

_LONGEST_COPY_CHAIN = 8


def reach(starts: Iterable[int], step: Callable[[int], Iterable[int]], avoid: Container[int] = ()) -> set[int]:
    """The starts and all that repeated steps lead to."""
    found = set(starts)
    pending = list(found)
    while pending:
        for following in step(pending.pop()):
            if following not in found and following not in avoid:
                found.add(following)
                pending.append(following)
    return found


def postorder(roots: Iterable[int], before: Callable[[int], Iterable[int]]) -> list[int]:
    """Each item after all that come `before` it, except around a cycle."""
    order = []
    seen = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(before(root)))]
        while stack:
            item, earlier = stack[-1]
            for other in earlier:
                if other not in seen:
                    seen.add(other)
                    stack.append((other, iter(before(other))))
                    break
            else:
                order.append(item)
                stack.pop()
    return order


def callees(graph: Graph) -> list[int]:
    return [call.graph for node in graph.nodes for call in node.calls]


def graphs_behind(graphs: Sequence[Graph], starts: Iterable[int], avoid: Container[int] = ()) -> set[int]:
    """The starts and all that they call, however indirectly."""
    return reach(starts, lambda index: callees(graphs[index]), avoid)


def called_by(graphs: Sequence[Graph], nodes: Iterable[Node]) -> set[int]:
    return graphs_behind(graphs, (call.graph for node in nodes for call in node.calls))


def call_order(graphs: Sequence[Graph]) -> list[int]:
    """Callees before their callers. Refuses calls nested past the limit."""
    called = [callees(graph) for graph in graphs]
    order = postorder(range(len(graphs)), called.__getitem__)
    depth: dict[int, int] = {}
    for index in order:
        depth[index] = 1 + max((depth.get(callee, 0) for callee in called[index]), default=0)
    limits.check(max(depth.values()), limits.CALL_DEPTH, "levels of nested calls")
    return order


class Wiring:
    """A graph's data edges, both ways."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nodes = graph.nodes
        self.tensors = graph.tensors
        self.producer: list[int | None] = [None] * len(graph.tensors)
        for index, node in enumerate(graph.nodes):
            for tensor in node.outputs:
                self.producer[tensor] = index
        self.consumers: list[list[int]] = [[] for _ in graph.tensors]
        self.parents: list[list[int]] = [[] for _ in graph.nodes]
        self.children: list[list[int]] = [[] for _ in graph.nodes]
        for index, node in enumerate(graph.nodes):
            for tensor in dict.fromkeys(node.inputs):
                if tensor != OMITTED:
                    self.consumers[tensor].append(index)
                    if (parent := self.producer[tensor]) is not None:
                        self.parents[index].append(parent)
                        self.children[parent].append(index)

    def over(self, graph: Graph) -> Self:
        """The same edges on an amended copy of the graph."""
        wiring = copy.copy(self)
        wiring.graph, wiring.nodes, wiring.tensors = graph, graph.nodes, graph.tensors
        return wiring

    @cached_property
    def order(self) -> list[int]:
        """Producers before consumers. A v1 loop is opened at its NextIteration."""
        nodes = self.nodes
        return postorder(
            range(len(nodes)),
            lambda index: [parent for parent in self.parents[index] if not nodes[parent].op.endswith("NextIteration")],
        )

    def producers_of(self, tensors: Iterable[int]) -> list[int]:
        return [node for tensor in tensors if tensor != OMITTED and (node := self.producer[tensor]) is not None]

    def needed_for(self, outputs: Iterable[int], fed: Container[int] = ()) -> set[int]:
        """The nodes that run to compute the outputs when the `fed` tensors are given."""

        def requirements(index: int) -> list[int]:
            node = self.nodes[index]
            return self.producers_of(tensor for tensor in node.inputs if tensor not in fed) + node.control_inputs

        return reach(self.producers_of(tensor for tensor in outputs if tensor not in fed), requirements)

    def origin(self, tensor: int) -> Tensor:
        """The tensor that this one is a plain copy of, such as the Const behind a `read`."""
        for _ in range(_LONGEST_COPY_CHAIN):
            index = self.producer[tensor]
            if index is None or self.nodes[index].op not in ("Identity", "Enter") or not self.nodes[index].inputs:
                break
            tensor = self.nodes[index].inputs[0]
        return self.tensors[tensor]
