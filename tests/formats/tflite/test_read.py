"""Reading TFLite files, against the LiteRT Interpreter and on files built for each trap."""

import zipfile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from flatbuffers import flexbuffers
from hypothesis import given
from hypothesis import strategies as st

from reportgen import ModelError, UsageError, read_model, read_models
from reportgen.core.text import float32_text
from reportgen.core.weights import summarize
from tests.builders.tflite import Builder, convolutions, fill, one_op, options, with_outside_weights
from tests.support import CORPUS, FLOAT, INT8, SAMPLES, codes, corpus_files, needs_corpus


@pytest.fixture
def read(tmp_path):
    return lambda builder: read_model(builder.save(tmp_path / "model.tflite"))


@pytest.mark.parametrize("path", [*sorted(SAMPLES.rglob("*.tflite")), *corpus_files("tflite/*lite")])
def test_every_tensor_equals_the_interpreters(path):
    report = read_model(path)
    try:
        interpreter = Interpreter(str(path))
    except ValueError:
        assert "quantized-dimension" in codes(report)
        return
    assert [port.index for port in report.inputs] == [details["index"] for details in interpreter.get_input_details()]
    assert [port.index for port in report.outputs] == [details["index"] for details in interpreter.get_output_details()]
    for number, graph in enumerate(report.graphs):
        for details in interpreter.get_tensor_details(number):
            tensor, parameters = graph.tensors[details["index"]], details["quantization_parameters"]
            assert tensor.name == details["name"]
            assert tensor.working_shape == details["shape"].tolist()
            assert [-1 if size is None else size for size in tensor.shape or []] == details["shape_signature"].tolist()
            if tensor.dtype not in ("string", "resource", "int4"):
                assert tensor.dtype == np.dtype(details["dtype"]).name
            assert (tensor.quantization.scale if tensor.quantization else []) == parameters["scales"].tolist()
            assert (tensor.quantization.zero_point if tensor.quantization else []) == parameters["zero_points"].tolist()


@pytest.mark.parametrize("cleared", ["builtinCode", "deprecatedBuiltinCode"])
def test_either_opcode_field_is_enough(read, cleared):
    builder = one_op("TANH")
    setattr(builder.model.operatorCodes[0], cleared, 0)
    assert read(builder).op_counts == {"TANH": 1}


def test_unused_opcodes_are_not_counted(read):
    builder = one_op()
    builder.model.operatorCodes.append(fill(schema.OperatorCodeT(), builtinCode=3, version=9))
    assert read(builder).op_counts == {"RELU": 1}


def test_dynamic_input(read):
    port = read(one_op(shape=[1, 1, 1, 3], shapeSignature=[1, -1, -1, 3])).inputs[0]
    assert (port.shape, port.assumed_shape) == ([1, None, None, 3], [1, 1, 1, 3])


def test_empty_shape_is_unknown_only_where_the_file_marks_ranks(read):
    builder = one_op(shape=[])
    assert read(builder).inputs[0].shape == []
    builder.graph.tensors[1].hasRank = True
    report = read(builder)
    assert (report.inputs[0].shape, report.outputs[0].shape) == (None, [])


def test_signature_keys_are_joined_by_tensor(read):
    builder = one_op()
    second = builder.op("TANH", [0], [builder.tensor("z", [1, 4])])
    report = read(builder.ends([0], [second, 1]).signature("serve", {"in": 0}, {"a": 1, "b": second}))
    assert [(port.name, port.key) for port in report.outputs] == [("z", "b"), ("y", "a")]


def test_options_and_fused_activation(read):
    node = read(convolutions(1, activation=schema.ActivationFunctionType.RELU6)).graphs[0].nodes[0]
    assert (node.activation, node.options["padding"], node.options["stride_w"]) == ("RELU6", "SAME", 1)
    assert node.roles == ["input", "filter", "bias"]


