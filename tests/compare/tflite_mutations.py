"""Random TFLite models, ways to alter them, and LiteRT as the judge of what they compute."""

import copy

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tests.builders.tflite import Builder, options
from tests.support import SAMPLES

SHAPE = [1, 4, 4, 4]
CALLS = ("thenSubgraphIndex", "elseSubgraphIndex", "initSubgraphIndex")
STATEFUL = {getattr(schema.BuiltinOperator, op) for op in ("CALL_ONCE", "ASSIGN_VARIABLE", "READ_VARIABLE")}


class Network(Builder):
    """Two inputs, a few layers of every kind, two variables, two branches and two outputs."""

    def __init__(self, random):
        super().__init__()
        self.random = random
        self.effect("CALL_ONCE", [], options("CallOnce", initSubgraphIndex=3))
        values = [self.value(), self.value()]
        layers = [
            self.binary,
            self.binary,
            self.convolve,
            self.leak,
            self.resplit,
            self.round,
            self.branch,
            self.remember,
        ]
        for layer in random.choices(layers, k=random.randint(4, 9)):
            values.append(layer(values[-1], random.choice(values)))
        other = self.convolve(random.choice(values), None)
        self.ends(values[:2], [values[-1], other])
        self.signature("serve", {"a": values[0], "b": values[1]}, {"x": values[-1], "y": other})
        for name in ("then", "else"):
            self.subgraph(name)
            given = [self.value(), self.value()]
            self.ends(given, [self.leak(self.binary(*given), None)])
        self.subgraph("init")
        for name in ("u", "v"):
            self.effect("ASSIGN_VARIABLE", [self.handle(name), self.constant(SHAPE)])

    def value(self, shape=SHAPE, dtype="float32", **fields):
        return self.tensor(f"t{len(self.graph.tensors)}", shape, dtype, **fields)

    def constant(self, shape):
        return self.value(shape, data=np.random.default_rng(self.random.getrandbits(32)).normal(size=shape))

    def effect(self, name, inputs, settings=None):
        self.op(name, inputs, [None], settings)
        self.graph.operators[-1].outputs = []

    def handle(self, name):
        return self.op("VAR_HANDLE", [], [self.value([], "resource")], options("VarHandle", sharedName=name))

    def binary(self, x, y):
        op = self.random.choice(["Add", "Sub", "Mul"])
        return self.op(op.upper(), [x, y], [self.value()], options(op))

    def convolve(self, x, _):
        operands = [x, self.constant([4, 3, 3, 4]), self.constant([4])]
        return self.op("CONV_2D", operands, [self.value()], options("Conv2D", strideW=1, strideH=1))

    def leak(self, x, _):
        return self.op("LEAKY_RELU", [x], [self.value()], options("LeakyRelu", alpha=self.random.random()))

    def resplit(self, x, _):
        halves = [self.value([1, 4, 4, 2]) for _ in range(2)]
        self.op("SPLIT", [self.value([], "int32", data=3), x], halves, options("Split", numSplits=2))
        return self.op("CONCATENATION", halves[::-1], [self.value()], options("Concatenation", axis=3))

    def round(self, x, _):
        return self.op("DEQUANTIZE", [self.op("QUANTIZE", [x], [self.value(SHAPE, "int8", scale=0.1)])], [self.value()])

    def branch(self, x, y):
        condition = self.value([1], "bool", data=self.random.random() < 0.5)
        return self.op("IF", [condition, x, y], [self.value()], options("If", thenSubgraphIndex=1, elseSubgraphIndex=2))

    def remember(self, x, _):
        earlier = self.op("READ_VARIABLE", [self.handle(self.random.choice("uv"))], [self.value()])
        self.effect("ASSIGN_VARIABLE", [self.handle(self.random.choice("uv")), x])
        return self.binary(x, earlier)


def original(random):
    if random.random() < 0.8:
        raw = Network(random).bytes()
    else:
        raw = random.choice(sorted(SAMPLES.rglob("*.tflite"))).read_bytes()
    model = schema.ModelT.InitFromPackedBuf(raw)
    for graph in model.subgraphs:
        for holder in (graph, *(graph.operators or ())):
            holder.inputs, holder.outputs = (
                [] if side is None else list(map(int, side)) for side in (holder.inputs, holder.outputs)
            )
    return model


def serialized(model):
    builder = Builder()
    builder.model = model
    return builder.bytes()


