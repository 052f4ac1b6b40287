"""What the nodes around an input say of its shape, before any trial."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from reportgen.core.model import Node, Shape, is_float
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import ELEMENTWISE, Flow

_LONGEST_WAY_TO_RESHAPE = 16
_FIRST_FILTERS = 2


@dataclass(frozen=True)
class Hint:
    sizes: dict[int, int]
    """By axis."""
    node: str


@dataclass(frozen=True)
class Depth:
    """A node that takes one size on one axis of a tensor."""

    node: str
    tensor: int
    axis: int
    size: int


def first_reshape(flow: Flow, tensor: int, needed: Container[int]) -> Node | None:
    """The Reshape that an input goes through straight away, if there is one."""
    for _ in range(_LONGEST_WAY_TO_RESHAPE):
        consumers = [index for index in flow.value_consumers(tensor) if index in needed]
        if len(consumers) != 1 or not (node := flow.nodes[consumers[0]]).outputs:
            break
        if node.op == "Reshape" and node.inputs[:1] == [tensor] and len(node.inputs) == 2:
            return node
        if not ELEMENTWISE.fullmatch(node.op):
            break
        tensor = node.outputs[0]
    return None


def size_axes(flow: Flow, reshape: Node, rank: int, size_inputs: Container[int]) -> dict[int, int]:
    """The inputs from which a Reshape takes its sizes, each with its axis."""
    packer = flow.producer[reshape.inputs[1]]
    if packer is None or flow.op(packer) != "Pack":
        return {}
    sizes = [flow.origin(size).index for size in flow.nodes[packer].inputs]
    axes = enumerate(sizes, start=rank - len(sizes))
    return {given: axis for axis, given in axes if axis >= 0 and given in size_inputs}


def is_one_picture(flow: Flow, tensor: int, shape: Sequence[int | None]) -> bool:
    """Whether it is [height, width, channels], and the graph adds the batch axis itself."""
    if not (len(shape) == 3 and shape[1] is None and shape[2] in (1, 3)):
        return False
    early = reach(flow.consumers[tensor], flow.value_children, avoid=flow.layers)
    added = (flow.nodes[index].inputs[1:] for index in early if flow.op(index) == "ExpandDims")
    return any([flow.scalar(axis) for axis in axes] == [0] for axes in added)


def filter_depths(flow: Flow, tensor: int, needed: set[int]) -> Iterator[Depth]:
    """Of the first filters. Inference cannot tell, since it takes any multiple for a grouped convolution."""
    first = _first_layers(flow, tensor) & needed
    for node in (flow.nodes[index] for index in sorted(first)[:_FIRST_FILTERS]):
        shape = flow.tensors[node.inputs[1]].shape if node.role(1) == "filter" and node.inputs[1:] else None
        if shape and len(shape) >= 3 and (depth := shape[-2]) and "Backprop" not in node.op:
            channels_first = str(node.options.get("data_format")).startswith("NC")
            yield Depth(node.name, node.inputs[0], 1 if channels_first else -1, depth)


def recorded_sizes(flow: Flow, tensor: int, shape: Sequence[int | None], needed: set[int]) -> Iterator[Hint]:
    """Sizes for the open axes: those that it is resized, cropped or padded to, its default's, or another copy's."""
    prepared = flow.until_network(flow.value_consumers(tensor)) & needed - flow.learned
    steps = [
        output for index in sorted(prepared, key=flow.position.__getitem__) for output in flow.nodes[index].outputs
    ]
    defaults = [given for index in flow.producers_of([tensor]) for given in flow.nodes[index].inputs]
    weights = _first_weights(flow, tensor)
    twins = [
        output
        for index in sorted((flow.sources & flow.before_layers) - needed)
        for output in flow.nodes[index].outputs
        if len(flow.tensors[output].shape or ()) == len(shape) and _first_weights(flow, output) & weights
    ]
    for other in (flow.tensors[index] for index in (*reversed(steps), *defaults, *twins) if index != tensor):
        # Pixels may be cast on the way. Numbers that turn into embeddings get an axis that is not theirs.
        is_same_data = other.dtype == flow.tensors[tensor].dtype or (is_float(other.dtype) and shape[-1] is not None)
        if is_same_data and (sizes := _sizes_from(other.shape, shape)):
            yield Hint(sizes, other.name)


def _first_layers(flow: Flow, tensor: int) -> set[int]:
    return flow.until_network(flow.value_consumers(tensor)) & flow.layers


def _first_weights(flow: Flow, tensor: int) -> set[int]:
    operands = (parent for layer in _first_layers(flow, tensor) for parent in flow.parents[layer])
    return {holder for operand in operands for holder in flow.holders_behind(operand)}


def _sizes_from(recorded: Shape, shape: Sequence[int | None]) -> dict[int, int]:
    """The two are lined up from the last axis, since one may lack the batch axis."""
    if (
        recorded is None
        or len(recorded) < 2
        or abs(len(recorded) - len(shape)) > 1
        or shape[-1] not in (None, recorded[-1])
    ):
        return {}
    if len(recorded) != len(shape) and shape[-1] is None:
        return {}
    lined_up = [None, *recorded][-len(shape) :]
    sizes = {axis: lined_up[axis] or 0 for axis, size in enumerate(shape) if size is None}
    return sizes if min(sizes.values(), default=0) > 1 else {}


def batch_of_loops(flow: Flow, needed: set[int], outputs: list[int]) -> Hint | None:
    """The rows of a recurrent network's first state. Inference lets any other batch into the loop."""
    for index in flow.matching("Enter"):
        node, shape = flow.nodes[index], flow.shape_of(index) or []
        is_state = index in needed and index in flow.before_layers and "Merge" in map(flow.op, flow.children[index])
        if is_state and len(shape) == 2 and (rows := shape[0]) and is_float(flow.tensors[node.outputs[0]].dtype):
            # A beam search keeps several rows for each example.
            leading = ((flow.tensors[output].shape or [None])[0] for output in outputs)
            return Hint({0: next((size for size in leading if size and rows % size == 0), rows)}, node.name)
    return None