def test_custom_options_are_decoded_or_opaque(read):
    builder = one_op("Mine")
    builder.graph.operators[0].customOptions = list(flexbuffers.Dumps({"k": 3, "mode": "fast", "path": "/home/me/x"}))
    decoded = read(builder).graphs[0].nodes[0].options
    assert decoded.pop("digest")
    assert decoded == {"k": 3, "mode": "fast", "path": "<10 opaque bytes>"}
    builder.graph.operators[0].customOptions = [255] * 12
    assert read(builder).graphs[0].nodes[0].options["custom_options"] == "<12 opaque bytes>"


def test_newer_type_and_op_go_by_number(read):
    builder = one_op(type=99)
    fill(builder.model.operatorCodes[0], builtinCode=4321, deprecatedBuiltinCode=127)
    report = read(builder)
    assert (report.op_counts, report.inputs[0].dtype, report.inputs[0].bytes) == ({"BUILTIN_4321": 1}, "type_99", None)
    assert codes(report) == ["newer-schema"]


def test_operand_out_of_range_is_named(read):
    builder = one_op()
    builder.graph.operators[0].inputs = [9]
    with pytest.raises(ModelError, match=r"model\.tflite: .*op 0 \(RELU\) refers to tensor 9 of 2"):
        read(builder)


@pytest.mark.parametrize("share", [0.001, 0.3, 0.9])
def test_file_cut_short(tmp_path, share):
    (tmp_path / "cut.tflite").write_bytes(FLOAT.read_bytes()[: int(FLOAT.stat().st_size * share)])
    with pytest.raises(ModelError, match="cut short or damaged"):
        read_model(tmp_path / "cut.tflite")


def test_sparse_tensor_shows_dense_shape_and_stored_bytes(read):
    builder = one_op("ADD")
    sparse = builder.tensor("w", [8, 8], buffer=builder.buffer(bytes(12)), sparsity=schema.SparsityParametersT())
    builder.graph.operators[0].inputs.append(sparse)
    report = read(builder)
    tensor = report.graphs[0].tensors[sparse]
    assert (tensor.shape, tensor.bytes, tensor.weights.stored_bytes, codes(report)) == ([8, 8], 256, 12, [])


def test_weights_behind_the_flatbuffer(tmp_path):
    report = read_model(with_outside_weights(tmp_path / "big.tflite", 2, 16, bytes(range(16))))
    assert (report.parameters, report.graphs[0].tensors[1].kind, report.graphs[0].tensors[1].weights.max) == (
        512,
        "constant",
        15,
    )


@pytest.mark.parametrize(
    ("name", "is_read"),
    [("weights.bin", True), ("../weights.bin", False), ("link.bin", False), ("{top}/weights.bin", False)],
)
def test_weights_in_another_file_are_read_only_beside_the_model(tmp_path, name, is_read):
    builder = convolutions(1)
    fill(builder.graph.tensors[2], buffer=0, externalBuffer=0x80000001)
    builder.model.externalBufferGroups = [fill(schema.ExternalBufferGroupT(), name=name.format(top=tmp_path))]
    builder.model.externalBuffers = [fill(schema.ExternalBufferT(), id=0x80000001, group=0, offset=4, length=16)]
    path = builder.save(tmp_path / "inner/model.tflite")
    for folder in (tmp_path, path.parent):
        np.arange(5, dtype=np.float32).tofile(folder / "weights.bin")
    (path.parent / "link.bin").symlink_to(tmp_path / "weights.bin")
    report = read_model(path)
    assert (report.parameters, report.graphs[0].tensors[2].weights.max) == (148, 4 if is_read else None)
    assert codes(report) == ([] if is_read else ["weights-file-missing"])


def test_shared_buffer_counts_once(read):
    builder = convolutions(2)
    builder.graph.tensors[4].buffer = builder.graph.tensors[1].buffer
    assert read(builder).parameters == 144 + 4 + 4


