"""SavedModels, and graphs that call functions."""

import shutil

import tensorflow as tf

from reportgen import read_model
from tests.builders import graphs
from tests.running import run_graph
from tests.support import needs_corpus, records_of


def test_saved_model_counts_what_its_signature_reaches(tmp_path, monkeypatch):
    network = graphs.Network()
    tf.saved_model.save(network, tmp_path / "net", network.serve)
    report = read_model(tmp_path / "net")
    assert (report.source, report.format) == ("net", "saved_model")
    assert (report.op_counts["Conv2D"], report.parameters, report.macs) == (1, 90, 8 * 8 * 90)
    assert [(port.key, port.working_shape) for port in (*report.inputs, *report.outputs)] == [
        ("image", [1, 8, 8, 2]),
        ("features", [1, 8, 8, 5]),
    ]
    assert report.bytes == sum(
        path.stat().st_size for path in (tmp_path / "net").rglob("*.*") if "fingerprint" not in path.name
    )
    monkeypatch.chdir(tmp_path / "net")
    assert run_graph(tmp_path / "net", report)["features"].shape == (1, 8, 8, 5)
    assert read_model(shutil.copyfile("saved_model.pb", tmp_path / "renamed.pb")).format == "saved_model"


def test_graph_that_is_a_single_call(tmp_path):
    inner = tf.function(lambda x: tf.nn.conv2d(x, tf.ones([3, 3, 2, 5]) * 2, 1, "VALID"))
    outer = tf.function(lambda x: inner(x)).get_concrete_function(tf.TensorSpec([1, None, None, 2]))
    report = read_model(graphs.save(outer.graph, tmp_path / "call.pb"))
    assert report.op_counts["Conv2D"] == 1
    assert report.inputs[0].suggested_shape == [1, 224, 224, 2]
    assert (report.outputs[0].assumed_shape, report.macs) == ([1, 222, 222, 5], 222 * 222 * 90)


@needs_corpus
def test_corpus_saved_model_matches_its_tflite(corpus_site):
    records = records_of(corpus_site)
    saved = records["graphs/mlperf_kws_ref_model"]
    assert saved["op_counts"]["Conv2D"] == 5
    assert saved["macs"] == records["tflite/mlperf_kws_ref_model.tflite"]["macs"]
    assert "dangling-input" in [
        finding["code"] for finding in records["not-models/supby_opencv_face_detector.pbtxt"]["findings"]
    ]


def test_saved_model_costs_what_its_conversion_does(tmp_path):
    network = graphs.Network()
    tf.saved_model.save(network, tmp_path / "net", network.serve)
    (tmp_path / "net.tflite").write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(tmp_path / "net")).convert())
    assert read_model(tmp_path / "net").macs == read_model(tmp_path / "net.tflite").macs == 8 * 8 * 90
