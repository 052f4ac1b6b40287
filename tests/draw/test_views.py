"""Folding and grouping, without Graphviz."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen import read_model
from reportgen.core.model import Graph, Node, Tensor
from reportgen.draw.grouping import GROUP_NODES
from reportgen.draw.views import graph_views
from tests.builders import graphs
from tests.builders.tflite import convolutions, transformer
from tests.support import FROZEN


def views_of(report):
    return graph_views(report.graphs[0], 0, 0, False, {})


def test_weights_are_lines_and_shapes_are_on_edges(tmp_path):
    [view] = views_of(read_model(convolutions(2, activation=1).save(tmp_path / "net.tflite")))
    assert [box.title for box in view.boxes] == ["CONV_2D", "CONV_2D", "image", "features"]
    assert (view.boxes[0].lines, view.boxes[0].activation) == (["filter 4×3×3×4", "bias 4"], "RELU")
    assert [edge.label for edge in view.edges] == ["1×8×8×4"] * 3


def test_constant_subgraphs_fold_away():
    titles = {box.title for box in views_of(read_model(FROZEN))[0].boxes}
    assert "Conv2D" in titles
    assert titles.isdisjoint({"Const", "Rsqrt"})


def test_training_machinery_starts_folded(tmp_path):
    overview = views_of(read_model(graphs.proposal_training(tmp_path / "model.pb")))[0]
    assert len(overview.nodes) < 30
    assert "gradients, initializers, loss, optimizer" in overview.caption


@pytest.mark.parametrize("scoped", [True, False])
def test_large_graph_has_an_overview_and_every_node_once(tmp_path, scoped):
    views = views_of(read_model(transformer(2000, scoped).save(tmp_path / "big.tflite")))
    assert sorted(node for view in views for node in view.nodes) == list(range(2000))
    assert views[0].boxes[0].title.startswith("encoder/layer_0" if scoped else "ops 0 to ")
    assert max(len(view.nodes) for view in views) <= GROUP_NODES


def test_far_reaching_edges_start_from_stubs(tmp_path):
    [view] = views_of(read_model(transformer(780).save(tmp_path / "net.tflite")))
    assert 20 < sum(box.title == "from mask" for box in view.boxes) < 39


@given(st.lists(st.lists(st.sampled_from("ab"), max_size=20), min_size=1, max_size=12), st.integers(801, 2500))
def test_any_names_give_bounded_views(scopes, count):
    tensors = [Tensor("t", index, "float32", [], 4, None, "intermediate") for index in range(count + 1)]
    nodes = [
        Node("/".join([*scopes[at * 7 % len(scopes)], "op"]), "ADD", [at, at // 2], [at + 1]) for at in range(count)
    ]
    views = graph_views(Graph("main", nodes, tensors, [], []), 0, 0, False, {})
    assert sorted(node for view in views for node in view.nodes) == list(range(count))
    assert all(len(view.nodes) <= GROUP_NODES for view in views)


def test_inputs_stay_outside_the_groups():
    tensors = [Tensor("t", index, "float32", [], 4, None, "intermediate") for index in range(500)]
    nodes = [Node(f"net/op{at}", "Relu" if at else "Placeholder", [at - 1] if at else [], [at]) for at in range(500)]
    overview = graph_views(Graph("main", nodes, tensors, [0], [499]), 0, 0, True, {})[0]
    assert (overview.nodes, overview.boxes[0].is_start) == ([0], True)
