"""Digests of what each output computes, by which two that trade places can be told."""

from collections.abc import Mapping, Sequence

from reportgen import limits
from reportgen.analyse.fingerprint.labels import Labels
from reportgen.analyse.fingerprint.walk import GraphPrint
from reportgen.core.digest import digest_of
from reportgen.core.model import OMITTED, Node
from reportgen.core.topology import Wiring, postorder

Digests = tuple[str, str]
"""Of structure, and of structure with values."""

_NOTHING: Digests = ("", "")
_PLAIN_CALLS = ("f", "decomposition")
# Calls can multiply a small file's work without bound.
_MOST_GROWTH = 10


class OutputDigests:
    def __init__(self, wirings: Mapping[int, Wiring], labels: Labels, prints: Mapping[int, GraphPrint]) -> None:
        self._wirings = wirings
        self._labels = labels
        self._prints = prints
        self._work_left = _MOST_GROWTH * sum(_work(node) for wiring in wirings.values() for node in wiring.nodes)

    def of(self, graph: int, given: Mapping[int, Digests], wanted: Sequence[int], depth: int = 0) -> list[Digests]:
        """Calls are looked into, since a SavedModel's outputs all come from one."""
        wiring, known = self._wirings[graph], {OMITTED: _NOTHING, **given}

        def value(tensor: int) -> Digests:
            if tensor not in known:
                label = self._labels.of_tensor(wiring.tensors[tensor], wiring.tensors)
                known[tensor] = digest_of(label.structure), digest_of(label)
            return known[tensor]

        def before(index: int) -> list[int]:
            return wiring.producers_of(tensor for tensor in wiring.nodes[index].inputs if tensor not in given)

        for index in postorder(wiring.producers_of(tensor for tensor in wanted if tensor not in given), before):
            node = wiring.nodes[index]
            self._work_left -= _work(node)
            results = self._results(wiring, node, [value(tensor) for tensor in node.inputs], depth)
            known.update(zip(node.outputs, results, strict=False))
        return [value(tensor) for tensor in wanted]

    def _results(self, wiring: Wiring, node: Node, operands: list[Digests], depth: int) -> list[Digests]:
        if node.op == "Identity":
            return operands
        if len(node.calls) == 1 and node.calls[0].role in _PLAIN_CALLS and self._may_enter(depth):
            callee = self._wirings[node.calls[0].graph].graph
            if len(callee.inputs) == len(operands):
                arguments = dict(zip(callee.inputs, operands, strict=True))
                return self.of(node.calls[0].graph, arguments, callee.outputs, depth + 1)
        label = self._labels.of_node(node, wiring.tensors)
        parts = [*operands, *(self._prints[call.graph][:2] for call in node.calls)]
        structure = digest_of((label.structure, [part[0] for part in parts]))
        values = digest_of((structure, label.values, [part[1] for part in parts]))
        return [(f"{structure}{port or ''}", f"{values}{port or ''}") for port in range(len(node.outputs))]

    def _may_enter(self, depth: int) -> bool:
        return self._work_left > 0 and depth < limits.CALL_DEPTH


def _work(node: Node) -> int:
    return 1 + len(node.inputs) + len(node.outputs)
