"""Small graphs to put to the converter. Each takes `x`, which makes an input of the type that is being asked about."""

import math

import tensorflow as tf

raw, v1 = tf.raw_ops, tf.compat.v1
DTYPES = ("float32", "float16", "float64", "int8", "uint8", "int16", "int32", "int64", "bool", "string", "complex64")
QUESTIONS = []
"""Each is the ops that it asks about, a function that builds the graph, and the types to try."""


def ask(ops, build, dtypes=DTYPES):
    QUESTIONS.append((tuple(ops.split()), build, dtypes))


def ask_each(ops, build, dtypes=DTYPES):
    """`build` also takes the raw op."""
    for op in ops.split():
        ask(op, lambda x, op=op: build(getattr(raw, op), x), dtypes)


def ints(*shape):
    return v1.placeholder(tf.int32, shape)


def floats(*shape):
    return v1.placeholder(tf.float32, shape)


def ramp(like, *shape):
    """Weights that differ, so that nothing is simplified away."""
    return tf.constant(list(range(1, math.prod(shape) + 1)), like.dtype, shape)


def positional(op, *values, **others):
    """Raw ops take keywords only."""
    return op.__wrapped__(*values, **others)


FLOAT = ("float32",)
FLOATS = ("float32", "float16", "float64")
ONE = [1, 1, 1, 1]

# Arithmetic

ask_each(
    """Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0e BesselI1e Ceil ComplexAbs Conj Cos Cosh Digamma Elu Erf Erfc
    Erfinv Exp Expm1 Floor Imag Inv Invert IsFinite IsInf IsNan L2Loss LeakyRelu Lgamma Log Log1p LogSoftmax LogicalNot
    Neg OnesLike PreventGradient Rank Real Reciprocal Relu Relu6 Rint Round Rsqrt Selu Shape Sigmoid Sign Sin Sinh Size
    Snapshot Softmax Softplus Softsign Sqrt Square StopGradient Tan Tanh Where ZerosLike AsString MatrixDiag
    MatrixDiagPart DiagPart Diag MatrixInverse MatrixDeterminant Cholesky Svd Qr FFT IFFT FFT2D IFFT2D PopulationCount
    StringToNumber StringLength StringLower StringStrip DecodeBase64 EncodeBase64 RandomShuffle DeepCopy""",
    lambda op, x: positional(op, x(4, 4)),
)
ask_each(
    """Add AddV2 ApproximateEqual Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Cross Div DivNoNan Equal FloorDiv
    Greater GreaterEqual LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan NotEqual Pow
    RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy MatMul SparseMatMul
    FloorMod MatrixSolve MatrixTriangularSolve SoftmaxCrossEntropyWithLogits""",
    lambda op, x: positional(op, x(3, 3), x(3, 3)),
)
ask_each("BatchMatMul BatchMatMulV2", lambda op, x: op(x=x(2, 3, 4), y=x(2, 4, 5)))
ask("BatchMatMulV3", lambda x: raw.BatchMatMulV3(x=(a := x(2, 3, 4)), y=x(2, 4, 5), Tout=a.dtype))
ask("Einsum", lambda x: raw.Einsum(inputs=[x(2, 3, 4), x(4, 5)], equation="abc,cd->abd"))
ask("Einsum", lambda x: raw.Einsum(inputs=[x(3, 3)], equation="ii->i"))
ask_each("AddN Pack IdentityN ShapeN", lambda op, x: positional(op, [x(2, 3), x(2, 3)]))
ask_each("All Any Max Mean Min Prod Sum EuclideanNorm", lambda op, x: positional(op, x(2, 3), [1]))
ask_each("ArgMax ArgMin Cumsum Cumprod CumulativeLogsumexp ExpandDims", lambda op, x: positional(op, x(2, 3), 1))
ask("ClipByValue", lambda x: raw.ClipByValue(t=(a := x(2, 3)), clip_value_min=ramp(a), clip_value_max=ramp(a) * 5))
ask("CheckNumerics", lambda x: raw.CheckNumerics(tensor=x(2, 3), message=""))
ask("Bucketize", lambda x: raw.Bucketize(input=x(2, 3), boundaries=[0.0, 1.0]))
ask("Bitcast", lambda x: raw.Bitcast(input=x(2, 4), type=tf.uint32), ("float32", "int32"))
for target in DTYPES:
    if target != "string":
        sources = tuple(dtype for dtype in DTYPES if dtype not in (target, "string"))
        ask("Cast", lambda x, target=target: raw.Cast(x=x(2, 3), DstT=target), sources)

