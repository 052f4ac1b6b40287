"""The one way to compare arrays. numpy's own assertions take NaN to equal NaN, and broadcast a scalar."""

import numpy as np


def assert_close(actual, expected, *, rtol=0, atol=0):
    """Equal, unless a tolerance is given."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape, f"shape {actual.shape}, but expected {expected.shape}"
    assert np.isfinite(actual).all(), "the actual values hold NaN or infinity"
    assert np.isfinite(expected).all(), "the expected values hold NaN or infinity"
    if rtol or atol:
        np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)
    else:
        np.testing.assert_array_equal(actual, expected)
