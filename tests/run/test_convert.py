"""`reportgen convert`: its files, exit codes and words."""

import json
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import reportgen
from reportgen import ModelError, ModelSettings, Settings, UsageError, read_model
from reportgen.cli.main import main
from reportgen.core.ops import DETECTION_OP
from reportgen.core.record.verification import Verification
from reportgen.formats.graphdef.convert.steps import converter as converter_steps
from reportgen.render.converted import converted_lines
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.converting import convert_here, converts_equal
from tests.support import FLOAT, FROZEN, contents, run


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def net(folder, before=lambda x: x, after=lambda y: y, dtype=tf.float32, shape=(None, 64)):
    with graphs.new_graph() as graph:
        hidden = tf.nn.relu(graphs.dense(before(v1.placeholder(dtype, shape, "x")), "fc", 64, 64))
        tf.identity(after(tf.identity(graphs.dense(hidden, "out", 64, 5), "logits")), "y")
    return graphs.save(graph, folder / "net.pb")


def checkpoint(folder):
    with graphs.new_graph(), v1.Session() as session:
        x = v1.nn.dropout(v1.placeholder(tf.float32, [None, 4], "x"), keep_prob=v1.placeholder(tf.float32, name="keep"))
        tf.nn.softmax(graphs.dense(x, "fc", 4, 2, True), name="scores")
        session.run(v1.global_variables_initializer())
        return Path(v1.train.Saver().save(session, str(folder / "net.ckpt")))


def samples(folder, *shape):
    np.save(folder / "samples.npy", np.random.default_rng(0).uniform(-1, 1, shape).astype("f"))
    return folder / "samples.npy"


def test_checkpoint_by_its_prefix(tmp_path):
    (tmp_path / "net.ckpt.tflite").write_bytes(b"older")
    text = run("convert", checkpoint(tmp_path), "--force").stdout
    assert text.startswith("Wrote net.ckpt.tflite (")
    for expected in ("It gives the answers of its source.", "Pinned: keep = 1.0.", "scores", "Flex ops\n  None."):
        assert expected in text
    assert read_model("net.ckpt.tflite").op_counts == {"FULLY_CONNECTED": 1, "SOFTMAX": 1}


def test_flex_is_unchecked_and_the_named_cut_avoids_it(tmp_path):
    def decode(wav):
        return tf.reshape(tf.audio.decode_wav(wav, 1, 64, name="samples").audio, [1, 64])

    path = net(tmp_path, decode, lambda y: tf.math.cumprod(y, 1), tf.string, [])
    result = json.loads(run("convert", path, "--output-node=y", "--json").stdout)
    assert (result["verdict"], result["flex_ops"]) == ("unchecked", ["Cumprod", "DecodeWav"])
    assert result["cut"] == {"inputs": {"samples": [64, 1]}, "outputs": ["logits"]}
    assert converts_equal(path, tmp_path, **result["cut"])[0].flex_ops == []


def test_python_function_quantizes_on_samples(tmp_path):
    path = net(tmp_path)
    converted = reportgen.convert(path, "small.tflite", quantize="int8", data=samples(tmp_path, 20, 64))
    assert (converted.verdict, converted.verification.samples) == ("equal", 20)
    assert [port.dtype for port in converted.inputs + converted.outputs] == ["int8", "int8"]
    assert read_model("small.tflite").quantization.verdict == "full int8"


@pytest.mark.parametrize(("quantize", "verdict"), [("dynamic", "dynamic-range"), ("float16", "float16")])
def test_quantizing_weights(tmp_path, quantize, verdict):
    assert converts_equal(net(tmp_path), tmp_path, quantize)[1].quantization.verdict == verdict


def test_int8_of_a_saved_model(tmp_path):
    network = graphs.Network()
    tf.saved_model.save(network, tmp_path / "net", network.serve)
    converted, _ = converts_equal(tmp_path / "net", tmp_path, "int8", data=samples(tmp_path, 8, 8, 8, 2))
    assert [(port.key, port.dtype) for port in converted.inputs] == [("image", "int8")]


