"""Breaches of LiteRT's quantization rules."""

import numpy as np
import pytest

from tests.builders.tflite import convolutions, dense, one_op
from tests.support import codes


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
