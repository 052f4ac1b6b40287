"""Each kind of graph that needs a step converts, equals its source, and gets the same bytes from its printed script."""

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from reportgen import ModelError, ModelSettings, Settings, read_model
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.closeness import assert_close
from tests.converting import convert_here, converts_equal, run_script
from tests.running import run_graph, run_tflite


def feed(name="x", shape=(1, 4), dtype=tf.float32):
    return v1.placeholder(dtype, shape, name)


def layer(x, name="fc", trainable=False):
    return graphs.dense(x, name, 4, 4, trainable)


def frozen(folder, build):
    with graphs.new_graph() as graph, v1.Session() as session:
        tf.identity(build(), "y")
        session.run(v1.global_variables_initializer())
        kept = ["y", *([v1.tables_initializer().name] if v1.get_collection("table_initializer") else [])]
        graph_def = v1.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), kept)
    (folder / "net.pb").write_bytes(graph_def.SerializeToString())
    return folder / "net.pb"


def checkpoint(folder, build, saver=v1.train.Saver):
    """Also gives what the graph answers to ones."""
    with graphs.new_graph(), v1.Session() as session:
        y = tf.identity(build(), "y")
        session.run(v1.global_variables_initializer())
        saver().save(session, str(folder / "net.ckpt"), write_state=False)
        return folder / "net.ckpt.meta", session.run(y, {"x:0": np.ones([1, 4])})


def check(path, folder, outputs=("y",)):
    """Gives the converted model's ops."""
    stated = {"outputs": list(outputs)}
    _, report = converts_equal(path, folder, **stated)
    script = read_model(path, Settings(models={path.name: ModelSettings(**stated)})).conversion.python
    [written] = run_script(script, path)
    assert read_model(written).op_counts == report.op_counts
    if not report.signatures:  # whose order TensorFlow leaves to chance
        assert written.read_bytes() == (folder / "converted.tflite").read_bytes()
    return report.op_counts


def old_dropout(x, keep):
    return tf.divide(x, keep) * tf.floor(keep + tf.random.uniform(tf.shape(x)))


DROPOUTS = {
    "floor": old_dropout,
    "keep": lambda x, keep: v1.nn.dropout(x, keep_prob=keep),
    "cast": lambda x, keep: x * (1 / keep) * tf.cast(tf.random.uniform(tf.shape(x)) >= 1 - keep, tf.float32),
}


@pytest.mark.parametrize("dropout", DROPOUTS)
def test_pinned_dropout_leaves_nothing(tmp_path, dropout):
    path = frozen(tmp_path, lambda: layer(DROPOUTS[dropout](layer(feed()), feed("keep", [])), "out"))
    assert check(path, tmp_path) == {"FULLY_CONNECTED": 2}


@pytest.mark.parametrize("dropout", DROPOUTS)
def test_dropout_frozen_at_its_training_rate_is_taken_out(tmp_path, dropout):
    path = frozen(tmp_path, lambda: DROPOUTS[dropout](layer(feed()), tf.constant(0.6)))
    converted, report = converts_equal(path, tmp_path, outputs=["y"])
    assert report.op_counts == {"FULLY_CONNECTED": 1}
    assert "dropout switched on" in converted.notes[0]
    with graphs.new_graph(), v1.Session() as session:
        expected = session.run(layer(tf.ones([1, 4])))
    assert_close(run_tflite(tmp_path / "converted.tflite", [np.ones([1, 4], "f")]), [expected], atol=1e-6)


def test_sampling_is_no_dropout(tmp_path):
    path = frozen(tmp_path, lambda: layer(feed()) * tf.floor(0.5 + tf.random.uniform([1, 4])))
    converted, report = convert_here(path, tmp_path, outputs=["y"])
    assert "RANDOM_UNIFORM" in report.op_counts
    assert (converted.verdict, "draws random numbers" in converted.reason) == ("unchecked", True)


def test_nested_branches_are_folded_and_live_ones_stay(tmp_path):
    def build():
        x, training = layer(feed()), feed("training", [], tf.bool)

        def inference():
            inner = v1.cond(tf.logical_not(training), lambda: tf.tanh(x), lambda: tf.sin(x))
            return v1.cond(inner[0, 0] > 0, lambda: inner * 2, lambda: tf.abs(inner))

        return v1.cond(training, lambda: tf.nn.dropout(tf.cos(x), 0.5), inference)

    ops = check(frozen(tmp_path, build), tmp_path)
    assert (ops["IF"], {"SIN", "COS", "RANDOM_UNIFORM"} & set(ops)) == (1, set())


