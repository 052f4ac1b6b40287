"""Between stored and real values."""

import pytest

from tests.builders.tflite import one_op


def test_formula(read):
    formula = read(one_op(dtype="int8", scale=0.1, zero_point=-128)).inputs[0].formula
    assert (formula.to_real, formula.to_quantized) == (
        "real = 0.1 * (q + 128)",
        "q = clamp(round(real / 0.1) - 128, -128, 127)",
    )
    assert (formula.real_min, formula.real_max) == (0, pytest.approx(25.5))
