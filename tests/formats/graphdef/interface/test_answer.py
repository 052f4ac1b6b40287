"""Which tensors to feed and fetch, and in what shape."""

import json

import numpy as np
import pytest
import tensorflow as tf

from reportgen import ModelError, ModelSettings, Settings, read_model
from reportgen.formats.graphdef.shapes.trials import MOST_TRIALS
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.running import load_graph
from tests.support import CORPUS, codes, needs_corpus, records_of, run


def names(ports):
    return [port.name for port in ports]


def by_name(ports):
    return {port.name: port for port in ports}


def limits(port):
    return [(dimension.min, dimension.max) for dimension in port.accepts.dimensions]


def test_proposal_net_has_three_inputs_and_two_heads(tmp_path):
    report = read_model(graphs.proposal_net(tmp_path / "pnet.pb"))
    image, height, width = report.inputs
    assert names(report.inputs) == ["input_image", "image_height", "image_width"]
    assert names(report.outputs) == ["Squeeze", "Squeeze_1"]
    assert limits(image) == [(1, 1), (11, None), (11, None), (3, 3)]
    assert (height.role, width.role) == ("size", "size")
    assert image.suggested_shape == [1, height.value, width.value, 3]
    assert any("only a minimum" in note for note in image.accepts.notes)
    assert report.outputs[0].needs == names(report.inputs)


@pytest.mark.parametrize("loss", ["on the heads", "on the logits", "without labels"])
def test_training_graph_still_gives_the_heads(tmp_path, loss):
    report = read_model(graphs.proposal_training(tmp_path / "model.pb", loss))
    assert names(report.inputs) == ["input_image", "image_height", "image_width"]
    assert names(report.outputs) == report.interface.freeze_outputs == ["Squeeze", "Squeeze_1"]
    assert codes(report) == ["not-frozen"]
    assert report.conversion is None
    assert report.parameters == 280 + 1456 + 4640 + 66 + 132  # no Adam slots
    parts = {node.part for node in report.graphs[0].nodes}
    assert parts >= {"model", "loss", "gradients", "optimizer", "savers", "initializers", "summaries"}


def test_names_and_order_of_nodes_do_not_matter(tmp_path):
    renamed = graphs.anonymized(graphs.proposal_training(tmp_path / "model.pb"), tmp_path / "anonymous.pb")
    report = read_model(tmp_path / "anonymous.pb")
    assert set(names(report.outputs)) == {renamed["Squeeze"], renamed["Squeeze_1"]}
    assert set(names(report.inputs)) == {renamed[name] for name in ("input_image", "image_height", "image_width")}


def test_labels_are_offered_but_set_aside(tmp_path):
    others = read_model(graphs.proposal_training(tmp_path / "model.pb")).interface.other_inputs
    assert names(others)[:2] == ["label", "bbox_target"]
    assert "label" in others[0].reason


def test_queue_fed_net(tmp_path):
    report = read_model(graphs.embedding_net(tmp_path / "facenet.pb"))
    inputs = by_name(report.inputs)
    assert set(inputs) == {"input", "phase_train"}
    assert inputs["input"].suggested_shape == [1, 160, 160, 3]
    assert (inputs["phase_train"].role, inputs["phase_train"].value) == ("switch", False)
    assert names(report.outputs) == ["embeddings"]
    assert "label_batch" in names(report.interface.other_outputs)
    assert "batch_size" in names(report.interface.other_inputs)


@pytest.mark.parametrize(
    ("options", "height", "width"),
    [
        ({}, (25, 28), (25, 28)),
        ({"static_flatten": False}, (25, 28), (25, 28)),
        ({"padding": "VALID", "positions": 25}, (26, 29), (26, 29)),
        ({"positions": 35}, (17, 20), (25, 28)),
    ],
)
def test_sizes_that_fit_a_flatten(tmp_path, options, height, width):
    inputs = by_name(read_model(graphs.flatten_classifier(tmp_path / "net.pb", **options)).inputs)
    assert limits(inputs["x"])[1:] == [height, width, (1, 1)]
    assert [dimension.set_by for dimension in inputs["x"].accepts.dimensions[1:]] == [
        "flatten",
        "flatten",
        "conv1/Conv2D",
    ]
    assert inputs["x"].suggested_shape == [1, min(height[1], 28), 28, 1]
    assert inputs["x"].accepts.trials <= MOST_TRIALS
    assert (inputs["keep_prob"].role, inputs["keep_prob"].value) == ("switch", 1.0)


def test_skip_connections_need_multiples(tmp_path):
    height = read_model(graphs.u_net(tmp_path / "unet.pb")).inputs[0].accepts.dimensions[1]
    assert (height.min, height.max, height.step) == (8, None, 8)


