"""A graph as the layers that a diff aligns."""

from itertools import islice
from typing import NamedTuple

from reportgen.core.digest import digest_of
from reportgen.core.model import OMITTED, Graph, Node, Tensor
from reportgen.core.text import compact_shape
from reportgen.core.topology import Wiring, postorder

INPUTS = -1
"""An input that no node produces counts as a port of this node."""
_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE", "Identity")
_LONGEST_CONVERSION = 4
# Any number of layers may share what is folded. The fingerprint covers what is left out here.
_MOST_STORED = 32


class Feeder(NamedTuple):
    position: int
    node: int
    port: int


class Layers(Wiring):
    """A graph's unfolded nodes, in an order that depends only on its edges."""

    def __init__(self, graph: Graph, beside: Graph | None = None) -> None:
        """`beside` may have been analysed by other rules. What it does not count as a layer is none here either."""
        super().__init__(graph)
        data = (index for index in graph.inputs if graph.tensors[index].storage is None)
        self._input_positions = {index: position for position, index in enumerate(data)}
        self._ports = {tensor: port for node in self.nodes for port, tensor in enumerate(node.outputs)}
        self._calibrations: dict[int, str] = {}
        self._folded_in: dict[int, list[Tensor]] = {}
        for index in filter(self._is_folded, self.order):
            self._folded_in[index] = self.stored(index)[:_MOST_STORED]
        ends = sorted(graph.outputs, key=lambda index: compact_shape(self.tensors[index].shape))
        if beside and _names(beside.nodes) == _names(self.nodes):
            ends = []
        set_aside = set(_names([node for node in beside.nodes if not _is_layer(node)])) if beside else set()
        order = postorder([*self.producers_of(ends), *range(len(self.nodes))], self.parents.__getitem__)
        layers = ((index, self.nodes[index]) for index in order)
        self.visible = [index for index, node in layers if _is_layer(node) and (node.name, node.op) not in set_aside]

    def _is_folded(self, index: int | None) -> bool:
        return index is not None and self.nodes[index].folded_into is not None

    def _operands(self, index: int) -> list[Tensor]:
        return [self.tensors[tensor] for tensor in self.nodes[index].inputs if tensor != OMITTED]

    def stored(self, index: int) -> list[Tensor]:
        """The constants and variables that the node uses, through folded nodes and directly."""
        folded = (tensor for parent in self.parents[index] for tensor in self._folded_in.get(parent, ()))
        own = (tensor for tensor in self._operands(index) if tensor.storage is not None)
        return [*islice(folded, _MOST_STORED), *own]

    def calibration(self, tensor: Tensor) -> str | None:
        if tensor.quantization and tensor.index not in self._calibrations:
            self._calibrations[tensor.index] = digest_of(tensor.quantization)
        return self._calibrations.get(tensor.index)

    def output_shapes(self, index: int) -> str:
        return ", ".join(compact_shape(self.tensors[tensor].shape) for tensor in self.nodes[index].outputs)

    def operand_shapes(self, index: int) -> str:
        """Of those that are fixed."""
        return ", ".join(
            compact_shape(tensor.shape)
            for tensor in self._operands(index)
            if tensor.storage is not None or self._is_folded(self.producer[tensor.index])
        )

    def feeders(self, index: int) -> list[Feeder]:
        """Each operand that a layer or an input feeds."""
        found = []
        for position, operand in enumerate(self.nodes[index].inputs):
            tensor = self._before_conversions(operand)
            parent = None if tensor == OMITTED else self.producer[tensor]
            if parent is not None and not self._is_folded(parent):
                found.append(Feeder(position, parent, self._ports[tensor]))
            elif parent is None and tensor in self._input_positions:
                found.append(Feeder(position, INPUTS, self._input_positions[tensor]))
        return found

    def _before_conversions(self, tensor: int) -> int:
        for _ in range(_LONGEST_CONVERSION):
            parent = None if tensor == OMITTED else self.producer[tensor]
            if parent is None or self.nodes[parent].op not in _CONVERSIONS or not self.nodes[parent].inputs:
                break
            tensor = self.nodes[parent].inputs[0]
        return tensor


def _is_layer(node: Node) -> bool:
    return node.folded_into is None and node.part == "model"


def _names(nodes: list[Node]) -> list[tuple[str, str]]:
    return [(node.name, node.op) for node in nodes]
