"""The one-op models that the table of kernels is made from."""

import math
from dataclasses import replace
from itertools import product

from tools.one_op_models import Case, Operand, bias, setting, weights

QUANTIZED = ("int8", "uint8", "int16")
PLAIN = ("float16", "float64", "int32", "int64", "uint32", "bool", *(f"plain {kind}" for kind in QUANTIZED))
TYPES = ("float32", *QUANTIZED, *PLAIN)
COMMON = ("float32", "int8", "int16", "uint8", "int32", "bool")
INDICES = ("int32", "int64", "computed int32", "computed int64")
IMAGE = (1, 4, 4, 2)

_UNARY = """ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH L2_NORMALIZATION:L2Norm LEAKY_RELU:LeakyRelu LOG LOGICAL_NOT
LOGISTIC LOG_SOFTMAX NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 ROUND RSQRT SIGN SIN SOFTMAX:Softmax SQRT SQUARE TANH
ZEROS_LIKE"""
_BINARY = """ADD:Add ADD_N ATAN2 BITWISE_XOR DIV:Div FLOOR_DIV FLOOR_MOD LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM
MUL:Mul POW PRELU RIGHT_SHIFT SQUARED_DIFFERENCE SUB:Sub"""
_COMPARISONS = "EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL"
_REDUCTIONS = "MEAN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM"
_FIELDS = {
    "Softmax": {"beta": 1.0},
    "LeakyRelu": {"alpha": 0.25},
    "Add": {"potScaleInt16": False},
    "Sub": {"potScaleInt16": False},
}
_SOFTMAX = ("Softmax", _FIELDS["Softmax"])
_STRIDES = {"strideW": 1, "strideH": 1}
_RARE = {
    "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR": [{"alignCorners": True}, {"halfPixelCenters": True}],
    "CONCATENATION TRANSPOSE_CONV": [{"fusedActivationFunction": 1}, {"fusedActivationFunction": 3}],
    "STRIDED_SLICE": [{"ellipsisMask": 1}, {"offset": True}],
}


def _named(ops):
    for op, _, table in (word.partition(":") for word in ops.split()):
        yield op, (table, _FIELDS.get(table, {})) if table else ()


def _elementwise(x):
    truth = Operand("bool", x.shape)
    yield from (Case(op, [x], [x], settings) for op, settings in _named(_UNARY))
    for y in (x, replace(x, shape=x.shape[-1:])):
        yield from (Case(op, [x, y], [x], settings) for op, settings in _named(_BINARY) if y is x or op != "ADD_N")
        yield from (Case(op, [x, y], [truth]) for op in _COMPARISONS.split())
        yield Case("SELECT_V2", [truth, x, y], [x])
    yield Case("SELECT", [truth, x, x], [x])


def _rearranging(x):
    """For a shape that starts with 1 and ends with 2."""
    last, front = len(x.shape) - 1, x.shape[:-1]
    yield Case("CONCATENATION", [x, x], [replace(x, shape=(*front, 4))], ("Concatenation", {"axis": last}))
    yield Case("PACK", [replace(x, shape=front)] * 2, [x], ("Pack", {"valuesCount": 2, "axis": last}))
    yield Case("UNPACK", [x], [replace(x, shape=front)] * 2, ("Unpack", {"num": 2, "axis": last}))
    yield Case("SQUEEZE", [x], [replace(x, shape=x.shape[1:])], ("Squeeze", {"squeezeDims": [0]}))
    size = math.prod(x.shape)
    yield Case("RESHAPE", [x], [replace(x, shape=(size,))], ("Reshape", {"newShape": [size]}))
    for kind, code in (("int32", 2), ("int64", 4)):
        yield Case("SHAPE", [x], [Operand(kind, (last + 1,))], ("Shape", {"outType": code}))


