"""Collections, devices and tf.Example features."""

import pytest
import tensorflow as tf

from reportgen.formats.graphdef.read.annotations import read_annotations
from tests.builders.graphs import new_graph, v1
from tests.formats.graphdef.interface.reading import report_of

CONTEXT = {
    "age": tf.io.FixedLenFeature([2], tf.float32),
    "clicks": tf.io.VarLenFeature(tf.int64),
    "town": tf.io.FixedLenFeature([], tf.string, "nowhere"),
}
EXPECTED = [("age", "float32", [2], True), ("clicks", "int64", [None], False), ("town", "string", [], False)]


def features_of(graph):
    (features,) = read_annotations(graph.as_graph_def(), None).features.values()
    return [(feature.name, feature.dtype, feature.shape, feature.required) for feature in features]


def parse_with_keys_as_inputs(text):
    tf.raw_ops.ParseExample(
        serialized=text,
        names=tf.constant([], tf.string),
        sparse_keys=["clicks"],
        dense_keys=["age", "town"],
        dense_defaults=[tf.constant([]), tf.reshape("nowhere", [])],
        sparse_types=[tf.int64],
        dense_shapes=[[2], []],
    )


def parse_with_keys_as_attributes(text):
    tf.raw_ops.ParseSingleExample(
        serialized=text,
        num_sparse=1,
        sparse_keys=["clicks"],
        dense_keys=["age", "town"],
        dense_defaults=[tf.constant([]), tf.constant("nowhere")],
        sparse_types=[tf.int64],
        dense_shapes=[[2], []],
    )


def parse_today(text):
    tf.io.parse_example(text, CONTEXT)


def parse_in_a_function(text):
    tf.function(lambda given: tf.io.parse_example(given, CONTEXT)["age"], autograph=False)(text)


@pytest.mark.parametrize(
    "parse", [parse_today, parse_with_keys_as_inputs, parse_with_keys_as_attributes, parse_in_a_function]
)
def test_features_of_an_example(parse):
    with new_graph() as graph:
        parse(v1.placeholder(tf.string))
    assert features_of(graph) == EXPECTED


def test_features_of_a_sequence_example():
    lists = {
        "frames": tf.io.FixedLenSequenceFeature([3], tf.float32),
        "marks": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True),
        "words": tf.io.RaggedFeature(tf.string),
    }
    with new_graph() as graph:
        tf.io.parse_sequence_example(v1.placeholder(tf.string, [None]), CONTEXT, lists)
    assert features_of(graph) == [
        *EXPECTED,
        ("frames", "float32", [None, 3], True),
        ("marks", "int64", [None], False),
        ("words", "string", [None, None], False),
    ]


def test_collections_and_devices():
    with new_graph():
        x = v1.placeholder(tf.float32, name="x")
        with tf.device("/device:GPU:1"):
            v1.add_to_collection("predict", tf.tanh(x, "y"))
        v1.add_to_collection("note", "no node")
        metagraph = v1.train.export_meta_graph()
    annotations = read_annotations(metagraph.graph_def, metagraph)
    assert annotations.collections == {"predict": ["y:0"]}
    assert annotations.devices == {1: "/device:GPU:1"}


def test_a_device_inside_a_function_is_a_need_of_its_caller(tmp_path):
    @tf.function(autograph=False)
    def pinned(x):
        with tf.device("/device:GPU:1"):
            return tf.tanh(x)

    report = report_of(lambda: tf.identity(pinned(v1.placeholder(tf.float32, [1, 2])), "y"), tmp_path)
    assert report.interface.caller.devices == ["/device:GPU:1"]
