"""Groups, layouts and their composition, on chosen and on generated graphs."""

import random
import re
from functools import cache
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from reportgen import read_model
from reportgen.core.model import Call, Graph, Node, Tensor
from reportgen.draw import layout
from reportgen.draw.arranging import arrange
from reportgen.draw.calls import call_tree
from reportgen.draw.drawing import MOST_OPEN_BOXES, draw_model
from reportgen.draw.groups import MOST_MEMBERS
from reportgen.draw.spreading import GAP, spread
from reportgen.draw.svg import to_svg
from reportgen.render.facts.graphs import caption
from tests.builders import graphs
from tests.builders.tflite import convolutions, transformer
from tests.builders.wirings import wired
from tests.support import FROZEN, INT8, SAMPLES

SVG = "{http://www.w3.org/2000/svg}"
sample = cache(lambda: read_model(INT8))


def report_of(*made):
    return replace(sample(), graphs=list(made), architecture=None, signatures=[])


def drawn(graph):
    return draw_model(report_of(graph))[0]


def titles(drawing, level=0):
    return [drawing.boxes[box].face.title for box in drawing.levels[level].boxes]


def drawn_nodes(drawing):
    return sorted(box.item for box in drawing.boxes if box.face.kind == "node")


def traced_edges(drawing):
    """(tensor, consumer) for each way from a closed box, through exits and entries, to a node."""
    owners = {
        drawing.boxes[box].item: (level, item)
        for level in drawing.levels
        for item, box in enumerate(level.boxes)
        if drawing.boxes[box].face.kind == "group"
    }

    def follow(level, item, tensor):
        plan = level.layout.plan
        for (source, target, _), tensors in zip(plan.links, level.tensors, strict=True):
            if source != item or tensor not in tensors:
                continue
            if target >= plan.boxes:
                assert target == plan.boxes + plan.entries + level.exits[tensor]
                yield from follow(*owners[drawing.levels.index(level)], tensor)
            elif (box := drawing.boxes[level.boxes[target]]).face.kind == "group":
                inner = drawing.levels[box.item]
                yield from follow(inner, len(inner.boxes) + inner.entries[tensor], tensor)
            elif box.face.kind == "node":
                yield tensor, box.item

    boxes = ((level, item, drawing.boxes[box]) for level in drawing.levels for item, box in enumerate(level.boxes))
    made = {"node": 1, "input": 0}
    return {
        edge
        for level, item, box in boxes
        if box.face.kind in made
        for edge in follow(level, item, box.item + made[box.face.kind])
    }


def assert_nothing_overlaps(arranged):
    for row in arranged.level.layout.rows:
        for one, other in combinations(row, 2):
            room = (arranged.sizes[one][0] + arranged.sizes[other][0]) / 2 + GAP
            assert arranged.xs[other] - arranged.xs[one] >= room - 1e-6
        assert all(abs(arranged.xs[item]) + arranged.sizes[item][0] / 2 < arranged.width / 2 for item in row)
    assert all(bottom < top for bottom, top in zip(arranged.bottoms, arranged.tops[1:], strict=False))
    for inner in arranged.inner.values():
        assert_nothing_overlaps(inner)


@settings(max_examples=25)
@given(st.integers(1, 400), st.integers(1, 300), st.sampled_from([0, 0, 0.05]), st.integers(0, 5), st.integers())
def test_any_graph_keeps_every_node_and_edge_and_nothing_overlaps(count, reach, cycles, scopes, seed):
    chance = random.Random(seed)

    def source(at):
        return chance.randint(0, count) if chance.random() < cycles else chance.randint(max(at - reach, 0), at)

    sources = [[source(at) for _ in range(chance.randint(1, 3))] for at in range(count)]
    names = ["/".join([*chance.choices("abc", k=chance.randint(0, scopes)), "op"]) for _ in range(count)]
    drawing = drawn(wired(sources, names))
    assert drawn_nodes(drawing) == list(range(count))
    assert all(len(level.group.members) <= MOST_MEMBERS for level in drawing.levels)
    edges = {(tensor, node) for node, inputs in enumerate(sources) for tensor in inputs if tensor != node + 1}
    assert traced_edges(drawing) == edges
    opened = {level for level in range(len(drawing.levels)) if chance.random() < 0.7}
    assert_nothing_overlaps(arrange(drawing, 0, opened))
    assert not re.search("nan|inf", to_svg(drawing, opened))


@given(st.lists(st.tuples(st.integers(-500, 500), st.integers(0, 300)), min_size=1, max_size=8))
def test_spreading_moves_only_what_it_must(items):
    wanted, widths = zip(*sorted(items), strict=True)
    once = spread(wanted, widths, [1] * len(items))
    assert sum(once) == pytest.approx(sum(wanted), abs=1e-6)
    assert spread(once, widths, [1] * len(items)) == pytest.approx(once, abs=1e-6)


def test_weights_are_lines_and_shapes_are_on_edges(tmp_path):
    [drawing] = draw_model(read_model(convolutions(2, activation=1).save(tmp_path / "net.tflite")))
    faces = {box.face for box in drawing.boxes if box.face.kind == "node"}
    assert faces == {("node", "CONV_2D", ("filter 4×3×3×4", "bias 4"), "RELU")}
    assert {label for level in drawing.levels for label in level.labels} - {""} == {"1×8×8×4"}


def test_constant_subgraphs_fold_away():
    ops = {box.face.title for box in draw_model(read_model(FROZEN))[0].boxes}
    assert "Conv2D" in ops
    assert ops.isdisjoint({"Const", "Rsqrt"})


