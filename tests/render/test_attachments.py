"""The zip, the single file and the Markdown."""

import base64
import os
import random
import zipfile

import pytest

from reportgen import Settings, UsageError, build, read_model
from reportgen.render.markdown import RELEASE_TEXT_LIMIT, summary
from tests.links import Page
from tests.support import INT8, contents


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


def test_single_file_holds_a_shared_image_once(models, tmp_path):
    picture = random.Random(0).randbytes(3000)
    (models / "plot.png").write_bytes(picture)
    (models / "README.md").write_text("![plot](plot.png)")
    html = build(models, tmp_path / "report.html").open_this.read_bytes()
    assert (html.count(base64.b64encode(picture)), html.count(b'alt="plot"')) == (1, 3)


def test_single_file_of_one_model_lists_skipped_files_and_links_from_the_top(models, tmp_path):
    (models / "sub/net.onnx").write_bytes(b"\x08\x07")
    build(models / "sub", tmp_path / "report.html", Settings(download_url="../files"))
    assert "net.onnx" in (tmp_path / "report.html").read_text()
    assert "../files/third.tflite" in Page(tmp_path / "report.html").links