# Moving values

ask("Concat", lambda x: raw.Concat(concat_dim=1, values=[x(2, 3), x(2, 3)]))
ask("ConcatV2", lambda x: raw.ConcatV2(values=[x(2, 3), x(2, 3)], axis=1))
ask("Split", lambda x: raw.Split(axis=1, value=x(2, 4), num_split=2))
ask("SplitV", lambda x: raw.SplitV(value=x(2, 4), size_splits=[1, 3], axis=1, num_split=2))
ask("Unpack", lambda x: raw.Unpack(value=x(2, 4), num=2))
ask("Squeeze", lambda x: raw.Squeeze(input=x(1, 4)))
ask("EnsureShape", lambda x: raw.EnsureShape(input=x(1, 4), shape=[1, 4]))
ask_each("Reshape BroadcastTo Tile", lambda op, x: positional(op, x(1, 4), [2, 2] if op is raw.Reshape else [2, 4]))
ask_each("Transpose ConjugateTranspose ReverseV2", lambda op, x: positional(op, x(2, 3), [1, 0]))
ask("ReverseSequence", lambda x: raw.ReverseSequence(input=x(2, 3), seq_lengths=ints(2), seq_dim=1))
ask("Roll", lambda x: raw.Roll(input=x(2, 3), shift=[1], axis=[1]))
ask("Slice", lambda x: raw.Slice(input=x(4, 4), begin=[1, 1], size=[2, 2]))
ask("StridedSlice", lambda x: x(4, 4)[1:, ::2])
ask("Pad", lambda x: raw.Pad(input=x(2, 3), paddings=[[1, 1], [0, 2]]))
ask("PadV2", lambda x: raw.PadV2(input=x(2, 3), paddings=[[1, 1], [0, 2]], constant_values=x()))
ask("MirrorPad", lambda x: raw.MirrorPad(input=x(3, 3), paddings=[[1, 1], [0, 2]], mode="REFLECT"))
ask("Fill", lambda x: raw.Fill(dims=ints(2), value=x()))
ask("Range", lambda x: raw.Range(start=x(), limit=x(), delta=x()))
ask("LinSpace", lambda x: raw.LinSpace(start=x(), stop=x(), num=4))
ask("OneHot", lambda x: raw.OneHot(indices=ints(3), depth=4, on_value=x(), off_value=x()))
ask_each("Select SelectV2", lambda op, x: positional(op, v1.placeholder(tf.bool, [2, 3]), x(2, 3), x(2, 3)))
ask_each("Gather GatherNd", lambda op, x: positional(op, x(4, 3), ints(2, 1)))
ask("GatherV2", lambda x: raw.GatherV2(params=x(4, 3), indices=ints(2), axis=1))
ask("ScatterNd", lambda x: raw.ScatterNd(indices=ints(2, 1), updates=x(2, 3), shape=[4, 3]))
ask_each(
    "TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMax TensorScatterMin",
    lambda op, x: positional(op, x(4, 3), ints(2, 1), x(2, 3)),
)
ask("DynamicStitch", lambda x: raw.DynamicStitch(indices=[[0, 2], [1, 3]], data=[x(2), x(2)]))
ask("DynamicPartition", lambda x: raw.DynamicPartition(data=x(4), partitions=ints(4), num_partitions=2))
ask_each("SegmentSum SegmentMean SegmentMax SegmentMin SegmentProd", lambda op, x: positional(op, x(4, 3), ints(4)))
ask_each(
    "UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd",
    lambda op, x: positional(op, x(4, 3), ints(4), 2),
)
ask_each("SparseSegmentSum SparseSegmentMean", lambda op, x: positional(op, x(4, 3), ints(2), ints(2)))
ask("SparseToDense", lambda x: positional(raw.SparseToDense, ints(2, 2), [4, 4], x(2), x()))
ask_each("Unique UniqueWithCounts", lambda op, x: op(x=x(6)))
ask("TopKV2", lambda x: raw.TopKV2(input=x(2, 6), k=2))
ask("InTopKV2", lambda x: raw.InTopKV2(predictions=x(2, 6), targets=ints(2), k=2))
ask("InvertPermutation", lambda x: raw.InvertPermutation(x=x(4)))
ask("BroadcastArgs", lambda x: raw.BroadcastArgs(s0=x(2), s1=x(2)))
ask("MatrixBandPart", lambda x: raw.MatrixBandPart(input=x(4, 4), num_lower=-1, num_upper=0))
ask("MatrixSetDiag", lambda x: raw.MatrixSetDiag(input=x(4, 4), diagonal=x(4)))
ask_each("MatrixSetDiagV2 MatrixSetDiagV3", lambda op, x: positional(op, x(4, 4), x(4), 0))
ask_each("MatrixDiagV2 MatrixDiagV3", lambda op, x: positional(op, a := x(4), 0, -1, -1, tf.zeros([], a.dtype)))
ask("MatrixDiagPartV3", lambda x: tf.linalg.diag_part(x(4, 4)))
ask_each("SpaceToDepth DepthToSpace", lambda op, x: op(input=x(1, 4, 4, 4), block_size=2))
ask_each("SpaceToDepth DepthToSpace", lambda op, x: op(input=x(1, 4, 4, 4), block_size=2, data_format="NCHW"), FLOAT)
ask_each("SpaceToBatchND BatchToSpaceND", lambda op, x: positional(op, x(4, 4, 4, 1), [2, 2], [[0, 0], [0, 0]]))
ask_each("SpaceToBatch BatchToSpace", lambda op, x: positional(op, x(4, 4, 4, 1), [[0, 0], [0, 0]], 2))

