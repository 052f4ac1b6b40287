"""Blocks are recognised from structure alone: no name in these networks says anything."""

import pytest

from tests.architecture import networks
from tests.architecture.invariants import every_block, outline
from tests.architecture.networks import Net, stem
from tests.builders.tflite import options


def steps(block):
    return [step.label for step in block.steps]


def kinds(architecture):
    return {block.kind for block in every_block(architecture.blocks)}


def test_residual_blocks_fold_by_stage_whatever_their_widths(find):
    net, x = stem()
    for width, stride in [(8, 1), (8, 1), (16, 2), (16, 1), (24, 1)]:
        x = net.residual(x, width, stride)
    found = find(net.done(x))
    assert outline(found) == [("Conv 5×5", 1), ("Residual", 2), ("Residual", 3)]
    assert found.blocks[2].output_shape == [1, 16, 16, 24]
    assert found.blocks[2].shortcut == "add"


def test_a_bottleneck(find):
    net, x = stem()
    for _ in range(2):
        x = net.op("ADD", x, net.conv(net.conv(net.conv(x, 2, 1), 2), 8, 1))
    assert outline(find(net.done(x)))[1] == ("Bottleneck residual", 2)


@pytest.mark.parametrize("gated", [False, True])
def test_inverted_residuals_fold_with_the_one_that_has_no_shortcut(find, gated):
    net, x = stem()
    for stride in (2, 1, 1):
        x = net.inverted(x, 12, stride, gated)
    found = find(net.done(x))
    assert outline(found)[1:] == [("Inverted residual", 3)]
    assert found.blocks[1].detail == "shortcut in 2 of 3"
    assert ("squeeze-and-excite" in kinds(found)) == gated


def test_separable_convolutions_are_not_inverted_residuals(find):
    net, x = stem()
    for width in (8, 16, 32, 32):
        x = net.conv(net.depthwise(x), width, 1)
    assert outline(find(net.done(x)))[1:] == [("Separable conv", 4)]


def test_inception(find):
    net, x = stem()
    for _ in range(3):
        x = net.concat(net.conv(x, 4, 1), net.conv(net.conv(x, 2, 1), 4), net.conv(net.pool(x, 1), 4, 1))
    block = find(net.done(x)).blocks[1]
    assert (block.label, block.repeats, block.steps_are_branches) == ("Inception", 3, True)
    assert sorted(steps(block)) == ["1×1, 3×3", "Conv 1×1", "pool, 1×1"]


def test_two_branches_are_no_inception(find):
    net, x = stem()
    for _ in range(2):
        x = net.concat(net.conv(x, 4, 1), net.conv(x, 4))
    assert outline(find(net.done(x)))[1] == ("Conv branches", 2)


@pytest.mark.parametrize(("count", "label"), [(1, "Conv + concat"), (5, "Densely connected")])
def test_a_dense_block_needs_several_layers(find, count, label):
    net, x = stem()
    for _ in range(count):
        x = net.concat(x, net.conv(net.conv(net.op("RELU", x), 4, 1), 2))
    assert outline(find(net.done(net.conv(x, 2, 1))))[1] == (label, count)


def test_a_dense_block_that_concatenates_every_earlier_layer_anew(find):
    net, x = stem()
    features = [x, net.conv(x, 2)]
    for _ in range(3):
        features.append(net.conv(net.concat(*features), 2))
    assert find(net.done(net.conv(net.concat(*features), 2, 1))).blocks[1].kind == "dense"


def test_cells_that_take_the_two_before_them(find):
    net, x = stem()
    before = x
    for _ in range(5):
        one, other = net.conv(x, 4, 1), net.conv(before, 4, 1)
        pairs = [(one, other), (other, other), (one, one)]
        sums = [net.op("ADD", net.conv(net.depthwise(a), 4, 1), net.conv(net.depthwise(b, 5), 4, 1)) for a, b in pairs]
        before, x = x, net.concat(*sums)
    assert outline(find(net.done(x)))[1:] == [("Normal cell", 5)]


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("norm_first", [False, True])
def test_a_transformer_layer_repeats_as_a_whole(find, norm_first, masked):
    found = find(networks.encoder(6, norm_first, masked))
    (layers,) = [block for block in found.blocks if block.repeats > 1]
    assert (layers.label, layers.repeats) == ("Attention + feed-forward", 6)
    assert [step.label for step in layers.steps if step.has_shortcut] == ["Attention", "Feed-forward"]
    if norm_first:
        assert steps(layers) == ["Attention", "Feed-forward"]
        assert steps(layers.instances[0].blocks[0])[0] == "RMS norm"
    else:
        assert steps(layers) == ["Attention", "Layer norm", "Feed-forward", "Layer norm"]


