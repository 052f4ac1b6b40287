"""The site as a whole, and the commands' output."""

import hashlib
import json
import os
import pty
import re
import subprocess
from xml.etree import ElementTree

import jsonschema_rs
import pygraphviz
import pytest

from reportgen import build, read_model
from reportgen.run import warnings
from tests.builders.tflite import one_op, transformer
from tests.links import Page, broken_links
from tests.support import (
    CORPUS,
    FROZEN,
    INT8,
    PROJECT,
    SAMPLES,
    command,
    contents,
    index_of,
    page_of,
    published,
    records_of,
    run,
    with_startup_code,
)


def test_corpus_is_whole(corpus_site):
    index = index_of(corpus_site)
    assert [item["source"] for item in index["failed"]] == ["not-models/mlzoo_ssd_mobilenet_v1.tflite"]
    assert len([item for item in index["skipped"] if item["source"].startswith("not-models")]) == 5
    assert len(index["models"]) == len(list(CORPUS.glob("tflite/*"))) + 2 + len(list(CORPUS.glob("graphs/*"))) + 1
    for source, record in records_of(corpus_site).items():
        assert record["sha256"] in page_of(corpus_site, source).read_text()
        drawn = [graph for graph in record["graphs"] if graph["svg"]]
        assert drawn
        for each in (record["architecture"], *drawn):
            assert ElementTree.parse(corpus_site / each["svg"]).getroot().tag.endswith("svg")


def test_corpus_has_no_broken_link_and_no_local_path(corpus_site):
    assert broken_links(corpus_site) == []
    # The training graphs hold their authors' own paths in string constants.
    for name, content in published(corpus_site).items():
        assert not content or not re.search(rb"/home/|/tmp/|/Users/|[A-Z]:\\\\|" + re.escape(bytes(CORPUS)), content), (
            name
        )


def test_corpus_fits_the_published_schemas(corpus_site):
    def validator(name):
        return jsonschema_rs.Draft202012Validator(json.loads((corpus_site / f"{name}.schema.json").read_text()))

    validator("index").validate(index_of(corpus_site))
    records = validator("record")
    for record in records_of(corpus_site).values():
        records.validate(record)
    assert not records.is_valid(record | {"format": "onnx"})


def test_corpus_builds_to_the_same_bytes_again(corpus_site, tmp_path):
    run("build", os.path.relpath(CORPUS, tmp_path), "-o", "site", "--jobs", 3, code=1, cwd=tmp_path)
    assert contents(tmp_path / "site") == contents(corpus_site)


def test_link_checker_notices(tmp_path):
    (tmp_path / "a.html").write_text(
        '<a id="x" href="#x"></a><a href="#y"></a><a href="b.html"></a><img src="https://example.com/a.png">'
    )
    assert len(broken_links(tmp_path)) == 3


def test_tflite_alone_never_imports_tensorflow(tmp_path):
    environment = with_startup_code(tmp_path / "startup", "import sys; sys.modules['tensorflow'] = None")
    result = run("build", SAMPLES, "--exclude", "*.pb", "-o", tmp_path / "site", env=environment)
    assert result.stdout == f"Reported on 5 models.\nOpen {tmp_path / 'site/index.html'}\n"
    assert "\n[5/5] " in result.stderr
    assert "is not installed" in run("build", FROZEN, "-o", tmp_path / "other", env=environment, code=1).stderr
    run("build", FROZEN, "-o", tmp_path / "other")


def test_page_reads_without_scripts(tmp_path):
    build(INT8, tmp_path / "site")
    page, report = page_of(tmp_path / "site", INT8.name), read_model(INT8)
    assert {f"tensor-0-{tensor.index}" for tensor in report.graphs[0].tensors} <= Page(page).ids
    listed = re.findall(r"on axis \d: [^<]*</summary>([^<]*)", page.read_text())
    scales = [
        tensor.quantization.scale
        for tensor in report.graphs[0].tensors
        if tensor.quantization and tensor.quantization.axis is not None
    ]
    assert [[float(text) for text in row.split(", ")] for row in listed] == [
        pytest.approx(row, rel=1e-7) for row in scales
    ]


