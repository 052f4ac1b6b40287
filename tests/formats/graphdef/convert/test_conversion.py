"""The conversion that a graph's page offers is run, and held against the graph itself."""

import ctypes
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf

from reportgen import ModelSettings, Settings, read_model
from reportgen.formats.graphdef.convert.obstacles import op_list
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.closeness import assert_close
from tests.running import example_feeds, run_graph, run_tflite
from tests.support import FROZEN, corpus_files, run

FIXTURES = ["proposal_net", "embedding_net", "flatten_classifier", "detector", "u_net", "from_iterator"]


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


@pytest.mark.parametrize("name", FIXTURES)
def test_fixture_scripts(tmp_path, name):
    report = check_conversion(getattr(graphs, name)(tmp_path / "net.pb"))
    assert report.conversion.obstacles == []
    assert "IF" not in read_model(tmp_path / "net.tflite").op_counts
    scope = {}
    exec(report.snippets["run"], scope)
    assert len(scope["results"]) == len(report.outputs)


@pytest.mark.parametrize("original", corpus_files("graphs/*.pb", "graphs/*.pbtxt"))
def test_corpus_scripts(tmp_path, original):
    path = Path(shutil.copyfile(original, tmp_path / original.name))
    report = read_model(path)
    if report.interface.frozen:
        check_conversion(path)
    else:
        assert report.conversion is None
        assert report.interface.freeze_outputs


def test_command_line_converts(tmp_path):
    path = Path(shutil.copyfile(FROZEN, tmp_path / "it's a net.pb"))
    report = read_model(path)
    program, *arguments = shlex.split(report.conversion.command)
    subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True, capture_output=True)
    feeds = example_feeds(report)
    converted = run_tflite(tmp_path / "it's a net.tflite", feeds.values())
    assert_close(converted, run_graph(path, report, feeds), atol=1e-4)
    assert run("show", path, "--convert").stdout == report.conversion.python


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
    assert (flex.op, flex.options) == ("FlexCumprod", {"exclusive": False, "reverse": True})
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


def test_freezing_script(tmp_path):
    with graphs.new_graph(), v1.Session() as session:
        tf.nn.softmax(graphs.dense(v1.placeholder(tf.float32, [None, 4], "x"), "fc", 4, 2, True), name="scores")
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, "./net.ckpt")
    exec(read_model("net.ckpt.meta").snippets["freeze"], {})
    assert [port.name for port in check_conversion(tmp_path / "net.ckpt_frozen.pb").outputs] == ["scores"]


@pytest.mark.skipif(sys.platform != "linux", reason="calls a C++ function by its Linux name")
def test_list_of_select_ops_is_the_converters():
    class CppString(ctypes.Structure):
        _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("spare", ctypes.c_size_t * 2))

    library = ctypes.CDLL(os.path.join(os.path.dirname(tf.__file__), "libtensorflow_cc.so.2"))
    is_allowed = library["_ZN6tflite4flex19IsAllowlistedFlexOpERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"]
    is_allowed.restype = ctypes.c_bool
    assert op_list("select_ops.txt") == {
        op for op in dir(tf.raw_ops) if is_allowed(ctypes.byref(CppString(op.encode(), len(op))))
    }
