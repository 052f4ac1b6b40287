"""Parameters and MACs."""

import pytest
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from reportgen import read_model
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.builders.tflite import Builder, options


@pytest.mark.parametrize(
    ("op", "inputs", "output", "settings", "macs"),
    [
        ("CONV_2D", [[1, 8, 8, 6], [4, 3, 3, 3]], [1, 4, 4, 4], None, 4 * 4 * 4 * 27),  # two groups
        ("DEPTHWISE_CONV_2D", [[1, 8, 8, 3], [1, 5, 5, 6]], [1, 8, 8, 6], None, 64 * 6 * 25),
        ("TRANSPOSE_CONV", [[4], [5, 2, 2, 3], [1, 4, 4, 3]], [1, 8, 8, 5], None, 16 * 3 * 5 * 4),
        ("FULLY_CONNECTED", [[2, 3, 7], [5, 7]], [6, 5], None, 6 * 5 * 7),
        ("BATCH_MATMUL", [[2, 7, 3], [2, 7, 5]], [2, 3, 5], options("BatchMatMul", adjX=True), 2 * 3 * 5 * 7),
        ("STABLEHLO_DOT_GENERAL", [[2, 2], [2, 2]], [2, 2], None, None),
    ],
)
def test_macs_of_hand_worked_layers(read, op, inputs, output, settings, macs):
    builder = Builder()
    given = [builder.tensor(f"in{at}", shape) for at, shape in enumerate(inputs)]
    report = read(builder.ends(given, [builder.op(op, given, [builder.tensor("out", output)], settings)]))
    assert (report.macs, report.cost.uncounted_ops) == (macs, {} if macs else {op: 1})


def test_parameters_equal_keras(tmp_path):
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [
            tf.keras.Input((12, 12, 3)),
            layers.Conv2D(8, 3, bias_initializer="random_normal"),
            layers.DepthwiseConv2D(3, bias_initializer="random_normal", activation="relu"),
            layers.Conv2D(6, 1, bias_initializer="random_normal", activation="relu"),
            layers.Conv2DTranspose(4, 2, 2, bias_initializer="random_normal", activation="relu"),
            layers.Flatten(),
            layers.Dense(1, bias_initializer="random_normal"),
        ]
    )
    macs = 100 * 8 * 27 + 64 * (8 * 9 + 8 * 6) + 64 * 6 * 4 * 4 + 16 * 16 * 4
    for with_norm in (False, True):
        if with_norm:
            model.add(layers.BatchNormalization())
        frozen = convert_variables_to_constants_v2(
            tf.function(lambda x: model(x)).get_concrete_function(tf.TensorSpec([1, 12, 12, 3]))
        )
        report = read_model(graphs.save(frozen.graph, tmp_path / "net.pb"))
        assert (report.parameters, report.macs) == (model.count_params(), macs)
        if not with_norm:  # the converter folds that into the layer before
            (tmp_path / "net.tflite").write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([frozen]).convert())
            report = read_model(tmp_path / "net.tflite")
            assert (report.parameters, report.macs) == (model.count_params(), macs)


def test_einsum_macs(tmp_path):
    with graphs.new_graph() as graph:
        tf.einsum("...d,dhk->...hk", v1.placeholder(tf.float32, [2, 7, 16]), graphs.weights("w", [16, 4, 8], False))
    assert read_model(graphs.save(graph, tmp_path / "net.pb")).macs == 2 * 7 * 16 * 4 * 8
