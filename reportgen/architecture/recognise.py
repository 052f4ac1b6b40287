"""Say what a region between a fork and its join is. What is not clearly a known block goes by its ops."""

from itertools import groupby

from msgspec.structs import replace

from reportgen.architecture.formulas import name_formula
from reportgen.architecture.layers import merge_trimmings
from reportgen.architecture.ops import Op
from reportgen.architecture.roles import CONVOLUTIONS, LAYERS
from reportgen.architecture.units import Level, Unit, combine, main_ops, named_by_ops
from reportgen.core.model import is_open
from reportgen.core.record.architecture import Step

_RESIDUALS = ("residual", "inverted residual", "attention", "feed-forward")
# A region with more of a network's layers than this is the network, and is drawn open.
_LARGEST_SHARE = 0.6
_LAYERS_IN_ANY_BLOCK = 8


def recognise(units: list[Unit], total_layers: int) -> Unit | None:
    """The last unit is the join. Gives None where the region is too much for one block, as under a long skip."""
    if not any(unit.layers or unit.form == "block" or unit.role == "product" for unit in units):
        return name_formula(units)
    region = _Region(units)
    block = region.attention() or region.gate() or region.residual() or region.concatenation() or region.branches()
    if block.kind == "branches" and len(block.sources) > 1:
        return None
    if block.layers > _LARGEST_SHARE * total_layers and (block.layers > _LAYERS_IN_ANY_BLOCK or region.is_whole_net()):
        return None
    return None if block.kind != "cell" and region.spans_stages() else block


def is_pointwise(op: Op) -> bool:
    return op.role == "dense" or (op.role == "conv" and set(op.kernel) == {1})


def expands(first: Op, last: Op) -> bool:
    """Whether the data is wider between these layers than before and after them."""
    if first.width is None or first.input_width is None or last.width is None:
        return False
    return first.input_width < first.width and last.width < first.width


def is_inverted(layers: list[Op]) -> bool:
    if len(layers) != 3 or layers[1].role != "depthwise":
        return False
    return is_pointwise(layers[0]) and is_pointwise(layers[2]) and expands(layers[0], layers[2])


def steps_of(units: list[Unit]) -> list[Step]:
    shown = (unit.step for unit in units if not unit.is_minor)
    return [replace(step, repeats=step.repeats * len(list(run))) for step, run in groupby(shown)]


def as_cell(block: Unit) -> Unit:
    """The cell of a searched architecture: sums of separable convolutions and poolings, concatenated."""
    filters = [op for op in block.ops if op.role == "depthwise"]
    block.steps = main_ops(filters) + main_ops(op for op in block.ops if op.role in ("pool", "add"))
    return block.named("cell", "Reduction cell" if any(op.shrinks for op in filters) else "Normal cell")


