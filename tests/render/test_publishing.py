"""Attachments, model cards, settings and templates."""

import os
import zipfile

import pytest

from reportgen import Settings, UsageError, build, load_settings, read_model
from reportgen.render.markdown import RELEASE_TEXT_LIMIT, summary
from tests.builders.tflite import one_op
from tests.links import Page, broken_links
from tests.support import INT8, contents, page_of, run

CARD = """---
license: mit
tags:
  - vision
  - tiny
---
# Tête

| a | b |
|---|--:|
| 1 | 2 |

```python
print("<b>")
```

![plot](img/my%20plot.PNG) ![secret](../secret.png) ![linked](link.png) ![badge](https://example.com/b.png) ![drawing](d.svg)
<img src="{secret}"> <script>alert(1)</script> <a href="javascript:alert(1)" onclick="alert(1)">click</a> [docs](docs.md)
<a title="</noscript><img src=x onerror=alert(1)>">title</a>
<iframe src="https://example.com"></iframe> <style>p {{ background: url(https://example.com) }}</style> [home](https://example.com)
"""


@pytest.fixture
def models(tmp_path):
    for name in ("net", "other", "sub/third"):
        one_op().save(tmp_path / f"models/{name}.tflite")
    return tmp_path / "models"


def test_zip_is_the_site_and_is_reproducible(models, tmp_path):
    build(models, tmp_path / "site")
    build(models, tmp_path / "report.zip")
    first = (tmp_path / "report.zip").read_bytes()
    os.utime(models / "net.tflite", (0, 0))
    build(models, tmp_path / "report.zip", jobs=1)
    assert (tmp_path / "report.zip").read_bytes() == first
    zipfile.ZipFile(tmp_path / "report.zip").extractall(tmp_path / "unpacked")
    (tmp_path / "site/.reportgen.json").unlink()
    assert contents(tmp_path / "unpacked") == contents(tmp_path / "site")


@pytest.mark.parametrize("name", ["README.md", "report.HTML", "report.zip"])
def test_only_our_own_attachment_is_replaced(models, tmp_path, name):
    for _ in range(2):
        build(models, tmp_path / name)
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match="did not write it"):
        build(models, tmp_path / name)
    assert sorted(os.listdir(tmp_path)) == sorted([name, "models"])


def test_markdown_has_the_facts_and_fits_a_release(tmp_path):
    index = build(INT8, tmp_path / "report.md").index
    text, report = (tmp_path / "report.md").read_text(), read_model(INT8)
    assert all(fact in text for fact in (report.sha256, "full int8", "`[1, 32, 32, 3]` | 3,072 | 0.0039", "| -128 |"))
    index.models *= 400
    text = summary(index)
    assert text.count(report.sha256) == 400
    assert "left out to fit" in text
    assert RELEASE_TEXT_LIMIT - 2000 < len(text) < RELEASE_TEXT_LIMIT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_card_is_rendered_and_sanitised(models, tmp_path, encoding):
    (models / "img").mkdir()
    (models / "img/my plot.PNG").write_bytes(b"picture")
    (models / "d.svg").write_text("<svg><script>alert(1)</script></svg>")
    (tmp_path / "secret.png").write_bytes(b"SECRET")
    (models / "link.png").symlink_to(tmp_path / "secret.png")
    (models / "Net.MD").write_text(CARD.format(secret=tmp_path / "secret.png"), encoding, newline="\r\n")
    site = tmp_path / "site"
    build(models, site)
    html = page_of(site, "net.tflite").read_text()
    assert all(
        part in html
        for part in (
            "<h3>Tête</h3>",
            "vision, tiny",
            '<td align="right">2</td>',
            "&lt;b&gt;",
            'href="https://example.com"',
        )
    )
    assert not any(part in html for part in ("alert", "iframe", "url(", str(tmp_path)))
    assert [path.read_bytes() for path in site.glob("assets/cards/*")] == [b"picture"]
    assert broken_links(site) == []
    build(models / "net.tflite", tmp_path / "report.html")
    assert Page(tmp_path / "report.html").loads == set()


