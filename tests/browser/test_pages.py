import csv
import json
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from reportgen import build, read_model
from tests.builders.hostile import NAMES
from tests.support import FLOAT, INT8, index_of, records_of

SOURCE = "classifier/shapes_int8.tflite"


def downloaded_rows(page, table):
    with page.expect_download() as download:
        page.get_by_label(f"Download {table} as CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_first_screen_answers(visit):
    page = visit("detector/finder_int8.tflite", viewport={"width": 1280, "height": 800})
    for part in ("h1", ".about", ".tiles", ".ports.first", ".architecture"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    expect(page.locator(".ports.first tbody tr")).to_have_count(4)


@pytest.mark.parametrize(("source", "scheme"), [(None, "light"), (SOURCE, "dark"), ("training.pb", "light")])
def test_no_serious_accessibility_violation(visit, source, scheme):
    page = visit(source, "#node-0-1" if source else "", color_scheme=scheme)
    violations = Axe().run(page, options={"preload": False}).response["violations"]
    assert [
        (found["id"], found["nodes"][0]["html"]) for found in violations if found["impact"] in ("serious", "critical")
    ] == []


def test_phone_dark_and_print(visit):
    for source in (None, SOURCE, "hostile.tflite"):
        page = visit(source, viewport={"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    page = visit(SOURCE)
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("#tensors tbody tr:visible")).to_have_count(len(read_model(INT8).graphs[0].tensors))


def test_reads_with_scripts_off(visit):
    page = visit(SOURCE, java_script_enabled=False)
    expect(page.locator(".canvas svg")).to_be_visible()
    assert any(address.endswith("/graph-0.svg") for address in page.requested)
    expect(page.locator("#tensors tbody tr:visible")).to_have_count(len(read_model(INT8).graphs[0].tensors))
    expect(page.locator("button:visible, input:visible")).to_have_count(0)


def test_shortened_names_and_snippets_copy_whole(visit):
    page, report = visit(SOURCE), read_model(INT8)
    name = page.locator("#nodes .name").first
    expect(name).to_have_css("direction", "rtl")
    assert name.locator(".fused-names").bounding_box()["width"] < 20
    for button, text in (
        ("#nodes .copier", report.graphs[0].nodes[0].name),
        ("#usage .code .copier", report.snippets["python"].rstrip()),
        (".tiles .copier", str(report.bytes)),
    ):
        page.locator(button).first.click()
        assert page.evaluate("navigator.clipboard.readText()") == text


@pytest.mark.parametrize(
    ("source", "op", "count"), [(SOURCE, "DEPTHWISE_CONV_2D", 3), ("large.tflite", "BATCH_MATMUL", 300)]
)
def test_tables_filter_sort_and_download(visit, source, op, count):
    page = visit(source)
    page.get_by_label("Filter nodes").fill(op.lower())
    expect(page.locator("#nodes [role=status]")).to_contain_text(f"{count} rows")
    page.locator("#nodes").get_by_role("button", name="MACs").click()
    rows = downloaded_rows(page, "nodes")
    assert [row["Op"] for row in rows] == [op] * count
    assert [int(row["MACs"]) for row in rows] == sorted((int(row["MACs"]) for row in rows), reverse=True)
    page.get_by_label("Next tensors").click()
    expect(page.locator("#tensors tbody td").first).to_have_text("25")


def test_index_csv_holds_values_and_says_what_is_assumed(visit, site):
    rows = {row["Model"]: row for row in downloaded_rows(visit(), "models")}
    for entry in index_of(site)["models"]:
        row = rows[entry["source"]]
        assert (row["Size"], row["MACs"]) == (str(entry["bytes"]), str(entry["macs"]).replace("None", "unknown"))
        assert ("MACs at the assumed size" in row["Assumptions"]) == entry["macs_assume_size"]
    assert "no signature" in rows["training.pb"]["Assumptions"]
    assert (rows["training.pb"]["Activations"], rows[SOURCE]["Assumptions"]) == ("", "")


def test_scales_sort_as_numbers_among_per_channel_ones(visit):
    page = visit(SOURCE)
    page.locator("#tensors").get_by_role("button", name="Scale").click()
    smallest = [min(map(float, row["Scale"].split(", "))) for row in downloaded_rows(page, "tensors") if row["Scale"]]
    assert len(smallest) > 10
    assert smallest == sorted(smallest)


def test_hostile_names_stay_text(visit):
    page = visit("hostile.tflite", "#node-0-0")
    for index in range(len(NAMES)):
        page.evaluate(f"location.hash = 'tensor-0-{index}'")
        expect(page.locator(".panel h3")).to_have_text(f"Tensor {index}")
    page.get_by_label("Search the site").fill("<img")
    expect(page.locator(".top .results")).to_contain_text(NAMES[0])
    expect(page.locator("img")).to_have_count(0)
    names = [row["Name"] for row in downloaded_rows(page, "tensors")]
    assert (names[:3], names[3], names[5]) == (NAMES[:3], f"'{NAMES[3]}", NAMES[5])


def test_index_sorts_filters_groups_and_plots(visit):
    page = visit()
    rows = page.locator(".models tbody tr")
    page.get_by_role("button", name="Ops", exact=True).click()
    expect(rows.first).to_contain_text("large.tflite")
    page.get_by_label("Group by folder").check()
    expect(page.locator("tr.group")).to_have_text(["top folder", "classifier", "detector", "text"])
    page.get_by_label("Filter models").fill("twin")
    expect(rows.last).to_contain_text(f"identical to {SOURCE}")
    page.get_by_label("Filter models").fill("")
    page.get_by_label("Filter ops").fill("while")
    expect(page.locator("#ops tbody tr").first).to_contain_text("loop.tflite")
    page.get_by_label("Figure to plot upwards").select_option("macs")
    page.locator(".chart .mark", has_text="large.tflite").locator("circle").click()
    expect(page.locator("h1")).to_have_text("large.tflite")


def test_site_search_loads_its_data_only_when_used(visit):
    page = visit()
    assert not [address for address in page.requested if "names.js" in address or "models.js" in address]
    search = page.get_by_label("Search the site")
    for query, note in (
        ("finder", "model"),
        ("while", "op in loop.tflite"),
        ("layer_9/mlp/up/weights", "tensor in large.tflite"),
        ("Squeeze_1", "node in training.pb"),
    ):
        search.fill(query)
        expect(page.locator(".top .results a .note").first).to_have_text(note)
    search.press("Enter")
    expect(page.locator(".panel .name")).to_have_text("Squeeze_1")


def test_single_file_of_a_folder_works_alone(open_address, models, site, tmp_path):
    build(models, tmp_path / "built.html")
    (tmp_path / "empty").mkdir()
    address = shutil.move(tmp_path / "built.html", tmp_path / "empty/report.html").as_uri()
    page = open_address(address, address)
    page.locator(".models").get_by_role("link", name="large.tflite").click()
    for title in ("1 to ", ", 2 of "):
        page.locator(".canvas .group:not(.open)", has_text=title).first.click()
    page.locator('.canvas [data-target="node-0-22"]').click()
    expect(page.locator(".panel .name")).to_have_text("encoder/layer_1/attention/query")
    expect(open_address(page.url, address).locator(".panel .name")).to_have_text("encoder/layer_1/attention/query")
    page.get_by_label("Search the site").fill("hostile")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("hostile.tflite")
    page.locator(".sections").get_by_role("link", name="File").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="record.json").click()
    assert download.value.path().read_bytes().startswith(b'{"schema_version":1,"source":"hostile.tflite"')
    page.locator(".brand").click()
    page.locator(".models").get_by_role("link", name="twin.tflite").first.click()
    page.locator(".sections").get_by_role("link", name="Memory").click()
    expect(page.locator("#memory [data-chart] .chart")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="record.json").click()
    assert json.loads(download.value.path().read_bytes()) == records_of(site)["twin.tflite"]
    page.locator(".brand").click()
    expect(page.locator(".models")).to_be_visible()
    assert [found for found in page.requested if found.startswith("file:")] == [address]
    expect(open_address(address, address, java_script_enabled=False).locator("h1")).to_have_count(
        len(index_of(site)["models"]) + 1
    )


def test_single_file_of_one_model_marks_changes(open_address, tmp_path):
    address = build(INT8, tmp_path / "report.html", baseline=FLOAT).open_this.as_uri()
    page = open_address(address, address)
    expect(page.locator(".summary .findings")).to_contain_text("from float32 to int8")
    page.locator(".canvas .changed").first.click()
    expect(page.locator(".panel h3")).to_have_text("CONV_2D")