def test_long_tables_continue_in_a_listing(tmp_path):
    build(transformer(1200).save(tmp_path / "big.tflite"), tmp_path / "site")
    page = page_of(tmp_path / "site", "big.tflite")
    assert "node-0-1199" not in Page(page).ids
    assert "<tr><td>1199<td>encoder/layer_59/mlp/limit<td>TANH" in page.with_name("listing.html").read_text()
    assert broken_links(tmp_path / "site") == []


def test_show():
    report, printed = read_model(INT8), run("show", INT8, "--tensors").stdout
    row = next(line for line in printed.splitlines() if report.inputs[0].name in line).split("  ")
    index, name, key, dtype, shape, scale, zero_point, size = filter(None, map(str.strip, row))
    assert (index, key, dtype, shape, zero_point, size) == ("0", "image", "int8", "[1, 32, 32, 3]", "-128", "3072")
    assert (name, float(scale)) == (
        report.inputs[0].name,
        pytest.approx(report.inputs[0].quantization.scale[0], rel=1e-7),
    )
    assert re.search(r"^  CONV_2D +5$", printed, re.MULTILINE)
    assert printed.count("kTfLiteMmapRo") + printed.count("kTfLiteArenaRw") == len(report.graphs[0].tensors)


def test_show_dot_is_a_graph_of_the_layers():
    graph = pygraphviz.AGraph(string=run("show", INT8, "--dot").stdout)
    assert sum(bool(re.search(r"\bCONV_2D", node.attr["label"])) for node in graph.nodes()) == 5


def test_show_json_is_the_record_and_tensorflow_stays_quiet():
    result = run("show", FROZEN, "--json")
    record = json.loads(result.stdout)
    assert (record["schema_version"], record["format"], result.stderr) == (1, "graphdef", "")
    assert record["sha256"] == hashlib.sha256(FROZEN.read_bytes()).hexdigest()
    assert record["inputs"][0]["suggested_shape"] == [1, 224, 224, 3]


def test_strict_fails_on_a_warning(tmp_path):
    path = one_op("Mine").save(tmp_path / "custom.tflite")
    run("build", path, "-o", tmp_path / "site")
    assert "warning: custom.tflite" in run("build", path, "-o", tmp_path / "site", "--strict", code=1).stderr


def test_terminal_gets_a_progress_bar(tmp_path):
    screen, terminal = pty.openpty()
    subprocess.run(
        command("build", INT8, "-o", tmp_path / "site"), stdout=subprocess.DEVNULL, stderr=terminal, check=True
    )
    os.close(terminal)
    shown = os.read(screen, 4096).decode()
    assert "\r" in shown
    assert "[1/1]" not in shown


def test_warning_near_the_limits_of_pages(tmp_path, monkeypatch):
    assert build(INT8, tmp_path / "site").warnings == []
    monkeypatch.setattr(warnings, "PAGES_SITE_BYTES", 100_000)
    assert "GitHub Pages" in build(INT8, tmp_path / "site").warnings[0]
    assert (tmp_path / "site/.nojekyll").exists()


def test_sample_output_is_fresh(tmp_path):
    def without_layout(folder):
        """Coordinates vary with the version of Graphviz."""
        found = {name: content for name, content in published(folder).items() if name != ".reportgen.json"}
        return {
            name: re.sub(rb' (d|x|y|width|height|viewBox|transform)=\\?"[^"]*"', b"", content)
            for name, content in found.items()
        }

    run("build", SAMPLES, "--config", SAMPLES.with_name("reportgen.toml"), "-o", tmp_path / "site")
    fresh, committed = without_layout(tmp_path / "site"), without_layout(PROJECT / "sample_output")
    assert [name for name in fresh | committed if fresh.get(name) != committed.get(name)] == [], "Run 'make sample'."
    assert sum(map(len, committed.values())) < 5_000_000
