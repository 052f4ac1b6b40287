"""Work out which shapes an open input accepts, and suggest one."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from reportgen.core.model import Shape, is_open
from reportgen.core.record.ports import AcceptedShape, Dimension
from reportgen.core.text import shape_text
from reportgen.formats.graphdef.model import Trial
from reportgen.formats.graphdef.shapes import hints
from reportgen.formats.graphdef.shapes.flatten import Flatten, find_flatten, sizes_that_fit
from reportgen.formats.graphdef.shapes.rank import find_rank
from reportgen.formats.graphdef.shapes.size_limits import find_limits
from reportgen.formats.graphdef.shapes.trials import OutOfTrials, Trials
from reportgen.formats.graphdef.shapes.usual_sizes import roundest, sizes_named_in, usual_sizes

_LARGE_PRIME, _LARGE_ROUND = 1021, 1024
_MOST_HINTS = 3
# Below this, one row of output is one step of a sequence rather than one example.
_SMALLEST_EXAMPLE = 4


@dataclass(frozen=True)
class Found:
    shape: Shape
    """A suggestion, if it has no gap."""
    size_values: dict[int, Any]
    """For the inputs that must equal one of its sizes."""
    accepted: AcceptedShape
    has_batch: bool
    """Whether its first axis was open and counts examples."""


def search_shape(trials: Trials, tensor: int, size_inputs: list[int]) -> Found:
    return _Search(trials, tensor).run(size_inputs)


class _Search:
    """Settles one axis after another. Sizes go by axis."""

    def __init__(self, trials: Trials, tensor: int) -> None:
        self._trials = trials
        self._flow = trials.flow
        self._tensor = tensor
        self._shape: Shape = trials.feeds[tensor]
        self._has_batch = False
        self._size_axes: dict[int, int] = {}
        self._dimensions: dict[int, Dimension] = {}
        self._notes: list[str] = []

    def run(self, size_inputs: list[int]) -> Found:
        before = self._trials.count
        self._follow_reshape(size_inputs)
        try:
            self._search()
        except OutOfTrials:
            self._notes.append("The search stopped at its limit of trials, so the limits given may be incomplete.")
        if is_open(self._shape):
            self._notes.append("No concrete shape was found. State one under [models] in reportgen.toml.")
        dimensions = None
        if self._shape is not None:
            dimensions = [self._dimensions.get(axis) or Dimension(1, None) for axis in range(len(self._shape))]
        accepted = AcceptedShape(dimensions, self._notes, self._trials.count - before)
        return Found(self._shape, self._feeds({})[1], accepted, self._has_batch)

    def _follow_reshape(self, size_inputs: list[int]) -> None:
        """An input that is reshaped straight away takes that shape, and may take its sizes from other inputs."""
        if (node := hints.first_reshape(self._flow, self._tensor, self._trials.needed)) is None:
            return
        if self._shape is None and (target := self._flow.tensors[node.outputs[0]].shape):
            self._shape = target
            self._notes.append(
                f"{node.name} reshapes it to {shape_text(target)}, so any shape of that many values fits."
            )
            self._fix({axis: size for axis, size in enumerate(target) if size}, node.name)
        self._size_axes = hints.size_axes(self._flow, node, len(self._shape or ()), size_inputs)
        for given, axis in self._size_axes.items():
            self._notes.append(f"{self._flow.tensors[given].name} must equal its size on axis {axis}.")

    def _search(self) -> None:
        if self._shape is None:
            rank, note = find_rank(self._trials, self._tensor)
            self._notes.append(note)
            if rank is None:
                return
            self._shape = [None] * rank
        declared = {axis: Dimension(size, size) for axis, size in enumerate(self._shape) if size is not None}
        self._dimensions = declared | self._dimensions
        if self._shape[:1] == [None] and not hints.is_one_picture(self._flow, self._tensor, self._shape):
            self._settle_batch()
        if self._open_axes():
            for depth in hints.filter_depths(self._flow, self._tensor, self._trials.needed):
                if self._fix_depth(depth):
                    break
        for axis in reversed(self._open_axes()):
            self._find_fixed(axis)
        if self._open_axes() and not self._fit_flatten() and self._open_axes():
            self._find_free_sizes()

    def _settle_batch(self) -> None:
        built_in = hints.batch_of_loops(self._flow, self._trials.needed, self._trials.outputs)
        if built_in and built_in.sizes[0] not in (self._shape or ()) and self._accepts(built_in.sizes):
            self._fix(built_in.sizes, built_in.node)
        elif self._accepts({0: 1}):
            self._has_batch = True
            self._shape = self._with({0: 1})

    def _open_axes(self) -> list[int]:
        return [axis for axis, size in enumerate(self._shape or []) if size is None]

    def _with(self, sizes: dict[int, int]) -> list[int | None]:
        return [sizes.get(axis, size) for axis, size in enumerate(self._shape or [])]

    def _fix(self, sizes: dict[int, int], node: str) -> None:
        self._shape = self._with(sizes)
        self._dimensions |= {axis: Dimension(size, size, set_by=node) for axis, size in sizes.items()}

    def _feeds(self, sizes: dict[int, int]) -> tuple[dict[int, Shape], dict[int, Any]]:
        shape = self._with(sizes)
        values = {tensor: shape[axis] for tensor, axis in self._size_axes.items() if shape[axis] is not None}
        return {self._tensor: shape}, values

    def _try(self, sizes: dict[int, int]) -> Trial:
        return self._trials.verdict(*self._feeds(sizes))

    def _accepts(self, sizes: dict[int, int]) -> bool:
        return self._try(sizes).objector is None

    def _shape_reaching(self, tensor: int, sizes: dict[int, int]) -> Shape:
        trial = self._trials.shapes(*self._feeds(sizes), [tensor])
        return None if trial.objector else trial.shapes[0].get(tensor)

    def _fix_depth(self, depth: hints.Depth) -> bool:
        """Find the open axis that becomes that one."""

        def reaching(sizes: dict[int, int]) -> int | None:
            shape = self._shape_reaching(depth.tensor, sizes)
            return shape[depth.axis] if shape and len(shape) > 1 else None

        for axis in reversed(self._open_axes()) if reaching({}) is None else ():
            if reaching({axis: depth.size}) == depth.size and self._accepts({axis: depth.size}):
                self._fix({axis: depth.size}, depth.node)
                return True
        return False

    def _find_fixed(self, axis: int) -> None:
        """If two large sizes fail whatever the other axes are, the objection may name the one that fits."""
        verdict = self._try({axis: _LARGE_PRIME})
        if verdict.objector is None or self._accepts({axis: _LARGE_ROUND}):
            return
        size = next((size for size in sizes_named_in(verdict) if self._accepts({axis: size})), None)
        if size and not any(self._accepts({axis: other}) for other in (size - 1, size + 1, 2 * size) if other):
            self._fix({axis: size}, verdict.objector)

    def _fit_flatten(self) -> bool:
        flatten = find_flatten(self._trials, self._tensor, partial(self._trials.shapes, *self._feeds({})))
        if flatten is None:
            return False
        if self._fit(flatten):
            return True
        # Then the Reshape folds steps into the batch, and keeps only the features of each.
        self._fix_depth(hints.Depth(flatten.node, flatten.tensor, -1, flatten.width))
        return False

    def _fit(self, flatten: Flatten) -> bool:
        axes = self._open_axes()

        def shape_before(sizes: list[int]) -> Shape:
            return self._shape_reaching(flatten.tensor, dict(zip(axes, sizes, strict=True)))

        ranges = dict(zip(axes, sizes_that_fit(flatten, len(axes), shape_before), strict=False))
        sizes = {axis: roundest(limits) for axis, limits in ranges.items()}
        if not sizes or not self._accepts(sizes):
            return False
        self._shape = self._with(sizes)
        self._dimensions |= ranges
        self._notes.append(f"{flatten.node} must flatten each example to {flatten.width:,} values for the dense layer.")
        if len(axes) > 1:
            self._notes.append("Other proportions that flatten to as many values fit too. These are the most even.")
        return True

    def _find_free_sizes(self) -> None:
        recorded = hints.recorded_sizes(self._flow, self._tensor, self._with({}), self._trials.needed)
        hint = next((hint for hint in list(recorded)[:_MOST_HINTS] if self._accepts(hint.sizes)), None)
        if not (sizes := hint.sizes if hint else self._first_usual()):
            return
        self._shape = self._with(sizes)
        limits, likely = {}, Dimension(1, None)
        for axis, size in sizes.items():
            likely = limits[axis] = self._dimensions[axis] = find_limits(partial(self._objector, axis), size, likely)
        if any(limit.max for limit in limits.values()):
            self._notes.append("The ranges are those around the suggestion. Sizes further off may fit too.")
        self._notes += [f"The suggestion is the size of {hint.node}."] if hint else self._improve(limits)

    def _first_usual(self) -> dict[int, int]:
        axes = self._open_axes()
        is_picture = len(axes) > 1 and len(self._shape or ()) > 2
        first, *rest = usual_sizes(is_picture)
        verdict = self._try(dict.fromkeys(axes, first))
        named = sizes_named_in(verdict)
        for size in (first, *rest, *named) if is_picture else (first, *named, *rest):
            if self._accepts(sizes := dict.fromkeys(axes, size)):
                return sizes
        self._notes.append(f"{verdict.objector} refuses the usual sizes: {verdict.objection}.")
        return {}

    def _improve(self, limits: dict[int, Dimension]) -> list[str]:
        """Move from the first size that fitted to a likelier one, and say what the suggestion is worth."""
        if rounder := {axis: roundest(limit) for axis, limit in limits.items() if limit.max}:
            self._shape = self._with(rounder if self._accepts(rounder) else {})
            return []
        least = {axis: limit.min for axis, limit in limits.items()}
        if self._has_batch and min(least.values()) >= _SMALLEST_EXAMPLE and self._is_one_row_only_at(least):
            self._shape = self._with(least)
            return ["The suggestion gives one row of output for each example. Larger sizes give more rows."]
        return [
            "The graph sets only a minimum on its open axes, so the suggestion is just an example. "
            "The size that it was trained for is not stored."
        ]

    def _is_one_row_only_at(self, least: dict[int, int]) -> bool:
        doubled = {axis: 2 * size for axis, size in least.items()}
        return self._trials.rows(*self._feeds(least)) == 1 and self._trials.rows(*self._feeds(doubled)) > 1

    def _objector(self, axis: int, size: int) -> str | None:
        return self._try({axis: size}).objector