# Many axes

for rank in (5, 6, 7):
    for ops, build in {
        "Add AddV2 Sub Mul RealDiv Maximum Minimum Pow Greater Equal SquaredDifference": (
            lambda op, x, rank: positional(op, x(*[2] * rank), x(*[2, 1, 2, 1, 2, 1, 2][:rank]))
        ),
        "Transpose": lambda op, x, rank: positional(op, x(*range(2, rank + 2)), list(range(rank))[::-1]),
        "Tile": lambda op, x, rank: positional(op, x(*[2] * rank), [2] * rank),
        "Pad": lambda op, x, rank: positional(op, x(*[2] * rank), [[1, 0]] * rank),
        "Slice": lambda op, x, rank: positional(op, x(*[2] * rank), [1] * rank, [1] * rank),
        "StridedSlice": lambda op, x, rank: positional(op, x(*[4] * rank), [1] * rank, [4] * rank, [2] * rank),
        "BatchMatMulV2": lambda op, x, rank: op(x=x(*[2] * rank), y=x(*[2] * rank)),
        "Softmax": lambda op, x, rank: positional(op, x(*[2] * rank)),
    }.items():
        ask_each(ops, lambda op, x, build=build, rank=rank: build(op, x, rank), FLOAT)

# Layers

for layout in ("NHWC", "NCHW"):
    window = [1, 2, 2, 1] if layout == "NHWC" else [1, 1, 2, 2]
    kinds = FLOATS if layout == "NHWC" else FLOAT
    paddings = [1 if size == 2 else 0 for size in window for _ in range(2)]
    for extra in ({}, {"dilations": window}, {"padding": "EXPLICIT", "explicit_paddings": paddings}):
        options = {"strides": ONE, "padding": "SAME", "data_format": layout} | extra
        ask_each(
            "Conv2D DepthwiseConv2dNative",
            lambda op, x, options=options: op(input=(a := x(1, 4, 4, 4)), filter=ramp(a, 2, 2, 4, 1), **options),
            kinds,
        )
        if "explicit_paddings" not in extra:
            ask(
                "Conv2DBackpropInput",
                lambda x, options=options: raw.Conv2DBackpropInput(
                    input_sizes=[1, 4, 4, 4], out_backprop=(a := x(1, 4, 4, 4)), filter=ramp(a, 2, 2, 4, 4), **options
                ),
                kinds,
            )
    pooling = {"ksize": window, "strides": window, "padding": "VALID", "data_format": layout}
    ask_each("AvgPool MaxPool MaxPoolV2", lambda op, x, on=pooling: positional(op, x(1, 4, 4, 4), **on), kinds)
    ask("BiasAdd", lambda x, layout=layout: positional(raw.BiasAdd, a := x(1, 4, 4, 4), ramp(a, 4), layout), kinds)
    for training in (False, True):
        ask_each(
            "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
            lambda op, x, layout=layout, training=training: positional(
                op, a := x(1, 4, 4, 4), *[ramp(a, 4)] * 4, data_format=layout, is_training=training
            )[0],
            FLOAT,
        )
