"""The MACs of TensorFlow's less usual products."""

import pytest
import tensorflow as tf

from tests.formats.graphdef.interface.parts import feed
from tests.formats.graphdef.interface.reading import report_of

FILTER = {"strides": [1] * 4, "padding": "VALID", "mode": "REFLECT", "paddings": [[0, 0], [1, 1], [1, 1], [0, 0]]}


def einsum(equation, *shapes):
    return lambda: tf.raw_ops.Einsum(inputs=[feed(*shape) for shape in shapes], equation=equation)


@pytest.mark.parametrize(
    ("build", "macs"),
    [
        (einsum("...ij,...jk->...ik", (5, 1, 2, 3), (1, 7, 3, 4)), 5 * 7 * 2 * 3 * 4),
        (einsum("...ij,...jk->...ik", (7, 2, 3), (5, 1, 3, 4)), 5 * 7 * 2 * 3 * 4),
        (einsum("bij,jk->bik", (5, 2, 3), (3, 4)), 5 * 2 * 3 * 4),
        (lambda: tf.raw_ops.SparseMatMul(a=feed(3, 2), b=feed(3, 4), transpose_a=True), 2 * 3 * 4),
        (lambda: tf.raw_ops.FusedPadConv2D(input=feed(1, 6, 6, 2), filter=tf.ones([3, 3, 2, 5]), **FILTER), 36 * 90),
        (
            lambda: tf.raw_ops.FusedResizeAndPadConv2D(
                input=feed(1, 6, 6, 2), size=[8, 8], filter=tf.ones([3, 3, 2, 5]), **FILTER
            ),
            64 * 90,
        ),
    ],
)
def test_macs(tmp_path, build, macs):
    assert report_of(build, tmp_path).macs == macs
