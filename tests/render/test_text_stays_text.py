"""Hostile names are shown, never obeyed. The browser tests cover the scripts and the CSV."""

import ast
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import markdown
import pytest
import tensorflow as tf

from reportgen import build, read_model
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.builders.hostile import NAMES, hostile_model
from tests.builders.tflite import one_op
from tests.links import Page, broken_links
from tests.running import load_graph
from tests.support import FROZEN, contents, page_of, published, records_of, run

FILE = os.fsdecode(b"<i>\"'&{{7*7}} \x1b[31m\xff\xe6\xa8\xa1/#?%20 `$(x)`\n.tflite")
SOURCE = "<i>\"'&{{7*7}} \x1b[31m\\xff模/#?%20 `$(x)`\n.tflite"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture
def models(tmp_path):
    hostile_model().save(tmp_path / "models" / FILE)
    return tmp_path / "models"


def test_pages_drawings_and_records(models, tmp_path):
    site = tmp_path / "site"
    result = run("build", models, "-o", site, "--title", NAMES[0])
    assert not CONTROL.search(result.stdout + result.stderr)
    record = records_of(site)[SOURCE]
    assert [tensor["name"] for tensor in record["graphs"][0]["tensors"]] == [*NAMES, "bad \\xff\\xfe bytes"]
    assert broken_links(site) == []
    for path in (site / "index.html", page_of(site, SOURCE)):
        assert "img" not in Page(path).tags
        assert not CONTROL.search(path.read_text())
        assert "{{7*7}}" in path.read_text()
    titles = {
        title.text
        for title in ElementTree.parse(site / record["graphs"][0]["svg"]).iter("{http://www.w3.org/2000/svg}title")
    }
    assert {name for name in NAMES if name.isprintable()} <= titles
    assert not any(
        b"</script><img" in content or bytes(tmp_path) in content for content in contents(site).values() if content
    )


def test_terminal(models):
    for arguments in (
        ["show", models / FILE, "--tensors"],
        ["show", models / FILE, "--json"],
        ["diff", FROZEN, models / FILE],
    ):
        printed = run(*arguments, code=int(arguments[0] == "diff")).stdout
        assert not CONTROL.search(printed)
    printed = run("show", models / FILE, "--tensors").stdout
    assert ("卷积层" in printed, "\\x1b[2J" in printed, "\\xff\\xfe" in printed) == (True, True, True)
    assert "\\u5377" in run("show", models / FILE, "--tensors", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout


def test_markdown(models, tmp_path):
    build(models, tmp_path / "report.md")
    (tmp_path / "rendered.html").write_text(
        markdown.markdown((tmp_path / "report.md").read_text(), extensions=["tables"])
    )
    assert Page(tmp_path / "rendered.html").tags <= {
        "h2",
        "h3",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "code",
        "ul",
        "li",
        "strong",
        "span",
    }
    assert {
        line.count("|")
        for line in (tmp_path / "report.md").read_text().splitlines()
        if line.startswith(("| input", "| output"))
    } == {9}


@pytest.mark.parametrize("name", NAMES)
def test_snippets(tmp_path, name):
    report = read_model(one_op(input_name=name, output_name=f"{name}!").save(tmp_path / FILE))
    calls = {
        node.func.id
        for node in ast.walk(ast.parse(report.snippets["python"]))
        if isinstance(getattr(node, "func", None), ast.Name)
    }
    assert calls <= {"Interpreter", "print", "quantize"}
    if shutil.which("cc"):
        subprocess.run(
            ["cc", "-Wall", "-Werror", "-fsyntax-only", "-xc", "-"], input=report.snippets["c"], text=True, check=True
        )


def test_names_in_a_graphs_script(tmp_path):
    graph = load_graph(FROZEN)
    graph.node[-1].name = name = "'\"]); import os #\n\\"
    (tmp_path / "net.pb").write_bytes(graph.SerializeToString())
    conversion = read_model(tmp_path / "net.pb").conversion
    assert name in [node.value for node in ast.walk(ast.parse(conversion.python)) if isinstance(node, ast.Constant)]
    assert conversion.command is None


def test_no_string_constant_or_weight_is_published(tmp_path):
    with graphs.new_graph() as graph:
        x = v1.placeholder(tf.float32, [1, 4], "x")
        tf.io.read_file("/home/someone/SECRET.txt")
        tf.raw_ops.HashTableV2(key_dtype=tf.string, value_dtype=tf.int64, shared_name="SECRET")
        v1.placeholder_with_default("SECRET", [])
        tf.debugging.check_numerics(x * [0.123456, 0.654321, -7.0, 9.0] + 0.777777, "SECRET")
    (tmp_path / "models").mkdir()
    graphs.save(graph, tmp_path / "models/net.pb")
    (tmp_path / "models/cut.pbtxt").write_text(str(graph.as_graph_def()).replace('"SECRET"', "SECRET"))
    build(tmp_path / "models", tmp_path / "site")
    assert list(records_of(tmp_path / "site")) == ["net.pb"]
    assert [
        name
        for name, content in published(tmp_path / "site").items()
        if content and re.search(rb"SECRET|0\.12345|0\.65432|0\.77777", content)
    ] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_graph_saved_on_windows(tmp_path, encoding):
    text = "# a comment\n" + str(load_graph(FROZEN))
    (tmp_path / "NET.PBTXT").write_text(text, encoding, newline="\r\n")
    assert read_model(tmp_path / "NET.PBTXT").graphs == read_model(FROZEN).graphs