def test_which_card_goes_where(models, tmp_path):
    for name, text in (("README.md", "The root"), ("net.md", "Its own"), ("sub/readme.md", "The folder")):
        (models / name).write_text(text)
    (tmp_path / "private.md").write_text("Private")
    (models / "sub/third.md").symlink_to(tmp_path / "private.md")
    site = tmp_path / "site"
    build(models, site)
    pages = [site / "index.html", *(page_of(site, f"{name}.tflite") for name in ("net", "other", "sub/third"))]
    assert [
        [text for text in ("The root", "Its own", "The folder", "Private") if text in page.read_text()]
        for page in pages
    ] == [["The root"], ["Its own"], ["The root"], ["The folder"]]


def test_settings_file_and_flags(models, tmp_path):
    (tmp_path / "reportgen.toml").write_text(
        'title = "Menagerie"\nexclude = ["other*"]\ndownload_url = "https://example.com/v1"\n',
        "utf-8-sig",
        newline="\r\n",
    )
    assert "2 models" in run("build", "models", cwd=tmp_path).stdout
    page = page_of(tmp_path / "site", "sub/third.tflite")
    assert ("https://example.com/v1/sub/third.tflite" in Page(page).links, "Menagerie" in page.read_text()) == (
        True,
        True,
    )
    run("build", "models", "--title", "Farm", "--download-url", "https://example.com/{name}", cwd=tmp_path)
    assert ("https://example.com/third.tflite" in Page(page).links, "Menagerie" in page.read_text()) == (True, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('titel = "x"', "no setting 'titel'. Did you mean 'title'"),
        ('[models."a.pb"]\noutput = ["y"]', "Did you mean 'outputs'"),
        ('exclude = "drafts"', r'exclude = \["drafts"\]'),
        ('[models."a.pb"]\ninputs = { x = [1, -1] }', r"inputs = \{ image"),
        ('[models.a.pb]\noutputs = ["y"]', "no setting 'pb'"),
        ('download_url = "javascript:alert(1)"', "must start with https://"),
        ("title = ", "not valid TOML"),
    ],
)
def test_wrong_settings_name_the_right_one(tmp_path, text, message):
    (tmp_path / "my.toml").write_text(text)
    with pytest.raises(UsageError, match=f"my.toml.*{message}"):
        load_settings(tmp_path / "my.toml")


def themed(tmp_path, **files):
    (tmp_path / "theme").mkdir(exist_ok=True)
    for name, text in files.items():
        (tmp_path / "theme" / name.replace("_", ".")).write_text(text, "utf-8-sig")
    return Settings(templates=str(tmp_path / "theme"))


def test_templates_and_css_override_ours(models, tmp_path):
    model = '{% extends "default/model.html" %}{% block intro %}<p>Ours: {{ report.source }}</p>{% endblock %}'
    settings = themed(tmp_path, model_html=model, brand_css="h1 { color: teal }")
    build(models, tmp_path / "site", settings)
    assert "<p>Ours: net.tflite</p>" in page_of(tmp_path / "site", "net.tflite").read_text()
    assert "assets/brand.css" in Page(tmp_path / "site/index.html").loads
    build(models, tmp_path / "report.html", settings)
    assert "color: teal" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "template",
    [
        "\n{{ report.__class__.__mro__ }}",
        "\n{% if %}",
        "\n{% include '/etc/hostname' %}",
        "\n{{ report.graphs.clear() }}",
    ],
)
def test_templates_run_in_the_sandbox_and_errors_name_the_line(models, tmp_path, template):
    with pytest.raises(UsageError, match=r"model\.html, line 2"):
        build(models, tmp_path / "site", themed(tmp_path, model_html=template))
    assert not (tmp_path / "site").exists()
