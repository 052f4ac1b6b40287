"""Count each weight and bias once, at the layer that uses it."""

from collections import Counter
from collections.abc import Callable, Iterator

from reportgen.core.model import OMITTED, Node, Tensor, elements, is_float
from reportgen.core.ops import SETTING_ROLES, WEIGHT_ROLES
from reportgen.core.topology import Wiring

_NOT_LEARNED = SETTING_ROLES | {"state", "anchors"}


class ParameterCount:
    def __init__(self, may_be_learned: Callable[[Tensor], bool]) -> None:
        self.total: int | None = 0
        self.layer_bytes: list[tuple[int, int, int]] = []
        self.counted: dict[int, Tensor] = {}
        self._may_be_learned = may_be_learned

    def add_graph(self, graph_index: int, wiring: Wiring) -> Counter[int]:
        """Returns each node's count. Give callees first, so that weights go to layers rather than to calls."""
        by_node: Counter[int] = Counter()
        visited: set[int] = set()
        ends = set(wiring.graph.outputs)

        def leads_nowhere(index: int) -> bool:
            return not wiring.children[index] and ends.isdisjoint(wiring.nodes[index].outputs)

        # A read that nothing uses must not take the weights from the layer that does use them.
        for index in sorted(wiring.order, key=leads_nowhere):
            node = wiring.nodes[index]
            if node.part != "model" or node.folded_into is not None:
                continue
            stored = 0
            for tensor, role in _weights_behind(wiring, node, visited):
                if tensor.storage is not None and tensor.storage not in self.counted and self._is_learned(tensor, role):
                    self.counted[tensor.storage] = tensor
                    count = elements(tensor.shape)
                    by_node[index] += count or 0
                    self.total = None if count is None or self.total is None else self.total + count
                    stored += tensor.weights.stored_bytes if tensor.weights else tensor.bytes or 0
            if stored:
                self.layer_bytes.append((graph_index, index, stored))
        return by_node

    def _is_learned(self, tensor: Tensor, role: str) -> bool:
        if role in WEIGHT_ROLES or role.endswith(("_weights", "_bias")):
            return True
        holds_reals = is_float(tensor.dtype) or tensor.quantization or tensor.dtype.startswith(("q", "int8", "int4"))
        return bool(holds_reals) and self._may_be_learned(tensor)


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
