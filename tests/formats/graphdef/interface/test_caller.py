"""What a caller must know."""

import pytest
import tensorflow as tf

from reportgen import read_model
from reportgen.core.record.graphs import CallerNeeds, Feature
from tests.builders.graphs import v1
from tests.formats.graphdef.interface import supervised
from tests.formats.graphdef.interface.parts import feed, lstm
from tests.formats.graphdef.interface.reading import names, report_of, written


def needs_of(build, folder):
    return report_of(build, folder).interface.caller


@pytest.mark.parametrize("is_grouped", [True, False])
def test_the_named_initializers_fill_the_tables(tmp_path, is_grouped):
    def build():
        table = v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [2.0]), 0.0)
        tf.matmul(table.lookup(feed(1, 1, dtype=tf.string, name="word")), [[3.0]], name="y")
        return is_grouped and v1.tables_initializer()

    path, _ = written(build, tmp_path)
    needs = read_model(path).interface.caller
    assert (needs.table_initializers == ["init_all_tables"]) == is_grouped
    with tf.Graph().as_default(), v1.Session() as session:
        v1.train.import_meta_graph(str(path))
        session.run(needs.table_initializers)
        assert session.run("y:0", {"word:0": [["a"]]}).tolist() == [[6.0]]


def test_features_are_those_of_the_chosen_input(tmp_path):
    def build():
        for name, key in (("examples", "age"), ("spare", "other")):
            parsed = tf.io.parse_example(
                feed(None, dtype=tf.string, name=name), {key: tf.io.FixedLenFeature([2], tf.float32)}
            )
            tf.matmul(parsed[key], tf.ones([2, 1]), name=f"{key}_score")

    features = report_of(build, tmp_path, outputs=["age_score"]).interface.caller.features
    assert features == [Feature("age", "float32", [2], True, input="examples")]


@pytest.mark.parametrize(("device", "listed"), [("/device:GPU:0", ["/device:GPU:0"]), ("/cpu:0", [])])
def test_pinned_devices(tmp_path, device, listed):
    def build():
        with tf.device(device):
            tf.tanh(feed(None, 2))

    assert needs_of(build, tmp_path).devices == listed


@pytest.mark.parametrize(
    ("build", "size"),
    [
        (lambda: feed(32, 8) @ tf.ones([8, 2]), 32),
        (lambda: tf.concat([feed(None, 4), tf.ones([64, 4])], 1) @ tf.ones([8, 2]), 64),
        (lambda: tf.tanh(lstm(tf.identity(feed(None, None, 3)), [tf.zeros([20, 4])] * 2)[1][1]), 20),
    ],
    ids=["declared", "by an op", "by a first state"],
)
def test_a_built_in_batch(tmp_path, build, size):
    report = report_of(build, tmp_path)
    assert report.interface.caller.batch.size == size
    assert (report.inputs[0].suggested_shape or report.inputs[0].shape)[0] == size


@pytest.mark.parametrize("shape", [(None, 3), (1, 3), (28, 28, 3)])
def test_a_plain_graph_needs_nothing(tmp_path, shape):
    assert needs_of(lambda: feed(*shape) @ tf.ones([3, 2]), tmp_path) == CallerNeeds()


@pytest.mark.parametrize(
    "build", [supervised.language_model_with_fed_state, supervised.unrolled_forecaster_with_fed_state]
)
def test_state_is_paired_in_order(tmp_path, build):
    path, (inputs, outputs) = written(build, tmp_path)
    pairs = [(state.input, state.output) for state in read_model(path).interface.caller.state]
    assert pairs == list(zip(names(inputs[1:]), names(outputs[1:]), strict=True))
