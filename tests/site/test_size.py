"""A site and a single file take at most a third of what release 0.1.0 wrote, and lose nothing by it."""

import json
import re

import msgspec
import pytest

from reportgen import build
from reportgen.core.record.index import Index
from reportgen.core.serial import to_json
from reportgen.errors import ModelError
from reportgen.site.abridging import FIRST_ROWS
from reportgen.site.embedding import embedded_files
from reportgen.site.shared_scales import with_pointers, with_rows
from reportgen.site.single_file import single_file
from tests.builders.tflite import transformer
from tests.support import INT8, contents, index_of

# Bytes that release 0.1.0 wrote.
CORPUS_SITE, CORPUS_FILE = 86_828_533, 22_929_427
MADE_SITE, MADE_FILE = 11_505_407, 3_118_835


def size_of(site):
    return sum(len(content) for content in contents(site).values() if content)


def as_single_file(site):
    return "".join(single_file(site, msgspec.json.decode((site / "index.json").read_bytes(), type=Index))).encode()


def assert_holds_the_records(page, site):
    files, models = embedded_files(page), index_of(site)["models"]
    assert models
    assert [entry["source"] for entry in models if files[entry["data"]]() != (site / entry["data"]).read_bytes()] == []


def make_models(folder):
    for ops in (200, 300, 400, 3000):
        transformer(ops).save(folder / f"net{ops}.tflite")
    (folder / "int8.tflite").write_bytes(INT8.read_bytes())
    return folder


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("size")
    build(make_models(folder / "models"), folder / "site")
    return folder / "site"


def test_corpus_takes_a_third(corpus_site):
    page = as_single_file(corpus_site)
    assert size_of(corpus_site) <= CORPUS_SITE / 3
    assert len(page) <= CORPUS_FILE / 3
    assert_holds_the_records(page, corpus_site)


def test_made_models_take_far_less(site):
    assert size_of(site) <= MADE_SITE * 0.43  # the records alone are a third
    assert len(as_single_file(site)) <= MADE_FILE / 3


def test_single_file_gives_its_records_back(site):
    assert_holds_the_records(as_single_file(site), site)


def test_large_single_file_keeps_every_section_and_says_what_needs_scripts(site):
    text = as_single_file(site).decode()
    for entry in index_of(site)["models"]:
        page = text.partition(f'data-page="{entry["page"]}" data-parts')[2].partition("</noscript>")[0]
        sections = re.compile(r'<section id="\w+"')
        assert sections.findall(page) == sections.findall((site / entry["page"]).read_text())
        assert page.count("<tr id=tensor-") == FIRST_ROWS
        assert "the other rows need scripts" in page
        assert "listing has" not in page


def test_small_single_file_is_whole(tmp_path):
    for name in ("one", "two"):
        transformer(40).save(tmp_path / f"models/{name}.tflite")
    text = build(tmp_path / "models", tmp_path / "report.html").open_this.read_text()
    assert text.count("<tr id=node-0-30>") == text.count('href="data:image/svg+xml') == 2
    assert "In a report of this size" not in text


def test_only_exact_rows_of_scales_are_shared():
    shared = {"quantization": {"scale": [0.10000000149011612, 0.5]}}
    others = [{"quantization": {"scale": [0.1, 0.5]}}, {"name": '<0> {"scale":[0.10000000149011612,0.5]'}]
    record, data = to_json([shared, *others]), json.dumps({"scales": ["0.1, 0.5", "nan, inf"]}).encode()
    short = with_pointers(record, data)
    assert (short.count(b"<"), with_rows(short, data)) == (1, record)
    with pytest.raises(ModelError, match="damaged"):
        with_rows(short, b"{}")
