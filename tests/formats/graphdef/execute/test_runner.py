"""Graphs as `probe` and `verify` run them."""

import numpy as np
import pytest
import tensorflow as tf

from reportgen import ModelError, UsageError, expose_tensors, probe_model
from tests.closeness import assert_close
from tests.execute.checking import check, linear, saved

v1 = tf.compat.v1
WEIGHTS = np.random.default_rng(0).normal(size=(4, 3)).astype("f")
X = np.random.default_rng(1).normal(size=(6, 4)).astype("f")


def frozen(path, build):
    with tf.Graph().as_default() as graph:
        build(v1.placeholder(tf.float32, [None, 4], "x"))
    path.write_bytes(graph.as_graph_def().SerializeToString())
    return path


def value_of(path, name, inputs):
    [value] = probe_model(path, inputs, tensors=[name]).values.values()
    return value


@pytest.fixture
def lite(tmp_path):
    return linear(WEIGHTS.T).save(tmp_path / "net.tflite")


def test_a_checkpoint_is_restored_with_its_switch_set_and_its_state_reset(lite, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        x, keep = v1.placeholder(tf.float32, [None, 4], "x"), v1.placeholder(tf.float32, [], "keep")
        weights, calls = v1.Variable(WEIGHTS, use_resource=False), v1.Variable(0.0, use_resource=False)
        tf.multiply(v1.nn.dropout(x @ weights, rate=1 - keep), v1.assign_add(calls, 1.0), "y")
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, str(tmp_path / "run/net.ckpt"))
    (tmp_path / "run").rename(tmp_path / "run [1]")
    result = check(tmp_path / "run [1]/net.ckpt", lite, data=saved(tmp_path / "x.npy", X))
    assert result.outputs[0].max_error < 1e-5
    (tmp_path / "run [1]/net.ckpt.index").unlink()
    with pytest.raises(ModelError, match="values of its variables are missing"):
        probe_model(tmp_path / "run [1]/net.ckpt.meta")


def test_a_frozen_graph_may_assign_to_a_temporary_variable(tmp_path):
    def build(x):
        total = v1.assign_add(v1.assign(tf.raw_ops.TemporaryVariable(shape=[6, 4], dtype=x.dtype, var_name="t"), x), x)
        tf.identity(tf.raw_ops.DestroyTemporaryVariable(ref=total, var_name="t"), "y")

    assert_close(value_of(frozen(tmp_path / "net.pb", build), "y", {"x": X}), 2 * X, atol=1e-6)


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_graph_without_a_saver_is_restored_by_its_variables_names(lite, tmp_path, use_resource):
    with tf.Graph().as_default(), v1.Session() as session:
        weights = v1.Variable(np.zeros_like(WEIGHTS), use_resource=use_resource)
        tf.matmul(v1.placeholder(tf.float32, [None, 4], "x"), weights, name="y")
        v1.train.export_meta_graph(str(tmp_path / "net.meta"))
        weights.load(WEIGHTS, session)
        v1.train.Saver().save(session, str(tmp_path / "net"), write_meta_graph=False)
    assert check(tmp_path / "net.meta", lite, data=saved(tmp_path / "x.npy", X)).outputs[0].max_error < 1e-5


def test_a_graph_is_cut_where_its_conversion_was(lite, tmp_path):
    graph = frozen(tmp_path / "net.pb", lambda x: tf.nn.softmax(tf.matmul(x, WEIGHTS, name="y"), name="scores"))
    result = check(graph, lite)
    assert (result.agrees, result.outputs[0].reference_name) == (True, "y")


def test_tensors_inside_functions_can_be_seen(tmp_path):
    module = tf.Module()
    module.weights = tf.Variable(WEIGHTS)
    inner = tf.function(lambda x: tf.nn.relu(tf.matmul(x, module.weights, name="product")), autograph=False)
    serve = tf.function(lambda x: {"y": -inner(x)}, [tf.TensorSpec([None, 4], name="x")], autograph=False)
    tf.saved_model.save(module, str(tmp_path / "saved"), {"serving_default": serve})
    probe = probe_model(tmp_path / "saved", {"x": X})
    [product] = [tensor for tensor in probe.statistics if tensor.name.endswith("/product")]
    assert_close(probe.values[product.index], X @ WEIGHTS, atol=1e-5)
    assert_close(value_of(tmp_path / "saved", "y", {"x": X}), -np.maximum(X @ WEIGHTS, 0), atol=1e-5)
    with pytest.raises(UsageError, match="needs no exposed copy"):
        expose_tensors(tmp_path / "saved", tmp_path / "copy.tflite", ["y"])


def test_layers_around_a_v1_loop_are_compared(tmp_path):
    def with_loop(weights):
        def build(x):
            rows = tf.map_fn(tf.tanh, tf.matmul(x, weights, name="first"))
            tf.matmul(rows, WEIGHTS.T, name="y")

        return build

    v1.disable_control_flow_v2()
    try:
        graphs = [frozen(tmp_path / f"{at}.pb", with_loop(weights)) for at, weights in enumerate((WEIGHTS, -WEIGHTS))]
    finally:
        v1.enable_control_flow_v2()
    assert [(one.name, one.cause) for one in check(*graphs).suspects] == [("first", "weights")]


def test_a_table_is_filled_from_the_models_own_asset(tmp_path):
    (tmp_path / "words.txt").write_text("cat\ndog\n")
    module = tf.Module()
    lines = tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, -2, tf.int64, -1)
    module.table = tf.lookup.StaticHashTable(lines, -1)
    serve = tf.function(lambda x: {"y": module.table[x]}, [tf.TensorSpec([None], tf.string, "x")], autograph=False)
    tf.saved_model.save(module, str(tmp_path / "saved"), {"serving_default": serve})
    assert value_of(tmp_path / "saved", "y", {"x": ["dog", "eel"]}).tolist() == [1, -1]
    asset = tmp_path / "saved/assets/words.txt"
    asset.unlink()
    asset.symlink_to(tmp_path / "words.txt")
    with pytest.raises(ModelError, match=r"asset 'words\.txt' is not in its 'assets' folder"):
        probe_model(tmp_path / "saved")


def test_a_graph_that_would_write_a_file_is_not_run(tmp_path):
    def build(x):
        with tf.control_dependencies([tf.io.write_file(str(tmp_path / "written"), "text")]):
            tf.matmul(x, WEIGHTS, name="y")

    with pytest.raises(ModelError, match=r"net\.pb: Its node 'WriteFile'"):
        probe_model(frozen(tmp_path / "net.pb", build))
    assert not (tmp_path / "written").exists()


def test_an_initializer_that_would_write_a_file_is_not_run(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4], "x")
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": x @ v1.Variable(WEIGHTS)})
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(tmp_path / "saved"))
        start = tf.io.write_file(str(tmp_path / "written"), "text")
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature}, main_op=start)
        builder.save()
    with pytest.raises(ModelError, match="WriteFile"):
        probe_model(tmp_path / "saved")
    assert not (tmp_path / "written").exists()