def test_loop_in_a_dead_branch_goes(tmp_path):
    def build():
        x = layer(feed())

        def training():
            return v1.while_loop(lambda step, _: step < 3, lambda step, y: (step + 1, tf.nn.dropout(y, 0.5)), (0, x))[1]

        return v1.cond(feed("is_training", [], tf.bool), training, lambda: x)

    assert check(frozen(tmp_path, build), tmp_path) == {"FULLY_CONNECTED": 1}


def batch_norm_with_updates(use_resource):
    x = layer(feed(), trainable=True)
    mean = v1.get_variable("mean", [4], trainable=False, use_resource=use_resource)

    def update():
        with tf.control_dependencies([v1.assign_sub(mean, 0.1 * (mean - x[0]))]):
            return x - tf.reduce_mean(x, 0)

    return v1.cond(v1.placeholder_with_default(False, [], "training"), update, lambda: x - mean)


def test_assignments_to_frozen_constants(tmp_path):
    path = frozen(tmp_path, lambda: batch_norm_with_updates(use_resource=False))
    with tf.Graph().as_default(), pytest.raises(ValueError, match="float_ref"):
        tf.import_graph_def(v1.GraphDef.FromString(path.read_bytes()))
    assert set(check(path, tmp_path)) <= {"FULLY_CONNECTED", "SUB"}
    report = read_model(path)
    assert (report.conversion.obstacles, run_graph(path, report)[0].shape) == ([], (1, 4))


@pytest.mark.parametrize("functional", [False, True])
def test_resource_variables_in_branches(tmp_path, functional):
    def build():
        if functional:
            v1.enable_control_flow_v2()
        return batch_norm_with_updates(use_resource=True)

    assert set(check(checkpoint(tmp_path, build)[0], tmp_path)) <= {"FULLY_CONNECTED", "SUB"}


def test_updates_and_asserts_that_only_wait_are_unhooked(tmp_path):
    def build():
        x, calls = feed(), v1.get_variable("calls", [], use_resource=False)
        with tf.control_dependencies([v1.assign_add(calls, 1), v1.assert_less(x, 100.0)]):
            return layer(x, trainable=True)

    assert check(checkpoint(tmp_path, build)[0], tmp_path) == {"FULLY_CONNECTED": 1}


def test_state_is_said_to_be_lost(tmp_path):
    def build():
        total = v1.get_variable("total", [1, 4], use_resource=False)
        return v1.assign_add(total, layer(feed(), trainable=True))

    converted, _ = convert_here(checkpoint(tmp_path, build)[0], tmp_path, outputs=["y"])
    assert converted.notes[0].startswith("The graph updates total as it runs")


def partitioned():
    partitioner = v1.fixed_size_partitioner(2)
    return feed() @ tf.convert_to_tensor(v1.get_variable("w", [4, 4], partitioner=partitioner, use_resource=False))


SAVERS = {
    "usual": v1.train.Saver,
    "single file": lambda: v1.train.Saver(write_version=v1.train.SaverDef.V1),
    "sharded": lambda: v1.train.Saver(sharded=True),
}


@pytest.mark.parametrize("saver", SAVERS)
def test_checkpoints(tmp_path, saver):
    path, expected = checkpoint(tmp_path, lambda: layer(partitioned(), trainable=True), SAVERS[saver])
    check(path, tmp_path)
    assert_close(run_tflite(tmp_path / "converted.tflite", [np.ones([1, 4], "f")]), [expected], atol=1e-6)


def test_variables_saved_under_each_others_names(tmp_path):
    def swapping():
        first, second = v1.global_variables()
        return v1.train.Saver({"b": first, "a": second})

    path, expected = checkpoint(
        tmp_path, lambda: feed() * v1.get_variable("a", [4]) + v1.get_variable("b", [4]), swapping
    )
    check(path, tmp_path)
    assert_close(run_tflite(tmp_path / "converted.tflite", [np.ones([1, 4], "f")]), [expected], atol=1e-6)


