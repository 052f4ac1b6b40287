"""The "Load and run it" script runs as pasted, or says what it needs."""

import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from reportgen import read_model
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.closeness import assert_close
from tests.running import run_graph
from tests.support import corpus_files


def check_runs_as_pasted(path, report):
    """Also holds the suggested inputs, and the output shapes that follow from them, against a real run."""
    results = run_graph(path, report)
    for port, result in zip(report.outputs, results.values() if path.is_dir() else results, strict=True):
        assert tf.TensorShape(port.working_shape).is_compatible_with(result.shape), port.name
        assert result.size or None in port.working_shape
    return results


def saved(tmp_path, build, dtype, shape):
    with graphs.new_graph() as graph:
        tf.identity(build(v1.placeholder(dtype, shape, "given")), "result")
    path = graphs.save(graph, tmp_path / "net.pb", ["result"])
    return path, read_model(path)


@pytest.mark.parametrize("name", graphs.FROZEN_KINDS)
def test_built_graphs(tmp_path, name):
    path = getattr(graphs, name)(tmp_path / "net.pb")
    check_runs_as_pasted(path, read_model(path))


@pytest.mark.parametrize("path", corpus_files("graphs/*"))
def test_corpus(path):
    report = read_model(path)
    if path.name == "blaueck_mtcnn.pb":
        with pytest.raises(ValueError, match=r"what to feed .*min_size.*factor"):
            run_graph(path, report)
    elif report.interface.frozen or path.is_dir():
        check_runs_as_pasted(path, report)
    else:
        assert "run" not in report.snippets


@pytest.mark.parametrize(
    ("decode", "shape", "content"),
    [
        (lambda data: tf.audio.decode_wav(data, 1, 8000).audio, [], "WAV"),
        (lambda data: tf.io.decode_jpeg(data, 3), [], "JPEG"),
        (lambda data: tf.io.decode_png(data, 1), [], "PNG"),
        (lambda data: tf.io.decode_image(data, 3), [], "JPEG"),
        (lambda data: tf.map_fn(tf.io.decode_jpeg, data, fn_output_signature=tf.uint8), [None], "JPEG"),
        (tf.function(lambda data: tf.io.decode_png(data), autograph=False), [], "PNG"),
        (tf.strings.to_number, [2], "number"),
    ],
)
def test_encoded_input_gets_a_valid_file(tmp_path, decode, shape, content):
    path, report = saved(tmp_path, decode, tf.string, shape)
    assert content in report.snippets["run"]
    assert check_runs_as_pasted(path, report)[0].size


def test_serialized_example_is_asked_for(tmp_path):
    def parse(data):
        return tf.io.parse_example(data, {"age": tf.io.FixedLenFeature([], tf.float32)})["age"]

    path, report = saved(tmp_path, parse, tf.string, [None])
    assert "# string [1]; a serialized tf.train example" in report.snippets["run"]
    with pytest.raises(ValueError, match=r"what to feed \['given:0'\]"):
        run_graph(path, report)
    example = tf.train.Example(features={"feature": {"age": {"float_list": {"value": [7]}}}})
    assert_close(run_graph(path, report, {"given": [example.SerializeToString()]}), [[7]])


@pytest.mark.parametrize(
    "steered",
    [
        lambda scale: tf.image.resize(tf.ones([1, 8, 8, 1]), tf.cast([8 * scale, 8 * scale], tf.int32)),
        lambda scale: v1.while_loop(lambda size: size > 1, lambda size: size * scale, [8.0]),
    ],
    ids=["size", "loop"],
)
def test_scale_that_steers_the_graph_is_asked_for(tmp_path, steered):
    path, report = saved(tmp_path, steered, tf.float32, [])
    with pytest.raises(ValueError, match="what to feed"):
        run_graph(path, report)
    assert run_graph(path, report, {"given": 0.5})[0].max() == 1


def test_count_that_steers_the_graph_is_not_zero(tmp_path):
    path, report = saved(tmp_path, lambda size: tf.image.resize(tf.ones([1, 8, 8, 1]), size), tf.int32, [2])
    assert run_graph(path, report)[0].size


def test_saved_model_with_a_keras_2_optimizer(tmp_path):
    network = graphs.Network()
    network.optimizer, network.momentum = tf.Module(), tf.Variable(0.0)
    tf.saved_model.save(network, tmp_path / "net", network.serve)
    file = tmp_path / "net/saved_model.pb"
    message = SavedModel.FromString(file.read_bytes())
    objects = message.meta_graphs[0].object_graph_def.nodes
    ids = {child.local_name: child.node_id for child in objects[0].children}
    objects[ids["optimizer"]].slot_variables.add(
        original_variable_node_id=ids["kernel"], slot_name="m", slot_variable_node_id=ids["momentum"]
    )
    file.write_bytes(message.SerializeToString())
    with pytest.raises(AttributeError, match="add_slot"):
        tf.saved_model.load(tmp_path / "net")
    assert list(check_runs_as_pasted(tmp_path / "net", read_model(tmp_path / "net"))) == ["features"]