def _with_settings(x, index):
    rank, front = len(x.shape), x.shape[:-1]
    last, half, size = rank - 1, replace(x, shape=(*front, 1)), math.prod(x.shape)
    axis, axes, starts = setting(index, last), setting(index, [last]), setting(index, [0] * rank)
    yield from (Case(op, [x, axes], [half], ("Reducer", {"keepDims": True})) for op in _REDUCTIONS.split())
    for (op, table), (kind, code) in product(_named("ARG_MAX:ArgMax ARG_MIN:ArgMin"), (("int32", 2), ("int64", 4))):
        yield Case(op, [x, axis], [Operand(kind, front)], (table[0], {"outputType": code}))
    yield Case("RESHAPE", [x, setting(index, [size])], [replace(x, shape=(size,))])
    yield Case("EXPAND_DIMS", [replace(x, shape=x.shape[1:]), setting(index, 0)], [x])
    yield Case("TRANSPOSE", [x, setting(index, list(range(rank))[::-1])], [replace(x, shape=x.shape[::-1])])
    yield Case("REVERSE_V2", [x, axes], [x])
    yield Case("CUMSUM", [x, axis], [x], ("Cumsum", {}))
    yield Case("SLICE", [x, starts, setting(index, half.shape)], [half])
    ends, strides = setting(index, half.shape), setting(index, [1] * rank)
    yield Case("STRIDED_SLICE", [x, starts, ends, strides], [half], ("StridedSlice", {}))
    yield Case("SPLIT", [axis, x], [half, half], ("Split", {"numSplits": 2}))
    yield Case("SPLIT_V", [x, setting(index, [1, 1]), axis], [half, half], ("SplitV", {"numSplits": 2}))
    paddings, padded = setting(index, [[0, 0]] * last + [[1, 1]]), replace(x, shape=(*front, 4))
    yield Case("PAD", [x, paddings], [padded])
    yield Case("PADV2", [x, paddings, replace(x, shape=(), is_constant=True)], [padded])
    yield Case("MIRROR_PAD", [x, paddings], [padded], ("MirrorPad", {}))
    yield Case("TILE", [half, setting(index, [1] * last + [2])], [x])
    yield Case("BROADCAST_TO", [half, setting(index, x.shape)], [x])
    yield Case("FILL", [setting(index, x.shape), replace(x, shape=())], [x])
    yield Case("GATHER", [x, setting(index, [1])], [half], ("Gather", {"axis": last}))
    yield Case("GATHER_ND", [x, setting(index, [[0]])], [x])
    yield Case("DYNAMIC_UPDATE_SLICE", [x, half, starts], [x])
    yield Case("TOPK_V2", [x, setting(index, 1)], [half, Operand("int32", half.shape)])


def _on_images(kind):
    x, deep, batch = (Operand(kind, shape) for shape in (IMAGE, (1, 2, 2, 8), (4, 2, 2, 2)))
    for op in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
        yield Case(op, [x], [x], ("Pool2D", _STRIDES | {"filterWidth": 2, "filterHeight": 2}))
    yield Case("SPACE_TO_DEPTH", [x], [deep], ("SpaceToDepth", {"blockSize": 2}))
    yield Case("DEPTH_TO_SPACE", [deep], [x], ("DepthToSpace", {"blockSize": 2}))
    for index in ("int32", "computed int32"):
        blocks, margins = setting(index, [2, 2]), setting(index, [[0, 0], [0, 0]])
        yield Case("SPACE_TO_BATCH_ND", [x, blocks, margins], [batch])
        yield Case("BATCH_TO_SPACE_ND", [batch, blocks, margins], [x])
        for op, settings in _named("RESIZE_BILINEAR:ResizeBilinear RESIZE_NEAREST_NEIGHBOR:ResizeNearestNeighbor"):
            yield Case(op, [x, setting(index, [8, 8])], [Operand(kind, (1, 8, 8, 2))], settings)


