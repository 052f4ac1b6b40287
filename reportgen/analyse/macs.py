"""The multiply-accumulates of one op. Only convolutions and matrix products have any."""

from collections.abc import Callable, Mapping

from reportgen.core.model import OMITTED, Node, Shape, Tensor, elements
from reportgen.core.ops import family


class UnknownSize(Exception):
    pass


class Operands:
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
        return known_size(shape and shape[start:stop])

    @property
    def output(self) -> int:
        return known_size(self._tensors[self.node.outputs[0]].working_shape if self.node.outputs else None)


Formula = Callable[[Operands], int]


def known_size(shape: Shape) -> int:
    if (count := elements(shape)) is None:
        raise UnknownSize
    return count


def transposed_convolution(op: Operands) -> int:
    """Every input position meets the whole filter once. Operands are output shape, filter, input."""
    return op.size(2) // (op.size(1, -1) or 1) * op.size(1)


def matrix_product(op: Operands) -> int:
    flipped = op.node.options.get("adj_x") or op.node.options.get("transpose_a")
    try:
        return op.output * (op.size(0, -2, -1) if flipped else op.size(0, -1))
    except UnknownSize:  # the other operand has the same inner dimension
        flipped = op.node.options.get("adj_y") or op.node.options.get("transpose_b")
        return op.output * (op.size(1, -1) if flipped else op.size(1, -2, -1))


def by_op(formulas: Mapping[str, Formula]) -> dict[str, Formula]:
    """From keys that each list several ops."""
    return {op: formula for ops, formula in formulas.items() for op in ops.split()}


def is_layer(node: Node) -> bool:
    """Also for custom ops that are named like one."""
    return family(node.op.removeprefix("Flex")) in ("convolution", "dense")


def count_macs(node: Node, tensors: list[Tensor], formulas: Mapping[str, Formula]) -> int | None:
    if node.origin != "builtin":
        return None
    if (formula := formulas.get(node.op)) is None:
        return None if is_layer(node) else 0
    try:
        return known_size([formula(Operands(node, tensors))])
    except UnknownSize:
        return None
