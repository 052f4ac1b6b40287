"""Statistics of stored values."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reportgen.core.weights import summarize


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
