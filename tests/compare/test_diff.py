import json
import shutil
import zipfile

import pytest
from flatbuffers import flexbuffers

from reportgen import UsageError, build, diff
from tests.builders import graphs
from tests.builders.tflite import convolutions, one_op, transformer
from tests.links import broken_links
from tests.support import FLOAT, INT8, PROJECT, SAMPLES, contents, page_of, records_of, run


def model(edit=lambda builder: None):
    builder = one_op(dtype="int8", scale=0.5)
    builder.op("TANH", [0], [builder.tensor("z", [1, 4], "int8", scale=1 / 128)])
    builder.ends([0], [1, 2]).signature("serve", {"in": 0}, {"a": 1, "b": 2})
    builder.subgraph("other")
    builder.ends([builder.tensor("p", [2])], [0]).signature("extra", {"p": 0}, {"q": 0})
    builder.graph = builder.model.subgraphs[0]
    edit(builder)
    return builder


def compare(tmp_path, old, new):
    return diff(old.save(tmp_path / "old.tflite"), new.save(tmp_path / "new.tflite"), jobs=1).models[0]


BREAKS = {
    "output-removed": lambda b: b.graph.outputs.pop(),
    "input-added": lambda b: b.graph.inputs.append(b.tensor("more", [1])),
    "output-order": lambda b: b.graph.outputs.reverse(),
    "input-name": lambda b: setattr(b.graph.tensors[0], "name", "image"),
    "output-signature-key": lambda b: setattr(b.model.signatureDefs[0].outputs[0], "name", "c"),
    "input-type": lambda b: setattr(b.graph.tensors[0], "type", 3),
    "output-shape": lambda b: setattr(b.graph.tensors[1], "shapeSignature", [-1, 4]),
    "input-scale": lambda b: setattr(b.graph.tensors[0].quantization, "scale", [0.50000006]),
    "output-zero-point": lambda b: setattr(b.graph.tensors[1].quantization, "zeroPoint", [1]),
    "minimum-runtime": lambda b: setattr(b.model.operatorCodes[0], "version", 3),
    "new-flex-op": lambda b: b.op("FlexErf", [0], [b.tensor("t", [1])]),
    "new-custom-op": lambda b: b.op("Mine", [0], [b.tensor("t", [1])]),
    "signature-removed": lambda b: b.model.signatureDefs.pop(),
    "input-shape": lambda b: setattr(b.model.subgraphs[1].tensors[0], "shape", [3]),
}


@pytest.mark.parametrize("code", BREAKS)
def test_each_breaking_change_is_caught_alone(tmp_path, code):
    found = [change.code for change in compare(tmp_path, model(), model(BREAKS[code])).breaking]
    consequences = {"input-shape": ["output-shape"]}.get(code, [])
    assert [other for other in found if other != "target-lost"] == [code, *consequences]


def test_changed_labels_break_but_their_line_ends_do_not(tmp_path):
    for name, labels in (("old", "cat\ndog\n"), ("windows", "\ufeffcat\r\ndog"), ("new", "dog\ncat\n")):
        with zipfile.ZipFile(one_op().save(tmp_path / f"{name}.tflite"), "a") as packed:
            packed.writestr("labels.txt", labels)
    assert (
        "label 0 was 'cat' and is 'dog'" in run("diff", tmp_path / "old.tflite", tmp_path / "new.tflite", code=1).stdout
    )
    run("diff", tmp_path / "old.tflite", tmp_path / "windows.tflite")


def test_identical_retrained_and_renamed(tmp_path):
    assert compare(tmp_path, convolutions(), convolutions()).status == "identical"
    renamed = compare(tmp_path, convolutions(), convolutions(prefix="layer"))
    assert (renamed.status, renamed.layers, renamed.changes) == ("same structure and weights", [], [])
    retrained = compare(tmp_path, convolutions(), convolutions(seed=1, prefix="layer"))
    assert (retrained.status, retrained.new_weights, retrained.layers, retrained.breaking) == ("new weights", 4, [], [])
    assert "same structure, new weights" in run("diff", tmp_path / "old.tflite", tmp_path / "new.tflite").stdout


def test_precompiled_model_with_new_bytes_has_new_weights(tmp_path):
    old, new = one_op("edgetpu-custom-op"), one_op("edgetpu-custom-op")
    for builder, blob in ((old, b"\1\2\3"), (new, b"\1\2\4")):
        builder.graph.operators[0].customOptions = list(flexbuffers.Dumps({"4": blob}))
    assert compare(tmp_path, old, new).status == "new weights"


def test_one_inserted_and_one_changed_layer_among_many(tmp_path):
    new = transformer(2000, scoped=False)
    target = new.graph.operators[1003]
    new.op("RELU", [target.inputs[0]], [new.tensor("inserted", [1, 8, 16])])
    new.graph.operators.insert(1003, new.graph.operators.pop())
    target.inputs[0] = len(new.graph.tensors) - 1
    new.graph.operators[7].builtinOptions.beta = 2.0
    changes = compare(tmp_path, transformer(2000), new)
    assert [(layer.kind, layer.op, layer.detail) for layer in changes.layers] == [
        ("changed", "SOFTMAX", "beta 1.0 → 2.0"),
        ("added", "RELU", ""),
    ]
    assert [(figure.name, figure.old, figure.new) for figure in changes.op_counts] == [("RELU", 0, 1)]


