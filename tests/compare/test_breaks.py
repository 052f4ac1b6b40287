"""Changes to a TFLite model, or to what travels with it, that a working caller would feel."""

import io
import json
import zipfile

import numpy as np
import pytest
from flatbuffers import flexbuffers
from tensorflow.core.framework.node_def_pb2 import NodeDef

from reportgen import build, diff
from tests.builders.metadata import metadata, port, union
from tests.builders.tflite import Builder, convolutions, one_op, options
from tests.support import FLOAT, INT8, PROJECT, SAMPLES, run


def compare(tmp_path, old, new, name="net.tflite"):
    for side, content in (("old", old), ("new", new)):
        (tmp_path / side).mkdir(exist_ok=True)
        (tmp_path / side / name).write_bytes(content if isinstance(content, bytes) else content.bytes())
    [changes] = diff(tmp_path / "old", tmp_path / "new", jobs=1).models
    return changes


def codes(changes):
    return [change.code for change in changes.breaking]


def normalized(mean, std):
    return metadata(port(steps=[union(1, np.float32(mean), np.float32(std))]))


def audio(rate):
    return metadata(port(union(4, np.uint32(rate), np.uint32(1))))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (normalized([127.5], [127.5]), normalized([0.0], [255.0]), "to mean 0.0 and std 255.0"),
        (normalized([127.5], [127.5]), metadata(), "to not stated"),
        (normalized([127.5], [127.5]), normalized([127.5] * 3, [127.5] * 3), None),
        (metadata(), normalized([0.0], [255.0]), None),
        (audio(16_000), audio(44_100), "44100 Hz"),
        (*(metadata(port(steps=[union(6, pattern)])) for pattern in (r"\W+", " ")), "tokenizer"),
        (*(metadata(returned=port(steps=[union(3, np.float32(least))])) for least in (0.5, 0.25)), "score threshold"),
        (*(metadata(returned=port(union(3, np.uint32([0, 1, 2, 3]), 1, unit))) for unit in (0, 1)), "in pixels"),
    ],
    ids=["mean", "dropped", "spelled out", "added", "rate", "pattern", "threshold", "boxes"],
)
def test_processing_in_the_metadata(tmp_path, old, new, said):
    changes = compare(tmp_path, *(one_op().metadata("TFLITE_METADATA", raw) for raw in (old, new)))
    assert [said in change.message for change in changes.breaking] == ([True] if said else [])


def zipped(files, start=b""):
    buffer = io.BytesIO(start)
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("is_bundle", [False, True])
@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"vocab.txt": "b\na\n"}, (["vocabulary"], "changed")),
        ({"vocab.txt": "\ufeffa\r\nb"}, ([], "same structure and weights")),
        ({"geometry.binarypb": None}, (["packed-file"], "changed")),
        ({"geometry.binarypb": "2"}, ([], "changed")),
        ({"README.md": None}, ([], "same structure and weights")),
    ],
)
def test_files_that_travel_with_it(tmp_path, is_bundle, later, expected):
    earlier = {"vocab.txt": "a\nb\n", "geometry.binarypb": "1", "README.md": "Hello"}
    sides = earlier, {name: content for name, content in (earlier | later).items() if content}
    raw = one_op().bytes()
    files = [zipped(side | {"m.tflite": raw}) if is_bundle else zipped(side, raw) for side in sides]
    changes = compare(tmp_path, *files, name="net.task" if is_bundle else "net.tflite")
    assert (codes(changes), changes.status) == expected