def test_dropout_rate_is_pinned_to_zero_and_a_testing_switch_to_true(tmp_path):
    with graphs.new_graph() as graph:
        x = graphs.dense(v1.placeholder(tf.float32, [None, 4], "x"), "fc", 4, 4)
        dropped = tf.nn.dropout(x, v1.placeholder(tf.float32, [], "p"))
        v1.cond(v1.placeholder(tf.bool, [], "flag"), lambda: dropped, lambda: tf.nn.dropout(dropped, 0.5))
    inputs = by_name(read_model(graphs.save(graph, tmp_path / "net.pb")).inputs)
    assert (inputs["p"].value, inputs["flag"].value) == (0.0, True)


def test_each_output_names_the_inputs_it_needs(tmp_path):
    with graphs.new_graph() as graph:
        a, b = (graphs.dense(v1.placeholder(tf.float32, [1, 4], name), f"fc_{name}", 4, 4) for name in "ab")
        tf.tanh(a, "only_a")
        tf.add(a, b, "both")
    report = read_model(graphs.save(graph, tmp_path / "net.pb"))
    assert {port.name: port.needs for port in report.outputs} == {"only_a": ["a"], "both": ["a", "b"]}


def test_evaluation_tower_wins_over_the_queue_fed_one(tmp_path):
    def network(x):
        with v1.variable_scope("net", reuse=v1.AUTO_REUSE):
            return graphs.dense(tf.nn.relu(graphs.dense(x, "fc1", 4, 8, True)), "fc2", 8, 3, True)

    with graphs.new_graph() as graph:
        features, labels = tf.queue.FIFOQueue(9, [tf.float32, tf.int32], [[4], []]).dequeue_many(8)
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, network(features)))
        v1.train.MomentumOptimizer(0.1, 0.9).minimize(loss)
        tf.nn.softmax(network(v1.placeholder(tf.float32, [None, 4], "x")), name="prediction")
    report = read_model(graphs.save(graph, tmp_path / "net.pb"))
    assert (names(report.inputs), names(report.outputs)) == (["x"], ["prediction"])


def test_frozen_graph_that_kept_its_accuracy(tmp_path):
    with graphs.new_graph() as graph:
        scores = tf.nn.softmax(graphs.dense(v1.placeholder(tf.float32, [None, 4], "x"), "fc", 4, 3), name="scores")
        hits = tf.equal(tf.argmax(scores, 1), tf.argmax(v1.placeholder(tf.float32, [None, 3], "y_"), 1))
        tf.reduce_mean(tf.cast(hits, tf.float32), name="accuracy")
    report = read_model(graphs.save(graph, tmp_path / "net.pb"))
    assert names(report.inputs) == ["x"]
    assert names(report.outputs) == ["scores"]
    assert "accuracy" in names(report.interface.other_outputs)


def test_detector_offers_its_cut(tmp_path):
    report = read_model(graphs.detector(tmp_path / "ssd.pb"))
    assert names(report.outputs) == ["detection_boxes", "detection_scores"]
    assert report.interface.cut.inputs == ["normalized"]
    assert report.interface.cut.outputs == ["raw_boxes", "raw_scores"]


def test_settings_win(tmp_path):
    path = graphs.detector(tmp_path / "ssd.pb")
    stated = ModelSettings({"normalized:0": [1, 32, 32, 3]}, ["raw_scores"])
    report = read_model(path, Settings(models={"ssd.pb": stated}))
    assert (names(report.inputs), names(report.outputs)) == (["normalized"], ["raw_scores"])
    assert report.macs == 15 * 15 * 8 * 27 + 15 * 15 * 8
    with pytest.raises(ModelError, match="Did you mean 'raw_scores'"):
        read_model(path, Settings(models={"ssd.pb": ModelSettings(outputs=["raw_score"])}))


def test_stated_shape_drives_downstream_shapes_or_is_refused(tmp_path):
    path = graphs.proposal_net(tmp_path / "pnet.pb")
    record = json.loads(run("show", path, "--json", "--input-shape", "input_image=1,12,14,3").stdout)
    assert [port.get("value") for port in record["inputs"]] == [None, 12, 14]
    assert (record["outputs"][0]["shape"], record["outputs"][0]["assumed_shape"]) == ([None, None, 2], [1, 2, 2])
    too_small = Settings(models={"pnet.pb": ModelSettings({"input_image": [1, 4, 4, 3]})})
    assert "input-shape-refused" in codes(read_model(path, too_small))


@needs_corpus
def test_corpus_answers_agree_with_the_authors(corpus_site):
    records = records_of(corpus_site)
    wrong = []
    for source, expected in json.loads((CORPUS / "graph-io.json").read_text()).items():
        record = records[source.removesuffix("/saved_model.pb")]
        graph = record["graphs"][0]

        def through_copies(name, graph=graph):
            node = next(node for node in graph["nodes"] if node["name"] == name)
            is_copy = node["op"] in ("Identity", "Transpose")
            return {name, graph["tensors"][node["inputs"][0]]["name"]} if is_copy else {name}

        found = [through_copies(port["name"]) for port in record["outputs"]]
        outputs_agree = len(found) == len(expected["outputs"]) and set(expected["outputs"]) <= set().union(*found)
        if not outputs_agree or {port["name"] for port in record["inputs"]} != set(expected["inputs"]):
            wrong.append(source)
    assert wrong == []