def results(raw):
    """By position and by key, over two runs so that state shows."""
    found = []
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    try:
        interpreter = Interpreter(model_content=raw, experimental_op_resolver_type=kernels)
        interpreter.allocate_tensors()
        for _ in range(2):
            for position, port in enumerate(interpreter.get_input_details()):
                interpreter.set_tensor(port["index"], _sample(position, port))
            interpreter.invoke()
            found += [interpreter.get_tensor(port["index"]).tobytes() for port in interpreter.get_output_details()]
        for key in interpreter.get_signature_list():
            runner = interpreter.get_signature_runner(key)
            ports = sorted(runner.get_input_details().items())
            given = runner(**{name: _sample(position, port) for position, (name, port) in enumerate(ports)})
            found += [(name, value.tobytes()) for name, value in sorted(given.items())]
    except (ValueError, RuntimeError):
        return "refused"
    return found


def _sample(position, port):
    values = np.random.default_rng(position).normal(size=port["shape"])
    if port["dtype"] in (np.int32, np.int64):  # such as token ids, which must be in range
        return (values > 0).astype(port["dtype"])
    return (values if port["dtype"] == np.float32 else values * 40).astype(port["dtype"])


def _any_op(model, random, suits=lambda op: True):
    choices = [(graph, op) for graph in model.subgraphs for op in graph.operators if suits(op)]
    return random.choice(choices)


def _any_tensor(model, random, suits):
    return random.choice([tensor for graph in model.subgraphs for tensor in graph.tensors if suits(tensor)])


def _has_data(model):
    return lambda tensor: model.buffers[tensor.buffer].data is not None and len(model.buffers[tensor.buffer].data)


def _swap_two(items, random):
    first, second = random.sample(range(len(items)), 2)
    items[first], items[second] = items[second], items[first]


def swap_operands(model, random):
    _swap_two(_any_op(model, random, lambda op: len(op.inputs) > 1)[1].inputs, random)


def swap_results(model, random):
    _swap_two(_any_op(model, random, lambda op: len(op.outputs) > 1)[1].outputs, random)


def swap_ends(model, random):
    sides = [side for graph in model.subgraphs for side in (graph.inputs, graph.outputs) if len(side) > 1]
    _swap_two(random.choice(sides), random)


def swap_keys(model, random):
    signature = model.signatureDefs[0]
    first, second = random.choice([side for side in (signature.inputs, signature.outputs) if len(side) == 2])
    first.tensorIndex, second.tensorIndex = second.tensorIndex, first.tensorIndex


def swap_ops(model, random):
    _swap_two(model.subgraphs[0].operators, random)


def swap_neighbours(model, random):
    ops = model.subgraphs[0].operators
    at = random.randrange(len(ops) - 1)
    ops[at], ops[at + 1] = ops[at + 1], ops[at]


def rewire(model, random):
    graph, op = _any_op(model, random, lambda op: op.inputs)
    side = random.choice([op.inputs, op.inputs, graph.outputs])
    at = random.randrange(len(side))
    was = graph.tensors[side[at]]
    alike = [
        index
        for index, one in enumerate(graph.tensors)
        if one.type == was.type and np.array_equal(one.shape, was.shape)
    ]
    side[at] = random.choice(alike)


def change_op(model, random):
    _any_op(model, random)[1].opcodeIndex = random.randrange(len(model.operatorCodes))


def change_option(model, random):
    settings = _any_op(model, random, lambda op: op.builtinOptions and vars(op.builtinOptions))[1].builtinOptions
    name, value = random.choice(sorted(vars(settings).items()))
    if isinstance(value, bytes):
        setattr(settings, name, b"v" if value == b"u" else b"u")
    elif isinstance(value, int | float):
        setattr(settings, name, not value if isinstance(value, bool) else abs(value + random.choice([1, -1])))


def drop_options(model, random):
    op = _any_op(model, random, lambda op: op.builtinOptions)[1]
    op.builtinOptions, op.builtinOptionsType = None, 0


def swap_branches(model, random):
    settings = _any_op(model, random, lambda op: hasattr(op.builtinOptions, CALLS[0]))[1].builtinOptions
    settings.thenSubgraphIndex, settings.elseSubgraphIndex = settings.elseSubgraphIndex, settings.thenSubgraphIndex


def change_constant(model, random):
    buffer = model.buffers[_any_tensor(model, random, _has_data(model)).buffer]
    buffer.data = np.array(buffer.data)
    buffer.data[random.randrange(len(buffer.data))] ^= 1 << random.randrange(8)