ask("MaxPool", lambda x: positional(raw.MaxPool, x(1, 4, 4, 4), [1, 1, 1, 2], [1, 1, 1, 2], "VALID"), FLOAT)
ask("MaxPoolWithArgmax", lambda x: positional(raw.MaxPoolWithArgmax, x(1, 4, 4, 4), [1, 2, 2, 1], ONE, "SAME"), FLOAT)
ask_each(
    "AvgPool3D MaxPool3D", lambda op, x: positional(op, x(1, 4, 4, 4, 2), [1, 2, 2, 2, 1], [1] * 5, "VALID"), FLOAT
)
ask("Conv3D", lambda x: tf.nn.conv3d(a := x(1, 4, 4, 4, 2), ramp(a, 2, 2, 2, 2, 3), [1] * 5, "SAME"), FLOATS)
ask(
    "Conv3DBackpropInputV2",
    lambda x: tf.nn.conv3d_transpose(a := x(1, 2, 2, 2, 3), ramp(a, 2, 2, 2, 2, 3), [1, 4, 4, 4, 2], 2),
    FLOATS,
)
ask("BiasAddV1", lambda x: raw.BiasAddV1(value=(a := x(2, 4)), bias=ramp(a, 4)))
ask("LRN", lambda x: raw.LRN(input=x(1, 4, 4, 4)))
ask("Dilation2D", lambda x: positional(raw.Dilation2D, a := x(1, 4, 4, 2), ramp(a, 2, 2, 2), ONE, ONE, "SAME"), FLOAT)
ask("ExtractImagePatches", lambda x: tf.image.extract_patches(x(1, 4, 4, 2), [1, 2, 2, 1], ONE, ONE, "SAME"), FLOAT)
ask_each("FakeQuantWithMinMaxArgs", lambda op, x: op(inputs=x(2, 4)), FLOAT)
ask_each(
    "FakeQuantWithMinMaxVars QuantizeAndDequantizeV2 QuantizeAndDequantizeV4",
    lambda op, x: positional(op, x(2, 4), -1.0, 1.0),
    FLOAT,
)
ask("QuantizeAndDequantizeV3", lambda x: positional(raw.QuantizeAndDequantizeV3, x(2, 4), -1.0, 1.0, 8), FLOAT)
ask_each("FakeQuantWithMinMaxVarsPerChannel", lambda op, x: positional(op, x(4, 2), [-1.0, -2], [1.0, 2]), FLOAT)