def test_graph_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "release.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(net(tmp_path), "inner.pb")
    converts_equal(tmp_path / "release.zip/inner.pb", tmp_path)
    with pytest.raises(UsageError, match="one of the inputs"):
        reportgen.convert("release.zip/inner.pb", "release.zip", force=True)


def test_samples_settle_an_open_shape(tmp_path):
    converted, _ = converts_equal(graphs.u_net(tmp_path / "net.pb"), tmp_path, data=samples(tmp_path, 3, 16, 24, 3))
    assert converted.inputs[0].shape == [1, 16, 24, 3]


def test_a_model_that_differs_exits_1(tmp_path):
    path = net(tmp_path)
    (tmp_path / "reportgen.toml").write_text('[models."net.pb"]\nmin_sqnr = 150')
    assert "It DIFFERS from its source." in run("convert", path, "--quantize", "dynamic", code=1).stdout


def test_a_wrong_step_is_caught(tmp_path, monkeypatch):
    def convert_another(converter, *_):
        return tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(str(other), ["x"], ["y"]).convert()

    (tmp_path / "other").mkdir()
    other = net(tmp_path / "other", after=lambda y: y * 1.01)
    monkeypatch.setattr(converter_steps, "run_converter", convert_another)
    converted, _ = convert_here(net(tmp_path), tmp_path)
    assert converted.verdict == "differs"
    assert "under 60 dB" in "\n".join(converted_lines(converted))


def test_a_difference_that_order_may_explain_is_not_passed_as_unchecked(tmp_path, monkeypatch):
    monkeypatch.setattr(Verification, "is_in_doubt", True)
    converted, _ = convert_here(net(tmp_path), tmp_path, "dynamic", min_sqnr=150)
    assert converted.verdict == "differs" and converted.verification.outputs[0].sqnr_db < 150
    assert "only in the order" in converted.reason


def test_failure_names_the_node_and_a_way_around(tmp_path):
    path = net(tmp_path, after=lambda y: tf.math.digamma(y, "odd"))
    before = contents(tmp_path)
    error = run("convert", path, "--output-node=y", code=1).stderr
    assert "net.pb: The converter stops at the node odd (Digamma)" in error
    assert shlex.split(error.partition("try: ")[2])[-1] == "--output-node=logits"
    assert contents(tmp_path) == before


def test_a_graph_that_touches_files_is_not_run(tmp_path):
    (own := tmp_path / "numbers.txt").write_text("1")

    def after(y):
        return y + tf.strings.to_number(tf.io.read_file(str(own), "reader"))

    with pytest.raises(ModelError, match=r"'reader' \(ReadFile\) reads a file"):
        convert_here(net(tmp_path, after=after), tmp_path, outputs=["y"])


def test_a_graph_that_calls_python_is_not_run(tmp_path):
    path = net(tmp_path, after=lambda y: v1.py_func(np.tanh, [y], tf.float32, name="outside"))
    with pytest.raises(ModelError, match=r"(?s)'outside' \(PyFunc\) calls Python.*--output-node=logits"):
        convert_here(path, tmp_path, outputs=["y"])


def test_missing_weights_are_named(tmp_path):
    prefix = checkpoint(tmp_path)
    for file in tmp_path.glob("net.ckpt.[id]*"):
        file.unlink()
    with pytest.raises(ModelError, match=r"Put the checkpoint net\.ckpt beside"):
        convert_here(Path(f"{prefix}.meta"), tmp_path)
    with pytest.raises(ModelError, match=r"holds no values.*\.meta"):
        convert_here(graphs.proposal_training(tmp_path / "net.pbtxt"), tmp_path)


def test_it_stops_at_its_time_limit(tmp_path):
    with pytest.raises(ModelError, match="was stopped"):
        reportgen.convert(FROZEN, settings=Settings(timeout=0.01))
    assert contents(tmp_path) == {}


