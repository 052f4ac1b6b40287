"""TFLite models with more than a chain of dense tensors: state, loops, several signatures, packed weights."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.builders.tflite import Builder, fill, one_op, options


def two_signatures():
    builder = Builder()
    for key, op in (("add", "ADD"), ("subtract", "SUB")):
        if op == "SUB":
            builder.subgraph(key)
        a, b, y = (builder.tensor(f"{key}_{name}", [1, 4]) for name in "aby")
        builder.op(op, [a, b], [y], options(op.title()))
        builder.ends([a, b], [y]).signature(key, {"a": a, "b": b}, {"y": y})
    return builder


def loop():
    """Adds 1 until the value reaches 3."""
    builder = one_op("ABS", shape=[1])
    settings = options("While", condSubgraphIndex=1, bodySubgraphIndex=2)
    builder.ends([0], [builder.op("WHILE", [1], [builder.tensor("result", [1])], settings)])
    for op, constant, dtype in (("LESS", 3, "bool"), ("ADD", 1, "float32")):
        builder.subgraph(op.lower())
        operands = [builder.tensor("x", [1]), builder.tensor("constant", [1], data=constant)]
        builder.ends([0], [builder.op(op, operands, [builder.tensor("y", [1], dtype)], options(op.title()))])
    return builder


def variable_tensor():
    """State as LSTM and SVDF keep it."""
    builder = Builder()
    x, state = builder.tensor("x", [1, 40]), builder.tensor("state", [1, 40], isVariable=True)
    return builder.ends([x], [builder.op("ADD", [x, state], [builder.tensor("y", [1, 40])], options("Add"))])


def resource_variable():
    """State as streaming models keep it: set once by a subgraph, then added to by each call."""
    builder = Builder()

    def handle():
        settings = options("VarHandle", container="", sharedName="total")
        return builder.op("VAR_HANDLE", [], [builder.tensor("handle", [], "resource")], settings)

    x = builder.tensor("x", [1, 4])
    builder.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
    total = handle()
    old = builder.op("READ_VARIABLE", [total], [builder.tensor("old", [1, 4])])
    new = builder.op("ADD", [x, old], [builder.tensor("new", [1, 4])], options("Add"))
    builder.op("ASSIGN_VARIABLE", [total, new], [])
    builder.ends([x], [new]).subgraph("initialize")
    builder.op("ASSIGN_VARIABLE", [handle(), builder.tensor("start", [1, 4], data=1)], [])
    return builder


def _dense_layer(builder, weights, units, width):
    x, y = builder.tensor("x", [1, width]), builder.tensor("y", [1, units])
    return builder.ends([x], [builder.op("FULLY_CONNECTED", [x, weights, -1], [y], options("FullyConnected"))])


def sparse_weights():
    """A 4 x 4 diagonal matrix, stored by rows."""

    def indices(values):
        return fill(schema.Int32VectorT(), values=values)

    rows = fill(schema.DimensionMetadataT(), format=schema.DimensionType.DENSE, denseSize=4)
    columns = fill(
        schema.DimensionMetadataT(),
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=indices([0, 1, 2, 3, 4]),
        arrayIndicesType=schema.SparseIndexVector.Int32Vector,
        arrayIndices=indices([0, 1, 2, 3]),
    )
    builder = Builder()
    sparsity = fill(schema.SparsityParametersT(), traversalOrder=[0, 1], dimMetadata=[rows, columns])
    stored = builder.buffer(np.float32([1, 2, 3, 4]).tobytes())
    return _dense_layer(builder, builder.tensor("weights", [4, 4], buffer=stored, sparsity=sparsity), 4, 4)


def blockwise_weights():
    """4 x 64 int4 weights with a float16 scale for each 32."""
    builder = Builder()
    scales = builder.tensor("scales", [4, 2], "float16", data=0.5)
    quantization = fill(
        schema.QuantizationParametersT(),
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=fill(schema.BlockwiseQuantizationT(), scales=scales, zeroPoints=-1, blockSize=32),
    )
    stored = builder.buffer(bytes(range(128)))
    weights = builder.tensor("weights", [4, 64], "int4", buffer=stored, quantization=quantization)
    return _dense_layer(builder, weights, 4, 64)


UNUSUAL = [two_signatures, loop, variable_tensor, resource_variable, sparse_weights, blockwise_weights]
