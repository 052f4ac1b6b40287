"""The architecture picture."""

import re
from xml.etree import ElementTree

import pytest

from reportgen.architecture.coarsen import MOST_BLOCKS
from reportgen.architecture.find import MOST_ENDS, find_architecture
from reportgen.core.record.architecture import Architecture, Block, End, Step
from reportgen.draw.picture.svg import draw_picture
from tests.architecture import networks
from tests.architecture.invariants import SVG, boxes, check_picture
from tests.builders.hostile import hostile_model
from tests.builders.tflite import Builder, one_op


@pytest.fixture
def draw(read):
    def drawn(builder, link=None):
        report = read(builder)
        architecture = find_architecture(report)
        svg = draw_picture(report, architecture, link)
        check_picture(architecture, svg)
        return architecture, svg

    return drawn


def words(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_a_box_gives_the_label_repeats_shape_and_figures(draw):
    net, x = networks.stem()
    _, svg = draw(net.done(net.residual(net.residual(x, 8), 8)))
    assert {"Residual", "×2", "Conv 3×3 ×2", "1×32×32×8", "2.3 K params", "79% MACs"} <= set(words(svg))


def test_unknown_and_assumed_figures_say_so(draw):
    assert {"params unknown", "MACs unknown"} <= set(words(draw(one_op("edgetpu-custom-op"))[1]))
    assumed = words(draw(one_op(shape=(1, 5), shapeSignature=[1, -1]))[1])
    assert {"1×5 *", "* for an assumed input size"} <= set(assumed)


def test_a_u_net_is_a_u(draw):
    architecture, svg = draw(networks.u_net(4))
    middles = {name: (top + bottom) / 2 for name, (_, top, _, bottom) in boxes(svg).items()}
    joins = [block for block in architecture.blocks if len(block.sources) == 2]
    assert len({middles[block.id] for block in joins}) == 4
    for block in joins:
        assert min(abs(middles[source] - middles[block.id]) for source in block.sources) <= 1


def test_a_long_chain_uses_the_width_and_the_height(draw):
    net, x = networks.stem()
    for size in range(1, 19):
        x = net.conv(x, 1, size)
    root = ElementTree.fromstring(draw(net.done(x))[1])
    assert int(root.get("width")) > 1000
    assert int(root.get("height")) > 300


def test_a_lower_height_is_kept_to_where_the_blocks_allow(read):
    report = read(networks.u_net(4))
    architecture = find_architecture(report)
    pictures = [draw_picture(report, architecture, height=height) for height in (700, 430, 10)]
    full, lower, lowest = (int(ElementTree.fromstring(svg).get("height")) for svg in pictures)
    assert full > 430 >= lower >= lowest
    for svg in pictures:
        check_picture(architecture, svg)
    middles = {name: (left + right) / 2 for name, (left, _, right, _) in boxes(pictures[1]).items()}
    for block in architecture.blocks:
        if len(block.sources) == 2:
            assert min(abs(middles[source] - middles[block.id]) for source in block.sources) <= 1


def test_the_most_and_wordiest_boxes_fit(read):
    long = "Wide Words " * 9
    inputs = [End(f"in{number}", long, [10**6] * 5) for number in range(MOST_ENDS)]
    names = [end.id for end in inputs]
    blocks = []
    for number in range(MOST_BLOCKS):
        block = Block(f"b{number}", long, "other", 10**5, [10**6] * 5, None, None, None, [], detail=long)
        block.steps, block.sources = [Step(long, "other")] * 12, names[-5:]
        blocks.append(block)
        names.append(block.id)
    outputs = [End(f"out{number}", long, None, sources=names[-2:]) for number in range(MOST_ENDS)]
    architecture = Architecture(blocks, inputs, outputs, None)
    check_picture(architecture, draw_picture(read(one_op()), architecture))


def test_it_stands_alone_and_names_stay_text(draw):
    _, svg = draw(hostile_model())
    root = ElementTree.fromstring(svg)
    tags = {element.tag.removeprefix(SVG) for element in root.iter()}
    assert tags <= {"svg", "title", "desc", "style", "g", "rect", "circle", "path", "text"}
    assert not any(re.match("on|href|id$", name) for element in root.iter() for name in element.attrib)
    assert svg.replace("\n", "").isprintable()
    assert root.find(f"{SVG}title").text == "Architecture of model.tflite"


def test_the_description_reads_out_each_block(draw):
    root = ElementTree.fromstring(draw(networks.detector(3))[1])
    assert root.get("role") == "img"
    assert re.search(r"Detection head ×3: .*fed by block \d and block \d and block \d", root.find(f"{SVG}desc").text)


def test_links_wrap_the_blocks(draw):
    architecture, svg = draw(networks.encoder(), link=lambda block: f'#a="&block={block.id}')
    root = ElementTree.fromstring(svg)
    links = {link[0].get("data-block"): link.get("href") for link in root.iter(f"{SVG}a")}
    assert links == {block.id: f'#a="&block={block.id}' for block in architecture.blocks}
    assert root.find(f"{SVG}style") is None


def test_an_empty_graph_says_so(draw):
    assert words(draw(Builder())[1]) == ["No op lies between the inputs and the outputs."]
