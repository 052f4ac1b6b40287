"""Work out which shapes an open input accepts, and suggest one."""

import itertools
import math
import re
from typing import Any

from reportgen.analyse.graphdef.trials import OutOfTrials, Trials, first_true
from reportgen.model import Shape, Trial, elements, is_open
from reportgen.ops import family
from reportgen.record import AcceptedShape, Dimension
from reportgen.text import shape_text
from reportgen.topology import reach

_HIGHEST_RANK = 5
_LARGEST_STRIDE = 256
_IMAGE_SIZES = (224, 256, 300, 299, 320, 160, 128, 96, 64, 32, 28, 416, 512, 640, 1024)
_SEQUENCE_SIZES = (16, 128, 1, 1024, 16000)
_ELEMENTWISE = re.compile(r"Identity|Cast|Add(V2)?|Sub|Mul|(Real)?Div|Maximum|Minimum|ClipByValue|Relu6?|FakeQuant\w+")
_COMPARISON = re.compile(r"(Not)?Equal|(Less|Greater)(Equal)?|Logical(And|Or|Not)")


class ShapeSearch:
    """For one input. After `run`, `shape` is a suggestion if it has no gap, and `size_values` go with it."""

    def __init__(self, trials: Trials, tensor: int, size_inputs: list[int]) -> None:
        self._trials = trials
        self._flow = trials.flow
        self._tensor = tensor
        self._size_inputs = size_inputs
        self._size_axes: dict[int, int] = {}
        self._dimensions: dict[int, Dimension] = {}
        self._notes: list[str] = []
        declared = trials.feeds[tensor]
        self.shape: Shape = None if declared is None else list(declared)

    @property
    def size_values(self) -> dict[int, Any]:
        return self._size_values(self.shape or [])

    def run(self) -> AcceptedShape:
        before = self._trials.count
        try:
            self._search()
        except OutOfTrials:
            self._notes.append("The search stopped at its limit of trials, so the limits given may be incomplete.")
        if is_open(self.shape):
            self._notes.append("No concrete shape was found. State one under [models] in reportgen.toml.")
        dimensions = None
        if self.shape is not None:
            dimensions = [self._dimensions.get(axis) or Dimension(1, None) for axis in range(len(self.shape))]
        return AcceptedShape(dimensions, self._notes, self._trials.count - before)

    def _follow_reshape(self) -> None:
        """An input that is reshaped straight away takes that shape, and may take its sizes from other inputs."""
        flow = self._flow
        tensor = self._tensor
        for _ in range(16):
            consumers = [index for index in flow.value_consumers(tensor) if index in self._trials.needed]
            if len(consumers) != 1 or not (node := flow.nodes[consumers[0]]).outputs:
                return
            if node.op == "Reshape" and node.inputs[:1] == [tensor] and len(node.inputs) == 2:
                break
            if not _ELEMENTWISE.fullmatch(node.op):
                return
            tensor = node.outputs[0]
        else:
            return
        target = flow.tensors[node.outputs[0]].shape
        if self.shape is None and target:
            self.shape = list(target)
            self._notes.append(
                f"{node.name} reshapes it to {shape_text(target)}, so any shape of that many values fits."
            )
            self._dimensions = {
                axis: Dimension(size, size, set_by=node.name) for axis, size in enumerate(target) if size
            }
        packer = flow.producer[node.inputs[1]]
        if packer is None or flow.nodes[packer].op != "Pack" or self.shape is None:
            return
        sizes = flow.nodes[packer].inputs
        for axis, size in enumerate(sizes, start=len(self.shape) - len(sizes)):
            if axis >= 0 and (given := flow.origin(size).index) in self._size_inputs:
                self._size_axes[given] = axis
                self._notes.append(f"{flow.tensors[given].name} must equal its size on axis {axis}.")

    def _search(self) -> None:
        self._follow_reshape()
        if self.shape is None:
            self._find_rank()
        if (shape := self.shape) is None:
            return
        for axis, size in enumerate(shape):
            if size is not None:
                self._dimensions.setdefault(axis, Dimension(size, size))
        has_batch = bool(shape) and shape[0] is None and self._has_batch_axis(shape) and self._accepts({0: 1})
        if has_batch:
            shape[0] = 1
        if self._open_axes():
            self._fix_channels()
        for axis in reversed(self._open_axes()):
            self._find_fixed(axis)
        if self._open_axes() and not self._fit_flatten():
            self._find_free_sizes()
        if has_batch and not is_open(self.shape) and (objector := self._try({0: 2}).objector):
            self._dimensions[0] = Dimension(1, 1, set_by=objector)

    def _has_batch_axis(self, shape: list[int | None]) -> bool:
        """An image of [height, width, 3] has none."""
        return not (len(shape) == 3 and shape[1] is None and shape[2] in (1, 3) and self._adds_batch_axis())

    def _adds_batch_axis(self) -> bool:
        flow = self._flow
        early = reach(flow.consumers[self._tensor], flow.value_children, avoid=flow.layers)
        return any(
            flow.nodes[index].op == "ExpandDims" and [flow.scalar(axis) for axis in flow.nodes[index].inputs[1:]] == [0]
            for index in early
        )

    def _open_axes(self) -> list[int]:
        return [axis for axis, size in enumerate(self.shape or []) if size is None]

    def _size_values(self, shape: list[int | None]) -> dict[int, Any]:
        return {tensor: shape[axis] for tensor, axis in self._size_axes.items() if shape[axis] is not None}

    def _feeds(self, sizes: dict[int, int]) -> tuple[dict[int, Shape], dict[int, Any]]:
        shape = [sizes.get(axis, size) for axis, size in enumerate(self.shape or [])]
        return {self._tensor: shape}, self._size_values(shape)

    def _try(self, sizes: dict[int, int]) -> Trial:
        return self._trials.verdict(*self._feeds(sizes))

    def _accepts(self, sizes: dict[int, int]) -> bool:
        return self._try(sizes).objector is None

    def _find_rank(self) -> None:
        verdicts = [self._trials.verdict({self._tensor: [None] * rank}, {}) for rank in range(_HIGHEST_RANK + 1)]
        ranks = [rank for rank, verdict in enumerate(verdicts) if verdict.objector is None]
        if not ranks:
            self._notes.append(f"{verdicts[-1].objector} refuses every rank: {verdicts[-1].objection}.")
            return
        producer = self._flow.producer[self._tensor]
        declared_empty = producer is not None and self._flow.nodes[producer].options.get("shape") == []
        feeds_layers = any(
            index in self._flow.before_layers | self._flow.layers for index in self._flow.consumers[self._tensor]
        )
        convolves = any(family(self._flow.nodes[index].op) == "convolution" for index in self._trials.needed)
        preferred = (
            [0] * (declared_empty or self._decides_a_branch())
            + [4] * (convolves and feeds_layers)
            + [2] * feeds_layers
            + [1]
        )
        rank = next(rank for rank in (*preferred, *ranks) if rank in ranks)
        self.shape = [None] * rank
        if len(ranks) == 1:
            self._notes.append(f"Its rank must be {rank}, for {verdicts[rank - 1].objector}.")
        else:
            self._notes.append(
                f"Ranks {', '.join(map(str, ranks))} all pass shape inference, so rank {rank} is a guess."
            )

    def _decides_a_branch(self) -> bool:
        """Whether it becomes a condition element by element, which makes sense only for a scalar."""
        flow = self._flow

        def keeps_shape(index: int) -> bool:
            return bool(_ELEMENTWISE.fullmatch(flow.nodes[index].op) or _COMPARISON.fullmatch(flow.nodes[index].op))

        starts = filter(keeps_shape, flow.consumers[self._tensor])
        nodes = reach(starts, lambda index: filter(keeps_shape, flow.children[index]))
        return any(
            flow.nodes[consumer].role(flow.nodes[consumer].inputs.index(tensor)) in ("cond", "pred")
            for index in nodes
            for tensor in flow.nodes[index].outputs
            for consumer in flow.consumers[tensor]
        )

    def _fix_channels(self) -> None:
        """From the first filter, because inference takes any multiple of its depth for a grouped convolution."""
        flow = self._flow
        early = reach(
            flow.value_consumers(self._tensor), lambda index: () if index in flow.layers else flow.value_children(index)
        )
        for index in sorted(early & flow.layers & self._trials.needed)[:2]:
            node = flow.nodes[index]
            shape = flow.tensors[node.inputs[1]].shape if node.role(1) == "filter" and node.inputs[1:] else None
            if not shape or len(shape) < 3 or not (depth := shape[-2]) or "Backprop" in node.op:
                continue
            channels = 1 if str(node.options.get("data_format")).startswith("NC") else -1
            if self._size_reaching(node.inputs[0], channels, {}) is not None:
                continue
            for axis in reversed(self._open_axes()):
                if self._size_reaching(node.inputs[0], channels, {axis: depth}) == depth and self._accepts(
                    {axis: depth}
                ):
                    self._fix(axis, depth, node.name)
                    return

    def _size_reaching(self, tensor: int, axis: int, sizes: dict[int, int]) -> int | None:
        trial = self._trials.shapes(*self._feeds(sizes), [tensor])
        shape = None if trial.objector else trial.shapes[0].get(tensor)
        return shape[axis] if shape and len(shape) > 1 else None

    def _find_fixed(self, axis: int) -> None:
        """If two large sizes fail whatever the other axes are, the objection may name the one that fits."""
        verdict = self._try({axis: 1021})
        if verdict.objector is None or self._accepts({axis: 1024}):
            return
        for size in _sizes_named_in(verdict):
            if self._accepts({axis: size}):
                if not any(self._accepts({axis: other}) for other in (size - 1, size + 1) if other):
                    self._fix(axis, size, verdict.objector)
                return

    def _fix(self, axis: int, size: int, node: str) -> None:
        assert self.shape is not None
        self.shape[axis] = size
        self._dimensions[axis] = Dimension(size, size, set_by=node)

    def _fit_flatten(self) -> bool:
        """Before a dense layer, a flatten needs a set number of values. Find the input sizes that give it."""
        found = self._find_flatten()
        if found is None:
            return False
        name, tensor, partial, needed = found
        axes = self._open_axes()
        inner_axes = [axis for axis, size in enumerate(partial) if size is None and axis > 0]
        positions, remainder = divmod(needed, math.prod(size for size in partial[1:] if size) or 1)
        if remainder or len(inner_axes) != len(axes):
            return False
        targets = _even_factors(positions, len(axes))

        def smallest_giving(wanted: list[int]) -> list[int]:
            """One bisection for each axis, all sharing their trials."""
            low, high = [1] * len(axes), [_LARGEST_STRIDE * (size + 2) for size in wanted]
            while low != high:
                sizes = [(start + end) // 2 for start, end in zip(low, high, strict=True)]
                trial = self._trials.shapes(*self._feeds(dict(zip(axes, sizes, strict=True))), [tensor])
                shape = None if trial.objector else trial.shapes[0].get(tensor)
                for at, inner in enumerate(inner_axes):
                    if shape and (shape[inner] or 0) >= wanted[at]:
                        high[at] = sizes[at]
                    else:
                        low[at] = min(sizes[at] + 1, high[at])
            return low

        lows, beyond = smallest_giving(targets), smallest_giving([size + 1 for size in targets])
        sizes = {axis: _roundest(low, end - 1) for axis, low, end in zip(axes, lows, beyond, strict=True)}
        if not self._accepts(sizes):
            return False
        for axis, low, end in zip(axes, lows, beyond, strict=True):
            self._fix(axis, sizes[axis], name)
            self._dimensions[axis] = Dimension(low, max(low, end - 1), set_by=name)
        self._notes.append(f"{name} must flatten each example to {needed:,} values for the dense layer.")
        if len(axes) > 1 and positions > 1:
            self._notes.append(
                "Other proportions that flatten to as many values fit too. These are the most even ones."
            )
        return True

    def _find_flatten(self) -> tuple[str, int, list[int | None], int] | None:
        flow = self._flow
        downstream = flow.downstream(flow.consumers[self._tensor]) & self._trials.needed
        reshapes = [
            flow.nodes[index] for index in flow.order if index in downstream and flow.nodes[index].op == "Reshape"
        ]
        if not reshapes or (trial := self._trials.shapes(*self._feeds({}))).objector:
            return None
        for node in reshapes:
            before, after = (trial.shapes[0].get(tensor) for tensor in (node.inputs[0], node.outputs[0]))
            if not before or not after or not is_open(before[1:]):
                continue
            width = self._dense_width(node.outputs[0]) if len(after) == 2 else None
            if len(before) == 2 and elements(after[1:]) and flow.producer[node.inputs[0]] not in flow.learned:
                width = elements(after[1:])
            # A dense layer over the last axis alone, at each time step, constrains nothing.
            if width and not (len(before) == 3 and width == before[-1]):
                return node.name, node.inputs[0], before, width
        return None

    def _dense_width(self, tensor: int) -> int | None:
        flow = self._flow
        for index in sorted(reach(flow.consumers[tensor], self._before_dense)):
            node = flow.nodes[index]
            if node.op.endswith("MatMul") and len(node.inputs) > 1:
                shape = flow.tensors[node.inputs[1]].shape
                return shape[bool(node.options.get("transpose_b"))] if shape and len(shape) == 2 else None
        return None

    def _before_dense(self, index: int) -> list[int]:
        op = self._flow.nodes[index].op
        keeps_shape = op in ("Switch", "Merge", "SelectV2") or _ELEMENTWISE.fullmatch(op)
        return self._flow.value_children(index) if keeps_shape else []

    def _find_free_sizes(self) -> None:
        assert self.shape is not None
        axes = self._open_axes()
        usual = _IMAGE_SIZES if len(axes) > 1 and len(self.shape) > 2 else _SEQUENCE_SIZES
        verdict = self._try(dict.fromkeys(axes, usual[0]))
        size = next(
            (size for size in (*usual, *_sizes_named_in(verdict)) if self._accepts(dict.fromkeys(axes, size))), None
        )
        if size is None:
            self._notes.append(f"{verdict.objector} refuses the usual sizes: {verdict.objection}.")
            return
        for axis in axes:
            self.shape[axis] = size
        previous = Dimension(1, None)
        for axis in axes:
            previous = self._dimensions[axis] = self._find_limits(axis, size, previous)
        rounder = {axis: _roundest(limits.min, limits.max) for axis in axes if (limits := self._dimensions[axis]).max}
        if rounder and self._accepts(rounder):
            self.shape = [rounder.get(axis, size) for axis, size in enumerate(self.shape)]
        if all(self._dimensions[axis].max is None for axis in axes):
            self._notes.append(
                f"The graph sets only a minimum on its open axes, so {size} is just an example. "
                "The size that it was trained for is not stored."
            )

    def _find_limits(self, axis: int, size: int, likely: Dimension) -> Dimension:
        def accepts(candidate: int) -> bool:
            return candidate > 0 and self._accepts({axis: candidate})

        far = next((size * factor for factor in (4, 8) if accepts(size * factor)), None)
        step = 1
        if far:  # Skip connections make some networks take only multiples.
            step = next((step for step in (1, 2, 4, 8, 16, 32, 64, 128) if self._steps_by(axis, size, step)), size)
        low = likely.min
        if not (low <= size and accepts(low) and not accepts(low - step)):
            first = size % step or step
            low = first + step * first_true(0, (size - first) // step, lambda count: accepts(first + count * step))
        high = None if far else first_true(size + 1, size * 4, lambda candidate: not accepts(candidate)) - 1
        limiter = self._try({axis: low - step if high is None else high + 1}).objector if low > step or high else None
        return Dimension(low, high, step, limiter)

    def _steps_by(self, axis: int, size: int, step: int) -> bool:
        return all(self._accepts({axis: size + step * count}) for count in (1, -1) if size + step * count > size // 2)


def _sizes_named_in(verdict: Trial) -> list[int]:
    return sorted({int(number) for number in re.findall(r"\b[1-9]\d{0,5}\b", verdict.objection)})[:10]


def _even_factors(product: int, count: int) -> list[int]:
    """`count` factors of the product, as close to each other as they come."""
    factors = []
    for left in range(count, 0, -1):
        root = round(product ** (1 / left)) if left > 1 else product
        factors.append(next(factor for factor in itertools.count(max(root, 1), -1) if product % factor == 0))
        product //= factors[-1]
    return factors


def _roundest(low: int, high: int | None) -> int:
    if high is None or low == 299:  # Inception's size is the least that gives its last feature map
        return low
    multiples = (-(-low // step) * step for step in (32, 16, 8, 4, 2))
    return next((size for size in (*_IMAGE_SIZES, *multiples) if low <= size <= high), low)
