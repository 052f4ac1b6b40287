"""Random TensorFlow graphs, ways to alter them, and TensorFlow as the judge of what they compute."""

from functools import cache
from random import Random

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from reportgen.formats.graphdef.read.private_api import op_definition
from tests.support import FROZEN

v1 = tf.compat.v1
SHAPE = [1, 4, 4, 4]
_NETWORKS = 24


def _layers(random):
    def weights(*shape):
        return tf.constant(np.random.default_rng(random.getrandbits(32)).normal(size=shape), tf.float32)

    def spelled(x, _):
        digits = tf.strings.regex_replace(tf.strings.as_string(x, precision=2), "[1-4]", "")
        return tf.cast(tf.strings.length(digits), tf.float32)

    def call(x, y):
        return tf.subtract(*tf.function(lambda a, b: (tf.tanh(a) - b, a * weights(4)), autograph=False)(x, y))

    return [
        tf.subtract,
        tf.multiply,
        lambda x, _: tf.nn.conv2d(x, weights(3, 3, 4, 4), 1, "SAME"),
        lambda x, _: tf.nn.leaky_relu(x),
        lambda x, _: tf.concat(tf.split(x, 2, axis=3)[::-1], 3),
        lambda x, _: tf.transpose(x, [0, 2, 1, 3]),
        lambda x, y: tf.cond(tf.reduce_sum(x) > 0, lambda: x - y, lambda: tf.sin(y)),
        lambda x, y: tf.while_loop(lambda i, z: i < 2, lambda i, z: (i + 1, tf.tanh(z) - y), [0, x])[1],
        spelled,
        call,
    ]


@cache
def _network(seed):
    """As a SavedModel. Half have v1 control flow, which is made of edges."""
    random = Random(seed)
    if seed % 2:
        v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            values = [v1.placeholder(tf.float32, SHAPE, name) for name in "ab"]
            for layer in random.choices(_layers(random), k=random.randint(4, 8)):
                values.append(layer(values[-1], random.choice(values)))
            outputs = {"x": tf.identity(values[-1], "x"), "y": tf.nn.softmax(random.choice(values[2:]), name="y")}
            signature = v1.saved_model.predict_signature_def(dict(zip("ab", values, strict=False)), outputs)
    finally:
        v1.enable_control_flow_v2()
    model = SavedModel(saved_model_schema_version=1)
    model.meta_graphs.add(graph_def=graph.as_graph_def(), signature_def={"serving_default": signature})
    model.meta_graphs[0].meta_info_def.tags.append("serve")
    return model.SerializeToString()


def original(random):
    if random.random() < 0.1:
        model = SavedModel()
        model.meta_graphs.add().graph_def.ParseFromString(FROZEN.read_bytes())
        return model
    model = SavedModel.FromString(_network(random.randrange(_NETWORKS)))
    if random.random() < 0.5:
        model.meta_graphs[0].ClearField("signature_def")
    return model


def serialized(model):
    """One without a signature is saved as a frozen graph."""
    return (model if model.meta_graphs[0].signature_def else _graph(model)).SerializeToString()


def _graph(model):
    return model.meta_graphs[0].graph_def


def _ends(graph_def):
    """The names of the inputs and of the outputs."""
    names = {node.name for node in graph_def.node if node.op != "NoOp"}
    inputs = sorted(node.name for node in graph_def.node if node.op == "Placeholder")
    consumed = {name.partition(":")[0] for node in graph_def.node for name in node.input}
    return inputs, ["x", "y"] if {"x", "y"} <= names else sorted(names - consumed)


def results(raw):
    if raw.startswith(b"\x08"):
        meta = SavedModel.FromString(raw).meta_graphs[0]
        graph_def, signature = meta.graph_def, meta.signature_def["serving_default"]
        inputs, outputs = ([side[key].name for key in sorted(side)] for side in (signature.inputs, signature.outputs))
    else:
        graph_def = v1.GraphDef.FromString(raw)
        inputs, outputs = ([f"{name}:0" for name in side] for side in _ends(graph_def))
    config = v1.ConfigProto(operation_timeout_in_ms=3000)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    try:
        with tf.Graph().as_default() as graph, v1.Session(config=config) as session:
            tf.import_graph_def(graph_def, name="")
            shapes = [[size or 32 for size in graph.get_tensor_by_name(name).shape] for name in inputs]
            feeds = {name: np.random.default_rng(at).normal(size=shapes[at]) for at, name in enumerate(inputs)}
            return [value.tobytes() for value in session.run(outputs, feeds)]
    except (ValueError, TypeError, KeyError, tf.errors.OpError):
        return "refused"


def _bodies(model):
    return [_graph(model).node, *(function.node_def for function in _graph(model).library.function)]


def _any_node(model, random, suits):
    return random.choice([(body, node) for body in _bodies(model) for node in body if suits(node)])


def _operands(node):
    return [name for name in node.input if not name.startswith("^")]


def swap_operands(model, random):
    node = _any_node(model, random, lambda node: len(_operands(node)) > 1)[1]
    first, second = random.sample(range(len(_operands(node))), 2)
    node.input[first], node.input[second] = node.input[second], node.input[first]


