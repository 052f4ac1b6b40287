"""The answers against those of real graphs' authors, and against the shared cases."""

import json
import runpy

import pytest
import tensorflow as tf

from reportgen import read_model
from tests.builders.graphs import new_graph, v1
from tests.formats.graphdef.interface.reading import ends_of, names
from tests.support import CASES, MORE_GRAPHS, needs_cases, needs_more_graphs

# Their authors fetch fewer nodes, or earlier ones. Each with the number of other outputs that it takes to cover those.
INEXACT = {"graphs/ffn_fib25.meta": 1, "graphs/portrait_deeplab_quant.pb": 0, "graphs/retinexnet_relight.meta": 5}
RIGHT_ENDS = {
    "gan": (["z"], ["image"]),
    "many_copies": (["z"], ["Tanh"]),
    "head_cut_short": (["x"], ["angle"]),
    "loss_of_unknown_rank": (["x"], ["y"]),
    "ctc_lengths": (["x", "lengths"], ["CTCGreedyDecoder", "CTCGreedyDecoder:1", "CTCGreedyDecoder:2"]),
    "argmax_feeds_accuracy": (["x"], ["predicted"]),
    "policy": (["x"], ["action", "action_probs"]),
    "sampling_loop": (["steps", "start"], ["sampler/Exit_1"]),
    "kept_by_freezing": (["x", "labels"], ["y", "raw_labels", "memory_size"]),
    "wrapped_network": (["wav"], ["output"]),
    "scan": (["x"], ["out"]),
    "updates_left_in": (["x", "training", "keep"], ["y"]),
}


def nodes(tensors):
    return {name.partition(":")[0] for name in tensors}


@needs_more_graphs
def test_more_graphs_agree_with_their_authors():
    for source, expected in json.loads((MORE_GRAPHS / "graph-io.json").read_text()).items():
        report = read_model(MORE_GRAPHS / source)
        inputs, outputs = ends_of(report)
        assert set(inputs) == set(expected["inputs"]), source
        if source in INEXACT:
            offered = outputs + names(report.interface.other_outputs)[: INEXACT[source]]
            assert nodes(expected["outputs"]) <= nodes(offered), source
            assert report.interface.confidence != "high", source
        else:
            assert nodes(expected["outputs"]) == nodes(outputs), source


@needs_cases
@pytest.mark.parametrize("case", RIGHT_ENDS)
def test_shared_cases(tmp_path, case):
    build = next(build for build in runpy.run_path(str(CASES / "graphs.py"))["CASES"] if build.__name__ == case)
    with new_graph() as graph, v1.variable_scope("", use_resource=False):
        tf.io.write_graph(build() or graph.as_graph_def(), str(tmp_path), "case.pb", as_text=False)
    assert ends_of(read_model(tmp_path / "case.pb")) == RIGHT_ENDS[case]
