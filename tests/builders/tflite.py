"""Small TFLite files, written with LiteRT's own object API."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def fill(thing, **fields):
    for name, value in fields.items():
        assert hasattr(thing, name), name
        setattr(thing, name, value)
    return thing


def options(name, **fields):
    return fill(getattr(schema, f"{name}OptionsT")(), **fields)


class Builder:
    def __init__(self):
        self.model = fill(
            schema.ModelT(),
            version=3,
            operatorCodes=[],
            subgraphs=[],
            buffers=[schema.BufferT()],
            metadata=[],
            signatureDefs=[],
        )
        self._opcodes = {}
        self.subgraph("main")

    def subgraph(self, name):
        self.graph = fill(schema.SubGraphT(), name=name, tensors=[], operators=[], inputs=[], outputs=[])
        self.model.subgraphs.append(self.graph)

    def buffer(self, raw):
        self.model.buffers.append(fill(schema.BufferT(), data=np.frombuffer(raw, np.uint8)))
        return len(self.model.buffers) - 1

    def tensor(self, name, shape, dtype="float32", data=None, scale=None, zero_point=None, axis=0, **fields):
        tensor = fill(schema.TensorT(), name=name, shape=list(shape), type=getattr(schema.TensorType, dtype.upper()))
        if data is not None:
            tensor.buffer = self.buffer(np.broadcast_to(np.asarray(data, dtype), shape).tobytes())
        if scale is not None:
            scales = np.atleast_1d(scale).tolist()
            points = np.broadcast_to(zero_point or 0, len(scales)).tolist()
            tensor.quantization = fill(
                schema.QuantizationParametersT(), scale=scales, zeroPoint=points, quantizedDimension=axis
            )
        self.graph.tensors.append(fill(tensor, **fields))
        return len(self.graph.tensors) - 1

    def op(self, name, inputs, outputs, settings=None, version=1, **fields):
        if (name, version) not in self._opcodes:
            code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
            custom = name if code == schema.BuiltinOperator.CUSTOM else None
            self._opcodes[name, version] = len(self.model.operatorCodes)
            self.model.operatorCodes.append(
                fill(
                    schema.OperatorCodeT(),
                    builtinCode=code,
                    deprecatedBuiltinCode=min(code, 127),
                    customCode=custom,
                    version=version,
                )
            )
        operator = fill(
            schema.OperatorT(), opcodeIndex=self._opcodes[name, version], inputs=inputs, outputs=outputs, **fields
        )
        if settings is not None:
            operator.builtinOptions = settings
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(settings).__name__[:-1])
        self.graph.operators.append(operator)
        return outputs[0] if outputs else None

    def ends(self, inputs, outputs):
        self.graph.inputs, self.graph.outputs = inputs, outputs
        return self

    def signature(self, key, inputs, outputs):
        def aliases(named):
            return [fill(schema.TensorMapT(), name=name, tensorIndex=index) for name, index in named.items()]

        index = len(self.model.subgraphs) - 1
        self.model.signatureDefs.append(
            fill(
                schema.SignatureDefT(),
                signatureKey=key,
                subgraphIndex=index,
                inputs=aliases(inputs),
                outputs=aliases(outputs),
            )
        )
        return self

    def metadata(self, name, raw):
        self.model.metadata.append(fill(schema.MetadataT(), name=name, buffer=self.buffer(raw)))
        return self

    def bytes(self):
        builder = flatbuffers.Builder(1024)
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.bytes())
        return path


def one_op(name="RELU", input_name="x", output_name="y", shape=(1, 4), **tensor_fields):
    builder = Builder()
    x, y = (builder.tensor(tensor, shape, **tensor_fields) for tensor in (input_name, output_name))
    builder.op(name, [x], [y])
    return builder.ends([x], [y])


def convolutions(layers=4, seed=0, prefix="conv", activation=0):
    """Tensor 3 is the first convolution's output, and tensor 2 its bias."""
    generator = np.random.default_rng(seed)
    builder = Builder()
    x = builder.tensor("image", [1, 8, 8, 4])
    for layer in range(layers):
        kernel = builder.tensor(f"{prefix}{layer}/filter", [4, 3, 3, 4], data=generator.normal(size=(4, 3, 3, 4)))
        bias = builder.tensor(f"{prefix}{layer}/bias", [4], data=generator.normal(size=4))
        y = builder.tensor("features" if layer == layers - 1 else f"{prefix}{layer}/out", [1, 8, 8, 4])
        x = builder.op(
            "CONV_2D",
            [x, kernel, bias],
            [y],
            options("Conv2D", strideW=1, strideH=1, fusedActivationFunction=activation),
        )
    return builder.ends([0], [x])


