"""`dot_source`, as Graphviz itself reads and draws it."""

from xml.etree import ElementTree

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from pygraphviz import AGraph

from reportgen import read_model
from reportgen.core.model import Call, Graph, Node, Tensor
from reportgen.core.text import printable
from reportgen.draw.dot import dot_source
from tests.builders import graphs
from tests.builders.hostile import hostile_model
from tests.builders.tflite import calling, convolutions
from tests.support import FROZEN, INT8

# Graphviz's complaints arrive as warnings.
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SVG = "{http://www.w3.org/2000/svg}"
SYNTAX = [
    *("<b>x</b>", "<<b>x</b>>", '<<IMG SRC="a.png"/>>', "<", ">", "<>"),
    *('"', '\\"', '\\\\"', "\\", "a\\", '"]; a -> b [URL="x', '" + "'),
    *("\\N", "\\G", "\\E", "\\T", "\\H", "\\L", "\\n", "\\l", "\\r"),
    *("&amp;", "&#60;", "&#x0;", "&lt;b&gt;", "&", "a:b:n", "{a|<p>b}", "node", "%3", "# 1", "// a", "/* a"),
    *("\n", "\r\n", "\t", "\x00", "\x1b[2J", "\x85", "\u2028", "\u202e", "\ufffe", "卷积"),
]


@pytest.fixture(scope="module")
def sample():
    return read_model(INT8)


def drawn(report):
    source = dot_source(report)
    assert all(printable(line) == line for line in source.split("\n"))
    return ElementTree.fromstring(AGraph(string=source).draw(format="svg", prog="dot"))


def texts(picture, kind):
    return {
        group.findtext(f"{SVG}title"): [text.text for text in group.findall(f"{SVG}text")]
        for group in picture.iter(f"{SVG}g")
        if group.get("class").split()[0] == kind
    }


def laid_out(report):
    """The text that Graphviz draws: of each node and cluster by name, and of each edge by its ends."""
    picture = drawn(report)
    edges = {tuple(ends.split("->")): lines for ends, lines in texts(picture, "edge").items()}
    return texts(picture, "node"), texts(picture, "cluster"), edges


def named_everywhere(report, name):
    def graph(calls):
        tensors = [Tensor(name, index, "int8", [2], 2, None, kind) for index, kind in enumerate(("input", "output"))]
        return Graph(name, [Node(name, name, [0], [1], calls=calls, origin="custom")], tensors, [0], [1])

    return replace(report, source=name, graphs=[graph([Call(name, 1)]), graph([])])


def test_ops_names_weights_and_shapes(tmp_path):
    nodes, clusters, edges = laid_out(read_model(convolutions(2, activation=1).save(tmp_path / "net.tflite")))
    assert nodes == {
        "input_0_0": ["image", "float32 1×8×8×4"],
        "node_0_0": ["CONV_2D", "conv0/out", "filter 4×3×3×4", "bias 4", "RELU"],
        "node_0_1": ["CONV_2D", "features", "filter 4×3×3×4", "bias 4", "RELU"],
        "output_0_6": ["features", "float32 1×8×8×4"],
    }
    chain = [("input_0_0", "node_0_0"), ("node_0_0", "node_0_1"), ("node_0_1", "output_0_6")]
    assert (clusters, edges) == ({}, {ends: ["1×8×8×4"] for ends in chain})


def test_constants_of_a_graph_are_folded():
    nodes, _, edges = laid_out(read_model(FROZEN))
    ops = {lines[0] for lines in nodes.values()}
    assert {"Placeholder", "Conv2D"} <= ops
    assert ops.isdisjoint({"Const", "Rsqrt"})
    assert set(nodes) == {end for ends in edges for end in ends}


def test_subgraphs_are_clusters_that_their_callers_point_at(tmp_path):
    builder = calling(4, lambda level: level + 1 if level < 2 else None)
    report = read_model(builder.save(tmp_path / "net.tflite"))
    report.graphs[3].used = False
    _, clusters, edges = laid_out(report)
    assert clusters == {"cluster_1": ["level 0"], "cluster_2": ["level 1"]}
    assert {("node_0_0", "input_1_0"), ("node_1_0", "input_2_0")} <= set(edges)
    assert texts(drawn(report), "graph") == {"model": ["net.tflite", "Not drawn: 1 unused subgraph"]}


@pytest.mark.parametrize("callee", [0, 1])
def test_recursion(tmp_path, callee):
    report = read_model(calling(2, lambda level: callee if level else 1).save(tmp_path / "net.tflite"))
    assert ("node_1_0", f"input_{callee}_0") in laid_out(report)[2]


def test_training_machinery_is_in_clusters(tmp_path):
    with graphs.new_graph() as graph:
        x, target = (graphs.v1.placeholder(tf.float32, [None, 4], name) for name in ("x", "target"))
        loss = tf.reduce_mean(tf.square(graphs.dense(x, "fc", 4, 4, True) - target))
        graphs.v1.train.GradientDescentOptimizer(0.1).minimize(loss)
    report = read_model(graphs.save(graph, tmp_path / "net.pb"))
    nodes, clusters, _ = laid_out(report)
    assert {"cluster_0_gradients", "cluster_0_loss", "cluster_0_optimizer"} <= set(clusters)
    assert len(nodes) == sum(node.folded_into is None for node in report.graphs[0].nodes) + len(report.outputs)
    assert "style=dotted" in dot_source(report)


@pytest.mark.parametrize("name", SYNTAX, ids=ascii)
def test_syntax_in_a_name_is_drawn_as_text(sample, name):
    nodes, clusters, edges = laid_out(named_everywhere(sample, name))
    text = printable(name)
    assert (len(nodes), len(edges)) == (6, 5)
    assert (nodes["input_0_0"][0], nodes["node_1_0"]) == (text, [text, text])
    assert (clusters, edges["node_0_0", "input_1_0"]) == ({"cluster_1": [text]}, [text])


@given(st.lists(st.sampled_from(SYNTAX) | st.text(min_size=1, max_size=3), min_size=1, max_size=30).map("".join))
def test_any_name_gives_the_same_structure_and_no_link(sample, name):
    picture = drawn(named_everywhere(sample, name))
    kinds = [group.get("class").split()[0] for group in picture.iter(f"{SVG}g")]
    assert sorted(kinds) == ["cluster", *["edge"] * 5, "graph", *["node"] * 6]
    assert {element.tag.removeprefix(SVG) for element in picture.iter()} <= {
        "svg",
        "g",
        "title",
        "text",
        "path",
        "polygon",
    }


def test_long_name_keeps_its_end(sample):
    report = named_everywhere(sample, "\\&" * 100_000 + "end")
    assert laid_out(report)[0]["node_1_0"][1].endswith("\\&end")
    assert len(dot_source(report)) < 5000


def test_hostile_file(tmp_path):
    nodes, _, edges = laid_out(read_model(hostile_model().save(tmp_path / "net.tflite")))
    assert (len(nodes), len(edges)) == (13, 12)
