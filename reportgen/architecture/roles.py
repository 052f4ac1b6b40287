"""What a node does in a network, and what a figure would call it."""

import re
from functools import lru_cache
from typing import NamedTuple

from reportgen.core.model import OMITTED, Node, Tensor

CONVOLUTIONS = frozenset({"conv", "depthwise", "deconv"})
LAYERS = CONVOLUTIONS | {"dense", "recurrent"}
"""The roles that have a matrix or a filter."""
MINOR = frozenset({"batch norm", "activation", "arithmetic", "copy", "move"})
"""The roles that a figure shows as a part of the layer beside them."""


class Meaning(NamedTuple):
    role: str
    title: str
    plain: str
    """The op's name without what differs between formats and versions."""


# The first match wins. Without a title, an op goes by its own name.
_MEANINGS = [
    (r"shapen?|size|rank|(zeros|ones)like|tensorarraysize|tensorlistlength", "measure", ""),
    (r"depthwiseconv2d(native)?", "depthwise", "Depthwise"),
    (r"transposeconv|conv\ddtranspose|conv\ddbackpropinput|convolution2dtransposebias", "deconv", "Transposed conv"),
    (r"conv(\dd|olution)?", "conv", "Conv"),
    (r"fullyconnected|(batch)?matmul|einsum|dotgeneral", "dense", "Fully connected"),
    (r"bidirectionalsequencelstm", "recurrent", "Bidirectional LSTM"),
    (r"(unidirectionalsequence|block)?lstm(blockcell)?", "recurrent", "LSTM"),
    (r"grublockcell", "recurrent", "GRU"),
    (r"(\w+sequence|cudnn)?rnn", "recurrent", "RNN"),
    (r"svdf", "recurrent", "SVDF"),
    (r"embeddinglookup(sparse)?", "embedding", "Embedding"),
    (r"maxpool(\dd)?", "pool", "Max pool"),
    (r"(avg|average)pool(\dd)?", "pool", "Average pool"),
    (r"mean", "reduce", "Mean"),
    (r"(reduce)?max", "reduce", "Max"),
    (r"sum|(reduce)?(min|prod)", "reduce", ""),
    (r"resize(bilinear|nearestneighbor|bicubic|area)", "resize", "Resize"),
    (r"depthtospace", "resize", "Depth to space"),
    (r"concat(enation|enate)?", "concat", "Concat"),
    (r"addn?", "add", "Add"),
    (r"mul(tiply)?", "multiply", "Multiply"),
    (r"softmax", "softmax", "Softmax"),
    (r"logsoftmax", "softmax", "Log softmax"),
    (r"batchnorm(withglobalnormalization)?", "batch norm", "batch norm"),
    (r"l2normaliz(e|ation)", "norm", "L2 norm"),
    (r"lrn|localresponsenormalization", "norm", "Local response norm"),
    (r"relu", "activation", "ReLU"),
    (r"relu6", "activation", "ReLU6"),
    (r"prelu", "activation", "PReLU"),
    (r"leakyrelu", "activation", "leaky ReLU"),
    (r"logistic|sigmoid", "activation", "sigmoid"),
    (r"hardswish", "activation", "hard swish"),
    (r"tanh", "activation", "tanh"),
    (r"gelu", "activation", "GELU"),
    (r"s?elu|softplus|softsign|relun1to1|relu0to1", "activation", ""),
    (r"biasadd|sub|(real)?div|neg|abs|exp|r?sqrt|square|pow|erfc?|m(ax|in)imum", "arithmetic", ""),
    (r"identityn?|stopgradient|cast|(de|re)?quantize|requantizationrange|fakequant\w*|batchtospacend", "copy", ""),
    (
        r"reshape|flatten|squeeze|expanddims|transpose|(mirror)?pad|(strided)?slice|splitv?|unpack|spacetobatchnd"
        r"|reverse(sequence)?|switch|enter|exit|tensor(array|list)\w+|broadcastto|tile|placeholderwithdefault",
        "move",
        "",
    ),
]
_DECORATION = re.compile(r"^(stablehlo|quantized(?!own)|fused)|v\d$")
# These put the output channels first and the window after them. The others start with the window.
_CHANNELS_FIRST_FILTERS = ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "Convolution2DTransposeBias")


@lru_cache(maxsize=4096)
def meaning_of(op: str) -> Meaning:
    op = op[:80]
    plain = _DECORATION.sub("", op.replace("_", "").lower())
    for pattern, role, title in _MEANINGS:
        if re.fullmatch(pattern, plain):
            return Meaning(role, title or op, "sigmoid" if plain == "logistic" else plain)
    return Meaning("other", op, plain)


def operand(node: Node, tensors: list[Tensor], position: int) -> Tensor | None:
    if position >= len(node.inputs) or node.inputs[position] == OMITTED:
        return None
    return tensors[node.inputs[position]]


def window(node: Node, tensors: list[Tensor]) -> tuple[int, ...]:
    """A convolution's kernel size, or nothing if that is not known."""
    weights = operand(node, tensors, 1)
    shape = (weights and weights.working_shape) or []
    sizes = shape[1:3] if node.op in _CHANNELS_FIRST_FILTERS else shape[:-2]
    known = tuple(size for size in sizes if size is not None)
    return known if len(known) == len(sizes) <= 3 else ()


def is_strided(node: Node) -> bool:
    listed = node.options.get("strides")
    strides = listed if isinstance(listed, list) else [node.options.get("stride_h"), node.options.get("stride_w")]
    return any(isinstance(stride, int) and stride > 1 for stride in strides)


def channels(node: Node, tensor: Tensor | None) -> int | None:
    shape = tensor and tensor.working_shape
    if not shape:
        return None
    return shape[1] if node.options.get("data_format") == "NCHW" and len(shape) > 1 else shape[-1]


def cell_type(plain_names: list[str]) -> str | None:
    """The recurrent cell that has these ops in one step, going by its gates."""
    sigmoids, tanhs = plain_names.count("sigmoid"), plain_names.count("tanh")
    if tanhs and sigmoids and "softmax" not in plain_names:
        if 2 * sigmoids == 3 * tanhs:
            return "LSTM"
        if sigmoids in (tanhs, 2 * tanhs) and "sub" in plain_names:
            return "GRU"
    return None
