"""Groups, keys, search, colours, files and the address, on models of their own."""

import re
import shutil
from xml.etree import ElementTree

import keras
import pytest
import tensorflow as tf
from playwright.sync_api import expect

from reportgen import build
from tests.browser.viewing import box, on_screen, view_box
from tests.builders import graphs, unusual
from tests.builders.tflite import calling, transformer
from tests.support import page_of, records_of

SVG = "{http://www.w3.org/2000/svg}"
NET = "net.tflite"


def export_keras(path):
    x = image = keras.Input((8, 8, 3), name="image")
    for number in (1, 2):
        x = keras.layers.ReLU()(keras.layers.Conv2D(4, 3, name=f"conv{number}")(x))
    keras.Model(image, keras.layers.Dense(2, name="head")(keras.layers.Flatten()(x))).export(path, verbose=False)


def save_loop(path):
    with graphs.new_graph() as graph:
        x = graphs.v1.placeholder(tf.float32, [2], "x")
        tf.identity(graphs.v1.while_loop(lambda y: tf.reduce_sum(y) < 9, lambda y: y * x, [x]), "y")
    graphs.save(graph, path)


@pytest.fixture(scope="module")
def own_site(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer") / "models"
    transformer(120).save(folder / NET)
    calling(3, lambda level: level + 1 if level < 2 else None, calls=2).save(folder / "calls.tflite")
    unusual.two_signatures().save(folder / "signatures.tflite")
    graphs.proposal_training(folder / "training.pb")
    save_loop(folder / "loop.pb")
    export_keras(folder / "keras")
    build(folder, folder.parent / "site")
    return folder.parent / "site"


@pytest.fixture
def view(open_address, own_site):
    def open_page(source, fragment="#graph", **options):
        return open_address(page_of(own_site, source).as_uri() + fragment, own_site.as_uri(), **options)

    return open_page


@pytest.fixture(scope="module")
def block(own_site):
    return max(records_of(own_site)[NET]["architecture"]["blocks"], key=lambda each: each["repeats"])["id"]


def selected(page):
    return page.locator(".canvas .selected").get_attribute("data-target")


def numbers_in(tree, attribute):
    """Of each transform, or of each stroke of a path."""
    strokes = [stroke for each in tree.iter() for stroke in each.get(attribute, "").split("M") if stroke]
    return [[int(number) for number in re.findall(r"-?\d+", stroke)] for stroke in strokes]


def test_a_click_in_the_picture_opens_that_block(view, block):
    page = view(NET, "")
    page.locator(f'.architecture a[href="#block={block}"]').click()
    expect(box(page, f"group={block}")).to_contain_class("open selected")
    expect(box(page, f"group={block}.1")).to_be_in_viewport()


@pytest.mark.parametrize("source", [NET, "training.pb", "keras"])
def test_every_block_of_the_record_can_be_opened(view, own_site, source):
    page = view(source)
    for each in records_of(own_site)[source]["architecture"]["blocks"]:
        page.evaluate("id => { location.hash = 'block=' + id }", each["id"])
        page.evaluate("new Promise((done) => setTimeout(done))")
        expect(page.locator(".canvas .selected")).to_be_in_viewport()
        expect(page.locator(".viewer .failure")).to_have_count(0)


def test_a_group_opens_and_closes_in_place_with_the_rest_around_it(view, block):
    page = view(NET, f"#block={block}")
    group, before = box(page, f"group={block}.2"), on_screen(page)["boxes"]
    top, below = group.bounding_box()["y"], box(page, f"group={block}.3").bounding_box()["y"]
    group.click()
    expect(group).to_contain_class("open")
    assert page.url.partition("#")[2].split("&")[0] == f"block={block}.2"
    assert box(page, f"group={block}.3").bounding_box()["y"] > below + 500
    assert box(page, f"group={block}.1").bounding_box()["y"] < group.bounding_box()["y"] <= top
    for name in ("query", "key", "value"):
        expect(page.locator(".canvas .layer", has_text=f"attention/{name}")).to_be_in_viewport()
    group.click()
    unselected = [[entry.replace(" selected", "") for entry in boxes] for boxes in (before, on_screen(page)["boxes"])]
    assert sorted(unselected[0]) == sorted(unselected[1])


@pytest.mark.parametrize("source", [NET, "training.pb", "loop.pb"])
def test_the_browser_and_the_file_draw_alike(view, own_site, source):
    page = view(source, "#graph")
    file = ElementTree.parse(own_site / records_of(own_site)[source]["graphs"][0]["svg"])
    shown = ElementTree.fromstring(
        page.locator(".canvas svg").evaluate("svg => new XMLSerializer().serializeToString(svg)")
    )
    for attribute in ("transform", "d"):
        figures = [numbers_in(tree, attribute) for tree in (file, shown)]
        assert len(figures[0]) == len(figures[1]) > 3
        for one in figures[0]:
            assert any(other == pytest.approx(one, abs=1) for other in figures[1] if len(other) == len(one))


def test_arrows_follow_edges_and_reach_every_branch(view, block):
    page = view(NET, "#node-0-21")
    page.keyboard.press("ArrowDown")
    branches = set()
    for _ in range(3):
        branches.add(selected(page))
        page.keyboard.press("ArrowRight")
    assert branches == {"node-0-22", "node-0-23", "node-0-24"}
    page.keyboard.press("ArrowUp")
    assert selected(page) == "node-0-21"
    for _ in range(len(page.locator(".crumbs a").all()) - 2):
        page.keyboard.press("Backspace")
    assert selected(page) == f"group={block}.2"
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(box(page, f"group={block}.3")).to_contain_class("open selected")


def test_only_the_selected_nodes_own_edges_light_up(view):
    page = view(NET, "#node-0-22")  # one of three that read the same tensor
    expect(page.locator(".canvas .lit")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(page.locator(".canvas .lit")).to_have_count(0)


def test_reload_back_and_a_new_tab_show_the_same(view, block):
    page = view(NET)
    steps = [
        lambda: page.get_by_label("Close all groups").click(),
        lambda: box(page, f"group={block}").click(),
        lambda: page.get_by_label("Colour by").select_option("macs"),
        lambda: (box(page, f"group={block}.2").click(), box(page, "node-0-22").click()),
        lambda: (page.get_by_label("Open all groups").click(), page.get_by_label("Zoom out").click()),
    ]
    seen = [(on_screen(page), view_box(page))]
    for step in steps:
        step()
        seen.append((on_screen(page), view_box(page)))
    page.wait_for_url(re.compile(r"open=all&colour=macs&at=.*,0\.\d+$"))

    def assert_shows(tab, expected):
        assert on_screen(tab) == expected[0]
        assert view_box(tab) == pytest.approx(expected[1], abs=1.5)

    assert_shows(view(NET, "#" + page.url.partition("#")[2]), seen[-1])
    page.reload()
    page.wait_for_selector("main[data-ready]")
    for expected in reversed(seen):
        assert_shows(page, expected)
        if expected is not seen[0]:
            page.evaluate("new Promise((done) => { onhashchange = () => setTimeout(done); history.back() })")


@pytest.mark.parametrize("target", ["node-0-0", "node-0-5", "tensor-0-0"])
def test_a_documented_address_opens_on_the_viewer(view, target):
    page = view(NET, f"#{target}")
    expect(box(page, target)).to_be_in_viewport()
    expect(box(page, target)).to_contain_class("selected")


@pytest.mark.parametrize("target", ["node-0-999", "graph-7", "block=constructor", "tensor-4-0"])
def test_an_address_that_names_nothing_says_so(view, target):
    page = view(NET, f"#{target}&open=x&shut=__proto__&at=1,NaN&from=9-9,a&colour=none")
    expect(page.locator(".viewer .failure")).to_contain_text(f"no {target}")
    expect(page.locator(".canvas .input").first).to_be_in_viewport()


def test_data_that_fails_to_load_can_be_tried_again(browser, own_site, tmp_path):
    site = shutil.copytree(own_site, tmp_path / "site")
    data = page_of(site, NET).with_name("data.js")
    data.rename(tmp_path / "data.js")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(page_of(site, NET).as_uri() + "#node-0-5")
        expect(page.locator(".viewer .failure")).to_contain_text("could not be loaded")
        expect(page.locator(".canvas svg")).to_be_visible()
        (tmp_path / "data.js").rename(data)
        page.locator(".viewer").get_by_role("button", name="Try again").click()
        expect(box(page, "node-0-5")).to_contain_class("selected")


def test_breadcrumbs_name_the_caller_and_going_up_keeps_the_place(view):
    page = view("calls.tflite", "#node-0-1")
    page.locator(".panel li", has_text="body").get_by_role("link").click()
    box(page, "node-1-1").click()
    page.keyboard.press("Enter")
    page.reload()
    expect(page.locator(".crumbs a")).to_have_text(["main", "level 0", "level 1"])
    page.keyboard.press("Backspace")
    assert selected(page) == "node-1-1"
    page.locator(".crumbs a").first.click()
    expect(box(page, "node-0-1")).to_contain_class("selected")


def test_a_signature_is_not_nested_in_its_sibling(view):
    expect(view("signatures.tflite", "#graph-1").locator(".crumbs a")).to_have_count(1)


def test_a_keras_saved_model_opens_on_its_network(view, own_site):
    file = view("keras", java_script_enabled=False).locator(".canvas image").get_attribute("href")
    page = view("keras")
    for text in (page_of(own_site, "keras").with_name(file).read_text(), page.locator(".canvas").text_content()):
        assert "conv1" in text
    expect(page.locator(".canvas")).not_to_contain_text("StatefulPartitionedCall")
    expect(page.locator(".crumbs a")).to_have_count(3)
    expect(page.locator(".canvas .input")).to_have_count(1)
    functions = records_of(own_site)["keras"]["graphs"]
    assert all(bool(graph["svg"]) == graph["used"] for graph in functions)
    unused = next(index for index, graph in enumerate(functions) if not graph["used"])
    page = view("keras", f"#graph-{unused}")
    expect(page.locator(".canvas")).to_contain_text("not drawn")
    page.locator(".panel li a").first.click()
    expect(page.locator(".panel")).to_contain_text("Show in the table")


def test_search_finds_ops_labels_and_tensors_and_puts_the_network_first(view):
    page = view("training.pb", viewport={"width": 700, "height": 800})
    search, first = page.get_by_label("Search the graph"), page.locator(".viewer .results a").first
    for query, found in (
        ("conv2d", r"^conv1/Conv2Dnode \d+, Conv2D$"),
        ("Conv2D conv2", "^conv2/Conv2D"),
        ("Conv2D conv3/Conv2D", "^conv3/Conv2D"),
        ("conv1/Conv2D:0", "^conv1/Conv2D:0tensor"),
        ("Conv2DBackpropFilter", "gradients$"),
    ):
        search.fill(query)
        expect(first).to_have_text(re.compile(found))
    assert page.locator(".viewer .results").bounding_box()["x"] >= 0
    page = view(NET)
    for query, heading in (("layer_4/ softmax", "SOFTMAX"), ("100", "Tensor 100"), ("TANH 19", "TANH")):
        page.get_by_label("Search the graph").fill(query)
        page.keyboard.press("Enter")
        expect(page.locator(".panel h3")).to_have_text(heading)
        expect(page.locator(".canvas .selected")).to_be_in_viewport()


def test_a_saved_svg_is_what_is_on_screen_with_its_legend(view, block):
    page = view(NET, f"#block={block}.2&colour=macs")
    fills = page.eval_on_selector_all(
        ".canvas .node:not(.input, .output) .head", "all => all.map((head) => head.getAttribute('fill'))"
    )
    labels = page.locator(".viewer p.legend span").all_inner_texts()
    expect(box(page, "node-0-22").locator(".figure")).to_have_text("2.05 K")
    with page.expect_download() as download:
        page.get_by_label("Download as SVG").click()
    assert re.fullmatch(r"net\.tflite-graph-.*-2-of-6-by-macs\.svg", download.value.suggested_filename)
    file = ElementTree.parse(download.value.path()).getroot()
    assert file.get("viewBox") == f"0 0 {file.get('width')} {file.get('height')}"
    heads = [each.get("fill") for each in file.iter(f"{SVG}rect") if each.get("class") == "head"]
    assert sorted(fill for fill in heads if fill in fills) == sorted(fills)
    legend = file.find(f"{SVG}g[@class='legend']")
    assert {"Colour by MACs", *labels} <= {text.text for text in legend.iter(f"{SVG}text")}
    assert set(fills) <= {swatch.get("fill") for swatch in legend.iter(f"{SVG}rect")}


def test_on_a_phone_the_panel_leaves_its_node_in_sight(view):
    page = view(NET, "#node-0-27", viewport={"width": 360, "height": 700})
    node, panel = box(page, "node-0-27").bounding_box(), page.locator(".panel").bounding_box()
    assert page.locator(".canvas").bounding_box()["y"] <= node["y"] < node["y"] + node["height"] <= panel["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
