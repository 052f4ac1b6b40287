"""Pair each input that holds a recurrent network's state with the tensor that holds its next value."""

from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import replace

from reportgen.core.model import is_float
from reportgen.core.ops import family
from reportgen.core.topology import Wiring, reach
from reportgen.formats.graphdef.flow import Flow

Pairs = dict[int, list[int]]

_UNPACKING = frozenset({"Identity", "StridedSlice", "Slice", "Split", "Unpack", "Squeeze", "Reshape"})
_PACKING = frozenset({"Identity", "StridedSlice", "Pack", "Concat", "ConcatV2", "ExpandDims", "Reshape"})
_REPACKING = frozenset({"Concat", "ConcatV2", "Slice", "Split"})
_FARTHEST_FROM_GATE = 10


def carried_state(flow: Flow, given: Iterable[int], fetched: Container[int] = ()) -> Pairs:
    """From those of the given tensors that hold state to the tensors to feed back into them."""
    return _pairs(flow, given, fetched, {})


def _pairs(flow: Flow, given: Iterable[int], fetched: Container[int], of_function: dict[int, Pairs]) -> Pairs:
    tensors = (flow.tensors[tensor] for tensor in given)
    holders = {
        piece: tensor.index
        for tensor in tensors
        if is_float(tensor.dtype) and tensor.shape != []
        for piece in sorted(reach([tensor.index], lambda whole: _made_from(flow, [whole], _UNPACKING)))
    }
    pairs: Pairs = {}
    for piece in holders:
        looped = [(piece, last) for last in (*_exits(flow, piece), *_from_calls(flow, piece, of_function))]
        for first, last in (*looped, *_unrolled(flow, piece, holders)):
            pairs.setdefault(holders[first], []).append(_packed(flow, last, fetched))
    return {holder: list(dict.fromkeys(following)) for holder, following in pairs.items()}


def _made_from(flow: Flow, tensors: Iterable[int], ops: Container[str]) -> list[int]:
    readers = (index for tensor in tensors for index in flow.value_consumers(tensor) if flow.op(index) in ops)
    return [tensor for index in readers for tensor in flow.nodes[index].outputs]


def _exits(flow: Flow, first: int) -> list[int]:
    """Where the variables that it starts leave a v1 loop."""
    tensors = [first]
    for op in ("Enter", "Merge", "Switch", "Exit"):
        tensors = _made_from(flow, tensors, (op,))
    return [tensor for tensor in tensors if flow.producer[tensor] in flow.learned]


def _from_calls(flow: Flow, first: int, of_function: dict[int, Pairs]) -> Iterator[int]:
    for node in (flow.nodes[index] for index in flow.value_consumers(first)):
        position = node.inputs.index(first)
        for call in node.calls:
            if call.role in ("body", "f"):
                if call.graph not in of_function:
                    of_function[call.graph] = {}  # it may call itself
                    of_function[call.graph] = _by_position(flow, call.graph, call.role == "body", of_function)
                results = of_function[call.graph].get(position, [])
                yield from (node.outputs[result] for result in results if result < len(node.outputs))


def _by_position(flow: Flow, function: int, is_loop: bool, of_function: dict[int, Pairs]) -> Pairs:
    """From a function's arguments to its results."""
    graph = flow.model.graphs[function]
    if is_loop:
        return {position: [position] for position in _recurrent_variables(Wiring(graph))}
    inner = Flow(replace(flow.model, graphs=[graph, *flow.model.graphs[1:]]))
    return {
        graph.inputs.index(argument): [graph.outputs.index(tensor) for tensor in following if tensor in graph.outputs]
        for argument, following in _pairs(inner, graph.inputs, graph.outputs, of_function).items()
    }


def _recurrent_variables(body: Wiring) -> list[int]:
    """The positions of those whose next value comes out of a layer."""
    layers = (
        index for index, node in enumerate(body.nodes) if node.calls or family(node.op) in ("convolution", "dense")
    )
    learned = reach(layers, body.children.__getitem__)
    return [position for position, tensor in enumerate(body.graph.outputs) if body.producer[tensor] in learned]


def _unrolled(flow: Flow, first: int, holders: Collection[int]) -> Iterator[tuple[int, int]]:
    """At each unrolled step, an LSTM or a GRU keeps a gated share of its state and adds to that."""
    cell, passed = first, set()
    while cell not in passed:
        passed.add(cell)
        kept = _gated(flow, [cell]) or (_gated(flow, _repacked(flow, cell)) if cell != first else [])
        cell = next(iter(_made_from(flow, kept, ("Add", "AddV2"))), cell)
    if cell != first:
        yield first, cell
        # An LSTM's second state is the gated tanh of its first.
        hidden = _gated(flow, _made_from(flow, [cell], ("Tanh",)))
        if hidden and (partner := _behind_gate(flow, first, holders)) is not None:
            yield partner, hidden[0]


def _repacked(flow: Flow, state: int) -> list[int]:
    """Older cells join their states into one tensor between steps."""
    return sorted(reach([state], lambda tensor: _made_from(flow, [tensor], _REPACKING)))


def _gated(flow: Flow, tensors: list[int]) -> list[int]:
    def has_gate(product: int) -> bool:
        operands = (tensor for tensor in _operands(flow, [product]) if tensor not in tensors)
        return "Sigmoid" in map(flow.op, flow.producers_of(operands))

    return list(filter(has_gate, _made_from(flow, tensors, ("Mul",))))


def _behind_gate(flow: Flow, cell: int, holders: Collection[int]) -> int | None:
    """The nearest given tensor from which the first gate is computed. Cells put their state after their input."""
    tensors = [tensor for tensor in _operands(flow, _gated(flow, [cell])) if tensor != cell]
    for _ in range(_FARTHEST_FROM_GATE):
        tensors = _operands(flow, tensors)
        alike = [tensor for tensor in tensors if tensor in holders and _width(flow, tensor) == _width(flow, cell)]
        if alike:
            return alike[-1]
    return None


def _operands(flow: Flow, tensors: list[int]) -> list[int]:
    return list(dict.fromkeys(tensor for index in flow.producers_of(tensors) for tensor in flow.nodes[index].inputs))


def _width(flow: Flow, tensor: int) -> list[int | None]:
    return (flow.tensors[tensor].shape or [])[-1:]


def _packed(flow: Flow, state: int, fetched: Container[int]) -> int:
    """The state as its author wrapped it up to be fetched, if they did."""
    wrapped = sorted(reach([state], lambda tensor: _made_from(flow, [tensor], _PACKING)))
    unread = [tensor for tensor in wrapped if not flow.consumers[tensor]]
    return [*(tensor for tensor in wrapped if tensor in fetched), *unread, state][0]