def test_rewiring_is_a_change(tmp_path):
    new = transformer(40)
    new.graph.operators[-2].inputs[0] = new.graph.operators[19].outputs[0]
    assert [layer.detail for layer in compare(tmp_path, transformer(40), new).layers] == ["other inputs"]


def test_float_against_int8_reads_in_a_few_lines(tmp_path):
    printed = run("diff", FLOAT, INT8, "-o", tmp_path / "diff.html", code=1).stdout
    assert "Quantization changed from float32 to full int8." in printed
    assert "layers changed, type float32 → int8; weights float32 → int8" in printed
    assert len(printed.splitlines()) < 25
    assert broken_links(tmp_path) == []
    run("diff", FLOAT, INT8, "-o", tmp_path / "diff.md", code=1)
    assert "**Breaking**" in (tmp_path / "diff.md").read_text()
    assert json.loads(run("diff", FLOAT, INT8, "--json", code=1).stdout)["breaking"] is True


def test_graphs(tmp_path):
    changes = diff(
        graphs.flatten_classifier(tmp_path / "a.pb"), graphs.flatten_classifier(tmp_path / "b.pb", 35)
    ).models[0]
    assert {layer.op for layer in changes.layers} >= {"MatMul", "Reshape"}
    assert not {layer.op for layer in changes.layers} & {"Conv2D", "Softmax"}


@pytest.fixture
def releases(tmp_path):
    for folder, seeds in (
        ("old", {"same": 0, "moved": 1, "gone": 2, "grown": 3}),
        ("new", {"same": 0, "sub/moved": 1, "fresh": 4}),
    ):
        for name, seed in seeds.items():
            convolutions(seed=seed).save(tmp_path / f"{folder}/{name}.tflite")
    convolutions(5, seed=3).save(tmp_path / "new/grown.tflite")
    return tmp_path / "old", tmp_path / "new"


EXPECTED = {
    "same.tflite": "identical",
    "sub/moved.tflite": "identical",
    "gone.tflite": "removed",
    "grown.tflite": "changed",
    "fresh.tflite": "added",
}


@pytest.mark.parametrize("form", ["site", "report.zip", "report.html", None])
def test_any_form_of_the_last_release_is_a_baseline(releases, tmp_path, form):
    old, new = releases
    if form:
        build(old, tmp_path / form)
        shutil.rmtree(old)
    result = diff(tmp_path / form if form else old, new)
    assert {changes.source: changes.status for changes in result.models} == EXPECTED
    assert [changes.source for changes in result.models if changes.breaking] == ["gone.tflite"]


def test_record_is_a_baseline(tmp_path):
    (tmp_path / "record.json").write_text(run("show", INT8, "--json").stdout, "utf-16")  # as PowerShell saves it
    assert diff(tmp_path / "record.json", INT8).models[0].status == "identical"


def test_unreadable_model_is_no_pass_and_no_removal(releases):
    old, new = releases
    (new / "gone.tflite").write_bytes(INT8.read_bytes()[:500])
    printed = run("diff", old, new, code=1).stdout
    assert "Could not read gone.tflite" in printed
    assert "removed" not in printed


def test_build_against_its_own_earlier_output(releases, tmp_path):
    old, new = releases
    site = tmp_path / "site"
    build(old, site)
    assert "gone.tflite" in run("build", new, "-o", site, "--baseline", site).stderr
    assert {source: record["changes"]["status"] for source, record in records_of(site).items()} | {
        "gone.tflite": "removed"
    } == EXPECTED
    assert '<g class="added"' in page_of(site, "grown.tflite").with_name("graph-0.svg").read_text()
    assert "The model was removed." in (site / "index.html").read_text()
    assert broken_links(site) == []
    run("build", new, "-o", site, "--baseline", old, "--strict", code=1)
    build(new, site)
    build(new, tmp_path / "clean")
    assert contents(site) == contents(tmp_path / "clean")


def test_site_kept_from_schema_version_1(tmp_path):
    """Never rebuild that file: it stands for what users have stored."""
    kept = PROJECT / "tests/stored/schema-1.zip"
    assert {changes.status for changes in diff(kept, SAMPLES).models if changes.old_source} == {"identical"}
    shutil.copyfile(INT8, shutil.copytree(SAMPLES, tmp_path / "models") / FLOAT.relative_to(SAMPLES))
    [quantized] = (changes for changes in diff(kept, tmp_path / "models").models if changes.breaking)
    assert (quantized.breaking[0].code, quantized.layers[0].kind) == ("input-type", "changed")


def test_damaged_or_newer_baseline_is_refused(tmp_path):
    build(INT8, tmp_path / "site")
    index = tmp_path / "site/index.json"
    original = index.read_text()
    for text, message in (
        (original.replace('"schema_version":1', '"schema_version":9'), "newer reportgen"),
        (original.replace('"data":"', '"data":"../'), "lacks"),
        (original[:200], "damaged"),
    ):
        index.write_text(text)
        with pytest.raises(UsageError, match=message):
            diff(tmp_path / "site", INT8)
