"""The guard only looks at graphs. None of these is run."""

import pytest
import tensorflow as tf

from reportgen.formats.graphdef.execute.guard import Unsafe, check_graph
from reportgen.formats.graphdef.execute.harmless import only_computes

v1 = tf.compat.v1

OFFENCES = {
    "PyFunc": lambda x, path: v1.py_func(abs, [x], tf.float32),
    "PyFuncStateless": lambda x, path: v1.py_func(abs, [x], tf.float32, stateful=False),
    "EagerPyFunc": lambda x, path: tf.py_function(abs, [x], tf.float32),
    "ReadFile": lambda x, path: tf.io.read_file(path),
    "WriteFile": lambda x, path: tf.io.write_file(path, "text"),
    "MatchingFiles": lambda x, path: tf.io.matching_files(path),
    "PrintV2": lambda x, path: tf.print(x, output_stream=f"file://{path}"),
    "SaveV2": lambda x, path: tf.raw_ops.SaveV2(prefix=path, tensor_names=["x"], shape_and_slices=[""], tensors=[x]),
    "RestoreV2": lambda x, path: tf.raw_ops.RestoreV2(
        prefix=path, tensor_names=["x"], shape_and_slices=[""], dtypes=[tf.float32]
    )[0],
    "ImmutableConst": lambda x, path: tf.raw_ops.ImmutableConst(dtype=tf.float32, shape=[1], memory_region_name=path),
    "DebugIdentity": lambda x, path: tf.raw_ops.DebugIdentity(input=x, debug_urls=[f"file://{path}"]),
    "TextLineDataset": lambda x, path: tf.raw_ops.TextLineDataset(filenames=path, compression_type="", buffer_size=0),
}
PLACES = {
    "graph": lambda step, x: step(x),
    "function": lambda step, x: tf.function(lambda y: tf.function(step, autograph=False)(y), autograph=False)(x),
    "branch": lambda step, x: tf.cond(x > 0, lambda: step(x), lambda: x),
}


def graph_with(offence, place, path):
    def step(x):
        with tf.control_dependencies([offence(x, str(path))]):
            return tf.identity(x)

    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [], "x")
        tf.negative(tf.identity(place(step, x), "middle"), "y")
        tf.abs(x, "apart")
    return graph.as_graph_def()


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("op", OFFENCES)
def test_ops_that_do_more_than_compute_are_refused_where_they_are_needed(op, place, tmp_path):
    graph_def = graph_with(OFFENCES[op], PLACES[place], tmp_path / "file")
    with pytest.raises(Unsafe, match=rf"\({op}\)") as refusal:
        check_graph(graph_def, ["y:0"], ["x:0"])
    assert str(tmp_path) not in str(refusal.value)
    assert check_graph(graph_def, ["apart:0"], ["x:0"]) == set()
    assert check_graph(graph_def, ["y:0"], ["middle:0"]) == set()


def test_an_unknown_op_is_refused():
    graph_def = v1.GraphDef(node=[{"name": "y", "op": "NewInTheNextRelease"}])
    with pytest.raises(Unsafe, match="does not define"):
        check_graph(graph_def, ["y"])


def test_ordinary_ops_pass():
    ops = "Conv2D Einsum FusedBatchNormV3 GatherNd Enter TensorListStack DecodeJpeg ParseExampleV2 Const Placeholder"
    assert [op for op in ops.split() if not only_computes(op)] == []


def test_a_file_may_be_read_only_through_a_path_that_the_caller_feeds():
    with tf.Graph().as_default() as graph:
        own = v1.placeholder(tf.string, [], "own")
        read = tf.function(lambda path: tf.io.read_file(path), autograph=False)
        tf.identity(read(tf.identity(own)), "plain")
        tf.identity(read(own + ".other"), "changed")
    assert len(check_graph(graph.as_graph_def(), ["plain"], own_files=["own:0"])) == 1
    for fetch, options in (("changed", {"own_files": ["own:0"]}), ("plain", {"fed": ["own:0"]})):
        with pytest.raises(Unsafe, match="not the model's own"):
            check_graph(graph.as_graph_def(), [fetch], **options)
