"""One graph, written out in an order that follows from its edges alone."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from reportgen.analyse.fingerprint.labels import Label, Labels
from reportgen.core.digest import digest_of
from reportgen.core.model import OMITTED, Node
from reportgen.core.topology import Wiring, postorder


class GraphPrint(NamedTuple):
    structure: str
    values: str
    shared: list[int]
    """The values of `Node.shares` in it and its callees, in the order of the walk."""


_CALLS_ITSELF = GraphPrint("", "", [])


class Walk:
    """Numbers nodes as it meets them, going from the ends towards the inputs.

    Two walks that write the same went over the same graph. The reverse can fail only where parts that have no order
    among them are also alike, so a mistake is always on the side of "changed".
    """

    def __init__(self, wiring: Wiring, labels: Labels, callees: Mapping[int, GraphPrint]) -> None:
        self.numbers: dict[int, int] = {}
        self._wiring = wiring
        self._labels = labels
        self._callees = callees
        self._structure: list[object] = []
        self._values: list[object] = []
        self._loose: dict[int, int] = {}
        self._shared: dict[int, int] = {}
        self._shared_by_callee: dict[int, str] = {}
        self._sort_keys: dict[int, tuple[str, str]] = {}
        self._unwritten: deque[int] = deque()
        self._waiting: deque[int] = deque()

    def run(self, ends: Iterable[Sequence[int]], other_nodes: Iterable[int]) -> GraphPrint:
        """`ends` are lists of tensors whose order has a meaning."""
        for tensors in ends:
            self._structure.append([self._refer(tensor) for tensor in tensors])
        self._drain()
        self._take_unordered(index for index in other_nodes if not self._is_plain_constant(index))
        while self._waiting:
            earlier = self._wiring.nodes[self._waiting.popleft()].control_inputs
            self._take_unordered(earlier)
            self._structure.append(sorted({self.numbers[index] for index in earlier}))
        return GraphPrint(digest_of(self._structure), digest_of(self._values), list(self._shared))

    def _take_unordered(self, nodes: Iterable[int]) -> None:
        unmet = [index for index in nodes if index not in self.numbers]
        if len(unmet) > 1:
            for index in postorder(
                (index for index in unmet if index not in self._sort_keys), self._parents_without_keys
            ):
                self._sort_keys[index] = self._sort_key(index)
            unmet.sort(key=self._sort_keys.__getitem__)
        for index in unmet:
            self._number(index)
            self._drain()

    def _number(self, index: int) -> int:
        if index not in self.numbers:
            self.numbers[index] = len(self.numbers)
            self._unwritten.append(index)
        return self.numbers[index]

    def _drain(self) -> None:
        while self._unwritten:
            index = self._unwritten.popleft()
            node = self._wiring.nodes[index]
            self._write(self._labels.of_node(node, self._wiring.tensors))
            self._structure.append(([self._refer(tensor) for tensor in node.inputs], len(set(node.control_inputs))))
            if node.calls or node.shares is not None:
                self._write_links(node)
            if node.control_inputs:
                self._waiting.append(index)

    def _write(self, label: Label) -> None:
        self._structure.append(label.structure)
        self._values.append(label.values)

    def _write_links(self, node: Node) -> None:
        if node.shares is not None:
            self._structure.append(self._number_shared(node.shares))
        for call in node.calls:
            callee = self._callees.get(call.graph, _CALLS_ITSELF)
            if call.graph not in self._shared_by_callee:
                self._shared_by_callee[call.graph] = digest_of([self._number_shared(name) for name in callee.shared])
            self._write(Label((call.role, callee.structure, self._shared_by_callee[call.graph]), callee.values))

    def _number_shared(self, name: int) -> int:
        return self._shared.setdefault(name, len(self._shared))

    def _refer(self, index: int) -> object:
        if index == OMITTED:
            return None
        tensors, producer = self._wiring.tensors, self._wiring.producer[index]
        # By value, since storing equal constants once or twice changes nothing.
        if tensors[index].kind == "constant" and (producer is None or self._is_plain_constant(producer)):
            self._write(self._labels.of_tensor(tensors[index], tensors))
            return "constant"
        if producer is not None:
            return self._number(producer), self._ports.get(index, 0)
        if index not in self._loose:
            self._loose[index] = len(self._loose)
            self._write(self._labels.of_tensor(tensors[index], tensors))
        return self._loose[index]

    def _is_plain_constant(self, index: int) -> bool:
        node = self._wiring.nodes[index]
        is_bare = len(node.outputs) == 1 and not node.inputs and not node.control_inputs
        return is_bare and self._wiring.tensors[node.outputs[0]].kind == "constant"

    @cached_property
    def _ports(self) -> dict[int, int]:
        several = (node.outputs for node in self._wiring.nodes if len(node.outputs) > 1)
        return {tensor: port for outputs in several for port, tensor in enumerate(outputs)}

    def _parents_without_keys(self, index: int) -> list[int]:
        parents = self._wiring.parents[index]
        return [at for at in parents if at not in self.numbers and at not in self._sort_keys and not self._loops(at)]

    def _loops(self, index: int) -> bool:
        return self._wiring.nodes[index].op.endswith("NextIteration")

    def _sort_key(self, index: int) -> tuple[str, str]:
        """Digests of all that lies between a node and those that are numbered."""
        node = self._wiring.nodes[index]
        called = [self._callees.get(call.graph, _CALLS_ITSELF)[:2] for call in node.calls]
        parts = [self._labels.of_node(node, self._wiring.tensors), *called, *map(self._operand_key, node.inputs)]
        met = sorted(self.numbers.get(other, -1) for other in node.control_inputs)
        return digest_of((met, [part[0] for part in parts])), digest_of([part[1] for part in parts])

    def _operand_key(self, tensor: int) -> tuple[object, object]:
        if tensor == OMITTED or tensor in self._loose:
            return self._loose.get(tensor), None
        if (producer := self._wiring.producer[tensor]) is None:
            return self._labels.of_tensor(self._wiring.tensors[tensor], self._wiring.tensors)
        port = self._ports.get(tensor, 0)
        if producer in self.numbers or self._loops(producer):
            return (self.numbers.get(producer), port), None
        structure, values = self._sort_keys.get(producer, ("", ""))
        return (structure, port), values
