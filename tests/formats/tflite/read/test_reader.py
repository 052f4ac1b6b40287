"""Reading TFLite files, against the LiteRT Interpreter and on files built for each trap."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from flatbuffers import flexbuffers

from reportgen import ModelError, read_model
from tests.builders.tflite import Builder, convolutions, fill, one_op, options
from tests.builders.unusual import UNUSUAL
from tests.support import FLOAT, SAMPLES, codes, corpus_files


def check_against_interpreter(path):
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
            assert tensor.allocated_shape or tensor.working_shape == details["shape"].tolist()
            assert [-1 if size is None else size for size in tensor.shape or []] == details["shape_signature"].tolist()
            if tensor.dtype not in ("string", "resource", "int4"):
                assert tensor.dtype == np.dtype(details["dtype"]).name
            assert (tensor.quantization.scale if tensor.quantization else []) == parameters["scales"].tolist()
            assert (tensor.quantization.zero_point if tensor.quantization else []) == parameters["zero_points"].tolist()


@pytest.mark.parametrize("path", [*sorted(SAMPLES.rglob("*.tflite")), *corpus_files("tflite/*lite")])
def test_every_tensor_equals_the_interpreters(path):
    check_against_interpreter(path)


@pytest.mark.parametrize("make", [*UNUSUAL, lambda: one_op(shapeSignature=[-1, 4])])
def test_unusual_tensors_equal_the_interpreters(tmp_path, make):
    check_against_interpreter(make().save(tmp_path / "model.tflite"))


def test_axis_out_of_range_is_found_where_the_interpreter_refuses(tmp_path):
    builder = one_op("ADD")
    builder.graph.operators[0].inputs.append(builder.tensor("bias", [4], "int32", 1, scale=[0.5] * 4, axis=3))
    path = builder.save(tmp_path / "model.tflite")
    with pytest.raises(ValueError, match="quantized_dimension"):
        Interpreter(str(path))
    assert "quantized-dimension" in codes(read_model(path))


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
    assert (port.shape, port.assumed_shape) == ([1, None, None, 3], [1, 224, 224, 3])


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
