"""Members, figures and the signature, on chosen, random and degenerate graphs."""

import msgspec
import pytest
from ai_edge_litert import schema_py_generated as schema

from reportgen.architecture.coarsen import MOST_BLOCKS
from reportgen.architecture.find import find_architecture
from reportgen.core.record.architecture import Architecture
from reportgen.core.record.report import Report
from reportgen.draw.picture.svg import draw_picture
from tests.architecture import networks
from tests.architecture.invariants import check_blocks, check_picture, members, outline
from tests.architecture.networks import Net, stem
from tests.builders.tflite import Builder, calling, one_op, options


@pytest.mark.parametrize("seed", range(60))
def test_any_graph_is_divided_whole_into_convex_blocks_that_fit(read, seed):
    report = read(networks.tangle(seed, size=3 + 3 * seed))
    found = find_architecture(report)
    check_blocks(report, found)
    check_picture(found, draw_picture(report, found))
    assert len(found.blocks) <= MOST_BLOCKS
    covered = {member for block in found.blocks for instance in block.instances for member in members(instance)}
    assert covered == {(0, index) for index in range(len(report.graphs[0].nodes))}
    assert sum(block.parameters for block in found.blocks) == report.parameters
    assert sum(block.macs or 0 for block in found.blocks) == report.cost.counted_macs


def test_figures_are_of_all_repeats(find):
    net, x = stem()
    first, repeated = find(net.done(net.conv(net.conv(x, 8), 8))).blocks
    assert (first.parameters, repeated.parameters) == (5 * 5 * 3 * 8, 2 * 3 * 3 * 8 * 8)
    assert repeated.macs == 32 * 32 * 1152
    assert repeated.mac_share == pytest.approx(1152 / (1152 + 600))


def test_unknown_is_not_zero(find):
    (block,) = find(one_op("edgetpu-custom-op")).blocks
    assert (block.parameters, block.macs, block.mac_share) == (None, None, None)


def test_a_shape_that_rests_on_an_assumed_size_is_marked(find):
    (block,) = find(one_op(shape=(1, 5, 4), shapeSignature=[1, -1, 4])).blocks
    assert (block.output_shape, block.shape_assumed) == ([1, 5, 4], True)
    (block,) = find(one_op(shape=(1, 5, 4), shapeSignature=[-1, 5, 4])).blocks
    assert (block.output_shape, block.shape_assumed) == ([None, 5, 4], False)


def test_a_composite_is_opened_and_its_weights_go_to_its_layers(find):
    net = Net()
    x = net.input(1, 4)
    y = net.op("STABLEHLO_COMPOSITE", x, net.weights(6, 4), net.weights(2, 6), shape=[1, 2])
    call = net.builder.graph.operators[0]
    call.builtinOptions2 = options("StableHLOComposite", decompositionSubgraphIndex=1)
    call.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
    net.done(y)
    net.builder.subgraph("decomposition")
    x, first, second = net.tensor([1, 4]), net.tensor([6, 4]), net.tensor([2, 6])
    y = net.dense(net.op("TANH", net.dense(x, 6, first)), 2, second)
    assert [block.parameters for block in find(net.builder.ends([x, first, second], [y])).blocks] == [24, 12]


def test_a_network_inside_a_while_is_opened(find):
    net = Net()
    x = net.input(1, 8, 8, 4)
    net.done(net.op("WHILE", x, settings=options("While", condSubgraphIndex=1, bodySubgraphIndex=2)))
    net.builder.subgraph("condition")
    net.builder.ends([net.tensor([1, 8, 8, 4])], [net.tensor([1], dtype="bool", data=False)])
    net.builder.subgraph("body")
    x = net.tensor([1, 8, 8, 4])
    found = find(net.builder.ends([x], [net.residual(net.residual(x, 4), 4)]))
    assert outline(found) == [("Residual", 2)]
    assert found.blocks[0].in_loop
    assert {graph for graph, _ in members(found.blocks[0].instances[0])} == {2}


@pytest.mark.parametrize("target", [lambda level: 0, lambda level: level + 1 if level < 39 else None])
def test_calls_that_recur_or_multiply_end(find, target):
    assert {block.label for block in find(calling(40, target, calls=2)).blocks} == {"Loop"}


def test_a_graph_without_ops(find):
    assert find(Builder()).blocks == []
    net = Net()
    found = find(net.done(net.input(1, 2)))
    assert (found.blocks, found.outputs[0].sources) == ([], ["in0"])


def test_a_chain_deeper_than_the_stack(find):
    net = Net()
    x = net.input(1, 2)
    for _ in range(1500):
        x = net.op("ADD", x, net.op("RELU", net.dense(x, 2)))
    assert outline(find(net.done(x))) == [("Residual", 1500)]


def test_many_outputs_share_an_end(find):
    net, x = stem()
    found = find(net.done(*(net.conv(x, width) for width in range(1, 31))))
    assert [end.count for end in found.outputs] == [1, 1, 1, 27]
    assert outline(found)[1] == ("Conv 3×3", 30)


def test_the_record_survives_json(find):
    found = find(networks.encoder())
    assert msgspec.json.decode(msgspec.json.encode(found), type=Architecture) == found


def test_the_signature_ignores_trimmings_but_not_widths(find):
    def signature(width, activation):
        net, x = stem()
        return find(net.done(net.conv(net.op(activation, x), width))).signature

    assert signature(4, "RELU") == signature(4, "QUANTIZE") != signature(5, "RELU")
    assert find(one_op()).signature is None


def test_the_corpus(corpus_site):
    records = sorted(corpus_site.glob("reports/*/record.json"))
    assert records
    for path in records:
        report = msgspec.json.decode(path.read_bytes(), type=Report)
        found = find_architecture(report)
        check_blocks(report, found)
        check_picture(found, draw_picture(report, found))
