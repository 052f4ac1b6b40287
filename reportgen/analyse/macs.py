"""The multiply-accumulates of one op. Only convolutions and matrix products have any."""

import math
from collections.abc import Callable

from reportgen.core.model import OMITTED, Node, Shape, Tensor, elements
from reportgen.core.ops import family


class _Unknown(Exception):
    pass


class _Operands:
    def __init__(self, node: Node, tensors: list[Tensor]) -> None:
        self.node = node
        self._tensors = tensors

    def shape(self, position: int) -> Shape:
        inputs = self.node.inputs
        return (
            None
            if position >= len(inputs) or inputs[position] == OMITTED
            else self._tensors[inputs[position]].working_shape
        )

    def size(self, position: int, start: int | None = None, stop: int | None = None) -> int:
        """The product of an input's dimensions, sliced."""
        shape = self.shape(position)
        return _known(shape and shape[start:stop])

    @property
    def output(self) -> int:
        return _known(self._tensors[self.node.outputs[0]].working_shape if self.node.outputs else None)


def _known(shape: Shape) -> int:
    if (count := elements(shape)) is None:
        raise _Unknown
    return count


def _transposed(op: _Operands) -> int:
    """Every input position meets the whole filter once. Operands are output shape, filter, input."""
    return op.size(2) // (op.size(1, -1) or 1) * op.size(1)


def _matrix_product(op: _Operands) -> int:
    flipped = op.node.options.get("adj_x") or op.node.options.get("transpose_a")
    try:
        return op.output * (op.size(0, -2, -1) if flipped else op.size(0, -1))
    except _Unknown:  # the other operand has the same inner dimension
        flipped = op.node.options.get("adj_y") or op.node.options.get("transpose_b")
        return op.output * (op.size(1, -1) if flipped else op.size(1, -2, -1))


def _recurrent(op: _Operands) -> int:
    """Each weight matrix is applied once for each step of each example."""
    positions = range(1, len(op.node.inputs))
    matrices = [at for at in positions if op.node.role(at).endswith("weights") and len(op.shape(at) or ()) == 2]
    if not matrices or op.node.options.get("kernel_type") == "BASIC":
        raise _Unknown
    return op.size(0, None, -1) * sum(op.size(at) for at in matrices)


def _einsum(op: _Operands) -> int:
    terms = str(op.node.options.get("equation")).partition("->")[0].split(",")
    sizes: dict[str, int] = {}
    for position, term in enumerate(terms):
        before, dots, after = term.partition("...")
        rank = len(op.shape(position) or ())
        axes = [*enumerate(before), *enumerate(after, start=rank - len(after))]
        sizes |= {letter: op.size(position, axis, axis + 1) for axis, letter in axes}
        if dots:
            sizes[dots] = max(sizes.get(dots, 1), op.size(position, len(before), rank - len(after)))
    return _known([math.prod(sizes.values())]) if len(terms) > 1 else 0


_FORMULAS: dict[str, Callable[[_Operands], int]] = {
    "CONV_2D": lambda op: op.output * op.size(1, 1),
    "DEPTHWISE_CONV_2D": lambda op: op.output * op.size(1, 1, 3),
    "CONV_3D Conv2D Conv3D Conv QuantizedConv2D _FusedConv2D": lambda op: op.output * op.size(1, None, -1),
    "DepthwiseConv2dNative": lambda op: op.output * op.size(1, 0, 2),
    "TRANSPOSE_CONV CONV_3D_TRANSPOSE Conv2DBackpropInput Conv3DBackpropInputV2": _transposed,
    "FULLY_CONNECTED": lambda op: op.output * op.size(1, -1),
    "BATCH_MATMUL MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 QuantizedMatMul _FusedMatMul": _matrix_product,
    "LSTM UNIDIRECTIONAL_SEQUENCE_LSTM RNN UNIDIRECTIONAL_SEQUENCE_RNN SVDF": _recurrent,
    "Einsum": _einsum,
    "EMBEDDING_LOOKUP EMBEDDING_LOOKUP_SPARSE": lambda op: 0,
}
_FORMULA_OF = {op: formula for ops, formula in _FORMULAS.items() for op in ops.split()}


def is_layer(node: Node) -> bool:
    """Also for custom ops that are named like one."""
    return family(node.op.removeprefix("Flex")) in ("convolution", "dense")


def count_macs(node: Node, tensors: list[Tensor]) -> int | None:
    if node.origin != "builtin":
        return None
    if (formula := _FORMULA_OF.get(node.op)) is None:
        return None if is_layer(node) else 0
    try:
        return _known([formula(_Operands(node, tensors))])
    except _Unknown:
        return None
