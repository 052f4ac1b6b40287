"""How the LiteRT Interpreter stores each tensor, and whether its value outlives `invoke()`."""

from msgspec.structs import replace

from reportgen.core.model import Tensor
from reportgen.core.topology import Wiring

_UNSIZED = ("string", "resource", "variant")


def with_lifetimes(wiring: Wiring, is_entry: bool) -> Wiring:
    """Allocation types are those at load time. A kernel may still make its output dynamic or persistent."""
    graph = wiring.graph
    last_op, outputs = max(len(graph.nodes) - 1, 0), set(graph.outputs)

    def lifetime(tensor: Tensor) -> tuple[int, int] | None:
        if tensor.kind in ("input", "variable"):
            return 0, last_op
        if (producer := wiring.producer[tensor.index]) is None:
            return None
        return producer, last_op if tensor.index in outputs else max(wiring.consumers[tensor.index], default=producer)

    tensors = [
        replace(
            tensor,
            allocation=_allocation(tensor),
            lifetime=lifetime(tensor),
            # A called subgraph's memory may be released when it returns.
            readable_after_invoke=tensor.kind == "constant" or (is_entry and tensor.kind != "intermediate"),
        )
        for tensor in graph.tensors
    ]
    return wiring.over(replace(graph, tensors=tensors))


def _allocation(tensor: Tensor) -> str:
    if tensor.weights:
        return "kTfLiteMmapRo"
    if tensor.dtype in _UNSIZED:
        return "kTfLiteDynamic"
    return "kTfLiteArenaRwPersistent" if tensor.kind == "variable" else "kTfLiteArenaRw"