def test_labels_beside_it(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/labels.txt").write_text("cat\ndog\n")
    assert compare(tmp_path, one_op(), one_op()).status == "identical"
    (tmp_path / "new/labels.txt").write_text("dog\ncat\n")
    assert codes(compare(tmp_path, one_op(), one_op())) == ["vocabulary"]


def with_options(op, raw):
    builder = one_op(op)
    builder.graph.operators[0].customOptions = list(raw)
    return builder


def flex(pattern):
    node = NodeDef(op="StaticRegexReplace", attr={"pattern": {"s": pattern}})
    builder = flexbuffers.Builder()
    with builder.Vector():
        builder.String(node.op)
        builder.Blob(node.SerializeToString())
    # The converter writes it as a string, which differs from a blob only in its type's code.
    raw = builder.Finish()
    raw[-4] = raw[-5]
    return with_options("FlexStaticRegexReplace", raw)


def precompiled(bytecode):
    builder = with_options("DISPATCH_OP", flexbuffers.Dumps({"bytecode_offset": 2000, "bytecode_size": 4}))
    return builder.bytes().ljust(2000, b"\0") + bytecode


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (*(with_options("Mine", flexbuffers.Dumps(given)) for given in ({"a": 1}, {"a": 1, "b": 2})), "changed"),
        (flex(b"[a-z]"), flex(b"[^a-z]"), "changed"),
        (precompiled(b"abcd"), precompiled(b"abce"), "new weights"),
    ],
    ids=["custom option", "Flex attribute", "bytecode"],
)
def test_what_litert_cannot_judge(tmp_path, old, new, status):
    changes = compare(tmp_path, old, new)
    assert changes.status == status
    assert "a-z" not in repr(changes)


def detector(boxes):
    builder = Builder()
    given = [builder.tensor(name, [1, 8, width]) for name, width in (("boxes", 4), ("scores", 2))]
    found = [builder.tensor(f"found{at}", []) for at in range(4)]
    scales = dict.fromkeys(
        ("x_scale", "y_scale", "w_scale", "h_scale", "nms_score_threshold", "nms_iou_threshold"), 0.5
    )
    settings = {"max_detections": boxes, "max_classes_per_detection": 1, "num_classes": 1, **scales}
    operands = [*given, builder.tensor("anchors", [8, 4], data=1)]
    builder.op("TFLite_Detection_PostProcess", operands, found, customOptions=list(flexbuffers.Dumps(settings)))
    return builder.ends(given, found)


def test_shapes_that_outputs_really_have(tmp_path):
    changes = compare(tmp_path, detector(4), detector(6))
    assert codes(changes) == ["output-shape"] * 3
    assert "from [1, 4, 4] to [1, 6, 4]" in changes.breaking[0].message


def test_model_that_no_longer_loads(tmp_path):
    broken = convolutions()
    broken.graph.tensors[2].shape = [2, 2]
    broken.graph.tensors[1].shape = [36, 4]
    assert "target-lost" in codes(compare(tmp_path, convolutions(), broken))


def test_inserted_layer_is_found_when_the_input_size_changes_too(tmp_path):
    new = convolutions()
    operands = [0, new.tensor("f", [4, 3, 3, 4], data=1), new.tensor("b", [4], data=1)]
    new.graph.operators[0].inputs[0] = new.op(
        "CONV_2D", operands, [new.tensor("inserted", [1, 8, 8, 4])], options("Conv2D", strideW=1, strideH=1)
    )
    new.graph.operators.insert(0, new.graph.operators.pop())
    for tensor in new.graph.tensors:
        tensor.shape = [1, 16, 16, 4] if tensor.shape == [1, 8, 8, 4] else tensor.shape
    assert [layer.name for layer in compare(tmp_path, convolutions(), new).layers if layer.kind == "added"] == [
        "inserted"
    ]


def test_one_cause_is_one_line(tmp_path):
    printed = run("diff", FLOAT, INT8, code=1).stdout
    [line] = (line for line in printed.splitlines() if "float32 to int8" in line)
    assert "scales and zero points" in line
    assert "scale changed" not in printed
    assert "input-scale" in codes(diff(FLOAT, INT8).models[0])


def test_index_lists_models_most_serious_first_with_links(tmp_path):
    for name in ("a", "b", "c"):
        one_op(input_name=name).save(tmp_path / f"old/{name}.tflite")
    one_op(input_name="other").save(tmp_path / "new/a.tflite")
    one_op(input_name="b", shape=[2, 2]).save(tmp_path / "new/b.tflite")
    result = build(tmp_path / "new", tmp_path / "site", baseline=tmp_path / "old", jobs=1)
    section = result.open_this.read_text().partition('id="changes"')[2].partition("</section>")[0]
    assert sorted("abc", key=lambda name: section.index(f"{name}.tflite")) == ["c", "b", "a"]
    assert all(entry.page in section for entry in result.index.models)


