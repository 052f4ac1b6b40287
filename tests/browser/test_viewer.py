from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from reportgen import read_model
from tests.support import SAMPLES

INT8 = "classifier/shapes_int8.tflite"


def view_box(page):
    return [float(number) for number in page.locator(".canvas svg").get_attribute("viewBox").split()]


def box(page, target):
    return page.locator(f'.canvas .node:not(.stub)[data-target="{target}"]')


def middle(page):
    page.locator(".canvas").scroll_into_view_if_needed()
    frame = page.locator(".canvas").bounding_box()
    return frame["x"] + frame["width"] / 4, frame["y"] + frame["height"] / 2


def test_opens_readable_on_the_input(visit):
    page = visit(INT8, "#graph")
    expect(page.locator(".canvas .start")).to_be_in_viewport(ratio=1)
    assert box(page, "node-0-0").bounding_box()["width"] > 80
    expect(box(page, "node-0-0")).to_contain_text("CONV_2Dfilter 16×3×3×3bias 16RELU")
    expect(page.locator(".edge-labels")).to_contain_text("1×16×16×16")


def test_mouse_pans_zooms_and_uses_the_minimap(visit):
    page = visit(INT8, "#graph")
    x, y = middle(page)
    start = view_box(page)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 40, y - 100, steps=4)
    page.mouse.up()
    assert view_box(page)[:2] == pytest.approx([start[0] + 40, start[1] + 100])
    page.mouse.wheel(0, -200)
    page.wait_for_function(
        "width => document.querySelector('.canvas svg').viewBox.baseVal.width < width - 1", arg=start[2]
    )
    page.locator(".minimap").click(position={"x": 60, "y": 170})
    expect(page.locator(".canvas .output")).to_be_in_viewport()
    page.get_by_label("Fit to the window").click()
    expect(page.locator(".canvas .output")).to_be_in_viewport()
    expect(page.locator(".canvas .input")).to_be_in_viewport()


def test_wheel_scrolls_the_page_until_the_graph_is_clicked(visit):
    page = visit(INT8, "#graph")
    page.mouse.move(*middle(page))
    before, top = view_box(page), page.evaluate("scrollY")
    page.mouse.wheel(0, 100)
    page.wait_for_function("top => scrollY > top", arg=top)
    assert view_box(page) == before


def test_touch_pans_and_pinches(visit):
    page = visit(INT8, "#graph", has_touch=True)
    x, y = middle(page)
    session = page.context.new_cdp_session(page)

    def gesture(*moments):
        for kind, points in zip(("touchStart", "touchMove", "touchEnd"), (*moments, []), strict=True):
            session.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": a, "y": b} for a, b in points]}
            )

    start = view_box(page)
    gesture([(x, y)], [(x, y - 80)])
    assert view_box(page)[1] == pytest.approx(start[1] + 80, abs=1)
    gesture([(x - 30, y), (x + 30, y)], [(x - 60, y), (x + 60, y)])
    assert view_box(page)[2] == pytest.approx(start[2] / 2, rel=0.05)


def test_keyboard_and_full_screen(visit):
    page = visit(INT8, "#graph")
    page.locator(".canvas").focus()
    start = view_box(page)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("+")
    assert (view_box(page)[1] > start[1], view_box(page)[2] < start[2]) == (True, True)
    page.keyboard.press("n")
    expect(page.locator(".panel h3")).to_have_text("Tensor 0")
    page.keyboard.press("n")
    expect(page.locator(".panel h3")).to_have_text("CONV_2D")
    page.keyboard.press("Escape")
    expect(page.locator(".panel")).to_be_hidden()
    page.get_by_label("Full screen").click()
    page.wait_for_function("document.fullscreenElement && document.querySelector('.canvas').clientHeight > 770")


def test_panel_describes_a_node_and_leads_on(visit):
    page = visit(INT8, "#graph")
    box(page, "node-0-1").click()
    panel = page.locator(".panel")
    for text in ("DEPTHWISE_CONV_2D", "stride_w", "filter int8 [1, 3, 3, 16]", "bias int32 [16]", "zero point -128"):
        expect(panel).to_contain_text(text)
    expect(page.locator(".edge.lit")).to_have_count(2)
    panel.get_by_role("link", name="CONV_2D 2", exact=True).click()
    expect(box(page, "node-0-2")).to_contain_class("selected")
    assert page.url.endswith("#node-0-2")
    panel.locator("li", has_text="filter").get_by_role("link").click()
    panel.locator("summary").click()
    assert len(panel.locator("details").inner_text().split(", ")) == 24


