"""Graphs that TensorFlow, Keras and the converter wrote."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from reportgen import read_model
from reportgen.architecture.find import find_architecture
from tests.architecture.invariants import check_blocks, members, outline
from tests.builders.graphs import conv, dense, new_graph, v1


def found_in(path):
    report = read_model(path)
    found = find_architecture(report)
    check_blocks(report, found)
    return report, found


def transformer():
    x = given = keras.Input((6, 8), batch_size=1)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(8)(layers.Dense(16, activation="gelu")(x)))
    return keras.Model(given, layers.Dense(3)(x))


def recurrent():
    given = keras.Input((5,), batch_size=1, dtype="int32")
    x = layers.Bidirectional(layers.LSTM(4, return_sequences=True))(layers.Embedding(10, 3)(given))
    return keras.Model(given, layers.Dense(2)(layers.GRU(5)(x)))


def hourglass():
    given = keras.Input((8, 8, 3), batch_size=1)
    skip = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(4, 3, padding="same")(given)))
    x = layers.UpSampling2D()(layers.Conv2D(6, 3, strides=2, padding="same")(skip))
    return keras.Model(given, layers.Conv2D(2, 1)(layers.Concatenate()([x, skip])))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (transformer, [("Attention + feed-forward", 2), ("Fully connected", 1)]),
        (recurrent, [("Embedding", 1), ("Bidirectional LSTM", 1), ("GRU", 1), ("Fully connected", 1)]),
        (hourglass, [("Conv 3×3", 1), ("Conv 3×3", 1), ("Upsample", 1), ("Concat", 1), ("Conv 1×1", 1)]),
    ],
)
def test_a_saved_model_and_its_conversions_are_one_network(tmp_path, make, expected):
    keras.utils.set_random_seed(0)
    model = make()
    fixed_batch = tf.TensorSpec(model.input_shape, model.inputs[0].dtype)
    model.export(tmp_path / "saved", verbose=False, input_signature=[fixed_batch])
    converter = tf.lite.TFLiteConverter.from_saved_model(str(tmp_path / "saved"))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    (tmp_path / "model.tflite").write_bytes(converter.convert())
    source, converted = found_in(tmp_path / "saved")[1], found_in(tmp_path / "model.tflite")[1]
    assert outline(source) == expected
    assert [(label.replace("Resize", "Upsample"), count) for label, count in outline(converted)] == expected
    assert source.signature is not None
    assert source.signature == converted.signature
    assert all(members(instance) for block in source.blocks for instance in block.instances)
    assert all(block.parameters for block in source.blocks if block.macs)


def test_training_machinery_is_left_out(tmp_path):
    with new_graph() as graph:
        x = tf.nn.relu(conv(v1.placeholder(tf.float32, [None, 6, 6, 1], "image"), "conv", 3, 1, 2, trainable=True))
        logits = dense(tf.reshape(x, [-1, 32]), "dense", 32, 3, trainable=True)
        tf.nn.softmax(logits, name="scores")
        labels = v1.placeholder(tf.float32, [None, 3], "labels")
        v1.train.AdamOptimizer().minimize(tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels, logits)))
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    report, found = found_in(tmp_path / "graph.pb")
    assert outline(found) == [("Conv 3×3", 1), ("Fully connected", 1), ("Softmax", 1)]
    nodes = [report.graphs[0].nodes[node] for block in found.blocks for _, node in members(block.instances[0])]
    assert {(node.part, node.folded_into) for node in nodes} == {("model", None)}


def test_a_v1_loop_lies_in_one_block(tmp_path):
    with new_graph() as graph:
        x = dense(v1.placeholder(tf.float32, [1, 3], "x"), "first", 3, 4)
        weights = tf.constant(np.eye(4), tf.float32)
        _, state = v1.while_loop(lambda step, _: step < 5, lambda step, h: (step + 1, tf.tanh(h @ weights)), (0, x))
        tf.identity(dense(state, "last", 4, 2), name="y")
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    report, found = found_in(tmp_path / "graph.pb")
    assert outline(found) == [("Fully connected", 1), ("Recurrent cell", 1), ("Fully connected", 1)]
    cycle = {(0, index) for index, node in enumerate(report.graphs[0].nodes) if node.op in ("Merge", "NextIteration")}
    assert cycle <= members(found.blocks[1].instances[0])


def test_a_function_that_is_called_twice_is_shown_twice_and_counted_once(tmp_path):
    module = tf.Module()
    module.weights = tf.Variable(np.eye(4, dtype="float32"))
    layer = tf.function(lambda x: tf.nn.relu(x @ module.weights))
    twice = tf.function(lambda x: layer(layer(x))).get_concrete_function(tf.TensorSpec([1, 4]))
    tf.saved_model.save(module, str(tmp_path / "saved"), signatures=twice)
    (block,) = found_in(tmp_path / "saved")[1].blocks
    assert (block.label, block.repeats, block.parameters, block.macs) == ("Fully connected", 2, 16, 32)
