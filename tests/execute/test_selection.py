"""Detectors whose non-max suppression may choose other boxes."""

import numpy as np
import pytest
import tensorflow as tf

from tests.builders import graphs
from tests.builders.graphs import v1
from tests.builders.tflite import Builder
from tests.execute.checking import check, saved

BOXES = np.array([[row, 0, row + 1, 1] for row in range(6)], "f")


def detector(nudge=0.0, overlap=0.5, size=1.0):
    builder = Builder()
    x, boxes = builder.tensor("x", [6]), builder.tensor("boxes", [6, 4], data=BOXES)
    scores = builder.op("ADD", [x, builder.tensor("nudge", [6], data=nudge)], [builder.tensor("scores", [6])])
    limits = [("most", "int32", 2), ("overlap", "float32", overlap), ("least", "float32", 0)]
    settings = [builder.tensor(name, [], dtype, value) for name, dtype, value in limits]
    results = [builder.tensor("indices", [2], "int32"), builder.tensor("count", [], "int32")]
    indices = builder.op("NON_MAX_SUPPRESSION_V4", [boxes, scores, *settings], results)
    picked = builder.op("GATHER", [boxes, indices], [builder.tensor("picked", [2, 4])])
    return builder.ends(
        [x], [builder.op("MUL", [picked, builder.tensor("size", [], data=size)], [builder.tensor("result", [2, 4])])]
    )


@pytest.fixture(params=["tflite", "graph"])
def reference(request, tmp_path):
    if request.param == "tflite":
        return detector().save(tmp_path / "a.tflite")
    with graphs.new_graph() as graph:
        scores = tf.add(v1.placeholder(tf.float32, [6], "x"), tf.zeros(6))
        indices = tf.image.non_max_suppression(BOXES, scores, 2, 0.5, 0.0)
        tf.multiply(tf.gather(BOXES, indices), 1.0, name="result")
    return graphs.save(graph, tmp_path / "a.pb")


@pytest.mark.parametrize(
    ("changes", "failing"),
    [
        ({"nudge": np.arange(6) * 1e-5}, []),
        ({"nudge": np.arange(6)}, ["confidences_before_nms"]),
        ({"overlap": 0.55}, ["iou_threshold"]),
        ({"size": 2}, ["result"]),
    ],
)
def test_ties_do_not_count_but_faults_before_at_and_after_the_op_do(reference, tmp_path, changes, failing):
    tied = saved(tmp_path / "x.npy", np.ones((2, 6)))
    result = check(reference, detector(**changes).save(tmp_path / "b.tflite"), data=tied)
    assert [output.key or output.name for output in result.outputs if not output.agrees] == failing
