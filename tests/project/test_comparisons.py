"""No test can pass by comparing NaN with NaN."""

import ast
import re

import numpy as np
import pytest

from tests.closeness import assert_close
from tests.support import PROJECT

PASSES_ON_NAN = re.compile(
    r"(all|is)close|assert_(allclose|equal|\w*almost_equal\w*|array_\w+|approx_equal)|nan_ok|equal_nan"
)
NAME_FIELDS = {ast.Attribute: "attr", ast.alias: "name", ast.keyword: "arg"}


def raw_comparisons(source):
    names = (
        getattr(node, NAME_FIELDS[type(node)]) for node in ast.walk(ast.parse(source)) if type(node) in NAME_FIELDS
    )
    return [name for name in names if name and PASSES_ON_NAN.fullmatch(name)]


def test_arrays_are_compared_only_by_assert_close():
    found = {
        path.relative_to(PROJECT).as_posix(): names
        for path in PROJECT.glob("tests/**/*.py")
        if path.name != "closeness.py" and (names := raw_comparisons(path.read_text("utf-8")))
    }
    assert found == {}, "use tests.closeness.assert_close"


@pytest.mark.parametrize(
    "source",
    [
        "np.testing.assert_allclose(a, b)",
        "np.testing.assert_array_equal(a, b)",
        "from numpy.testing import assert_almost_equal as same",
        "assert not np.allclose(a, b)",
        "assert a == pytest.approx(b, nan_ok=True)",
    ],
)
def test_guard_notices(source):
    assert raw_comparisons(source)


@pytest.mark.parametrize("tolerance", [0, 0.1])
@pytest.mark.parametrize(
    ("actual", "expected"),
    [([np.nan], [np.nan]), ([np.inf], [np.inf]), ([1], [np.nan]), ([np.nan], [1]), ([], 1), ([1, 1], 1), ([1], [2])],
)
def test_assert_close_refuses(actual, expected, tolerance):
    with pytest.raises(AssertionError):
        assert_close(actual, expected, atol=tolerance)


def test_assert_close_is_exact_without_a_tolerance():
    assert_close([1.05], [1], rtol=0.1)
    with pytest.raises(AssertionError):
        assert_close([2**60 + 1], [2**60])