def _conversions():
    for given, made in product(TYPES, TYPES):
        if not {given, made} & set(QUANTIZED):
            yield Case("CAST", [Operand(given, IMAGE)], [Operand(made, IMAGE)])
    yield from (Case("CAST", [Operand(kind, IMAGE)], [Operand("float32", IMAGE)]) for kind in QUANTIZED)
    reals = [Operand(kind, IMAGE, axis=3) for kind in ("float32", "float16", *QUANTIZED, "per-channel int8")]
    for given, made in product([*reals, Operand("int32", IMAGE, scale=1 / 4096)], repeat=2):
        yield Case("QUANTIZE", [given], [made])
    for given in (*reals, weights("int4", IMAGE), weights("per-channel int4", IMAGE, 3)):
        yield Case("DEQUANTIZE", [given], reals[:1])
    yield Case(
        "SOFTMAX",
        [Operand("int8", IMAGE)],
        [Operand("int16", IMAGE, None, scale=2**-16, zero_point=-(2**15))],
        _SOFTMAX,
    )
    for kind in ("int32", "int64"):
        yield Case(
            "BROADCAST_ARGS", [setting(f"computed {kind}", [2, 1]), setting(kind, [1, 3])], [Operand(kind, (2,))]
        )


def _layers():
    stored = ["float32", "float16", "int8", "uint8", "int16", "int4", "per-channel int8", "per-channel int4"]
    stored += ["computed float32", "computed int8", "computed per-channel int8"]
    ends = [(kind, kind) for kind in ("float32", "float16", *QUANTIZED)] + [("int8", "int16"), ("int16", "int8")]
    for (given, made), kind in product(ends, stored):
        x, y = Operand(given, IMAGE), Operand(made, IMAGE)
        rows, results = Operand(given, (2, 4)), Operand(made, (2, 2))
        yield Case("BATCH_MATMUL", [rows, weights(kind, (4, 2), 1)], [results], ("BatchMatMul", {}))
        kernel, depthwise = weights(kind, (2, 2, 2, 2)), weights(kind, (1, 2, 2, 2), 3)
        biases = [bias(added, 2, x, kernel) for added in ([given] if "float" in given else ["int32", "int64"])]
        for offset in ([], [None], *([each] for each in biases)):
            yield Case("CONV_2D", [x, kernel, *offset], [y], ("Conv2D", _STRIDES))
            settings = ("DepthwiseConv2D", _STRIDES | {"depthMultiplier": 1})
            yield Case("DEPTHWISE_CONV_2D", [x, depthwise, *offset], [y], settings)
            yield Case("FULLY_CONNECTED", [rows, weights(kind, (2, 4)), *offset], [results], ("FullyConnected", {}))
            for index in ("int32", "computed int32") if given == made else ():
                operands = [setting(index, IMAGE), kernel, x, *offset]
                yield Case("TRANSPOSE_CONV", operands, [y], ("TransposeConv", _STRIDES))
    for given, offset in product(("float32", "int8"), ([], [None], [Operand("float32", (8,), 0, is_constant=True)])):
        operands = [Operand(given, (2, 64)), weights("blockwise int4", (8, 64)), *offset]
        yield Case("FULLY_CONNECTED", operands, [Operand(given, (2, 8))], ("FullyConnected", {}))
    for kind, made in product(stored[:-3], ("float32", "int8")):
        yield Case("EMBEDDING_LOOKUP", [setting("computed int32", [1]), weights(kind, (2, 4))], [Operand(made, (1, 4))])
    yield Case("BATCH_MATMUL", [Operand("int8", (2, 4)), weights("int8", (4, 2))], [Operand("int32", (2, 2))])


