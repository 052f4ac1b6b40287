"""What kind of thing an op or an operand is, in either format's spelling."""

import re
from functools import cache

# The first match wins. Names are compared in lower case without underscores.
_FAMILIES = {
    "control": r"(stateless)?(if|while|case)$|(stateful)?partitionedcall|call(once)?$|composite|(ref)?switch$"
    r"|(ref)?merge$|(ref)?enter$|(ref)?exit$|nextiteration|loopcond|noop|assert$",
    "data": r"placeholder|const$|variable|varhandle|queue|iterator|arg$|retval|assign|readvariable|tensorarray"
    r"|tensorlist|hashtable|lookuptable",
    "convolution": r"(quantized|fused\w*?)?(depthwise|transpose)?conv(\dd|olution|$)",
    "dense": r"fullyconnected|\w*matmul|einsum|dotgeneral|\w*lstm|\w*rnn|gru|svdf|embeddinglookup",
    "quantization": r"(re|de)?quantize(v\d|and\w+|down\w+)?$|fakequant|requantizationrange|densify|cast$",
    "pooling": r"\w*pool|mean$|sum$|reduce|prod$|argm(ax|in)|max$|min$|topk",
    "activation": r"\w*relu|elu|selu|gelu|logistic|sigmoid|tanh|(log)?softmax$|softplus|softsign|hardswish",
    "normalization": r"\w*norm(?!al$)|lrn",
    "shape": r"(quantized)?reshape|squeeze|expanddims|transpose|(quantized)?concat|split|(un)?pack|(strided)?slice"
    r"|(mirror)?pad|gather|scatter|tile|shape|size$|rank$|identity|resize|depthto|spaceto|batchto|broadcast|reverse"
    r"|fill|range$",
}

SETTING_ROLES = frozenset(
    """axis shape perm paddings reduction_indices begin end strides size size_splits split_dim concat_dim dim dims
    dimension multiples block_shape crops output_shape input_sizes k depth fft_length min max min_range max_range
    input_min input_max requested_output_min requested_output_max max_output_size iou_threshold score_threshold
    num_segments""".split()  # noqa: SIM905
)
"""Operands that configure an op. They are no parameters, and small ones may be published."""

WEIGHT_ROLES = frozenset({"filter", "weights", "bias"})

DETECTION_OP = "TFLite_Detection_PostProcess"


@cache
def family(op: str, origin: str = "builtin") -> str:
    if origin != "builtin":
        return "custom"
    plain = op.replace("_", "").lower().removeprefix("stablehlo")[:80]
    return next((name for name, pattern in _FAMILIES.items() if re.match(pattern, plain)), "arithmetic")


PLAIN_CALL_ROLES = ("f", "decomposition")
"""Of a call that runs its function once, unlike a loop or a branch."""