def test_panel_advises_probe_only_for_a_tensor_that_needs_it(visit):
    inner = read_model(SAMPLES / INT8).graphs[0].nodes[0].outputs[0]
    page = visit(INT8, f"#tensor-0-{inner}")
    expect(page.locator(".panel")).to_contain_text(f"run reportgen probe with --tensor {inner}.")
    page.evaluate("location.hash = 'tensor-0-0'")
    expect(page.locator(".panel h3")).to_have_text("Tensor 0")
    expect(page.locator(".panel")).not_to_contain_text("probe")


def test_rows_and_nodes_lead_to_each_other_and_addresses_are_shared(visit):
    page = visit("large.tflite", "#node-0-2506")
    expect(box(page, "node-0-2506")).to_be_in_viewport()
    page.get_by_role("link", name="Show in the table").click()
    expect(page.locator("#node-0-2506")).to_be_in_viewport()
    page.locator("#node-0-2507 a").click()
    expect(page.locator(".panel h3")).to_have_text("SOFTMAX")
    expect(page.locator(".panel")).to_be_in_viewport()
    page.get_by_label("Copy a link to this").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.url


def test_groups_open_with_breadcrumbs_and_search_reaches_inside(visit):
    page = visit("large.tflite", "#graph")
    expect(page.locator(".caption")).to_contain_text("folded into 150 groups")
    box(page, "view-1").click()
    expect(page.locator(".crumbs a")).to_have_text(["main", "encoder/layer_0"])
    expect(box(page, "node-0-0")).to_be_visible()
    page.keyboard.press("Backspace")
    expect(page.locator(".crumbs a")).to_have_text(["main"])
    page.go_back()
    expect(box(page, "node-0-0")).to_be_visible()
    page.go_back()
    expect(box(page, "view-1")).to_be_visible()
    search = page.get_by_label("Search the graph")
    for query, heading in (("layer_77/ softmax", "SOFTMAX"), ("2000", "Tensor 2000")):
        search.fill(query)
        search.press("Enter")
        expect(page.locator(".panel h3")).to_have_text(heading)
        expect(page.locator(".canvas .selected")).to_be_in_viewport()
    page.locator(".crumbs a").first.click()
    expect(page.locator(".canvas .group")).to_have_count(150)


def test_training_machinery_and_folded_nodes_are_reachable(visit):
    page = visit("training.pb", "#graph")
    expect(page.locator(".caption")).to_contain_text("Set aside")
    page.locator(".canvas .group", has_text="gradients").click()
    expect(page.locator(".canvas")).to_contain_text("Conv2DBackpropFilter")
    page.get_by_label("Search the graph").fill("conv2/weights/read")
    page.keyboard.press("Enter")
    expect(page.locator(".panel")).to_contain_text("Folded into Conv2D conv2/Conv2D")
    expect(page.locator(".canvas .selected")).to_contain_text("conv2/Conv2D")


def test_caller_links_to_its_subgraph(visit):
    page = visit("loop.tflite", "#node-0-0")
    page.locator(".panel li", has_text="body").get_by_role("link").click()
    expect(page.locator(".crumbs a")).to_have_text(["main", "level 0"])


def test_colours_and_download(visit):
    page = visit("detector/finder_int8.tflite", "#graph")
    palettes = []
    for mode in ("op", "type", "macs", "bytes"):
        page.get_by_label("Colour by").select_option(mode)
        palettes.append(
            page.eval_on_selector_all(".canvas .head", "heads => heads.map(head => getComputedStyle(head).fill)")
        )
    assert len(set(map(tuple, palettes))) == 4
    assert len(set(palettes[1])) == 2  # int8, and the float outputs
    with page.expect_download() as download:
        page.get_by_label("Download as SVG").click()
    drawing = ElementTree.parse(download.value.path()).getroot()
    assert drawing.get("viewBox") == f"0 0 {drawing.get('width')} {drawing.get('height')}"
