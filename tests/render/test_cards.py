"""Model cards."""

import pytest

from reportgen import build
from tests.links import Page, broken_links
from tests.support import page_of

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
<iframe src="https://example.com"></iframe> <style>p {{ background: url(https://example.com) }}</style>

[home](https://example.com)
"""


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
            ">Tête</h3>",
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
