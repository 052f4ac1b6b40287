"""Work out which shapes an open input accepts, and suggest one."""

import re
from functools import partial
from typing import Any

from reportgen.core.model import Shape, is_open
from reportgen.core.ops import family
from reportgen.core.record.ports import AcceptedShape, Dimension
from reportgen.core.text import shape_text
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import ELEMENTWISE
from reportgen.formats.graphdef.model import Trial
from reportgen.formats.graphdef.shapes.flatten import find_flatten, sizes_that_fit
from reportgen.formats.graphdef.shapes.size_limits import find_limits
from reportgen.formats.graphdef.shapes.trials import OutOfTrials, Trials

_HIGHEST_RANK = 5
_IMAGE_SIZES = (224, 256, 300, 299, 320, 160, 128, 96, 64, 32, 28, 416, 512, 640, 1024)
_SEQUENCE_SIZES = (16, 128, 1, 1024, 16000)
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
            if not ELEMENTWISE.fullmatch(node.op):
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
            return bool(ELEMENTWISE.fullmatch(flow.nodes[index].op) or _COMPARISON.fullmatch(flow.nodes[index].op))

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

    def _shape_reaching(self, tensor: int, sizes: dict[int, int]) -> Shape:
        trial = self._trials.shapes(*self._feeds(sizes), [tensor])
        return None if trial.objector else trial.shapes[0].get(tensor)

    def _size_reaching(self, tensor: int, axis: int, sizes: dict[int, int]) -> int | None:
        shape = self._shape_reaching(tensor, sizes)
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

    def _settle(self, sizes: dict[int, int]) -> None:
        self.shape = [sizes.get(axis, size) for axis, size in enumerate(self.shape or [])]

    def _fix(self, axis: int, size: int, node: str) -> None:
        self._settle({axis: size})
        self._dimensions[axis] = Dimension(size, size, set_by=node)

    def _fit_flatten(self) -> bool:
        flatten = find_flatten(self._trials, self._tensor, partial(self._trials.shapes, *self._feeds({})))
        if flatten is None:
            return False
        axes = self._open_axes()

        def shape_before(sizes: list[int]) -> Shape:
            return self._shape_reaching(flatten.tensor, dict(zip(axes, sizes, strict=True)))

        ranges = dict(zip(axes, sizes_that_fit(flatten, len(axes), shape_before), strict=False))
        sizes = {axis: _roundest(limits) for axis, limits in ranges.items()}
        if not sizes or not self._accepts(sizes):
            return False
        self._settle(sizes)
        self._dimensions |= ranges
        self._notes.append(f"{flatten.node} must flatten each example to {flatten.width:,} values for the dense layer.")
        if len(axes) > 1:
            self._notes.append("Other proportions that flatten to as many values fit too. These are the most even.")
        return True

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
        self._settle(dict.fromkeys(axes, size))
        previous = Dimension(1, None)
        for axis in axes:
            previous = self._dimensions[axis] = find_limits(partial(self._objector, axis), size, previous)
        rounder = {axis: _roundest(self._dimensions[axis]) for axis in axes if self._dimensions[axis].max}
        if rounder and self._accepts(rounder):
            self._settle(rounder)
        if all(self._dimensions[axis].max is None for axis in axes):
            self._notes.append(
                f"The graph sets only a minimum on its open axes, so {size} is just an example. "
                "The size that it was trained for is not stored."
            )
        else:
            self._notes.append("The ranges are those around the suggestion. Sizes further off may fit too.")

    def _objector(self, axis: int, size: int) -> str | None:
        return self._try({axis: size}).objector


def _sizes_named_in(verdict: Trial) -> list[int]:
    return sorted({int(number) for number in re.findall(r"\b[1-9]\d{0,5}\b", verdict.objection)})[:10]


def _roundest(limits: Dimension) -> int:
    low, high = limits.min, limits.max
    if high is None or low == 299:  # Inception's size is the least that gives its last feature map
        return low
    multiples = (-(-low // step) * step for step in (32, 16, 8, 4, 2))
    return next((size for size in (*_IMAGE_SIZES, *multiples) if low <= size <= high), low)
