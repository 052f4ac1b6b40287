"""Rendering changes no record."""

import json

import pytest

from reportgen import build, read_model
from reportgen.core.serial import to_json
from reportgen.draw.drawing import draw_model
from reportgen.render.entries import make_entry
from reportgen.render.html.index_page import index_files
from reportgen.render.html.model_page import model_files
from reportgen.render.markdown import summary
from reportgen.render.terminal import show_lines
from reportgen.site.theme import Theme
from tests.support import FLOAT, FROZEN, INT8


@pytest.mark.parametrize("path", [INT8, FROZEN])
def test_a_models_outputs_leave_its_record_alone(path):
    report = read_model(path)
    before = to_json(report)
    files = model_files(report, draw_model(report), Theme("Models"), None, None)
    list(show_lines(report, with_tensors=True))
    published = json.loads(files[make_entry(report, None).data])
    assert to_json(report) == before
    assert report.graphs[0].svg is None
    assert files[published["graphs"][0]["svg"]].startswith(b"<svg")
    assert report.architecture.svg is None
    assert files[published["architecture"]["svg"]].startswith(b"<svg")


def test_the_index_is_left_alone(tmp_path):
    index = build(INT8, tmp_path / "report.md", baseline=FLOAT).index
    before = to_json(index)
    files = index_files(index, Theme("Models"), None)
    summary(index)
    assert to_json(index) == before
    assert json.loads(files["index.json"])["files"] == sorted(files)
