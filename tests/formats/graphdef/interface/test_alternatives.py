"""Each alternative is whole, and one flag chooses it."""

import json

import pytest
import tensorflow as tf

from reportgen import ModelError, read_model
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.formats.graphdef.interface import supervised, unsupervised
from tests.formats.graphdef.interface.parts import feed, mlp
from tests.formats.graphdef.interface.reading import ends_of, names, read_stating, report_of, written
from tests.support import run


def wrapped_network():
    samples = tf.audio.decode_wav(feed(dtype=tf.string, name="wav"), 1, 64, name="samples").audio
    picture = tf.sigmoid(tf.nn.conv2d(tf.reshape(samples, [1, 8, 8, 1]), tf.ones([3, 3, 1, 3]), 1, "SAME"), "picture")
    tf.cast(tf.squeeze(picture * 255)[:, ::-1], tf.uint8, "output")


@pytest.mark.parametrize(
    "build",
    [wrapped_network, supervised.detector_with_suppression, supervised.estimator, unsupervised.recurrent_policy],
)
def test_each_alternative_gives_what_it_promises(tmp_path, build):
    path, _ = written(build, tmp_path)
    best = read_model(path)
    assert 0 < len(best.interface.alternatives) <= 5
    for other in best.interface.alternatives:
        chosen = read_stating(path, alternative=other.number)
        assert ends_of(chosen) == (other.inputs, other.outputs)
        assert (chosen.interface.basis, chosen.interface.confidence) == ("settings", None)
        way_back = chosen.interface.alternatives[0]
        assert (way_back.number, way_back.inputs, way_back.outputs) == (0, *ends_of(best))


def test_the_cut_inside_decoding_is_one_flag_away(tmp_path):
    path, _ = written(wrapped_network, tmp_path)
    (cut,) = (other for other in read_model(path).interface.alternatives if other.kind == "cut")
    record = json.loads(run("show", path, "--json", *cut.flags).stdout)
    assert [port["name"] for port in record["inputs"] + record["outputs"]] == ["samples", "picture"]


def test_the_logits_come_first_after_the_probabilities(tmp_path):
    interface = report_of(lambda: tf.nn.softmax(mlp(feed(None, 8), 3, "net")), tmp_path).interface
    assert [(other.kind, other.outputs) for other in interface.alternatives] == [("earlier", ["net/2/BiasAdd"])]
    assert "logits" in interface.alternatives[0].title
    assert names(interface.other_outputs) == ["net/2/BiasAdd"]


def test_further_signatures_are_alternatives(tmp_path):
    with graphs.new_graph(), v1.Session() as session:
        x = feed(None, 2)
        outputs = {"serving_default": tf.tanh(x), "other": tf.exp(x)}
        signatures = {key: v1.saved_model.predict_signature_def({"x": x}, {"y": y}) for key, y in outputs.items()}
        builder = v1.saved_model.Builder(str(tmp_path / "saved"))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
        builder.save()
    report = read_stating(tmp_path / "saved", alternative=1)
    assert [(port.name, port.key) for port in report.outputs] == [("Exp", "y")]


@pytest.mark.parametrize(
    ("stated", "message"),
    [({"alternative": 9}, "they go up to 3"), ({"alternative": 1, "outputs": ["picture"]}, "Keep one of the two")],
)
def test_an_alternative_that_cannot_be_had(tmp_path, stated, message):
    with pytest.raises(ModelError, match=message):
        report_of(wrapped_network, tmp_path, **stated)
