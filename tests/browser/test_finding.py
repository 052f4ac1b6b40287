"""Filters, search and printing miss nothing without saying so."""

import pytest
from playwright.sync_api import expect

from reportgen import build, read_model
from tests.builders.tflite import one_op
from tests.support import INT8, page_of

SOURCE = "classifier/shapes_int8.tflite"


@pytest.fixture
def visit(open_address, site):
    def open_page(source=None, fragment="", **options):
        path = page_of(site, source) if source else site / "index.html"
        return open_address(path.as_uri() + fragment, site.as_uri(), **options)

    return open_page


def test_filters_match_what_is_on_screen(visit):
    page, tensors = visit(SOURCE), read_model(INT8).graphs[0].tensors
    for query, is_kept in (
        ("3,072", lambda tensor: tensor.bytes == 3072),
        ("axis 0", lambda tensor: tensor.quantization and tensor.quantization.axis == 0),
        ("[1, 8, 8, 24]", lambda tensor: tensor.shape == [1, 8, 8, 24]),
        ("int8 1, 4, 4", lambda tensor: tensor.shape[:3] == [1, 4, 4]),
    ):
        page.get_by_label("Filter tensors").fill(query)
        count = len(list(filter(is_kept, tensors)))
        assert count
        expect(page.locator("#tensors tbody tr")).to_have_count(count)


def test_after_back_a_filter_and_its_rows_agree(visit):
    page = visit(SOURCE)
    page.get_by_label("Filter nodes").fill("softmax")
    page.locator(".brand").click()
    page.go_back()
    page.wait_for_selector("main[data-ready]")
    count = 1 if page.get_by_label("Filter nodes").input_value() else len(read_model(INT8).graphs[0].nodes)
    expect(page.locator("#nodes tbody tr")).to_have_count(count)


def test_a_long_table_prints_its_count_and_downloads_under_the_models_name(visit):
    page = visit("large.tflite")
    with page.expect_download() as download:
        page.get_by_label("Download nodes as CSV").click()
    assert download.value.suggested_filename == "large.tflite-nodes.csv"
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#nodes [role=status]")).to_have_text("1–2,000 of 3,000 rows")
    expect(page.locator("#nodes [role=status]")).to_be_visible()


def test_search_finds_tensors_and_keys_and_counts_what_it_leaves_out(visit):
    page = visit()
    for query, note in (("Squeeze_1:0", "node in training.pb"), ("output_0", "signature key in classifier/")):
        page.get_by_label("Search the site").fill(query)
        expect(page.locator(".top .results a .note").first).to_contain_text(note)
    page.get_by_label("Search the site").fill("encoder/layer")
    expect(page.locator(".top .results a").last).to_contain_text("more")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Search the site")).to_be_focused()
    expect(page.locator(".top .results")).to_be_hidden()


def test_search_reaches_the_last_model_and_recovers_from_a_failed_load(browser, tmp_path):
    for number in range(45):
        names = {"input_name": "needle" if number == 44 else "needle_a", "output_name": "needle_b"}
        one_op(**names).save(tmp_path / f"models/net{number:02}.tflite")
    site = tmp_path / "site"
    build(tmp_path / "models", site)
    last = page_of(site, "net44.tflite")
    scripts = [last.with_name("names.js"), last.with_name("data.js")]
    for script in scripts:
        script.rename(script.with_suffix(".away"))
    with browser.new_page() as page:
        page.goto(last.as_uri())
        page.get_by_label("Search the site").fill("needle")
        for place in (".top", "#nodes"):
            expect(page.locator(f"{place} .failure")).to_contain_text("Could not load")
        for script in scripts:
            script.with_suffix(".away").rename(script)
        page.locator(".top").get_by_role("button", name="Try again").click()
        expect(page.locator(".top .results a .note").first).to_have_text("tensor in net44.tflite")
        page.locator("#nodes").get_by_role("button", name="Try again").click()
        expect(page.locator("#nodes .name")).to_have_count(1)


def test_a_row_that_is_not_there_is_reported(visit):
    expect(visit(SOURCE, "#row-node-0-999").locator("#nodes .failure")).to_contain_text("no node 999 in graph 0")


def test_a_phone_shows_whole_names_and_readable_charts(visit):
    page = visit("detector/finder_int8.tflite", viewport={"width": 360, "height": 740})
    names = page.locator(".ports.first .name")
    assert names.count() == 8
    assert names.evaluate_all("names => names.every(name => getComputedStyle(name).display === 'inline')")
    assert page.locator(".chart text").first.bounding_box()["height"] >= 11