def test_no_file_is_replaced_without_force_and_no_input_with_it(tmp_path, capsys):
    prefix, data = checkpoint(tmp_path), samples(tmp_path, 2, 4)
    (tmp_path / "net.ckpt.tflite").write_bytes(b"released")
    (config := tmp_path / "reportgen.toml").write_text("")
    (tmp_path / "link").symlink_to(f"{prefix}.meta")
    before = contents(tmp_path)
    assert main(["convert", str(prefix)]) == 2
    assert "net.ckpt.tflite exists" in capsys.readouterr().err
    for own in (*tmp_path.glob("net.ckpt.[imd]*"), data, config, tmp_path / "link"):
        assert main(["convert", str(prefix), "-o", str(own), "--data", str(data), "--force"]) == 2
        assert "is one of the inputs" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_wrong_calls_are_refused_before_any_work(tmp_path):
    path = Path(shutil.copy(FROZEN, tmp_path))
    for arguments, message in (
        ({"graph": FLOAT}, "nothing to convert"),
        ({"graph": path, "quantize": "int8"}, "--data"),
        ({"graph": path, "quantize": "int4"}, "dynamic, float16, int8"),
        ({"graph": path, "output": tmp_path, "force": True}, "is a folder"),
    ):
        with pytest.raises(UsageError, match=message):
            reportgen.convert(**arguments)
    with pytest.raises(UsageError, match=r"has shape \[3, 7\]"):
        convert_here(net(tmp_path), tmp_path, data=samples(tmp_path, 3, 7))


def test_the_pages_command_carries_the_settings(tmp_path):
    settings = Settings(models={"net.pb": ModelSettings(inputs={"x": [2, 64]}, outputs=["logits"])})
    command = read_model(net(tmp_path), settings).conversion.convert_command
    assert command == "reportgen convert net.pb --input-shape=x=2,64 --output-node=logits"


def test_samples_are_found_from_the_current_folder(tmp_path):
    (tmp_path / "models").mkdir()
    data = Path(samples(tmp_path, 20, 64).name)
    assert converts_equal(net(tmp_path / "models"), tmp_path, "int8", data=data)[0].verification.samples == 20


def test_a_detector_gives_all_four_results_of_its_detection_op(tmp_path):
    with graphs.new_graph() as graph:
        x = v1.placeholder(tf.float32, [1, 8], "x")
        tf.reshape(graphs.dense(x, "box", 8, 24), [1, 6, 4], "boxes")
        tf.reshape(graphs.dense(x, "class", 8, 18), [1, 6, 3], "scores")
        tf.constant(0.5, shape=[6, 4], name="anchors")
    whole = {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": 2}
    real = ("nms_score_threshold", "nms_iou_threshold", "y_scale", "x_scale", "h_scale", "w_scale")
    attributes = {name: {"i": value} for name, value in whole.items()} | {name: {"f": 0.5} for name in real}
    attributes["_output_types"] = {"list": {"type": [tf.float32.as_datatype_enum] * 4}}
    graph_def = graph.as_graph_def()
    graph_def.node.add(name="found", op=DETECTION_OP, input=["boxes", "scores", "anchors"], attr=attributes)
    (tmp_path / "ssd.pb").write_bytes(graph_def.SerializeToString())
    converted, _ = converts_equal(tmp_path / "ssd.pb", tmp_path)
    assert [port.name for port in converted.outputs] == ["found", "found:1", "found:2", "found:3"]


@pytest.mark.parametrize(("pixels", "verdict"), [(1, "equal"), (640, "differs")])
def test_scores_that_are_rounded_away_beside_boxes_differ(tmp_path, pixels, verdict):
    def joined(logits):
        return tf.concat([tf.tile(logits, [1, 4]) * pixels, tf.sigmoid(logits)], 1)

    path, data = net(tmp_path, after=joined), samples(tmp_path, 20, 64)
    converted, _ = convert_here(path, tmp_path, "int8", data=data, outputs=["y"])
    assert converted.verdict == verdict
    reasons = [suspect.reason for suspect in converted.verification.suspects]
    assert any("range of a joined output" in reason for reason in reasons) == (verdict == "differs")


def test_checkpoint_in_a_folder_whose_name_is_a_pattern(tmp_path):
    checkpoint(tmp_path / "run")
    converts_equal((tmp_path / "run").rename(tmp_path / "run[1]") / "net.ckpt", tmp_path)
