"""The index as a catalogue, with a few models and with a thousand."""

import itertools
import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from reportgen import build
from reportgen.render.html.index_page import index_files
from reportgen.site.theme import Theme
from tests.support import FLOAT, INT8, SAMPLES, contents

DESKTOP = {"width": 1280, "height": 800}
NAMES = ".models tbody tr:not(.group) td:first-child > a:first-child"


@pytest.fixture(scope="module")
def built(browser, tmp_path_factory):
    site = tmp_path_factory.mktemp("catalogue")
    return site, build(SAMPLES, site).index


@pytest.fixture
def catalogue(open_address, built):
    top = built[0].as_uri()
    return lambda rest="", **options: open_address(f"{top}/index.html{rest}", top, **{"viewport": DESKTOP} | options)


def test_variants_stand_together_with_gains_and_losses(catalogue):
    page = catalogue()
    expect(page.locator("tr.group")).to_contain_text("shapes 4 variants")
    row = page.locator("tr.variant", has_text=INT8.name)
    expect(row.locator("[data-label=Size] .good")).to_have_text(
        f"−{1 - INT8.stat().st_size / FLOAT.stat().st_size:.0%}"
    )
    expect(row.locator("[data-label^=Accuracy] .bad")).to_contain_text("−0.0")
    row.get_by_role("link").first.click()
    page.locator(".variants").get_by_role("link", name="GraphDef").click()
    expect(page.locator("h1")).to_contain_text("shapes_frozen.pb")
    page.locator(".variants").get_by_role("link", name="Compare").click()
    expect(page.locator("tr.marked")).to_contain_text("shapes_frozen.pb")


def test_filters_order_and_chart_live_in_the_address(catalogue):
    def check(page):
        expect(page.locator(NAMES)).to_have_text(["detector/finder_int8.tflite", f"classifier/{INT8.name}"])
        expect(page.locator(".mark text")).to_have_text(["finder_int8.tflite", INT8.name])
        expect(page.locator(".scatter .y.title")).to_have_text("Parameters")
        expect(page.get_by_label("Filter models")).to_have_value("KiB")

    page = catalogue()
    page.get_by_label("Quantization", exact=True).select_option("full int8")
    page.get_by_role("combobox", name="LiteRT CPU").select_option("runs")
    page.get_by_label("Filter models").fill("KiB")
    page.get_by_role("button", name="Size").click()
    page.get_by_label("Figure to plot upwards").select_option("parameters")
    check(page)
    check(catalogue("?" + page.url.partition("?")[2]))
    page.locator(NAMES).first.click()
    page.go_back()
    check(page)


@pytest.mark.parametrize(
    ("query", "count"),
    [("format=graphdef", 1), ("q=[1,16]", 1), ("q=1x32x32", 3), ("q=[1,+3]", 1), ("format=gone&sort=gone", 6)],
)
def test_addresses_filter(catalogue, query, count):
    expect(catalogue(f"?{query}").locator(NAMES)).to_have_count(count)


def test_ops_are_filtered_by_their_names_alone(catalogue):
    page = catalogue()
    page.get_by_label("Filter ops").fill("shapes_int8")
    expect(page.locator("#ops [role=status]")).to_have_text("0 rows")


def test_a_figure_at_an_assumed_size_is_a_hollow_dot(catalogue):
    expect(catalogue("?y=macs").locator(".mark.qualified text")).to_have_text(["shapes_frozen.pb"])


def test_chart_has_labels_without_scripts(catalogue):
    expect(catalogue(java_script_enabled=False).locator(".mark text")).to_have_count(3)


def test_removed_and_renamed_models_are_marked(open_address, tmp_path):
    for folder, path, name in (("old", INT8, "a"), ("old", FLOAT, "gone"), ("new", INT8, "b")):
        (tmp_path / folder).mkdir(exist_ok=True)
        shutil.copyfile(path, tmp_path / folder / f"{name}.tflite")
    address = build(tmp_path / "new", tmp_path / "report.html", baseline=tmp_path / "old").open_this.as_uri()
    page = open_address(address, address)
    expect(page.locator(".models tbody tr")).to_contain_text(["renamed from a.tflite", "gone.tflite removed"])
    page.locator(".models").get_by_role("button", name="Size").click()
    expect(page.locator(".models tbody tr")).to_have_count(2)


def test_a_thousand_models_fit_and_keep_their_heading(open_address, built, tmp_path):
    models = [
        replace(entry, source=f"zoo/net{number // 6}/{entry.source}", sha256=str(number), network=str(number // 6))
        for number, entry in zip(range(1000), itertools.cycle(built[1].models))
    ]
    for name, content in index_files(replace(built[1], models=models), Theme("Zoo"), None).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert len(contents(tmp_path)["index.html"]) < 5_000_000
    page = open_address((tmp_path / "index.html").as_uri(), tmp_path.as_uri(), viewport=DESKTOP)
    expect(page.locator("#models [role=status]")).to_have_text("1–100 of 1,000 rows")
    page.locator(NAMES).nth(60).scroll_into_view_if_needed()
    for heading in page.locator(".models th:visible").all():
        expect(heading).to_be_in_viewport(ratio=0.95)
    page.locator(".chooser summary").click()
    page.locator(".chooser").get_by_label("Ops").check()
    expect(page.locator(".models").get_by_role("button", name="Ops")).to_be_visible()
    page.get_by_label("Filter models").fill("net165/")
    expect(page.locator(NAMES)).to_have_count(6)
