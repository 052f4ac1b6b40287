"""Reading TensorFlow's graphs."""

import shutil

import numpy as np
import pytest
import tensorflow as tf

from reportgen import ModelError, read_model
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.closeness import assert_close
from tests.running import load_graph
from tests.support import FROZEN, codes, corpus_files


def tensors(report):
    return {tensor.name: tensor for tensor in report.graphs[0].tensors}


def text_graph(tmp_path, text):
    (tmp_path / "graph.pbtxt").write_text(text)
    return read_model(tmp_path / "graph.pbtxt")


PLACEHOLDER = """node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape { dim { size: 1 } dim { size: 4 } } } } }"""


FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'


def check_types_and_shapes(path):
    ours = tensors(read_model(path))
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(load_graph(path), name="")
    for operation in graph.get_operations():
        for output in operation.outputs:
            tensor = ours[output.name.removesuffix(":0")]
            if tensor.kind == "variable" and output.dtype == tf.resource:
                continue  # described by the value that it holds, not as a handle
            assert tensor.dtype == output.dtype.base_dtype.name
            assert tf.TensorShape(tensor.shape).is_subtype_of(output.shape), output.name


@pytest.mark.parametrize("name", [*graphs.FROZEN_KINDS, "proposal_training", "tagger_training"])
def test_types_and_shapes_equal_tensorflows(tmp_path, name):
    check_types_and_shapes(getattr(graphs, name)(tmp_path / ("net.meta" if name == "tagger_training" else "net.pb")))


@pytest.mark.parametrize(
    "path", corpus_files("graphs/*.pb", "graphs/tzolov_pnet.pbtxt", "graphs/tfnet_lstm_crf_ner.meta")
)
def test_corpus_types_and_shapes_equal_tensorflows(path):
    check_types_and_shapes(path)


def test_text_and_binary_give_the_same_graph_under_any_name(tmp_path):
    (tmp_path / "text.pb").write_text(str(load_graph(FROZEN)))
    shutil.copyfile(FROZEN, tmp_path / "binary.pbtxt")
    assert read_model(tmp_path / "text.pb").graphs == read_model(tmp_path / "binary.pbtxt").graphs


def test_unknown_op_keeps_the_shapes_around_it(tmp_path):
    report = text_graph(
        tmp_path,
        f"""{PLACEHOLDER} node {{ name: "a" op: "Relu" input: "x" {FLOAT} }}
        node {{ name: "b" op: "GatherTree" input: "a" }} node {{ name: "c" op: "Tanh" input: "b:1" {FLOAT} }}""",
    )
    assert codes(report) == ["unknown-op"]
    assert (tensors(report)["a"].shape, tensors(report)["b:1"].dtype) == ([1, 4], "float32")
    assert [port.name for port in report.outputs] == ["c"]
    assert report.conversion.obstacles[0].stops_converter


def test_dangling_input_is_named(tmp_path):
    report = text_graph(tmp_path, f'{PLACEHOLDER} node {{ name: "y" op: "Mul" input: "x" input: "gone" {FLOAT} }}')
    assert codes(report) == ["dangling-input"]
    assert "gone" in report.findings[0].message
    assert report.parameters is None


def test_syntax_error_names_its_line(tmp_path):
    with pytest.raises(ModelError, match=r"graph\.pbtxt: .*syntax error on line 3"):
        text_graph(tmp_path, PLACEHOLDER + '\nnode { name: "y" op: ')


def test_empty_shape_is_unknown_in_old_graphs_and_scalar_in_new(tmp_path):
    empty = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "shape" value { shape {} } } }'
    assert tensors(text_graph(tmp_path, empty))["x"].shape is None
    assert tensors(text_graph(tmp_path, empty + " versions { producer: 22 }"))["x"].shape == []


def test_filled_constant_is_counted_not_expanded(tmp_path):
    report = text_graph(
        tmp_path,
        f"""{PLACEHOLDER} node {{ name: "y" op: "MatMul" input: "x" input: "w" {FLOAT} }}
        node {{ name: "w" op: "Const" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} attr {{ key: "value" value {{ tensor {{
          dtype: DT_FLOAT tensor_shape {{ dim {{ size: 4 }} dim {{ size: 10000000000 }} }} float_val: [2, 0] }} }} }} }}""",
    )
    weights = tensors(report)["w"].weights
    assert (report.parameters, weights.stored_bytes, weights.max, weights.zero_share) == (4 * 10**10, 8, 2, 1)


def test_fake_quant_parameters_are_those_that_tensorflow_applies(tmp_path):
    with graphs.new_graph() as graph:
        x = v1.placeholder(tf.float32, [1, 4], "x")
        limited = tf.quantization.fake_quant_with_min_max_vars(x, -0.3, 2.0, name="fake")
        tf.quantization.dequantize(*tf.quantization.quantize(limited, -1.0, 3.0, tf.quint8, name="packed"))
    report = read_model(graphs.save(graph, tmp_path / "net.pb"))
    quantization = tensors(report)["fake"].quantization
    values = np.linspace(-1, 3, 50, dtype=np.float32)
    levels = np.clip(np.round(values / quantization.scale[0]) + quantization.zero_point[0], 0, 255)
    expected = tf.quantization.fake_quant_with_min_max_vars(values, -0.3, 2.0)
    assert_close(quantization.scale[0] * (levels - quantization.zero_point[0]), expected, atol=1e-6)
    assert (tensors(report)["packed"].quantization.min, tensors(report)["packed"].quantization.max) == ([-1], [3])
    assert report.quantization.verdict == "fake-quantized"


def test_listed_and_packed_values_are_the_same_weights(tmp_path):
    with graphs.new_graph() as graph:
        graphs.dense(v1.placeholder(tf.float32, [1, 300], "x"), "fc", 300, 300)
    packed = read_model(graphs.save(graph, tmp_path / "packed.pb"))
    graph_def = graph.as_graph_def()
    for tensor in (node.attr["value"].tensor for node in graph_def.node if node.op == "Const"):
        tensor.float_val.extend(tf.make_ndarray(tensor).ravel())
        tensor.ClearField("tensor_content")
    (tmp_path / "listed.pb").write_bytes(graph_def.SerializeToString())
    assert read_model(tmp_path / "listed.pb").graphs == packed.graphs
