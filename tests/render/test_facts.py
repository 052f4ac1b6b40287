"""Every output says the same of a model, and says what is a guess."""

import html
import re

import pytest
import tensorflow as tf

from reportgen import read_model
from reportgen.core.record.index import Index, VerdictLine
from reportgen.core.record.report import SCHEMA_VERSION
from reportgen.render.entries import make_entry
from reportgen.render.facts import verdicts
from reportgen.render.html import sections
from reportgen.render.html.index_page import index_files
from reportgen.render.html.model_page import model_files
from reportgen.render.markdown import summary
from reportgen.render.terminal import show_lines
from reportgen.site.theme import Theme
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.support import INT8

THEME = Theme("Models")


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.decode())).split())


def outputs(report, theme=THEME):
    entry = make_entry(report, None)
    index = Index(schema_version=SCHEMA_VERSION, models=[entry], failed=[], skipped=[])
    return {
        "page": text_of(model_files(report, [], theme, None, None)[entry.page]),
        "index": text_of(index_files(index, theme, None)["index.html"]),
        "markdown": summary(index).replace("`", ""),
        "terminal": "\n".join(show_lines(report, with_tensors=False)),
    }


@pytest.fixture(scope="module")
def open_graph(tmp_path_factory):
    with graphs.new_graph() as graph:
        image = v1.placeholder(tf.float32, None, "image")
        features = tf.nn.conv2d(image, tf.ones([3, 3, 3, 4]), 1, "SAME")
        tf.identity(v1.nn.dropout(features, keep_prob=v1.placeholder(tf.float32, None, "keep_prob")), "result")
    path = tmp_path_factory.mktemp("open") / "net.pb"
    graphs.save(graph, path)
    return read_model(path)


@pytest.mark.parametrize("output", ["page", "markdown", "terminal"])
def test_guesses_say_that_they_are(open_graph, output):
    text = outputs(open_graph)[output]
    image = next(port for port in open_graph.inputs if port.name == "image")
    assert "MACs at the assumed size" in text
    assert f"suggested {image.suggested_shape}" in text
    assert f"assumed {image.bytes}" in text.replace(",", "")
    assert "switch: feed 1.0" in text
    assert "worked out from its structure" in text


def test_tables_say_what_is_assumed(open_graph):
    texts = outputs(open_graph)
    _, height, width, _ = next(port.suggested_shape for port in open_graph.inputs if port.name == "image")
    assert f"float32 [1,{height},{width},3] (suggested)" in texts["index"]
    assert "float32 scalar (suggested)" in texts["index"]
    assert all(re.search(r"assumed [\d.]+ [KM]", texts[output]) for output in ("index", "markdown"))
    assert f"{open_graph.macs:,} output [1, {height}, {width}, 4]" in texts["page"]
    tensors = "\n".join(show_lines(open_graph, with_tensors=True)).partition("Tensors of")[2]
    assert f"assumed [1, {height}, {width}, 4]" in tensors


def test_a_fixed_model_has_no_guess():
    assert [name for name, text in outputs(read_model(INT8)).items() if re.search("assumed|suggested", text)] == []


def test_one_row_puts_a_verdict_in_every_output(monkeypatch):
    def fits(report):
        yield VerdictLine("fits", "On a stamp", "bad", "too <large>", f"too <large> by {report.bytes} bytes", "cost")

    monkeypatch.setattr(verdicts, "VERDICTS", [*verdicts.VERDICTS, fits])
    report = read_model(INT8)
    texts = outputs(report)
    line = f"too <large> by {report.bytes} bytes"
    assert f"On a stamp {line}" in texts["page"]
    assert f"On a stamp: {line}" in texts["terminal"]
    assert f"**On a stamp**: too &#60;large&#62; by {report.bytes} bytes" in texts["markdown"]
    assert re.search("On a stamp .* full int8 .* too <large> int8", texts["index"])


def test_one_row_and_one_template_make_a_section(monkeypatch):
    rows = [
        sections.Section("stamp", "Stamp", "analyses", sections.from_record(lambda report: report.bytes)),
        sections.Section("absent", "Absent", "analyses", lambda page: None),
    ]
    monkeypatch.setattr(sections, "SECTIONS", [*sections.SECTIONS, *rows])
    report = read_model(INT8)
    template = b'<section id="stamp">It takes {{ show.name(facts) }} bytes.</section>'
    page = outputs(report, Theme("Models", (("model/stamp.html", template),)))["page"]
    assert f"It takes {report.bytes} bytes." in page
    assert "Tensors Stamp" in page
    assert "Absent" not in page
