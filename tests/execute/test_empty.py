"""Results without values."""

import numpy as np

from tests.builders.searches import two_searches
from tests.execute.checking import check, saved


def test_a_further_signature_may_give_an_empty_result(tmp_path):
    path = two_searches().save(tmp_path / "a.tflite")
    assert check(path, path, signature="many", data=saved(tmp_path / "x.npy", np.zeros((2, 7)))).agrees