class _Region:
    def __init__(self, units: list[Unit]) -> None:
        self.join = units[-1].core
        opened = [part for unit in units for part in (unit.parts if _is_fragment(unit) else [unit])]
        self.parts = merge_trimmings(opened)
        self.level = Level(self.parts)
        self.block = combine(self.parts, "block", self.parts[-1])
        self.block.nesting = max(unit.nesting for unit in units)
        self.ops = self.block.ops
        self.path = [self.parts[index] for index in self.level.longest_path(len(self.parts) - 1)][:-1]
        self.path_layers = [unit.core for unit in self.path if unit.role in LAYERS]

    def _branches(self) -> list[list[Unit]]:
        """The longest path to each operand of the join, the shortest first. A plain shortcut is an empty one."""
        paths = [[self.parts[index] for index in self.level.longest_path(end)] for end in self.level.sources[-1]]
        paths += [[] for _ in range(len(self.join.sources) - len(paths))]
        return sorted(paths, key=lambda path: sum(unit.layers for unit in path))

    def _count(self, *roles: str) -> int:
        return sum(op.role in roles for op in self.ops)

    def attention(self) -> Unit | None:
        """Two products of activations, with a softmax between them."""
        roles = [unit.role for unit in (*self.path, self.parts[-1])]
        if "softmax" not in roles:
            return None
        softmax = roles.index("softmax")
        if "product" not in roles[:softmax] or "product" not in roles[softmax:]:
            return None
        block = self.block.named("attention", "Attention", _heads(self.path[softmax].core))
        block.steps = steps_of(self.path if self.join.role == "add" else [*self.path, self.parts[-1]])
        block.shortcut = "add" if self.join.role == "add" else None
        return block

    def gate(self) -> Unit | None:
        if self.join.role != "multiply" or len(self.join.sources) != 2 or self._branches()[0]:
            return None
        if not self.path or self.path[0].role != "global pool" or not 1 <= self.block.layers <= 2:
            return None
        self.block.steps, self.block.shortcut = steps_of(self.path), "multiply"
        return self.block.named("squeeze-and-excite", "Squeeze-and-excite")

    def residual(self) -> Unit | None:
        if self.join.role != "add" or len(self.join.sources) != 2 or not self.block.layers:
            return None
        short = self._branches()[0]
        if self._count("embedding") or not all(map(_suits_a_residual, [*short, *self.path])):
            return None
        shortcut = [op for unit in short for op in unit.ops if op.role in LAYERS]
        if shortcut and (len(shortcut) > 1 or not is_pointwise(shortcut[0]) or self.block.layers < 3):
            return None
        block, layers = self.block, self.path_layers
        block.steps, block.shortcut = steps_of(self.path), "add"
        if is_inverted(layers):
            return block.named("inverted residual", "Inverted residual")
        if len(layers) == 2 and all(map(is_pointwise, layers)) and expands(*layers) and self._mixes_tokens():
            return block.named("feed-forward", "Feed-forward", "gated" if block.layers == 3 and not shortcut else "")
        return block.named("residual", "Bottleneck residual" if _is_bottleneck(layers) else "Residual")

    def _mixes_tokens(self) -> bool:
        return self.path_layers[0].role == "dense" or any(unit.role == "norm" for unit in self.path)

    def concatenation(self) -> Unit | None:
        if self.join.role != "concat" or not self._count(*CONVOLUTIONS):
            return None
        block, branches = self.block, self._branches()
        if len(branches) >= 3 and self._count("add") >= 3 and self._count("depthwise") >= 3:
            return as_cell(block)
        if self._count("add", "global pool", "resize", "deconv"):
            return None
        if not branches[0] and (len(branches) == 2 or self._count("concat") >= len(branches) - 1):
            block.steps, block.shortcut = steps_of(self.path), "concat"
            if len(branches) > 2:
                block.steps, block.shortcut = main_ops(self.ops), None
                return block.named("dense", "Densely connected", f"{len(branches) - 1} layers of growth")
            return block.named("branches", "Conv + concat") if block.layers <= 2 else None
        if len(branches) >= 3 and self.join.rank in (4, None) and self._is_mixed():
            return self._with_branches().named("inception", "Inception")
        return None

    def _is_mixed(self) -> bool:
        kernels = {op.kernel for op in self.ops if op.role in CONVOLUTIONS}
        return (1, 1) in kernels and len(kernels) > 1 and not any(unit.form == "block" for unit in self.parts)

    def branches(self) -> Unit:
        cells = [op for op in self.ops if op.role == "recurrent"]
        is_pair = len(cells) == self.block.layers == 2 and len(self.path_layers) == 1
        if is_pair and cells[0].title == cells[1].title and self._runs_backward():
            return self.block.named("recurrent", f"Bidirectional {cells[0].title}")
        if self.block.layers < 2:
            named_by_ops(self.block).kind = "branches"
            self.block.steps = steps_of([*self.path, self.parts[-1]])
            return self.block
        title = main_ops(self.ops)[0].label
        title = "Conv" if self._count(*CONVOLUTIONS) else title
        return self._with_branches().named("branches", f"{title} branches", f"joined by {self.join.title}")

    def _runs_backward(self) -> bool:
        return any(op.plain.startswith("reverse") for op in self.ops)

    def _with_branches(self) -> Unit:
        self.block.steps = [_branch_step(branch) for branch in self._branches()]
        self.block.steps_are_branches = True
        return self.block

    def is_whole_net(self) -> bool:
        return self.block.kind == "branches" and self.block.shortcut is None and self.block.layers > 1

    def spans_stages(self) -> bool:
        ops = [op for unit in self.path for op in unit.ops]
        shrinkings = sum(any(op.shrinks for op in unit.ops) for unit in self.path)
        grows_back = any(op.role in ("resize", "deconv") for op in ops)
        # Where the shortcut does nothing, what shrank has grown again by some means.
        grows_back = grows_back or (self.block.shortcut == "concat" and self.block.sources[0] in self.join.sources)
        if shrinkings > 1 or (shrinkings and grows_back):
            return True
        return self.join.role == "add" and sum(unit.kind in _RESIDUALS for unit in self.path) > 1


def _is_fragment(unit: Unit) -> bool:
    """A region that is only a piece of a larger block, should there be one."""
    if unit.form != "block":
        return False
    return unit.kind == "branches" or (unit.kind == "attention" and unit.shortcut is None)


def _suits_a_residual(unit: Unit) -> bool:
    """An op that is not known may be an activation, if it keeps the shape. Picking out boxes does not."""
    if unit.kind != "other" or unit.is_minor:
        return True
    shape = unit.core.shape
    return bool(shape) and not is_open((shape or [])[1:]) and any(op.shape == shape for op in unit.core.sources)


def _is_bottleneck(layers: list[Op]) -> bool:
    if len(layers) != 3 or [is_pointwise(layer) for layer in layers] != [True, False, True]:
        return False
    return layers[1].width is not None and layers[1].width < (layers[2].width or 0)


def _heads(softmax: Op) -> str:
    shape = softmax.shape or []
    # Where the last two differ, heads may have been folded into the queries.
    if len(shape) == 4 and shape[2] == shape[3] and (shape[1] or 0) > 1:
        return f"{shape[1]} heads"
    return ""


def _branch_step(branch: list[Unit]) -> Step:
    shown = [unit for unit in branch if not unit.is_minor and unit.kind != "join"]
    if len(shown) < 2:
        return shown[0].step if shown else Step("Shortcut", "other")
    words = ["pool" if unit.role == "pool" else unit.label.removeprefix("Conv ") for unit in shown]
    return Step(", ".join(words), max(shown, key=lambda unit: unit.layers).kind)
