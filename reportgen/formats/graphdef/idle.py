"""Variables that a call updates but no result depends on, such as the random seed of Keras's dropout."""

from collections.abc import Container, Iterable, Sequence
from functools import cache

from reportgen import limits
from reportgen.core.amend import with_tensors
from reportgen.core.model import Graph, Node, Signature, Tensor, is_float
from reportgen.core.topology import Wiring

_MOST_STEPS = 500
_CALLS = ("StatefulPartitionedCall", "PartitionedCall", "call")
# These steer what runs, or hand a value on by other means than an edge.
_STEERING = ("Switch", "RefSwitch", "LoopCond")


def without_idle_values(graphs: list[Graph], signatures: Iterable[Signature], others: Iterable[int]) -> list[Graph]:
    """`others` are the main graph's nodes that run besides those that the signatures need."""
    main = graphs[0]
    counters = [tensor for tensor in main.tensors if _is_counter(tensor)]
    if not counters:
        return graphs
    results = {*main.outputs, *(tensor for signature in signatures for tensor in signature.outputs.values())}
    uses = _Uses(graphs, results, others)
    idle = {tensor.storage for tensor in counters if uses.is_idle(tensor.index)}
    return [
        with_tensors(graph, weights={tensor.index: None for tensor in graph.tensors if tensor.storage in idle})
        for graph in graphs
    ]


def _is_counter(tensor: Tensor) -> bool:
    return tensor.kind == "variable" and tensor.weights is not None and not is_float(tensor.dtype)


class _Uses:
    """Follows a variable forwards. Whatever is not understood counts as a use."""

    def __init__(self, graphs: Sequence[Graph], results: set[int], others: Iterable[int]) -> None:
        self._wiring = cache(lambda graph: Wiring(graphs[graph]))
        self._results = cache(lambda graph: set(graphs[graph].outputs) if graph else results)
        self._running: Container[int] = self._wiring(0).needed_for(results).union(others)
        self._steps_left = 0

    def is_idle(self, variable: int) -> bool:
        self._steps_left = _MOST_STEPS
        return self._stays_within(0, variable, depth=0)

    def _stays_within(self, graph: int, handle: int, depth: int) -> bool:
        wiring, pending, seen = self._wiring(graph), [handle], {handle}
        while pending:
            tensor = pending.pop()
            if tensor in self._results(graph):
                return False
            for node in (wiring.nodes[at] for at in wiring.consumers[tensor] if graph or at in self._running):
                self._steps_left -= 1
                if self._steps_left < 0:
                    return False
                if node.calls:
                    if tensor != handle or not self._stays_within_callee(node, handle, depth):
                        return False
                elif _only_computes(node, wiring):
                    pending += (output for output in node.outputs if output not in seen)
                    seen.update(node.outputs)
                elif node.op == "ReadVariableOp" and tensor == handle:
                    pending += node.outputs
                elif not (node.op == "AssignVariableOp" and node.inputs[0] == handle):
                    return False
        return True

    def _stays_within_callee(self, node: Node, handle: int, depth: int) -> bool:
        callee = node.calls[0].graph
        arguments = self._wiring(callee).graph.inputs
        if node.op not in _CALLS or len(arguments) != len(node.inputs) or depth > limits.CALL_DEPTH:
            return False
        passed = (argument for argument, given in zip(arguments, node.inputs, strict=True) if given == handle)
        return all(self._stays_within(callee, argument, depth + 1) for argument in passed)


def _only_computes(node: Node, wiring: Wiring) -> bool:
    operands = (wiring.tensors[index] for index in node.inputs)
    has_state = any(tensor.kind == "variable" or tensor.dtype == "resource" for tensor in operands)
    return bool(node.outputs) and node.origin == "builtin" and node.op not in _STEERING and not has_state
