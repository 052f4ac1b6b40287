"""What each operand of a TFLite op is for. The schema does not say; the kernels do."""

from reportgen.core.ops import DETECTION_OP

_GATES = ("input", "forget", "cell", "output")
_LSTM = " ".join(
    [
        "input",
        *(f"{source}_to_{gate}_weights" for source in ("input", "recurrent") for gate in _GATES),
        *(f"cell_to_{gate}_weights" for gate in ("input", "forget", "output")),
        *(f"{gate}_gate_bias" for gate in _GATES),
        "projection_weights projection_bias output_state cell_state",
        *(f"{gate}_layer_norm" for gate in _GATES),
    ]
)
_OPERANDS = {
    "CONV_2D DEPTHWISE_CONV_2D CONV_3D": "input filter bias",
    "TRANSPOSE_CONV CONV_3D_TRANSPOSE": "output_shape filter input bias",
    "FULLY_CONNECTED": "input weights bias",
    "BATCH_MATMUL ADD SUB MUL DIV POW MAXIMUM MINIMUM SQUARED_DIFFERENCE": "x y",
    "EMBEDDING_LOOKUP": "ids weights",
    "GATHER GATHER_ND": "params indices",
    "PRELU": "input alpha",
    "RESHAPE BROADCAST_TO": "input shape",
    "TRANSPOSE": "input perm",
    "PAD PADV2 MIRROR_PAD": "input paddings value",
    "MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL": "input axis",
    "ARG_MAX ARG_MIN EXPAND_DIMS REVERSE_V2 CUMSUM": "input axis",
    "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR": "input size",
    "SLICE": "input begin size",
    "STRIDED_SLICE": "input begin end strides",
    "SPLIT": "axis input",
    "SPLIT_V": "input size_splits axis",
    "TILE": "input multiples",
    "FILL": "dims value",
    "TOPK_V2": "input k",
    "ONE_HOT": "indices depth on_value off_value",
    "RFFT2D": "input fft_length",
    "SPACE_TO_BATCH_ND": "input block_shape paddings",
    "BATCH_TO_SPACE_ND": "input block_shape crops",
    "SELECT SELECT_V2": "condition x y",
    "SCATTER_ND": "indices updates shape",
    "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5": "boxes scores max_output_size iou_threshold score_threshold",
    "ASSIGN_VARIABLE": "resource state",
    "SVDF": "input feature_weights time_weights bias state",
    "RNN UNIDIRECTIONAL_SEQUENCE_RNN": "input weights recurrent_weights bias state",
    "LSTM UNIDIRECTIONAL_SEQUENCE_LSTM": _LSTM,
    DETECTION_OP: "box_encodings class_scores anchors",
}
ROLES = {op: roles.split() for ops, roles in _OPERANDS.items() for op in ops.split()}