def _recurrent():
    for given, kind, added, cell in (
        ("float32", "float32", "float32", "float32"),
        ("float32", "int8", "float32", "float32"),
        ("int8", "int8", "int32", "int16"),
        ("int16", "int8", "int64", "int16"),
    ):
        x, gate = Operand(given, (1, 3, 4)), weights(kind, (4, 4))
        states = [Operand(each, (1, 4), is_state=True) for each in (given, cell)]
        operands = [x, *[gate] * 8, None, None, None, *[bias(added, 4, x, gate)] * 4, None, None, *states, *[None] * 4]
        inner = [Operand("int16", (0,))] * 4 + [Operand(given, (0,))] if "int" in given else []
        settings = ("UnidirectionalSequenceLSTM", {"fusedActivationFunction": 4})
        yield from (Case("UNIDIRECTIONAL_SEQUENCE_LSTM", operands[:count], [x], settings, inner) for count in (20, 24))
    for given, kind, time, state in (
        ("float32",) * 4,
        ("float32", "int8", "int8", "float32"),
        ("int8", "int8", "int16", "int16"),
        ("int8",) * 4,
    ):
        x, memory, taps = Operand(given, (1, 4)), Operand(state, (1, 16), is_state=True), weights(time, (4, 4))
        for added in ("float32" if given == "float32" else "int32", None):
            operands = [x, weights(kind, (4, 4)), taps, bias(added, 4, memory, taps), memory]
            yield Case("SVDF", operands, [x], ("SVDF", {"rank": 1, "fusedActivationFunction": 1}))


def shaped_cases(x):
    """The ops that take any rank, for an operand whose shape starts with 1 and ends with 2."""
    yield from (*_elementwise(x), *_rearranging(x), *_with_settings(x, "int32"))


def typed_cases():
    """Each op with each mix of operand types."""
    for kind in TYPES:
        x = Operand(kind, IMAGE)
        yield from (*_elementwise(x), *_rearranging(x), *_on_images(kind))
        for index in INDICES if kind in (*COMMON, "int64") else INDICES[:1]:
            yield from _with_settings(x, index)
    yield from (*_conversions(), *_layers(), *_recurrent())


def peculiar_cases():
    """Ops of the usual types with many dimensions, or with a rare option."""
    for kind, rank in product(COMMON[:5], (5, 6)):
        x = Operand(kind, (1, *[2] * (rank - 1)))
        yield from shaped_cases(x)
        yield Case("BATCH_MATMUL", [x, x], [x], ("BatchMatMul", {}))
        yield Case(
            "FULLY_CONNECTED",
            [x, weights("int8" if kind == "int16" else kind, (2, 2))],
            [x],
            ("FullyConnected", {"keepNumDims": True}),
        )
        real = replace(x, kind="float32")
        yield Case("CAST", [x], [real])
        if kind in QUANTIZED:
            yield from (Case("DEQUANTIZE", [x], [real]), Case("QUANTIZE", [real], [x]))
    for kind in COMMON[:5]:
        x, stored = Operand(kind, IMAGE), "int8" if kind == "int16" else kind
        spread = Case("TRANSPOSE_CONV", [setting("int32", IMAGE), weights(stored, (2, 2, 2, 2)), x], [x])
        plain = [*_rearranging(x), *_on_images(kind), *_with_settings(x, "int32")]
        for case in (*plain, replace(spread, settings=("TransposeConv", _STRIDES))):
            rare = next((each for ops, each in _RARE.items() if case.op in ops.split()), ())
            yield from (case.with_options(**fields) for fields in rare)
        yield Case("CONCATENATION", [x] * 11, [replace(x, shape=(11, *IMAGE[1:]))], ("Concatenation", {}))
        kernel = weights(stored, (2, 2, 2, 1))
        added = {"float32": "float32", "int16": "int64"}.get(kind, "int32")
        yield Case("CONV_2D", [x, kernel, bias(added, 2, x, kernel)], [x], ("Conv2D", _STRIDES))
        picked = [replace(x, shape=(1, 2, 4, 2))]
        yield Case("GATHER", [x, setting("int32", [[1, 3]])], picked, ("Gather", {"axis": 1, "batchDims": 1}))
        bounds = [setting("int32", each) for each in ([0] * 4, IMAGE, [1] * 4)]
        yield Case("STRIDED_SLICE", [replace(x, shape=IMAGE[1:]), *bounds], [x], ("StridedSlice", {"newAxisMask": 1}))