def test_first_releases_records_prove_nothing_and_break_nothing(tmp_path):
    for path in (FLOAT, INT8, SAMPLES / "classifier/shapes_frozen.pb"):
        (tmp_path / "classifier").mkdir(exist_ok=True)
        # Bytes that no reader looks at: padding, or a protobuf field that nothing defines.
        (tmp_path / "classifier" / path.name).write_bytes(path.read_bytes() + b"\xf8\x07\x01")
    result = json.loads(run("diff", PROJECT / "tests/stored/schema-1.zip", tmp_path, "--json", code=1).stdout)
    compared = [model for model in result["models"] if model["status"] != "removed"]
    assert [(model["status"], model["changes"]) for model in compared] == [("unknown", [])] * 3
    assert all("0.1.0 did not record" in model["not_compared"][0] for model in compared)


def test_labels_named_after_a_model_follow_it_and_their_loss_is_told(tmp_path):
    for name, labels in (("a", "cat\ndog"), ("b", "dog\ncat"), ("c", None)):
        one_op().save(tmp_path / f"{name}.tflite")
        if labels:
            (tmp_path / f"{name}_labels.txt").write_text(labels)
    reordered, lost = (diff(tmp_path / "a.tflite", tmp_path / f"{name}.tflite", jobs=1).models[0] for name in "bc")
    assert codes(reordered) == ["vocabulary"]
    assert lost.not_compared == ["a_labels.txt, which is no longer beside it"]


@pytest.mark.parametrize("renamed", ["m.tflite", "geometry.binarypb"])
def test_member_of_a_bundle_under_another_name(tmp_path, renamed):
    files = {"m.tflite": one_op().bytes(), "geometry.binarypb": "1"}
    later = {f"new_{name}" if name == renamed else name: content for name, content in files.items()}
    assert len(compare(tmp_path, zipped(files), zipped(later), "net.task").breaking) == 1


def test_member_that_is_only_named_like_a_checkpoint(tmp_path):
    bundles = (zipped({"m.tflite": one_op().bytes(), "search.index": content}) for content in "12")
    assert compare(tmp_path, *bundles, "net.task").status == "changed"


@pytest.mark.parametrize(("first", "expected"), [("fr.txt", ["labels"]), ("copy.txt", [])])
def test_metadata_that_names_other_labels(tmp_path, first, expected):
    files = {"en.txt": "cat", "copy.txt": "cat", "fr.txt": "chat"}

    def labelled(names):
        scores = port() | {6: [{0: name, 2: 2} for name in names]}
        return zipped(files, one_op().metadata("TFLITE_METADATA", metadata(returned=scores)).bytes())

    assert codes(compare(tmp_path, labelled(files), labelled([first, *sorted(files.keys() - {first})]))) == expected


def test_outputs_that_trade_their_meanings(tmp_path):
    def meaning(*names):
        described = metadata(credits={3: [{2: [port()], 3: [{0: name} for name in names]}]})
        return detector(4).metadata("TFLITE_METADATA", described)

    old = meaning("location", "category", "score", "count")
    assert codes(compare(tmp_path, old, meaning("location", "score", "category", "count"))) == ["output-processing"] * 2
    assert codes(compare(tmp_path, old, meaning("boxes", "category", "score", "count"))) == []


def test_first_signature_breaks_no_one(tmp_path):
    signed = one_op()
    signed.signature("serve", {"in": 0}, {"out": 1})
    assert codes(compare(tmp_path, one_op(), signed)) == []
    assert "signature-removed" in codes(compare(tmp_path, signed, one_op()))


def test_model_that_is_the_same_is_not_counted_as_changed(tmp_path):
    old, new = (convolutions(prefix=name).save(tmp_path / f"{name}.tflite") for name in "ab")
    assert "Models: 1 the same." in run("diff", old, new, "-o", tmp_path / "diff.html").stdout
    assert "It computes what it did." in (tmp_path / "diff.html").read_text()
