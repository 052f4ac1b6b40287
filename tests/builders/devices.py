"""TFLite models that tell targets apart."""

import numpy as np

from tests.builders.tflite import Builder, options

_VALID = {"padding": 1, "strideW": 1, "strideH": 1}


def open_image(layers=2):
    """Unpadded 3 x 3 convolutions over an image of any size, which the file stores as 1 x 1."""
    builder, shape = Builder(), {"shape": [1, 1, 1, 4], "shapeSignature": [1, -1, -1, 4]}
    x = builder.tensor("image:0", **shape)
    for layer in range(layers):
        operands = [x, builder.tensor("filter", [4, 3, 3, 4], data=layer + 1), builder.tensor("bias", [4], data=0)]
        x = builder.op("CONV_2D", operands, [builder.tensor(f"y{layer}", **shape)], options("Conv2D", **_VALID))
    return builder.ends([0], [x]).signature("serving_default", {"pixels": 0}, {"features": x})


def shrinking():
    """Twice resizes an image of any size to one pixel less each way, which it works out from the image's shape."""
    builder, shape = Builder(), {"shape": [1, 1, 1, 2], "shapeSignature": [1, -1, -1, 2]}
    x = builder.tensor("image", **shape)
    for _ in range(2):
        whole = builder.op("SHAPE", [x], [builder.tensor("whole", [4], "int32")], options("Shape", outType=2))
        middle = [whole, *(builder.tensor("bound", [1], "int32", bound) for bound in (1, 2))]
        sides = builder.op("SLICE", middle, [builder.tensor("sides", [2], "int32")])
        less = [sides, builder.tensor("one", [], "int32", 1)]
        size = builder.op("SUB", less, [builder.tensor("size", [2], "int32")], options("Sub"))
        x = builder.op("RESIZE_BILINEAR", [x, size], [builder.tensor("y", **shape)], options("ResizeBilinear"))
    return builder.ends([0], [x])


def int8_chain(*ops):
    """Dense layers of 16 units, with each of the elementwise ops between two of them."""
    builder = Builder()

    def result(op, inputs, settings=None):
        name = f"t{len(builder.graph.tensors)}"
        return builder.op(op, inputs, [builder.tensor(name, [1, 16], "int8", scale=0.5)], settings)

    def layer(x):
        values = np.random.default_rng(x).integers(-100, 100, (16, 16))
        weights = builder.tensor(f"w{x}", [16, 16], "int8", values, 0.01)
        return result("FULLY_CONNECTED", [x, weights, -1], options("FullyConnected"))

    x = layer(builder.tensor("x", [1, 16], "int8", scale=0.5))
    for op in ops:
        x = layer(result(op, [x]))
    return builder.ends([0], [x])


def two_sizes():
    """The signatures `decode` and `prefill` apply the same 8 x 8 weights to 1 row and to 64."""
    builder = Builder()
    weights = builder.buffer(np.arange(64, dtype="float32").tobytes())
    for key, rows in (("decode", 1), ("prefill", 64)):
        if key == "prefill":
            builder.subgraph(key)
        x, y = (builder.tensor(f"{key}_{name}", [rows, 8]) for name in "xy")
        operands = [x, builder.tensor("w", [8, 8], buffer=weights), -1]
        builder.op("FULLY_CONNECTED", operands, [y], options("FullyConnected"))
        builder.ends([x], [y]).signature(key, {"tokens": x}, {"logits": y})
    return builder


def precompiled(op, then=None):
    builder = Builder()
    x, y = (builder.tensor(name, [1, 4], "uint8", scale=0.5) for name in "xy")
    builder.op(op, [x], [y])
    return builder.ends([x], [builder.op(then, [y], [builder.tensor("z", [1, 4])]) if then else y])