def test_outputs_have_the_shapes_that_the_runtime_gives_them():
    graph = wired([[0]])
    graph.tensors[1] = replace(graph.tensors[1], shape=[], allocated_shape=[1, 10, 4])
    drawing = drawn(graph)
    assert [box.face.lines for box in drawing.boxes if box.face.kind == "output"] == [("float32 1×10×4",)]
    assert "1×10×4" in drawing.levels[0].labels


def test_an_edge_between_groups_says_how_many_tensors_it_carries():
    sources = [[at] for at in range(130)]
    sources[65] = [60, 61, 62, 63, 64, 65]
    drawing = drawn(wired(sources, [f"{'trunk' if at < 65 else 'heads'}/n" for at in range(130)]))
    assert titles(drawing)[2:] == ["trunk", "heads"]
    assert "6 tensors" in drawing.levels[0].labels


def test_training_machinery_is_set_aside_below_the_network(tmp_path):
    [drawing] = draw_model(read_model(graphs.proposal_training(tmp_path / "model.pb")))
    assert "gradients, initializers, loss, optimizer" in caption(drawing)
    top = arrange(drawing, 0, drawing.most_open())
    rows = [top.row_of[item] for item in range(len(top.level.boxes))]
    asides = top.level.layout.plan.asides
    assert max(rows[:-asides]) < min(rows[-asides:])
    assert "Conv2DBackpropFilter" in {box.face.title for box in drawing.boxes}


@pytest.mark.parametrize("scoped", [True, False])
def test_groups_are_the_architectures_blocks_and_repeats_share_a_layout(tmp_path, scoped):
    report = read_model(transformer(3000, scoped).save(tmp_path / "big.tflite"))
    [drawing] = draw_model(report)
    repeated = max(report.architecture.blocks, key=lambda block: block.repeats)
    assert drawn_nodes(drawing) == list(range(3000))
    assert repeated.id in {level.key for level in drawing.levels}
    assert {f"{repeated.id}.{number}" for number in (1, repeated.repeats)} <= {level.key for level in drawing.levels}
    assert len({level.layout for level in drawing.levels}) < 20
    assert not any(re.search(r"ops \d+ to", box.face.title) for box in drawing.boxes)
    assert to_svg(drawing, drawing.most_open()).count("transform=") <= MOST_OPEN_BOXES + len(drawing.most_open())


def test_chains_and_residual_blocks_need_no_graphviz(monkeypatch):
    monkeypatch.setattr(layout, "_run_dot", None)
    drawing = drawn(wired([[at, at - 2] if at % 3 == 2 else [at] for at in range(60)]))
    top = arrange(drawing, 0, ())
    assert max(abs(x) for x in top.xs[: len(top.level.boxes)]) < 1


def test_graphviz_untangles_branches():
    drawing = drawn(wired([[0], [0], [0], [3], [1], [2], [4, 5, 6]]))
    place = {drawing.boxes[box].item: drawing.levels[0].layout.xs[at] for at, box in enumerate(drawing.levels[0].boxes)}
    assert [place[node] for node in (3, 4, 5)] == [place[node] for node in (2, 0, 1)]


def test_a_tensor_that_every_layer_reads_has_one_lane():
    drawing = drawn(wired([[at, 0] for at in range(100)]))
    assert len(drawing.levels[0].layout.xs) == 102 + 99
    assert caption(drawing) == ""


def test_the_longest_edges_of_a_tangle_are_cut_and_the_caption_says_so():
    drawing = drawn(wired([[at, max(at - 50, 0)] for at in range(110)]))
    assert re.fullmatch(r"Only the dashed ends are drawn of \d+ long edges\.", caption(drawing))
    assert to_svg(drawing, ()).count("v14") == 2 * drawing.count_cut_edges()


def function(name, callee=None, **fields):
    """Takes an input and a weight."""
    kinds = ("input", "variable", "output")
    tensors = [Tensor(kind, at, "float32", [2], 8, None, kind) for at, kind in enumerate(kinds)]
    calls = [] if callee is None else [Call("f", callee)]
    node = Node("layer/op", "PartitionedCall" if calls else "MatMul", [0, 1], [2], calls=calls, macs=4)
    return Graph(name, [node], tensors, [0, 1], [2], **fields)


def test_wrappers_are_passed_and_unused_functions_are_not_drawn():
    report = report_of(function("main", 3), function("spare", used=False), function("net"), function("wrapper", 2))
    drawings = draw_model(report)
    assert [drawing.index for drawing in drawings] == [2, 0, 3]
    assert call_tree(report).callers == {3: (0, 0), 2: (3, 0)}
    assert titles(drawings[0]) == ["input", "output", "MatMul"]
    assert drawings[0].boxes[2].face.lines == ("input 2",)


def test_a_weight_that_is_read_for_nothing_is_set_aside():
    graph = function("net")
    graph.tensors.append(Tensor("read", 3, "float32", [2], 8, None, "intermediate"))
    graph.nodes.append(Node("read", "ReadVariableOp", [1], [3]))
    assert titles(drawn(graph)) == ["input", "output", "MatMul", "unused by the outputs"]


def test_a_file_shows_every_op_with_a_legend():
    report = read_model(SAMPLES / "detector/finder_int8.tflite")
    [drawing] = draw_model(report)
    texts = [text.text for text in ElementTree.fromstring(to_svg(drawing, drawing.most_open())).iter(f"{SVG}text")]
    assert {op: texts.count(op) for op in report.op_counts} == report.op_counts
    assert "convolution" in texts


def test_an_empty_graph_is_an_empty_drawing():
    assert ElementTree.fromstring(to_svg(drawn(Graph("main", [], [], [], [])), ())).tag == f"{SVG}svg"
