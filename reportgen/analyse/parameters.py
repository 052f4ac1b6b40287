"""Count each weight and bias once, at the layer that uses it."""

from collections.abc import Iterator

from reportgen.core.model import OMITTED, Node, Tensor, elements, is_float
from reportgen.core.ops import SETTING_ROLES, WEIGHT_ROLES
from reportgen.core.topology import Wiring

_NOT_LEARNED = SETTING_ROLES | {"state", "anchors"}


class ParameterCount:
    def __init__(self, is_tflite: bool) -> None:
        self.total: int | None = 0
        self.layer_bytes: list[tuple[int, int, int]] = []
        self.counted: dict[int, Tensor] = {}
        self._is_tflite = is_tflite

    def add_graph(self, graph_index: int, wiring: Wiring) -> None:
        """Sets `parameters` on the nodes. Give callees first, so that weights go to layers rather than to calls."""
        visited: set[int] = set()
        for index in wiring.order:
            node = wiring.nodes[index]
            if node.part != "model" or node.folded_into is not None:
                continue
            stored = 0
            for tensor, role in _weights_behind(wiring, node, visited):
                if tensor.storage is not None and tensor.storage not in self.counted and self._is_learned(tensor, role):
                    self.counted[tensor.storage] = tensor
                    count = elements(tensor.shape)
                    node.parameters += count or 0
                    self.total = None if count is None or self.total is None else self.total + count
                    stored += tensor.weights.stored_bytes if tensor.weights else tensor.bytes or 0
            if stored:
                self.layer_bytes.append((graph_index, index, stored))

    def _is_learned(self, tensor: Tensor, role: str) -> bool:
        if role in WEIGHT_ROLES or role.endswith(("_weights", "_bias")):
            return True
        if not (is_float(tensor.dtype) or tensor.quantization or tensor.dtype.startswith(("q", "int8", "int4"))):
            return False
        # A lone number is an epsilon or a factor. The TFLite converter pads the shapes of those.
        is_lone = elements(tensor.shape) == 1 if self._is_tflite else tensor.shape == []
        return not self._is_tflite if tensor.kind == "variable" else not is_lone


def _weights_behind(wiring: Wiring, node: Node, visited: set[int]) -> Iterator[tuple[Tensor, str]]:
    """The stored tensors that reach the node, through whatever dequantizes, reads or reshapes them."""
    pending: list[tuple[Node, str | None]] = [(node, None)]
    while pending:
        consumer, inherited = pending.pop()
        for position, index in enumerate(consumer.inputs):
            role = consumer.role(position)
            if index == OMITTED or role in _NOT_LEARNED:
                continue
            # Only the first operand of a preparing op is the weight itself.
            role = inherited if inherited and position == 0 else role
            producer = wiring.producer[index]
            if wiring.tensors[index].storage is not None:
                yield wiring.tensors[index], role
            elif producer is not None and wiring.nodes[producer].folded_into is not None and producer not in visited:
                visited.add(producer)
                pending.append((wiring.nodes[producer], role))
