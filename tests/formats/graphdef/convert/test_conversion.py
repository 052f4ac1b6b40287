"""The conversion that a graph's page offers is run, and held against the graph itself."""

import shlex
import shutil
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from reportgen import ModelSettings, Settings, read_model
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.closeness import assert_close
from tests.running import example_feeds, run_graph, run_tflite
from tests.support import FROZEN, run

SIGNS_OF = {"quantized-ops": "qint32", "control-flow": "Control Flow V1|while/", "custom-ops": "not registered|Op type"}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check_conversion(path, settings=None):
    report = read_model(path, settings)
    obstacles = report.conversion.obstacles
    if stops := [obstacle for obstacle in obstacles if obstacle.stops_converter]:
        with pytest.raises(Exception, match=SIGNS_OF[stops[0].kind]):
            exec(report.conversion.python, {})
        return report
    exec(report.conversion.python, {})
    converted = path.with_suffix(".tflite")
    special = {op.op.removeprefix("Flex") for op in read_model(converted).deployment.special_ops}
    assert special == {op for obstacle in obstacles if obstacle.kind.endswith("-ops") for op in obstacle.ops}
    feeds = example_feeds(report)
    expected = run_graph(path, report, feeds)
    if not special:  # LiteRT has no Flex delegate
        results = run_tflite(converted, [feeds[port.name] for port in report.inputs if port.value is None])
        for result, wanted in zip(results, expected, strict=True):
            assert_close(result, wanted, rtol=1e-3, atol=1e-3)
    return report


@pytest.mark.parametrize("name", graphs.FROZEN_KINDS)
def test_fixture_scripts(tmp_path, name):
    report = check_conversion(getattr(graphs, name)(tmp_path / "net.pb"))
    assert report.conversion.obstacles == []
    assert "IF" not in read_model(tmp_path / "net.tflite").op_counts


@pytest.mark.skipif(sys.platform == "win32", reason="the line is for a POSIX shell")
def test_command_line_converts_and_replaces_nothing(tmp_path):
    path = Path(shutil.copyfile(FROZEN, tmp_path / "it's a net.pb"))
    report = read_model(path)
    module = entry_points(group="console_scripts")["tflite_convert"].module
    line = f'tflite_convert() {{ {shlex.quote(sys.executable)} -m {module} "$@"; }}; {report.conversion.command}'
    subprocess.run(line, shell=True, check=True, capture_output=True)
    feeds = example_feeds(report)
    converted = run_tflite(tmp_path / "it's a net.tflite", feeds.values())
    assert_close(converted, run_graph(path, report, feeds), atol=1e-4)
    path.with_suffix(".tflite").write_bytes(b"released")
    assert subprocess.run(line, shell=True).returncode == 1
    assert path.with_suffix(".tflite").read_bytes() == b"released"


def test_scripts_replace_nothing(tmp_path):
    report = read_model(checkpoint(tmp_path))
    for script, name in (
        (report.conversion.python, "net.ckpt.tflite"),
        (report.snippets["freeze"], "net.ckpt_frozen.pb"),
    ):
        (tmp_path / name).write_bytes(b"released")
        with pytest.raises(SystemExit, match=f"{name} exists"):
            exec(script, {})
        assert (tmp_path / name).read_bytes() == b"released"


def test_show_prints_a_checkpoints_script(tmp_path):
    path = checkpoint(tmp_path)
    assert run("show", path.with_suffix(""), "--convert").stdout == read_model(path).conversion.python


def test_no_command_line_where_a_switch_must_be_pinned(tmp_path):
    assert read_model(graphs.embedding_net(tmp_path / "net.pb")).conversion.command is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_graph_saved_on_windows_converts(tmp_path, encoding):
    with graphs.new_graph() as graph:
        graphs.dense(v1.placeholder(tf.float32, [1, 4], "x"), "fc", 4, 2)
    (tmp_path / "net.pbtxt").write_text(str(graph.as_graph_def()), encoding, newline="\r\n")
    exec(read_model(tmp_path / "net.pbtxt").conversion.python, {})
    assert read_model(tmp_path / "net.tflite").op_counts == {"FULLY_CONNECTED": 1}


def test_select_op_is_named(tmp_path):
    with graphs.new_graph() as graph:
        tf.math.cumprod(graphs.dense(v1.placeholder(tf.float32, [1, 4], "x"), "fc", 4, 2), 1, reverse=True)
    report = check_conversion(graphs.save(graph, tmp_path / "net.pb"))
    assert report.conversion.obstacles[0].ops == ["Cumprod"]
    flex = read_model(tmp_path / "net.tflite").graphs[0].nodes[-1]
    assert (flex.op, flex.options["exclusive"], flex.options["reverse"]) == ("FlexCumprod", False, True)
    assert "SELECT_TF_OPS" in report.conversion.command