def test_a_decoder_is_fed_by_its_encoder(find):
    net = Net()
    memory, x = net.dense(net.input(1, 6, 4), 8), net.dense(net.input(1, 5, 4), 8)
    for _ in range(3):
        memory = net.op("ADD", memory, net.attention(memory))
        memory = net.op("ADD", memory, net.feed_forward(memory))
    for _ in range(4):
        x = net.op("ADD", x, net.attention(x))
        x = net.op("ADD", x, net.attention(x, memory))
        x = net.op("ADD", x, net.feed_forward(x))
    encoder, decoder = (block for block in find(net.done(x)).blocks if block.repeats > 1)
    assert (encoder.repeats, decoder.repeats) == (3, 4)
    assert encoder.id in decoder.sources


def test_a_layer_norm_written_as_a_scale_and_an_offset(find):
    net = Net()
    x = net.dense(net.input(1, 3, 4), 4)
    mean = net.mean(x)
    scale = net.op("RSQRT", net.mean(net.op("SQUARED_DIFFERENCE", x, mean)))
    y = net.op("ADD", net.op("MUL", x, scale), net.op("MUL", net.op("NEG", mean), scale))
    assert outline(find(net.done(y))) == [("Fully connected", 1), ("Layer norm", 1)]


def test_a_norm_over_other_axes_is_not_called_a_layer_norm(find):
    net, x = stem()
    centred = net.op("SUB", x, net.global_pool(x))
    y = net.op("MUL", centred, net.op("RSQRT", net.global_pool(net.op("SQUARE", centred))))
    assert outline(find(net.done(net.conv(y, 2))))[1] == ("Normalization", 1)


def test_a_u_net_keeps_each_skip(find):
    found = find(networks.u_net(4))
    decoder = [block for block in found.blocks if block.kind == "upsampling"]
    by_id = {block.id: block for block in found.blocks}
    assert len(decoder) == 4
    for block in decoder:
        sizes = sorted(by_id[source].output_shape[1] for source in block.sources)
        assert sizes == [block.output_shape[1] // 2, block.output_shape[1]]


def test_repeats_do_not_fold_across_a_tap(find):
    net, x = stem()
    taps = []
    for _ in range(4):
        x = net.residual(net.residual(net.residual(x, 8), 8), 8)
        taps.append(x)
    for tap in reversed(taps[:-1]):
        x = net.op("ADD", net.upsample(net.pool(x)), net.conv(tap, 8, 1))
    residuals = [block for block in find(net.done(x)).blocks if block.kind == "residual"]
    assert [(block.repeats, block.other_outputs) for block in residuals] == [(3, 0)] * 4


def test_a_detector_has_a_head_for_each_scale(find):
    (heads,) = [block for block in find(networks.detector(4)).blocks if block.kind == "detection head"]
    assert heads.repeats == len(heads.sources) == 4


def test_a_classifier_over_several_scales_is_no_detector(find):
    net, x = stem()
    maps = [net.conv(tap, 2) for tap in (x, net.conv(x, 8, stride=2))]
    flat = [net.reshape(one, 1, 2 * net.shape(one)[1] ** 2) for one in maps]
    assert "detection head" not in kinds(find(net.done(net.dense(net.concat(*flat), 3))))


def test_a_block_on_a_side_branch_is_found(find):
    net, x = stem()
    trunk = x
    for size in (1, 3, 5, 7):
        trunk = net.conv(trunk, 8, size)
    assert ("Residual", 1) in outline(find(net.done(trunk, net.residual(x, 8))))


def test_a_skip_around_the_whole_network_is_drawn_open(find):
    net, x = stem()
    y = x
    for _ in range(8):
        y = net.residual(y, 8)
    found = find(net.done(net.op("ADD", x, y)))
    assert outline(found) == [("Conv 5×5", 1), ("Residual", 8), ("Add", 1)]


def test_an_unrolled_lstm_is_one_block(find):
    net = Net()
    state = cell = net.dense(net.input(1, 3), 4)
    weights = net.weights(16, 4)
    for _ in range(5):
        gates = [net.tensor([1, 4]) for _ in range(4)]
        net.builder.op("SPLIT", [net.setting(1), net.dense(state, 16, weights)], gates, options("Split", numSplits=4))
        keep, write, show = (net.op("LOGISTIC", gate) for gate in gates[:3])
        cell = net.op("ADD", net.op("MUL", keep, cell), net.op("MUL", write, net.op("TANH", gates[3])))
        state = net.op("MUL", show, net.op("TANH", cell))
    block = find(net.done(net.dense(state, 2))).blocks[1]
    assert (block.label, block.detail, block.parameters) == ("LSTM", "unrolled, 5 steps", 64)


def test_what_is_not_known_goes_by_its_ops(find):
    net = Net()
    x = net.op("Fourier", net.input(1, 8))
    assert outline(find(net.done(net.dense(x, 2)))) == [("Fourier", 1), ("Fully connected", 1)]