def test_only_needed_variables_must_be_in_the_checkpoint(tmp_path):
    def build():
        x = layer(feed(), "generator", True)
        tf.identity(layer(x, "critic", True), "verdict")
        return x

    path, _ = checkpoint(tmp_path, build, lambda: v1.train.Saver(v1.global_variables("generator")))
    check(path, tmp_path)
    settings = Settings(models={path.name: ModelSettings(outputs=["y"])})
    [frozen_file] = run_script(read_model(path, settings).snippets["freeze"], path)
    assert read_model(frozen_file).interface.frozen
    with pytest.raises(ModelError, match="no value for the variable 'critic/"):
        convert_here(path, tmp_path, outputs=["verdict"])
    settings = Settings(models={path.name: ModelSettings(outputs=["verdict"])})
    assert "# Before you run this: The checkpoint gives no value" in read_model(path, settings).snippets["freeze"]


def recurrent(steps, keep):
    """As dynamic_rnn builds it: inputs and outputs in TensorArrays, and a batch that the graph leaves open."""
    count = tf.shape(steps)[0]
    inputs, outputs = tf.TensorArray(tf.float32, count).unstack(steps), tf.TensorArray(tf.float32, count)

    def cell(step, state, outputs):
        state = tf.tanh(layer(inputs.read(step) + state, "cell"))
        return step + 1, state, outputs.write(step, old_dropout(state, keep))

    _, state, outputs = v1.while_loop(lambda step, *_: step < count, cell, (0, tf.zeros_like(steps[0]), outputs))
    return outputs.stack(), state


def test_recurrent_layers_need_no_flex(tmp_path):
    with graphs.new_graph() as graph:
        keep = feed("keep", [])
        steps, _ = recurrent(tf.transpose(feed("x", [None, 5, 4]), [1, 0, 2]), keep)
        steps, state = recurrent(steps, keep)
    ops = check(graphs.save(graph, tmp_path / "net.pb"), tmp_path, [steps.op.name, state.op.name])
    assert state.op.type == "Exit"
    assert (ops["WHILE"], "RANDOM_UNIFORM" in ops) == (2, False)


def test_an_array_that_grows_goes_to_flex_as_predicted(tmp_path):
    def build():
        x, start = layer(feed()), tf.TensorArray(tf.float32, 0, dynamic_size=True)
        return v1.while_loop(lambda at, _: at < 3, lambda at, items: (at + 1, items.write(at, x)), (0, start))[
            1
        ].stack()

    path = frozen(tmp_path, build)
    converted, _ = convert_here(path, tmp_path)
    assert set(read_model(path).conversion.obstacles[-1].ops) <= set(converted.flex_ops)
    assert (converted.verdict, converted.cut.outputs) == ("unchecked", ["fc/add"])


def scores_of_words(initializer):
    ids = v1.lookup.StaticHashTable(initializer, 0).lookup(feed("word", [1], tf.string))
    return tf.gather(graphs.weights("vectors", [3, 4], False), ids)


def look_up(path, word):
    interpreter = Interpreter(str(path))
    [scores] = interpreter.get_signature_runner()(word=np.array([word])).values()
    return scores


def vector(row):
    with graphs.new_graph(), v1.Session() as session:
        return session.run(graphs.weights("vectors", [3, 4], False))[[row]]


def test_table_is_filled_in_the_converted_model(tmp_path):
    path = frozen(tmp_path, lambda: scores_of_words(tf.lookup.KeyValueTensorInitializer(["a", "b"], np.int64([1, 2]))))
    assert "CALL_ONCE" in check(path, tmp_path)
    assert_close(look_up(tmp_path / "converted.tflite", "b"), vector(2))
    assert_close(run_graph(path, read_model(path), {"word": ["a"]}), [vector(1)])


def test_table_that_a_function_makes(tmp_path):
    def build():
        handle = tf.function(
            lambda: tf.raw_ops.HashTableV2(key_dtype=tf.string, value_dtype=tf.int64, shared_name="t")
        )()
        fill = tf.raw_ops.LookupTableImportV2(table_handle=handle, keys=["a", "b"], values=np.int64([1, 2]))
        v1.add_to_collection("table_initializer", fill)
        word = feed("word", [1], tf.string)
        return tf.raw_ops.LookupTableFindV2(table_handle=handle, keys=word, default_value=np.int64(0))

    converts_equal(frozen(tmp_path, build), tmp_path, outputs=["y"])
    assert_close(look_up(tmp_path / "converted.tflite", "b"), [2])