# Pictures, sound and text

ask_each(
    "ResizeBilinear ResizeNearestNeighbor ResizeBicubic ResizeArea",
    lambda op, x: positional(op, x(1, 4, 4, 3), [8, 8]),
)
ask("CropAndResize", lambda x: positional(raw.CropAndResize, x(1, 8, 8, 3), floats(2, 4), ints(2), [4, 4]), FLOAT)
ask_each("RGBToHSV HSVToRGB", lambda op, x: op(images=x(4, 4, 3)), FLOAT)
ask("NonMaxSuppression", lambda x: positional(raw.NonMaxSuppression, x(8, 4), x(8), 3), FLOAT)
ask("NonMaxSuppressionV2", lambda x: positional(raw.NonMaxSuppressionV2, x(8, 4), x(8), 3, 0.5), FLOAT)
ask("NonMaxSuppressionV3", lambda x: positional(raw.NonMaxSuppressionV3, x(8, 4), x(8), 3, 0.5, 0.1), FLOAT)
ask("NonMaxSuppressionV4", lambda x: positional(raw.NonMaxSuppressionV4, x(8, 4), x(8), 3, 0.5, 0.1, True), FLOAT)
ask("NonMaxSuppressionV5", lambda x: positional(raw.NonMaxSuppressionV5, x(8, 4), x(8), 3, 0.5, 0.1, 0.0, True), FLOAT)
ask("RFFT", lambda x: raw.RFFT(input=x(2, 8), fft_length=[8]), FLOAT)
ask("RFFT2D", lambda x: raw.RFFT2D(input=x(8, 8), fft_length=[8, 8]), FLOAT)
ask("IRFFT", lambda x: raw.IRFFT(input=x(2, 5), fft_length=[8]), ("complex64",))
ask("AudioSpectrogram", lambda x: raw.AudioSpectrogram(input=x(64, 1), window_size=16, stride=8), FLOAT)
ask("Mfcc", lambda x: raw.Mfcc(spectrogram=x(1, 4, 257), sample_rate=16000), FLOAT)
ask_each("DecodeJpeg DecodePng DecodeWav", lambda op, x: op(contents=x()), ("string",))

# Chance

ask_each(
    "RandomUniform RandomStandardNormal TruncatedNormal",
    lambda op, x: (a := x(2, 3)) + op(shape=[2, 3], dtype=a.dtype),
    FLOAT,
)
ask("RandomUniformInt", lambda x: x(2, 3) + raw.RandomUniformInt(shape=[2, 3], minval=0, maxval=5), ("int32",))
ask("Multinomial", lambda x: raw.Multinomial(logits=x(2, 3), num_samples=1), FLOAT)

# Loops and tables. Each is asked alone.


def scan(x, control_flow_v2):
    (v1.enable_control_flow_v2 if control_flow_v2 else v1.disable_control_flow_v2)()
    try:
        steps = x(3, 2)
        return tf.scan(tf.add, steps, steps[0])
    finally:
        v1.enable_control_flow_v2()


def lookup(x):
    key = x(2)
    words, numbers = tf.constant(["a", "b"]), tf.constant([1, 2], tf.int64)
    keys, values = (words, numbers) if key.dtype == tf.string else (tf.cast(numbers, key.dtype), words)
    table = v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), values[0])
    return table.lookup(key), table.size()


WHOLE_GRAPHS = [
    (
        ("TensorListFromTensor", "TensorListReserve", "TensorListGetItem", "TensorListSetItem", "TensorListStack"),
        lambda x: scan(x, control_flow_v2=True),
        FLOAT,
    ),
    (
        tuple(f"TensorArray{verb}V3" for verb in ("", "Scatter", "Read", "Write", "Gather")),
        lambda x: scan(x, control_flow_v2=False),
        FLOAT,
    ),
    (("HashTableV2", "LookupTableFindV2", "LookupTableSizeV2"), lookup, ("string",)),
]