def rewire(model, random):
    body, node = _any_node(model, random, _operands)
    node.input[0] = random.choice([name for other in body for name in _operands(other)[:1]])


def change_port(model, random):
    node = _any_node(model, random, lambda node: any(name.endswith(":1") for name in node.input))[1]
    node.input[:] = [name[:-1] + "0" if name.endswith(":1") else name for name in node.input]


def change_op(model, random):
    others = {"Sub": "AddV2", "Mul": "Maximum", "Tanh": "Sin", "Sin": "Tanh", "Softmax": "LogSoftmax", "Relu": "Elu"}
    node = _any_node(model, random, lambda node: node.op in others)[1]
    node.op = others[node.op]


def change_attribute(model, random):
    """Also one that was left out for having its default value."""
    strip_defaults(model, random)
    changes = {
        "LeakyRelu": [("alpha", {"f": 0.7})],
        "Conv2D": [("dilations", {"list": {"i": [1, 2, 2, 1]}}), ("padding", {"s": b"VALID"})],
        "StaticRegexReplace": [
            ("pattern", {"s": b"[5-9]"}),
            ("rewrite", {"s": b"xx"}),
            ("replace_global", {"b": False}),
        ],
        "AsString": [("precision", {"i": 4}), ("scientific", {"b": True})],
        "Sum": [("keep_dims", {"b": True})],
        "Enter": [("frame_name", {"s": b"another"})],
    }
    node = _any_node(model, random, lambda node: node.op in changes)[1]
    name, value = random.choice(changes[node.op])
    node.attr[name].CopyFrom(v1.AttrValue(**value))


def _any_constant(model, random):
    return _any_node(model, random, lambda node: node.op == "Const" and node.attr["dtype"].type in (1, 3))[1]


def change_constant(model, random):
    tensor = _any_constant(model, random).attr["value"].tensor
    values = tf.make_ndarray(tensor).copy()
    values.reshape(-1)[random.randrange(values.size)] += 1
    tensor.CopyFrom(tf.make_tensor_proto(values))


def swap_branches(model, random):
    node = _any_node(model, random, lambda node: "then_branch" in node.attr)[1]
    then, otherwise = (node.attr[name].func for name in ("then_branch", "else_branch"))
    then.name, otherwise.name = otherwise.name, then.name


def swap_returns(model, random):
    returned = random.choice([function.ret for function in _graph(model).library.function if len(function.ret) > 1])
    first, second = random.sample(sorted(returned), 2)
    returned[first], returned[second] = returned[second], returned[first]


def swap_keys(model, random):
    signature = random.choice(list(model.meta_graphs[0].signature_def.values()))
    first, second = random.choice([signature.inputs, signature.outputs]).values()
    first.name, second.name = second.name, first.name


def swap_input_names(model, random):
    first, second = random.sample([node for node in _graph(model).node if node.op == "Placeholder"], 2)
    for node in _graph(model).node:
        node.input[:] = [{first.name: second.name, second.name: first.name}.get(name, name) for name in node.input]


def rename_inside(model, random):
    kept = {name for side in _ends(_graph(model)) for name in side}
    functions = list(_graph(model).library.function)
    for body, function in zip(_bodies(model), [None, *functions], strict=True):
        names = {node.name: f"n{random.getrandbits(40)}" for node in body if function or node.name not in kept}

        def renamed(reference, names=names):
            name, colon, rest = reference.lstrip("^").partition(":")
            return reference[: reference.count("^")] + names.get(name, name) + colon + rest

        for node in body:
            node.name, node.input[:] = renamed(node.name), list(map(renamed, node.input))
            node.attr.pop("_class", None)
            if "frame_name" in node.attr:
                node.attr["frame_name"].s += b"_renamed"
        for returned in (function.ret, function.control_ret) if function else ():
            returned.update({key: renamed(value) for key, value in returned.items()})


def rename_functions(model, random):
    names = {function.signature.name: f"f{random.getrandbits(40)}" for function in _graph(model).library.function}
    for function in _graph(model).library.function:
        function.signature.name = names[function.signature.name]
    for attribute in (value for body in _bodies(model) for node in body for value in node.attr.values()):
        if attribute.HasField("func"):
            attribute.func.name = names[attribute.func.name]


def reorder(model, random):
    for repeated in (*_bodies(model), _graph(model).library.function):
        repeated.sort(key=lambda _: random.random())


def strip_defaults(model, random):
    for node in (node for body in _bodies(model) for node in body):
        for attribute in op_definition(node.op).attr:
            if attribute.name in node.attr and node.attr[attribute.name] == attribute.default_value:
                del node.attr[attribute.name]


def list_a_constant(model, random):
    tensor = _any_constant(model, random).attr["value"].tensor
    values = tf.make_ndarray(tensor).ravel().tolist()
    tensor.ClearField("tensor_content")
    (tensor.float_val if tensor.dtype == 1 else tensor.int_val)[:] = values


SUFFIX = ".pb"
HARMLESS = [rename_inside, rename_functions, reorder, strip_defaults, list_a_constant]
OTHERS = [
    *(swap_operands, swap_branches, swap_returns, swap_keys, swap_input_names),
    *(rewire, change_port, change_op, change_attribute, change_constant),
]