def swap_constants(model, random):
    first = _any_tensor(model, random, _has_data(model))
    size = len(model.buffers[first.buffer].data)
    second = _any_tensor(model, random, lambda tensor: _has_data(model)(tensor) == size)
    first.buffer, second.buffer = second.buffer, first.buffer


def change_quantization(model, random):
    found = _any_tensor(model, random, lambda tensor: tensor.quantization and tensor.quantization.scale is not None)
    name = random.choice(["scale", "zeroPoint"])
    values = np.array(getattr(found.quantization, name))
    values[random.randrange(len(values))] += 1 if name == "zeroPoint" else values[0]
    setattr(found.quantization, name, values)


def change_tensor(model, random):
    tensor = _any_tensor(model, random, lambda tensor: tensor.shape is not None and len(tensor.shape) > 1)
    field, value = random.choice([("shape", list(tensor.shape)[::-1]), ("type", 2), ("isVariable", True)])
    setattr(tensor, field, value)


def rename_inside(model, random):
    for number, graph in enumerate(model.subgraphs):
        graph.name = f"graph {random.random()}"
        for index, tensor in enumerate(graph.tensors):
            if number or index not in graph.inputs + graph.outputs:
                tensor.name = f"renamed/{random.random()}"
        for op in graph.operators:
            if hasattr(op.builtinOptions, "sharedName"):
                op.builtinOptions.sharedName = {b"u": b"scope/first", b"v": b"a"}.get(
                    op.builtinOptions.sharedName, op.builtinOptions.sharedName
                )


def _shuffled(items, random, fixed=0):
    """The items in another order, and where each went."""
    order = [*range(fixed), *random.sample(range(fixed, len(items)), len(items) - fixed)]
    return [items[at] for at in order], {old: new for new, old in enumerate(order)} | {-1: -1}


def reorder_tensors(model, random):
    for number, graph in enumerate(model.subgraphs):
        graph.tensors, moved = _shuffled(graph.tensors, random)
        for holder in (graph, *graph.operators):
            holder.inputs, holder.outputs = ([moved[at] for at in side] for side in (holder.inputs, holder.outputs))
        for signature in (one for one in model.signatureDefs or () if one.subgraphIndex == number):
            for alias in signature.inputs + signature.outputs:
                alias.tensorIndex = moved[alias.tensorIndex]
            random.shuffle(signature.outputs)


def reorder_tables(model, random):
    model.buffers, buffers = _shuffled(model.buffers, random, fixed=1)
    model.operatorCodes, codes = _shuffled(model.operatorCodes, random)
    model.subgraphs, graphs = _shuffled(model.subgraphs, random, fixed=1)
    for holder in (*(model.metadata or ()), *(tensor for graph in model.subgraphs for tensor in graph.tensors)):
        holder.buffer = buffers[holder.buffer]
    for op in (op for graph in model.subgraphs for op in graph.operators):
        op.opcodeIndex = codes[op.opcodeIndex]
        for name in (name for name in CALLS if hasattr(op.builtinOptions, name)):
            setattr(op.builtinOptions, name, graphs[getattr(op.builtinOptions, name)])


def reorder_ops(model, random):
    """Into any other order in which each op follows its operands, and state is touched as before."""
    for graph in model.subgraphs:
        pending, graph.operators = graph.operators, []
        while pending:
            unmade = {tensor for op in pending for tensor in op.outputs}
            stateful = [op for op in pending if model.operatorCodes[op.opcodeIndex].builtinCode in STATEFUL]
            graph.operators.append(
                random.choice([op for op in pending if unmade.isdisjoint(op.inputs) and op not in stateful[1:]])
            )
            pending.remove(graph.operators[-1])


def copy_a_constant(model, random):
    tensor = _any_tensor(model, random, _has_data(model))
    model.buffers.append(copy.deepcopy(model.buffers[tensor.buffer]))
    tensor.buffer = len(model.buffers) - 1


SUFFIX = ".tflite"
HARMLESS = [rename_inside, reorder_tensors, reorder_tables, reorder_ops, copy_a_constant]
OTHERS = [
    *(swap_operands, swap_results, swap_ends, swap_keys, swap_ops, swap_neighbours, swap_branches, swap_constants),
    *(rewire, change_op, change_option, drop_options, change_constant, change_quantization, change_tensor),
]
