"""Each colouring's marks and legend."""

import pytest
from msgspec.structs import replace

from reportgen import read_model
from reportgen.core.model import Call, Graph, Node, Tensor
from reportgen.render.colourings.base import Mark, worst_of
from reportgen.render.colourings.table import colourings_of
from tests.support import FROZEN, INT8


def graph_of(*macs, calls=()):
    tensors = [Tensor("t", at, "float32", [4], 16, None, "intermediate") for at in range(len(macs) + 1)]
    nodes = [Node("n", "CONV_2D", [at], [at + 1], macs=each, calls=list(calls)) for at, each in enumerate(macs)]
    return Graph("g", nodes, tensors, [0], [len(macs)])


def by_macs(*graphs):
    colourings = colourings_of(replace(read_model(INT8), graphs=list(graphs)))
    colouring = next(each for each in colourings if each.key == "macs")

    def shown(graph, *nodes):
        mark = colouring.mark(graph, nodes)
        return colouring.legend[mark.swatch].label, mark.figure

    return shown


def test_layers_of_like_size_are_told_apart_and_show_their_figures():
    shown = by_macs(graph_of(1000, 1001, 2500, 4000, 5000))
    assert [shown(0, node) for node in range(5)] == [
        ("up to 1 K", "1 K"),
        ("up to 2 K", "1 K"),
        ("up to 3 K", "2.5 K"),
        ("up to 4 K", "4 K"),
        ("over 4 K", "5 K"),
    ]
    assert shown(0, 0, 2) == ("up to 3 K", "3.5 K")


def test_unknown_is_not_none():
    shown = by_macs(graph_of(0, None, 50))
    assert (shown(0, 0), shown(0, 1)) == (("none", ""), ("unknown", "unknown"))
    assert shown(0, 1, 2) == ("unknown", "at least 50")


def test_one_scale_serves_all_functions_and_no_call_sets_it():
    shown = by_macs(graph_of(9000, calls=[Call("f", 1)]), graph_of(5000), graph_of(10))
    assert [shown(graph, 0)[0] for graph in range(3)] == ["over 4 K", "over 4 K", "up to 1 K"]


@pytest.mark.parametrize("path", [INT8, FROZEN])
def test_every_mark_is_in_its_legend_and_no_two_swatches_look_alike(path):
    report = read_model(path)
    nodes = [at for at, node in enumerate(report.graphs[0].nodes) if node.folded_into is None]
    for colouring in colourings_of(report):
        assert len({swatch.colour for swatch in colouring.legend}) == len(colouring.legend)
        for some in (nodes, *([node] for node in nodes)):
            assert 0 <= colouring.mark(0, some).swatch < len(colouring.legend)


def test_a_group_takes_its_worst_mark():
    mark = worst_of({(0, 1): Mark(2, "bad"), (0, 2): Mark(1), (1, 3): Mark(3)}, Mark(0))
    assert (mark(0, [1, 2, 3]), mark(0, [3])) == (Mark(2, "bad"), Mark(0))
