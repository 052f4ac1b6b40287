"""An op of the network: a node that works on the data, with the nodes that only serve it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reportgen.architecture.inline import Placed, is_loop
from reportgen.architecture.roles import (
    CONVOLUTIONS,
    LAYERS,
    cell_type,
    channels,
    is_strided,
    meaning_of,
    operand,
    window,
)
from reportgen.core.model import Shape, Tensor, elements, is_float

_LONGEST_UPSAMPLING = 8
_LOOP_RESULTS = ("exit", "tensorliststack", "tensorarraygather", "reverse", "reversesequence", "stridedslice")


# Without a repr, which would spell out every path through the network.
@dataclass(slots=True, eq=False, repr=False)
class Op:
    placed: Placed
    position: int
    role: str
    title: str
    plain: str
    sources: "list[Op]"
    """The ops whose values it works on."""
    members: list[Placed]
    result: Tensor | None
    waits: "list[Op]" = field(default_factory=list)
    """Other ops that must come first, such as one whose shape it reads."""
    consumers: "list[Op]" = field(default_factory=list)
    loop: Sequence[Placed] = ()
    """For a whole loop, its nodes."""
    is_output: bool = False
    kernel: tuple[int, ...] = ()
    shrinks: bool = False
    weights: int | None = None
    """The size of a layer's filter or matrices."""
    width: int | None = None
    input_width: int | None = None

    @property
    def shape(self) -> Shape:
        return None if self.result is None else self.result.working_shape

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)


def refine(op: Op, data_operands: list[int]) -> None:
    """Settle what depends on the operands: a product of two activations is no layer, an added bias is no join."""
    node, tensors = op.placed.node, op.placed.graph.tensors
    if op.loop or is_loop(node):
        _describe_loop(op)
    elif op.role == "dense" and data_operands[:2] == [0, 1]:
        op.role, op.title = "product", "Matrix product"
    elif op.role == "dense" and len(node.inputs) < 2:
        op.role, op.title = "move", node.op
    elif op.role in LAYERS:
        _describe_layer(op, data_operands)
    elif op.role in ("add", "multiply", "concat") and len(op.sources) < 2:
        op.role = "move" if op.role == "concat" else "arithmetic"
    elif op.role == "arithmetic" and len(op.sources) > 1:
        op.role = "other"
    elif op.role in ("pool", "reduce"):
        _describe_pooling(op, operand(node, tensors, 0))
    elif op.role == "batch norm" and node.options.get("is_training") and node.options.get("data_format") == "NCHW":
        op.role, op.title = "norm", "Normalization"  # how Keras computes a layer norm
    elif op.plain in ("gather", "resourcegather") and 0 not in data_operands and _has_table(op):
        op.role, op.title = "embedding", "Embedding"
    elif op.role == "move" and _unpacks_loop(op):
        op.role = "copy"
    elif op.plain == "reshape" and _ends_upsampling(op):
        op.role, op.title = "resize", "Upsample"


def _describe_layer(op: Op, data_operands: list[int]) -> None:
    node, tensors = op.placed.node, op.placed.graph.tensors
    op.width = channels(node, op.result)
    op.input_width = channels(node, operand(node, tensors, data_operands[0])) if data_operands else None
    if op.role in CONVOLUTIONS:
        op.kernel = window(node, tensors)
        op.shrinks = op.role != "deconv" and is_strided(node)
        op.title = f"{op.title} {'×'.join(map(str, op.kernel))}".strip()
    op.weights = _weight_count(op.placed, 0 if op.role == "dense" and data_operands == [1] else 1)


def _weight_count(placed: Placed, position: int) -> int | None:
    node, tensors = placed.node, placed.graph.tensors
    positions = [position]
    if meaning_of(node.op).role == "recurrent":
        positions = [at for at in range(len(node.inputs)) if node.role(at).endswith("weights") or node.role(at) == "w"]
    counts = [elements(tensor.working_shape) for at in positions if (tensor := operand(node, tensors, at))]
    return None if None in counts else sum(count or 0 for count in counts) or None


def _describe_loop(op: Op) -> None:
    op.loop = op.loop or op.placed.hidden
    layers = [placed for placed in op.loop if meaning_of(placed.node.op).role in LAYERS]
    names = [meaning_of(placed.node.op).plain for placed in op.loop]
    op.role, op.title, op.plain = "other", "Loop", "loop"
    if layers:
        op.role = "recurrent"
        op.title = cell_type(names) or ("Recurrent cell" if "tanh" in names else "Loop")
        op.weights = sum(_weight_count(placed, 1) or 0 for placed in layers) or _matrices_given(op.placed)


def _matrices_given(call: Placed) -> int | None:
    """For a loop whose body has no shapes: the weights that it is handed. States and biases have a row or two."""
    given = (operand(call.node, call.graph.tensors, at) for at, value in enumerate(call.operands) if value is None)
    shapes = [tensor.working_shape for tensor in given if tensor]
    return sum(elements(shape) or 0 for shape in shapes if shape and len(shape) == 2 and (shape[0] or 0) > 2) or None


def _describe_pooling(op: Op, given: Tensor | None) -> None:
    before = (given and given.working_shape) or []
    after = op.shape or []
    keeps_channels = len(before) >= 3 and len(after) >= 2 and before != after
    keeps_channels = keeps_channels and (before[0], before[-1]) == (after[0], after[-1])
    is_halving = op.title == "Max pool" and is_strided(op.placed.node)  # the last of a series may reach 1×1 too
    if (
        keeps_channels
        and not is_halving
        and all(size == 1 for size in after[1:-1])
        and op.title.startswith(("Mean", "Average", "Max"))
    ):
        op.title = "Global max pool" if op.title.startswith("Max") else "Global average pool"
        op.role = "global pool"
    elif op.role == "pool":
        op.shrinks = is_strided(op.placed.node)


def _has_table(op: Op) -> bool:
    table = operand(op.placed.node, op.placed.graph.tensors, 0)
    if table is None or len(table.working_shape or ()) != 2:
        return False
    return is_float(table.dtype) or table.quantization is not None


def _ends_upsampling(op: Op) -> bool:
    """Keras enlarges a map by tiling its rows and then its columns, between reshapes."""
    tilings = 0
    source = op
    for _ in range(_LONGEST_UPSAMPLING):
        if len(source.sources) != 1 or source.role not in ("move", "arithmetic"):
            break
        if source.plain in ("tile", "broadcastto", "mul") and source.rank == 5:
            tilings += 1
        source = source.sources[0]
    return op.rank == 4 and tilings == 2


def _unpacks_loop(op: Op) -> bool:
    """Such ops go with the loop, so that its shape is the layer's and not a list's."""
    if len(op.sources) != 1:
        return False
    source = op.sources[0]
    if op.plain == "transpose":
        return source.role == "copy" and source.plain in _LOOP_RESULTS
    while source.role == "copy" and source.sources and op.position - source.position < 8:
        source = source.sources[0]
    return op.plain in _LOOP_RESULTS and source.role == "recurrent"
