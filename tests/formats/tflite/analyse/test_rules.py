"""Breaches of LiteRT's quantization rules."""

from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from tests.builders.tflite import convolutions, dense, fill, one_op
from tests.support import codes
from tools.one_op_cases import IMAGE, typed_cases
from tools.one_op_models import Case, Operand, setting, weights


@pytest.mark.parametrize(
    ("builder", "expected"),
    [
        (dense(), []),
        (dense(weight_zero=3), ["weight-parameters"]),
        (dense(bias_scale=0.2), ["bias-parameters"]),
        (one_op("SOFTMAX", dtype="int8", scale=0.1), ["fixed-output-parameters"]),
        (one_op("SOFTMAX", dtype="int8", scale=1 / 256, zero_point=-128), []),
        (one_op("RELU", dtype="int16", scale=0.1, zero_point=5), ["activation-parameters"]),
        (one_op("RELU", dtype="int8", scale=float("nan")), ["invalid-scale"]),
    ],
)
def test_rule_breaches(read, builder, expected):
    assert codes(read(builder)) == expected


def test_pooling_must_keep_its_scale_and_weights_must_be_finite(read):
    builder = one_op("MAX_POOL_2D", dtype="int8", scale=0.1)
    builder.graph.tensors[1].quantization.scale = [0.2]
    assert codes(read(builder)) == ["changed-parameters"]
    builder = convolutions(1)
    builder.graph.tensors[2].buffer = builder.buffer(np.array([0, 1, np.nan, np.inf], "f").tobytes())
    assert codes(read(builder)) == ["non-finite-weights"]


def one_op_case(op, kind="int8"):
    cases = (case for case in typed_cases() if case.op == op and case.outputs[0].kind == kind)
    return next(case for case in cases if kind in [each.kind for each in case.inputs if each]).build()


@pytest.mark.parametrize(
    ("op", "kind", "factor"),
    [
        *((op, "int8", 2) for op in ("EXPAND_DIMS", "PACK", "UNPACK", "MIRROR_PAD", "STRIDED_SLICE", "TILE", "SPLIT")),
        ("RESIZE_NEAREST_NEIGHBOR", "int8", 2),
        ("RESHAPE", "uint8", 2),
        ("CONCATENATION", "int8", 1.0005),
        ("LOGISTIC", "int8", 1.0005),
    ],
)
def test_changed_scale_on_an_op_that_cannot_rescale(read, op, kind, factor):
    builder = one_op_case(op, kind)
    assert codes(read(builder)) == []
    builder.graph.tensors[builder.graph.outputs[-1]].quantization.scale[0] *= factor
    assert codes(read(builder)) == ["fixed-output-parameters" if op == "LOGISTIC" else "changed-parameters"]


@pytest.mark.parametrize(("dtype", "field", "value"), [("int8", "scale", 0.0), ("int16", "zeroPoint", 3)])
def test_input_is_checked_too(read, dtype, field, value):
    builder = one_op("RELU", dtype=dtype, scale=0.1)
    setattr(builder.graph.tensors[0].quantization, field, [value])
    assert codes(read(builder)) == ["activation-parameters"]


def test_weights_of_a_transposed_convolution_and_a_bias_under_int4(read):
    x = Operand("int8", IMAGE)
    operands = [setting("int32", IMAGE), replace(weights("int8", (2, 2, 2, 2)), zero_point=3), x]
    spread = Case("TRANSPOSE_CONV", operands, [x], ("TransposeConv", {"strideW": 1, "strideH": 1}))
    assert "weight-parameters" in codes(read(spread.build()))
    assert "bias-parameters" in codes(read(dense(weights="int4", bias_scale=0.2)))


@pytest.mark.parametrize(
    "fields", [{"scale": [0.25, 0.5], "zeroPoint": [0]}, {"quantizedDimension": 5}], ids=["one zero point", "axis"]
)
def test_finding_wherever_litert_refuses_the_parameters(read, fields):
    builder = dense("float32")
    fill(builder.graph.tensors[1].quantization, **fields)
    try:
        Interpreter(model_content=builder.bytes()).allocate_tensors()
    except (ValueError, RuntimeError):
        expected = ["litert-refuses"]
    else:
        expected = []
    assert codes(read(builder)) == expected


def test_scale_of_a_bias_of_zeros_is_no_breach(read):
    builder = dense(bias_scale=0.2)
    builder.graph.tensors[2].buffer = builder.buffer(bytes(8))
    assert "bias-parameters" not in codes(read(builder))
