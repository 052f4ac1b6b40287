"""A user's templates and CSS."""

import re

import pytest

from reportgen import Settings, UsageError, build
from tests.links import Page
from tests.support import contents, page_of, run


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


@pytest.mark.parametrize(
    ("template", "variable", "blocks"),
    [
        ("base", "site_title ~ root", ["head", "header", "footer"]),
        ("index", "index.models[0].source", ["intro", "models"]),
        (
            "model",
            "report.graphs[0].svg",
            ["summary", "intro", "card", "usage", "graph", "analyses", "ops", "file", "tables"],
        ),
    ],
)
def test_documented_blocks_wrap_what_we_put_there(models, tmp_path, template, variable, blocks):
    text = f'{{% extends "default/{template}.html" %}}' + "".join(
        f"{{% block {block} %}}<!--{block} {{{{ {variable} }}}}-->{{{{ super() }}}}{{% endblock %}}" for block in blocks
    )
    build(models, tmp_path / "plain", jobs=1)
    build(models, tmp_path / "site", themed(tmp_path, **{f"{template}_html": text}), jobs=1)
    plain, ours = (
        (site / "index.html" if template == "index" else page_of(site, "net.tflite")).read_text()
        for site in (tmp_path / "plain", tmp_path / "site")
    )
    mark = r"<!--(\w+) (?!None)\S[^>]*-->"
    assert re.findall(mark, ours) == blocks
    assert re.sub(mark, "", ours) == plain


def test_diff_page_has_the_same_overrides_inside_it(models, tmp_path):
    base = (
        '{% extends "default/base.html" %}{% block header %}<img alt="" src="{{ root }}assets/logo.png">{% endblock %}'
        '{% block head %}<link href="{{ root }}assets/font.css" rel="stylesheet">{% endblock %}'
    )
    themed(tmp_path, base_html=base, brand_css="h1 { color: teal; background: url(logo.png) }", font_css="i {}")
    (tmp_path / "theme/assets").mkdir()
    (tmp_path / "theme/assets/logo.png").write_bytes(b"logo")
    (tmp_path / "reportgen.toml").write_text('templates = "theme"')
    run("diff", models, models, "-o", "diff.html", cwd=tmp_path)
    html = (tmp_path / "diff.html").read_text()
    assert ("color: teal" in html, html.count("data:image/png;base64,bG9nbw==")) == (True, 2)
    assert Page(tmp_path / "diff.html").loads == set()


def test_kept_templates_change_no_page(models, tmp_path, monkeypatch):
    def built(name, settings=None):
        build(models, tmp_path / name, settings, jobs=1)
        return contents(tmp_path / name)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    first = built("first")
    assert list(tmp_path.glob("cache/reportgen/*.cache"))
    assert built("themed", themed(tmp_path, index_html="Ours"))["index.html"] == b"Ours"
    assert built("again") == first
    monkeypatch.setenv("XDG_CACHE_HOME", str(models / "net.tflite"))
    assert built("without") == first
