"""One folder of overrides looks the same in the site and in the single file."""

import base64

import pytest
from playwright.sync_api import expect

from reportgen import Settings, build
from tests.builders.tflite import one_op

PIXEL = base64.b64decode("R0lGODlhAQABAIAAAP8AAAAAACwAAAAAAQABAAACAkQBADs=")
MODEL = """{% extends "default/model.html" %}
{% block head %}<style>h1 { color: rgb(1, 2, 3) }</style>
<script defer src='{{ root }}assets/mark.js'></script>{% endblock %}
{% block footer %}About {{ report.source }} <a href="{{ root }}assets/terms.txt" download>Terms</a>
<img alt="logo" src="{{ root }}assets/logo.gif">{% endblock %}"""
INDEX = """{% extends "default/index.html" %}{% block head %}<style>h1 { font-style: italic }</style>{% endblock %}"""


@pytest.mark.parametrize("output", ["site", "report.html"])
def test_overrides_reach_their_own_pages(open_address, tmp_path, output):
    (tmp_path / "theme/assets").mkdir(parents=True)
    for name, content in {
        "model.html": MODEL.encode(),
        "index.html": INDEX.encode(),
        "theme.css": b"\xef\xbb\xbf:root { --accent: rgb(0, 90, 0) }",
        "assets/mark.js": b"document.documentElement.dataset.marked = 'yes'",
        "assets/terms.txt": b"Be kind.",
        "assets/logo.gif": PIXEL,
    }.items():
        (tmp_path / "theme" / name).write_bytes(content)
    for name in ("first", "second"):
        one_op(input_name=name).save(tmp_path / f"models/{name}.tflite")
    result = build(tmp_path / "models", tmp_path / output, Settings(templates=str(tmp_path / "theme")))
    page = open_address(result.open_this.as_uri(), tmp_path.as_uri())
    for name in ("first.tflite", "second.tflite", "first.tflite"):
        expect(page.locator("h1")).to_have_css("font-style", "italic")
        expect(page.locator("h1")).not_to_have_css("color", "rgb(1, 2, 3)")
        page.locator(".models").get_by_role("link", name=name).click()
        expect(page.locator("footer")).to_contain_text(f"About {name}")
        expect(page.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
        expect(page.locator("h1")).to_have_css("font-style", "normal")
        expect(page.get_by_alt_text("logo")).to_have_js_property("naturalWidth", 1)
        page.go_back()
    page.go_forward()
    expect(page.locator("html")).to_have_attribute("data-marked", "yes")
    expect(page.get_by_role("link", name="Terms")).to_have_css("color", "rgb(0, 90, 0)")
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 248, 250)")
    if output == "report.html":
        with page.expect_download() as download:
            page.get_by_role("link", name="Terms").click()
        assert download.value.path().read_bytes() == b"Be kind."


def test_a_base_template_of_ones_own_needs_only_the_first_releases_assets(open_address, tmp_path):
    scripts = "".join(
        f'<script src="{{{{ root }}}}assets/{name}.js"></script>'
        for name in ("core", "tables", "canvas", "panel", "viewer", "search", "start")
    )
    styles = "".join(f'<link rel="stylesheet" href="{{{{ root }}}}assets/{name}.css">' for name in ("site", "viewer"))
    (tmp_path / "theme").mkdir()
    (tmp_path / "theme/base.html").write_text(
        f"<!doctype html>{styles}<body>{{% block main %}}{{% endblock %}}{scripts}"
    )
    one_op().save(tmp_path / "models/net.tflite")
    result = build(tmp_path / "models", tmp_path / "site", Settings(templates=str(tmp_path / "theme")))
    page = open_address(result.open_this.as_uri(), tmp_path.as_uri())
    page.locator(".models").get_by_role("link", name="net.tflite").click()
    page.locator("#nodes tbody a").click()
    expect(page.locator(".panel")).to_contain_text("RELU")
