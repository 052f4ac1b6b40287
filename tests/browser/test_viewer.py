"""Moving about in the viewer, and its panel."""

import pytest
from playwright.sync_api import expect

from reportgen import read_model
from tests.browser.viewing import box, view_box
from tests.support import SAMPLES

INT8 = "classifier/shapes_int8.tflite"


def middle(page):
    page.locator(".canvas").scroll_into_view_if_needed()
    frame = page.locator(".canvas").bounding_box()
    return frame["x"] + frame["width"] / 4, frame["y"] + frame["height"] / 2


def test_opens_readable_on_the_input(visit):
    page = visit(INT8, "#graph")
    expect(page.locator(".canvas .input")).to_be_in_viewport(ratio=1)
    assert box(page, "node-0-0").bounding_box()["width"] > 70
    expect(box(page, "node-0-0")).to_contain_text("filter 16×3×3×3bias 16RELU")
    expect(page.locator(".edge-labels")).to_contain_text("1×16×16×16")


def test_mouse_pans_zooms_and_uses_the_minimap(visit):
    page = visit(INT8, "#graph&at=100,200,1")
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
    strip = page.locator(".minimap").bounding_box()
    assert strip["x"] + strip["width"] <= page.locator(".canvas").bounding_box()["x"]
    page.locator(".minimap").click(position={"x": strip["width"] / 2, "y": strip["height"] - 10})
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
    page = visit(INT8, "#graph&at=100,200,1", has_touch=True)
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
    page.keyboard.press("Shift+ArrowDown")
    page.keyboard.press("+")
    assert (view_box(page)[1] > start[1], view_box(page)[2] < start[2]) == (True, True)
    page.keyboard.press("n")
    expect(page.locator(".panel h3")).to_have_text("Tensor 0")
    page.keyboard.press("n")
    expect(page.locator(".panel h3")).to_have_text("CONV_2D")
    page.keyboard.press("Escape")
    expect(page.locator(".panel")).to_be_hidden()
    page.get_by_label("Full screen").click()
    page.wait_for_function("document.fullscreenElement && document.querySelector('.viewer').clientHeight > 890")


def test_panel_describes_a_node_and_leads_on(visit):
    page = visit(INT8, "#graph")
    box(page, "node-0-1").click()
    panel = page.locator(".panel")
    for text in ("DEPTHWISE_CONV_2D", "stride_w", "filter int8 [1, 3, 3, 16]", "bias int32 [16]", "zero point -128"):
        expect(panel).to_contain_text(text)
    expect(page.locator(".edge.lit").first).to_be_attached()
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


def test_panel_lists_all_of_a_long_list_when_asked(visit):
    page = visit("large.tflite", "#tensor-0-1")
    page.get_by_role("button", name="Show all 150").click()
    expect(page.locator(".panel li")).to_have_count(150)


def test_rows_and_nodes_lead_to_each_other_and_addresses_are_shared(visit):
    page = visit("large.tflite", "#node-0-2506")
    expect(box(page, "node-0-2506")).to_be_in_viewport()
    page.get_by_role("link", name="Show in the table").click()
    expect(page.locator('#nodes a[href$="#node-0-2506"]')).to_be_in_viewport()
    page.locator('#nodes a[href$="#node-0-2507"]').click()
    expect(page.locator(".panel h3")).to_have_text("SOFTMAX")
    expect(page.locator(".panel")).to_be_in_viewport()
    page.get_by_label("Copy a link to this").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.url


def test_training_machinery_and_folded_nodes_are_reachable(visit):
    page = visit("training.pb", "#graph")
    expect(page.locator(".caption")).to_contain_text("Set aside")
    page.get_by_label("Fit to the window").click()
    page.locator(".canvas .group", has_text="gradients").click()
    expect(page.locator(".canvas .open.selected")).to_contain_text("gradients")
    page.get_by_label("Search the graph").fill("conv2/weights/read")
    page.keyboard.press("Enter")
    expect(page.locator(".panel")).to_contain_text("Folded into Conv2D conv2/Conv2D")
    expect(page.locator(".canvas .selected .layer")).to_have_text("conv2")


def test_each_colouring_paints_whole_boxes_with_the_colours_of_its_legend(visit):
    page = visit("detector/finder_int8.tflite", "#graph&open=all")
    palettes = set()
    for key in ("op", "type", "macs", "bytes"):
        page.get_by_label("Colour by").select_option(key)
        parts = ".canvas .node:not(.input, .output) " + (".head" if key == "op" else ":is(.head, .band)")
        fills = page.eval_on_selector_all(parts, "all => all.map((part) => getComputedStyle(part).fill)")
        legend = page.eval_on_selector_all(".viewer .legend i", "all => all.map((swatch) => swatch.style.background)")
        assert set(fills) <= set(legend)
        palettes.add(tuple(fills))
    assert len(palettes) == 4
