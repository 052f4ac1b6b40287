"""Before a dense layer, a flatten needs a set number of values. Find the input sizes that give it."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

from reportgen.core.model import Shape, elements, is_open
from reportgen.core.record.ports import Dimension
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import ELEMENTWISE, Flow
from reportgen.formats.graphdef.model import Trial
from reportgen.formats.graphdef.shapes.trials import Trials

_LARGEST_STRIDE = 256


@dataclass(frozen=True)
class Flatten:
    node: str
    tensor: int
    """What it flattens."""
    shape: list[int | None]
    """That tensor's, while the input's sizes are open."""
    width: int


def find_flatten(trials: Trials, given: int, infer: Callable[[list[int]], Trial]) -> Flatten | None:
    flow = trials.flow
    downstream = flow.downstream(flow.consumers[given]) & trials.needed
    nodes = (flow.nodes[index] for index in flow.order if index in downstream)
    reshapes = [node for node in nodes if node.op == "Reshape" and node.inputs and node.outputs]
    if not reshapes or (trial := infer([node.outputs[0] for node in reshapes])).objector:
        return None
    for position, node in enumerate(reshapes):
        before, after = (trial.shapes[0].get(tensor) for tensor in (node.inputs[0], node.outputs[0]))
        if not before or not after or not is_open(before[1:]):
            continue
        width = _dense_width(flow, node.outputs[0]) if len(after) == 2 else None
        # Flat input that is folded into a picture needs a set number of values too.
        if len(before) == 2 and flow.producer[node.inputs[0]] not in flow.learned:
            width = elements(after[1:]) or width
        unfolds = any(len(flow.tensors[later.outputs[0]].shape or ()) > 2 for later in reshapes[position + 1 :])
        if width and not _is_dense_per_position(before, width, unfolds):
            return Flatten(node.name, node.inputs[0], before, width)
    return None


def _is_dense_per_position(shape: list[int | None], width: int, unfolds: bool) -> bool:
    """A dense layer at each step or column constrains nothing. One on a picture's channels may expect one pixel."""
    takes_last_axes = any(elements(shape[axis:]) == width for axis in range(2, len(shape)))
    return takes_last_axes and (unfolds or shape[1:].count(None) == 1)


def _dense_width(flow: Flow, tensor: int) -> int | None:
    def onward(index: int) -> list[int]:
        op = flow.nodes[index].op
        return flow.value_children(index) if op in ("Switch", "Merge", "SelectV2") or ELEMENTWISE.fullmatch(op) else []

    for index in sorted(reach(flow.consumers[tensor], onward)):
        node = flow.nodes[index]
        if node.op.endswith("MatMul") and len(node.inputs) > 1:
            shape = flow.tensors[node.inputs[1]].shape
            return shape[bool(node.options.get("transpose_b"))] if shape and len(shape) == 2 else None
    return None


def sizes_that_fit(flatten: Flatten, open_axes: int, shape_before: Callable[[list[int]], Shape]) -> list[Dimension]:
    """One for each open axis of the input, or none. `shape_before` gives what is flattened for some sizes of those."""
    inner_axes = [axis for axis, size in enumerate(flatten.shape) if size is None and axis > 0]
    positions, remainder = divmod(flatten.width, math.prod(size for size in flatten.shape[1:] if size))
    if remainder or len(inner_axes) != open_axes:
        return []

    def smallest_giving(wanted: list[int]) -> list[int]:
        """One bisection for each axis, all sharing their trials."""
        low, high = [1] * open_axes, [_LARGEST_STRIDE * (size + 2) for size in wanted]
        while low != high:
            sizes = [(start + end) // 2 for start, end in zip(low, high, strict=True)]
            shape = shape_before(sizes) or []
            for at, inner in enumerate(inner_axes):
                if inner < len(shape) and (shape[inner] or 0) >= wanted[at]:
                    high[at] = sizes[at]
                else:
                    low[at] = min(sizes[at] + 1, high[at])
        return low

    targets = _even_factors(positions, open_axes)
    least = smallest_giving(targets)
    # Where the input's size does not reach the flatten, as past a resize in a loop, the bisection finds nothing.
    reached = shape_before(least) or []
    if [reached[axis] for axis in inner_axes if axis < len(reached)] != targets:
        return []
    bounds = zip(least, smallest_giving([size + 1 for size in targets]), strict=True)
    return [Dimension(low, max(low, beyond - 1), set_by=flatten.node) for low, beyond in bounds]


def _even_factors(product: int, count: int) -> list[int]:
    """`count` factors of the product, as close to each other as they come."""
    factors = []
    for left in range(count, 0, -1):
        root = round(product ** (1 / left)) if left > 1 else product
        factors.append(next(factor for factor in itertools.count(max(root, 1), -1) if product % factor == 0))
        product //= factors[-1]
    return factors