def test_table_without_its_initializer_is_refused(tmp_path):
    with graphs.new_graph() as graph:
        tf.identity(scores_of_words(tf.lookup.KeyValueTensorInitializer(["a"], np.int64([1]))), "y")
    with pytest.raises(ModelError, match="No node fills the table hash_table"):
        convert_here(graphs.save(graph, tmp_path / "net.pb", ["y"]), tmp_path)


def test_vocabulary_of_a_saved_model_goes_into_the_model(tmp_path):
    (words := tmp_path / "words.txt").write_text("zero\none\ntwo\n")
    with graphs.new_graph() as graph, v1.Session() as session:
        scores = scores_of_words(tf.lookup.TextFileInitializer(str(words), tf.string, -2, tf.int64, -1))
        inputs = {"word": graph.get_tensor_by_name("word:0")}
        v1.saved_model.simple_save(session, str(tmp_path / "net"), inputs, {"scores": scores}, v1.tables_initializer())
    words.unlink()
    converts_equal(tmp_path / "net", tmp_path)
    (tmp_path / "net/assets/words.txt").unlink()
    assert_close(look_up(tmp_path / "converted.tflite", "two"), vector(2))
    with pytest.raises(ModelError, match=r"words\.txt"):
        convert_here(tmp_path / "net", tmp_path)


def test_saved_model_of_tensorflow_2_keeps_its_signature(tmp_path):
    network = graphs.Network()
    (tmp_path / "unread.txt").write_text("an asset that fills no table")
    network.words = tf.saved_model.Asset(tmp_path / "unread.txt")
    tf.saved_model.save(network, tmp_path / "net", network.serve)
    converted, report = converts_equal(tmp_path / "net", tmp_path, inputs={"serving_default_image": [2, 8, 8, 2]})
    assert [(port.key, port.shape) for port in converted.inputs + converted.outputs] == [
        ("image", [2, 8, 8, 2]),
        ("features", [2, 8, 8, 5]),
    ]
    [written] = run_script(read_model(tmp_path / "net").conversion.python, tmp_path / "net")
    assert read_model(written).op_counts == report.op_counts


def test_vocabulary_of_tensorflow_2_goes_into_the_model(tmp_path):
    (words := tmp_path / "words.txt").write_text("zero\none\ntwo\n")
    module = tf.Module()
    module.table = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(str(words), tf.string, 0, tf.int64, -1), -1)
    serve = tf.function(module.table.lookup).get_concrete_function(tf.TensorSpec([1], tf.string, "word"))
    tf.saved_model.save(module, tmp_path / "net", serve)
    words.unlink()
    converts_equal(tmp_path / "net", tmp_path)
    assert_close(look_up(tmp_path / "converted.tflite", "two"), [2])


@pytest.mark.parametrize("rows", [1, 3])
def test_a_lists_open_batch_is_taken_to_be_1_only_where_it_is(tmp_path, rows):
    def serve(x):
        steps = tf.transpose(tf.reshape(x, [-1, 5, 4]), [1, 0, 2])
        return tf.scan(lambda state, step: tf.tanh(state @ module.kernel + step), steps, steps[0])

    module = tf.Module()
    module.kernel = tf.Variable(tf.eye(4))
    signature = tf.function(serve).get_concrete_function(tf.TensorSpec([None, rows, 5, 4]))
    tf.saved_model.save(module, tmp_path / "net", signature)
    assert convert_here(tmp_path / "net", tmp_path)[0].verdict == ("equal" if rows == 1 else "unchecked")


def test_pinned_device(tmp_path):
    def build():
        with tf.device("/job:worker/device:GPU:3"):
            return layer(feed())

    with graphs.new_graph() as graph:
        tf.identity(build(), "y")
    path = graphs.save(graph, tmp_path / "net.pb")
    check(path, tmp_path)
    assert run_graph(path, read_model(path))[0].shape == (1, 4)


def test_cut_at_one_output_of_a_node_whose_other_is_needed(tmp_path):
    def build():
        left, right = tf.split(feed(shape=[1, 8]), 2, 1, name="halves")
        return layer(left) + right

    converted, _ = converts_equal(frozen(tmp_path, build), tmp_path, inputs={"halves:1": [1, 4]}, outputs=["y"])
    assert [port.name for port in converted.inputs] == ["x", "halves_1"]