def test_subgraphs_are_linked_and_counted(read):
    builder = Builder()
    flag, x, y = builder.tensor("flag", [], "bool"), builder.tensor("x", [4]), builder.tensor("y", [4])
    builder.op("IF", [flag, x], [y], options("If", thenSubgraphIndex=1, elseSubgraphIndex=2))
    builder.ends([flag, x], [y])
    for op in ("RELU", "TANH"):
        builder.subgraph(op.lower())
        builder.ends([builder.tensor("in", [4])], [builder.op(op, [0], [builder.tensor("out", [4])])])
    report = read(builder)
    assert [(call.role, call.graph) for call in report.graphs[0].nodes[0].calls] == [("then", 1), ("else", 2)]
    assert report.op_counts == {"IF": 1, "RELU": 1, "TANH": 1}


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_bundles_also_nested(tmp_path, compression):
    with zipfile.ZipFile(tmp_path / "inner.task", "w") as inner:
        inner.write(FLOAT, "b.tflite")
    with zipfile.ZipFile(tmp_path / "hands.task", "w", compression) as bundle:
        bundle.writestr("../../a.tflite", INT8.read_bytes())
        bundle.write(tmp_path / "inner.task", "inner.task")
        bundle.writestr("notes.txt", "no model")
    reports = read_models(tmp_path / "hands.task")
    assert [report.source for report in reports] == ["hands.task/a.tflite", "hands.task/inner.task/b.tflite"]
    assert (reports[0].sha256, reports[0].graphs) == (read_model(INT8).sha256, read_model(INT8).graphs)
    assert read_model(tmp_path / "hands.task/a.tflite").packed_files[0].labels == ["disc", "square", "diamond", "cross"]
    with pytest.raises(UsageError, match="Name one of"):
        read_model(tmp_path / "hands.task")


@needs_corpus
def test_embedded_metadata_and_detection_outputs():
    """The values are those that mediapipe's reader gives for this file."""
    report = read_model(CORPUS / "tflite/support_coco_ssd_mobilenet_v1_1.0_quant_2018_06_29.tflite")
    assert (report.metadata.about["Name"], report.metadata.about["Author"]) == ("Coco SSD MobileNetV1", "TensorFlow")
    image = report.metadata.inputs[0]
    assert (image.content, image.mean, image.std) == ("RGB image", [127.5], [127.5])
    assert (report.packed_files[0].name, report.packed_files[0].labels[0]) == ("labelmap.txt", "person")
    assert [port.meaning.split()[0] for port in report.outputs] == ["Boxes,", "Class", "Score", "Number"]
    assert (report.outputs[0].shape, report.outputs[0].allocated_shape, report.outputs[0].bytes) == (
        [],
        [1, 10, 4],
        160,
    )


@needs_corpus
def test_blockwise_scales_are_no_parameters():
    report = read_model(CORPUS / "tflite/litert_qwen_fc_blockwise_quantized.tflite")
    weights = next(tensor for tensor in report.graphs[0].tensors if tensor.dtype == "int4")
    assert (weights.quantization.scheme, weights.bytes, report.parameters) == ("blockwise", 1024 * 512, 1024 * 1024)
    assert report.graphs[0].tensors[weights.quantization.scale_tensor].dtype == "float16"


@given(st.floats(width=32, allow_nan=False))
def test_scales_round_trip(value):
    assert np.float32(float32_text(value)) == np.float32(value)


@given(st.lists(st.floats(width=32), min_size=3, max_size=40), st.integers(1, 9))
def test_weight_statistics_do_not_depend_on_chunks(values, step):
    array = np.array(values, np.float32)
    weights = summarize((array[start : start + step].tobytes() for start in range(0, len(array), step)), "float32")
    finite = array[np.isfinite(array)]
    assert weights == summarize([array.tobytes()], "float32")
    assert (weights.non_finite, weights.zero_share) == (len(array) - len(finite), round(float(np.mean(array == 0)), 4))
    assert (weights.min, weights.max) == ((finite.min(), finite.max()) if len(finite) else (None, None))


def test_packed_int4_is_signed():
    weights = summarize([bytes([0x7F, 0x08])], "int4")
    assert (weights.min, weights.max, weights.zero_share) == (-8, 7, 0.25)