@needs_corpus
def test_corpus_suggestions_are_concrete_and_pass_shape_inference(corpus_site):
    for source, record in records_of(corpus_site).items():
        if record["format"] == "tflite" or source.startswith("not-models"):
            continue
        shapes = {port["name"]: port.get("suggested_shape", port["shape"]) for port in record["inputs"]}
        assert all(shape is not None and None not in shape for shape in shapes.values()), source
        with tf.Graph().as_default():
            feeds = {
                port["name"]: v1.placeholder(port["dtype"], shapes[port["name"]], name=f"fed_{number}")
                for number, port in enumerate(record["inputs"])
            }
            outputs = [port["name"] + ":0" * (":" not in port["name"]) for port in record["outputs"]]
            results = tf.import_graph_def(load_graph(CORPUS / source), feeds, outputs)
        for port, result in zip(record["outputs"], results, strict=True):
            assert result.shape.is_compatible_with(port.get("assumed_shape", port["shape"])), source
            assert not result.shape.is_fully_defined() or np.prod(result.shape) > 0


def test_frozen_scalar_result_is_no_loss(tmp_path):
    with graphs.new_graph() as graph:
        x, reference = (v1.placeholder(tf.float32, [1, 4], name) for name in ("x", "reference"))
        tf.reduce_sum(tf.square(graphs.dense(x, "fc", 4, 4) - reference), name="distance")
    report = read_model(graphs.save(graph, tmp_path / "net.pb"))
    assert (names(report.inputs), names(report.outputs)) == (["x", "reference"], ["distance"])


def test_sample_file_in_a_constant_is_the_input(tmp_path):
    with graphs.new_graph() as graph:
        image = tf.io.decode_jpeg(tf.constant("a JPEG", name="contents"), 3)
        graphs.conv(tf.cast(image, tf.float32)[None], "conv", 3, 3, 8)
    assert names(read_model(graphs.save(graph, tmp_path / "net.pb")).inputs) == ["contents"]


def test_reshape_to_one_example_fixes_the_batch(tmp_path):
    with graphs.new_graph() as graph:
        x = graphs.conv(v1.placeholder(tf.float32, name="x"), "conv", 5, 3, 8)
        graphs.dense(tf.reshape(x, [1, 6 * 6 * 8]), "fc", 6 * 6 * 8, 10)
    assert limits(read_model(graphs.save(graph, tmp_path / "net.pb")).inputs[0]) == [(1, 1), (10, 10), (10, 10), (3, 3)]


def test_training_graph_with_batch_statistics_and_moving_averages(tmp_path):
    with graphs.new_graph() as graph:
        training = v1.placeholder(tf.bool, name="is_training")
        hidden = graphs.dense(v1.placeholder(tf.float32, [None, 4], "x"), "fc1", 4, 8, True)
        moments = tf.nn.moments(hidden, 0)  # has a StopGradient, which is no gradient
        averages = tf.train.ExponentialMovingAverage(0.9)

        def updated():
            with tf.control_dependencies([averages.apply(moments)]):
                return tf.identity_n(moments)

        mean, variance = v1.cond(training, updated, lambda: [averages.average(moment) for moment in moments])
        logits = graphs.dense(tf.nn.batch_normalization(hidden, mean, variance, None, None, 1e-3), "fc2", 8, 3, True)
        v1.train.AdamOptimizer().minimize(
            v1.losses.sparse_softmax_cross_entropy(v1.placeholder(tf.int32, [None], "y"), logits)
        )
    report = read_model(graphs.save(graph, tmp_path / "net.pb"))
    assert {port.name: port.value for port in report.inputs} == {"x": None, "is_training": False}
    assert names(report.outputs) == ["fc2/add"]


@needs_corpus
def test_prediction_behind_a_crf_loss(corpus_site):
    record = records_of(corpus_site)["graphs/tfnet_lstm_crf_ner.meta"]
    assert [port["name"] for port in record["outputs"]] == ["proj/Reshape_1", "transitions"]
    assert {port["name"] for port in record["inputs"]} == {
        "word_ids",
        "sequence_lengths",
        "char_ids",
        "word_lengths",
        "dropout",
    }


@pytest.mark.parametrize(
    "ending",
    [lambda x, y: tf.add(x, y, "result"), lambda x, y: tf.nn.l2_normalize(y, 1, name="result")],
    ids=["residual", "normalized"],
)
def test_head_that_ends_in_arithmetic(tmp_path, ending):
    with graphs.new_graph() as graph:
        x, target = (v1.placeholder(tf.float32, [None, 4], name) for name in ("x", "target"))
        result = ending(x, graphs.dense(x, "fc", 4, 4, True))
        v1.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_mean(tf.abs(result - target)))
    report = read_model(graphs.save(graph, tmp_path / "net.pb"))
    assert (names(report.inputs), names(report.outputs)) == (["x"], ["result"])
