"""How the LiteRT Interpreter stores each tensor, and whether its value outlives `invoke()`."""

from reportgen.core.topology import Wiring

_UNSIZED = ("string", "resource", "variant")


def annotate_lifetimes(wiring: Wiring, is_entry: bool) -> None:
    """Allocation types are those at load time. A kernel may still make its output dynamic or persistent."""
    graph = wiring.graph
    last_op = max(len(graph.nodes) - 1, 0)
    outputs = set(graph.outputs)
    for tensor in graph.tensors:
        if tensor.weights:
            tensor.allocation = "kTfLiteMmapRo"
        elif tensor.dtype in _UNSIZED:
            tensor.allocation = "kTfLiteDynamic"
        else:
            tensor.allocation = "kTfLiteArenaRwPersistent" if tensor.kind == "variable" else "kTfLiteArenaRw"
        producer, consumers = wiring.producer[tensor.index], wiring.consumers[tensor.index]
        if tensor.kind in ("input", "variable"):
            tensor.lifetime = 0, last_op
        elif producer is not None:
            tensor.lifetime = producer, last_op if tensor.index in outputs else max(consumers, default=producer)
        # A called subgraph's memory may be released when it returns.
        tensor.readable_after_invoke = tensor.kind == "constant" or (is_entry and tensor.kind != "intermediate")
