"""The ops that a delegate gets when it takes only the largest run of supported ones."""

import heapq
from collections.abc import Container
from itertools import pairwise

from reportgen.core.model import OMITTED, Graph, Node
from reportgen.core.topology import Wiring


def largest_partition(graph: Graph, refused: Container[int]) -> set[int]:
    """Like LiteRT, gather ops of one kind for as long as any is ready, then turn to the other kind."""
    children = _successors(graph)
    waiting = [0] * len(graph.nodes)
    for child in (child for each in children for child in each):
        waiting[child] += 1
    ready: dict[bool, list[int]] = {True: [], False: []}
    for index in range(len(graph.nodes)):
        if not waiting[index]:
            ready[index in refused].append(index)
    largest: set[int] = set()
    while ready[True] or ready[False]:
        is_refused = min((queue[0], kind) for kind, queue in ready.items() if queue)[1]
        partition = set()
        while ready[is_refused]:
            partition.add(index := heapq.heappop(ready[is_refused]))
            for child in children[index]:
                waiting[child] -= 1
                if not waiting[child]:
                    heapq.heappush(ready[child in refused], child)
        if not is_refused and len(partition) > len(largest):
            largest = partition
    return largest


def _successors(graph: Graph) -> list[list[int]]:
    """Ops with side effects keep their order."""
    children = Wiring(graph).children
    for earlier, later in pairwise(index for index, node in enumerate(graph.nodes) if _has_side_effects(graph, node)):
        children[earlier].append(later)
    return children


def _has_side_effects(graph: Graph, node: Node) -> bool:
    operands = (graph.tensors[index] for index in (*node.inputs, *node.outputs) if index != OMITTED)
    return node.op in ("IF", "WHILE", "CALL_ONCE") or any(tensor.dtype == "resource" for tensor in operands)