def transformer(ops, scoped=True, width=16, length=8):
    """Twenty ops a layer, with residual connections and one mask that every layer reads."""
    builder = Builder()
    generator = np.random.default_rng(0)
    tokens, mask = builder.tensor("tokens", [1, length, width]), builder.tensor("mask", [1, length, length])
    axis = builder.tensor("axis", [1], "int32", data=2)
    wide, square, thin = [1, length, width], [1, length, length], [1, length, 1]
    scope = ""

    def step(op, name, inputs, shape=wide, settings=None):
        label = f"{scope}/{name}" if scoped else f"t{len(builder.graph.tensors)}"
        return builder.op(op, inputs, [builder.tensor(label, shape)], settings)

    def dense(name, x):
        weights = builder.tensor(
            f"{scope}/{name}/weights", [width, width], data=generator.normal(size=(width, width)) / width
        )
        return step("FULLY_CONNECTED", name, [x, weights, -1], settings=options("FullyConnected", keepNumDims=True))

    def centre(name, x):
        return step(
            "SUB",
            f"{name}/centred",
            [x, step("MEAN", f"{name}/mean", [x, axis], thin, options("Reducer", keepDims=True))],
        )

    x = tokens
    for layer in range(ops // 20):
        scope = f"encoder/layer_{layer}"
        normal = centre("norm1", x)
        query, key, value = (dense(f"attention/{name}", normal) for name in ("query", "key", "value"))
        scores = step("BATCH_MATMUL", "attention/scores", [query, key], square, options("BatchMatMul", adjY=True))
        masked = step("ADD", "attention/masked", [scores, mask], square)
        weights = step("SOFTMAX", "attention/softmax", [masked], square, options("Softmax", beta=1.0))
        mixed = step("BATCH_MATMUL", "attention/mixed", [weights, value], settings=options("BatchMatMul"))
        x = step("ADD", "attention/residual", [x, dense("attention/project", mixed)])
        normal = centre("norm2", x)
        gate = step("LOGISTIC", "mlp/gate", [dense("mlp/gate_in", normal)])
        hidden = step("MUL", "mlp/gated", [gate, dense("mlp/up", normal)])
        x = step("TANH", "mlp/limit", [step("ADD", "mlp/residual", [x, dense("mlp/down", hidden)])])
    return builder.ends([tokens, mask], [x])


def with_outside_weights(path, layers, width, chunk):
    """Dense layers of width x width int8 weights that lie behind the flatbuffer, filled with repeats of `chunk`."""
    builder = Builder()
    x = builder.tensor("x", [1, width])
    start, size = 4096 + 1024 * layers, width * width
    for layer in range(layers):
        builder.model.buffers.append(fill(schema.BufferT(), offset=start + layer * size, size=size))
        weights = builder.tensor(f"w{layer}", [width, width], "int8", scale=0.01, buffer=layer + 1)
        x = builder.op("FULLY_CONNECTED", [x, weights, -1], [builder.tensor(f"y{layer}", [1, width])])
    with path.open("wb") as file:
        file.write(builder.ends([0], [x]).bytes().ljust(start, b"\0"))
        for _ in range(layers * size // len(chunk)):
            file.write(chunk)
    return path


def calling(depth, target, calls=1):
    """Subgraphs that each loop over the one that `target` gives for their number."""
    builder = Builder()
    for level in range(depth):
        x = builder.tensor("x", [1])
        for _ in range(calls if target(level) is not None else 0):
            x = builder.op(
                "WHILE",
                [x],
                [builder.tensor("y", [1])],
                options("While", condSubgraphIndex=target(level), bodySubgraphIndex=target(level)),
            )
        builder.ends([0], [x])
        if level < depth - 1:
            builder.subgraph(f"level {level}")
    return builder


def dense(dtype="int8", weights="int8", weight_zero=0, bias_scale=0.125, dequantized=False):
    builder = Builder()
    scaled = {} if dtype == "float32" else {"scale": 0.5}
    x = builder.tensor("x", [1, 4], dtype, **scaled)
    w = builder.tensor("w", [2, 4], weights, scale=0.25, zero_point=weight_zero, buffer=builder.buffer(bytes(range(8))))
    b = builder.tensor("b", [2], "int32", [1, 2], bias_scale) if scaled else -1
    w = builder.op("DEQUANTIZE", [w], [builder.tensor("real", [2, 4])]) if dequantized else w
    return builder.ends([x], [builder.op("FULLY_CONNECTED", [x, w, b], [builder.tensor("y", [1, 2], dtype, **scaled)])])
