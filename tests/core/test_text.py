"""How values are spelled."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reportgen.core.text import float32_text


@given(st.floats(width=32, allow_nan=False))
def test_scales_round_trip(value):
    assert np.float32(float32_text(value)) == np.float32(value)