def test_output_inside_a_loop_stops_the_converter(tmp_path):
    with graphs.new_graph() as graph:
        x = v1.placeholder(tf.float32, [1, 4], "x")
        v1.while_loop(lambda step, _: step < 3, lambda step, y: (step + 1, tf.tanh(y, "inner")), (0, x))
    settings = Settings(models={"net.pb": ModelSettings(outputs=["while/inner"])})
    report = check_conversion(graphs.save(graph, tmp_path / "net.pb"), settings)
    assert [(obstacle.kind, obstacle.stops_converter) for obstacle in report.conversion.obstacles] == [
        ("control-flow", True)
    ]


def checkpoint(folder):
    with graphs.new_graph(), v1.Session() as session:
        tf.nn.softmax(graphs.dense(v1.placeholder(tf.float32, [None, 4], "x"), "fc", 4, 2, True), name="scores")
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, str(folder / "net.ckpt"))
    return folder / "net.ckpt.meta"


def test_freezing_script(tmp_path):
    exec(read_model(checkpoint(tmp_path)).snippets["freeze"], {})
    assert [port.name for port in check_conversion(tmp_path / "net.ckpt_frozen.pb").outputs] == ["scores"]


def test_graph_with_variables_gets_no_conversion(tmp_path):
    report = read_model(graphs.proposal_training(tmp_path / "net.pbtxt"))
    assert (report.conversion, report.interface.freeze_outputs) == (None, ["Squeeze", "Squeeze_1"])


def test_whole_loop_converts(tmp_path):
    with graphs.new_graph() as graph:
        x = graphs.dense(v1.placeholder(tf.float32, [1, 4], "x"), "fc", 4, 4)
        tf.identity(v1.while_loop(lambda step, _: step < 3, lambda step, y: (step + 1, tf.tanh(y)), (0, x))[1], "y")
    [obstacle] = check_conversion(graphs.save(graph, tmp_path / "net.pb", ["y"])).conversion.obstacles
    assert (obstacle.kind, obstacle.stops_converter) == ("control-flow", False)


def test_branches_in_functions_convert(tmp_path):
    choose = tf.function(lambda x: tf.cond(x[0] > 0, lambda: x * 2, lambda: x - 1))
    graph = choose.get_concrete_function(tf.TensorSpec([4])).graph
    assert check_conversion(graphs.save(graph, tmp_path / "net.pb")).conversion.obstacles == []


def test_eight_bit_ops_stop_the_converter(tmp_path):
    with graphs.new_graph() as graph:
        x = tf.quantization.quantize(v1.placeholder(tf.float32, [1, 4], "x"), -1, 1, tf.quint8)
        w = tf.quantization.quantize(graphs.weights("w", [4, 2], False), -1, 1, tf.quint8)
        product = tf.raw_ops.QuantizedMatMul(a=x[0], b=w[0], min_a=x[1], max_a=x[2], min_b=w[1], max_b=w[2])
        tf.quantization.dequantize(*product, name="y")
    obstacle = check_conversion(graphs.save(graph, tmp_path / "net.pb")).conversion.obstacles[0]
    assert (obstacle.kind, obstacle.stops_converter) == ("quantized-ops", True)


@pytest.mark.parametrize(("low", "high"), [(0.0, 2.0**-126), (1.5, 1.5)])
def test_quantized_weights_with_an_empty_range_stay_finite(tmp_path, low, high):
    def stored(levels, low, high):
        return tf.quantization.dequantize(tf.constant(np.uint8(levels), tf.quint8), low, high, "MIN_FIRST")

    with graphs.new_graph() as graph:
        x = v1.placeholder(tf.float32, [1, 2], "x")
        tf.add(x * stored([0, 255], 0.0, 2.0), stored([0, 0], low, high), "y")
    path = graphs.save(graph, tmp_path / "net.pb")
    report = check_conversion(path)
    assert report.conversion.command is None
    assert_close(run_graph(path, report, {"x": [[3, 4]]}), [[[low, 8 + low]]], atol=1e-5)


def test_stale_stored_shapes_stop_no_script(tmp_path):
    with graphs.new_graph() as graph:
        graphs.dense(v1.placeholder(tf.float32, [1, 4], "x"), "fc", 4, 2)
    graph_def = graph.as_graph_def(add_shapes=True)
    graph_def.node[-1].attr["_output_shapes"].list.shape[0].dim[0].size = 32
    with tf.Graph().as_default(), pytest.raises(ValueError, match="_output_shapes"):
        tf.import_graph_def(graph_def)
    (tmp_path / "net.pb").write_bytes(graph_def.SerializeToString())
    assert check_conversion(tmp_path / "net.pb").outputs[0].shape == [1, 2]
