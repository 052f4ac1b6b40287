"""No limit that the graph does not have, and suggestions that mean something."""

import random

import numpy as np
import pytest
import tensorflow as tf

from reportgen import read_model
from reportgen.core.record.ports import Dimension
from reportgen.formats.graphdef.shapes.usual_sizes import roundest
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.formats.graphdef.interface.parts import convnet, feed, pooled, squared_error, train
from tests.formats.graphdef.interface.reading import report_of

ANY = (1, None, 1)


def limits(port):
    return [(dimension.min, dimension.max, dimension.step) for dimension in port.accepts.dimensions]


def filtered(x, stride=1, padding="VALID", size=3):
    return tf.nn.conv2d(x, tf.ones([size, size, x.shape[-1], 4], x.dtype), stride, padding)


def test_a_resize_in_a_loop_takes_any_size_and_suggests_its_own(tmp_path):
    with graphs.new_graph() as graph:
        x = filtered(tf.map_fn(lambda one: tf.image.resize(one, [16, 16]), feed(None, None, None, 3)))
        tf.reshape(x, [tf.shape(x)[0], -1]) @ tf.ones([14 * 14 * 4, 2])
    (tmp_path / "net.pb").write_bytes(graph.as_graph_def(add_shapes=True).SerializeToString())
    (port,) = read_model(tmp_path / "net.pb").inputs
    assert (limits(port)[:3], port.suggested_shape) == ([ANY] * 3, [1, 16, 16, 3])


def test_unrolled_steps_give_one_row(tmp_path):
    def build():
        x = tf.reshape(tf.transpose(v1.placeholder(tf.float32), [1, 0, 2]), [-1, 3])
        tf.add_n(tf.split(x @ tf.ones([3, 4]), 20)) @ tf.ones([4, 6])

    report = report_of(build, tmp_path)
    assert (report.inputs[0].suggested_shape, report.outputs[0].working_shape) == ([1, 20, 3], [1, 6])
    assert limits(report.inputs[0])[1] == (20, None, 20)


@pytest.mark.parametrize(
    ("build", "axis"),
    [
        (
            lambda: (
                tf.reshape(tf.transpose(filtered(feed(None, 8, None, 1), 2, "SAME"), [0, 2, 1, 3]), [-1, 16])
                @ tf.ones([16, 5])
            ),
            2,
        ),
        (
            lambda: tf.reshape(
                tf.reshape(filtered(feed(None, None, None, 1), 1, "SAME"), [-1, 4]) @ tf.ones([4, 1]), [1, -1, 1]
            ),
            1,
        ),
    ],
    ids=["column", "pixel"],
)
def test_a_dense_layer_at_each_position_is_no_flatten(tmp_path, build, axis):
    assert limits(report_of(build, tmp_path).inputs[0])[axis] == ANY


def test_inputs_that_share_a_batch_take_any(tmp_path):
    report = report_of(lambda: tf.concat([feed(None, 2), feed(None, 3)], 1) @ tf.ones([5, 1]), tmp_path)
    assert [limits(port)[0] for port in report.inputs] == [ANY, ANY]


def test_the_size_that_a_copy_was_trained_on_is_suggested(tmp_path):
    def build():
        train(squared_error(pooled(convnet(feed(8, 48, 40, 3), 2, "net")), feed(8, 2)))
        tf.tanh(convnet(feed(None, None, None, 3, name="picture"), 2, "net"))

    (port,) = report_of(build, tmp_path).inputs
    assert (port.name, port.suggested_shape, limits(port)[1]) == ("picture", [1, 48, 40, 3], ANY)


@pytest.mark.parametrize(("low", "high", "size"), [(299, 330, 299), (193, 224, 224), (297, 304, 300), (17, 20, 20)])
def test_the_roundest_size_of_a_range(low, high, size):
    assert roundest(Dimension(low, high)) == size


def runs(session, x, y, shape):
    try:
        return session.run(y, {x: np.zeros(shape)}).size > 0
    except tf.errors.InvalidArgumentError:
        return False


@pytest.mark.parametrize("seed", range(12))
def test_limits_agree_with_running_a_generated_network(tmp_path, seed):
    rng = random.Random(seed)
    with graphs.new_graph() as graph:
        x = y = feed(None, None, None, 1, dtype=tf.float64)  # oneDNN's float32 kernels make up results for small inputs
        for _ in range(rng.randint(1, 3)):
            y = filtered(y, rng.randint(1, 2), rng.choice(["SAME", "VALID"]), rng.choice([2, 3, 5]))
        if rng.random() < 0.5:
            side = rng.randint(2, 5)
            y = tf.reshape(y, [tf.shape(y)[0], -1]) @ tf.ones([side * side * 4, 2], y.dtype)
    (port,) = read_model(graphs.save(graph, tmp_path / "net.pb")).inputs
    height, width = port.accepts.dimensions[1], port.suggested_shape[2]
    with v1.Session(graph=graph) as session:
        accepted = [size for size in range(1, 70) if runs(session, x, y, [1, size, width, 1])]
    assert accepted == list(range(height.min, min(height.max or 69, 69) + 1, height.step))
