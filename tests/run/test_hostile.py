"""Models that crash, hang or unfold without bound cost only themselves."""

import resource
import struct
import zipfile

import pytest
from ai_edge_litert import schema_py_generated as schema

from reportgen import limits
from tests.builders.tflite import calling, convolutions, one_op
from tests.run.faults import build_beside_a_good_model, sabotage
from tests.support import page_of, records_of


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("os.abort()", "crashed"),
        ("os.kill(os.getpid(), 9)", "lack of memory"),
        ("bytearray(1 << 60)", "out of memory"),
        ("time.sleep(999)", "--timeout"),
    ],
)
def test_worker_fault_fails_one_model_and_is_not_remembered(tmp_path, fault, reason):
    convolutions().save(tmp_path / "models/bad.tflite")
    environment = sabotage(
        tmp_path, "formats.tflite.analyse.report", "analyse_tflite", fault, '"bad" in arguments[1].source'
    )
    assert reason in build_beside_a_good_model(tmp_path, "--jobs", 1, "--timeout", 6, env=environment)["bad.tflite"]
    assert build_beside_a_good_model(tmp_path, code=0) == {}


def test_failed_drawing_leaves_the_page(tmp_path):
    one_op(input_name="bad").save(tmp_path / "models/net.tflite")
    environment = sabotage(tmp_path, "draw.drawing", "draw_model", "os.abort()")
    build_beside_a_good_model(tmp_path, code=0, env=environment)
    record = records_of(tmp_path / "site")["net.tflite"]
    assert ([finding["code"] for finding in record["findings"]], record["graphs"][0]["svg"]) == (
        ["drawing-failed"],
        None,
    )
    assert "id=tensor-0-1>" in page_of(tmp_path / "site", "net.tflite").read_text()


def with_one_table_repeated(builder, things, count):
    """Many entries that all point at the first, at four bytes each."""
    raw = bytearray(builder.bytes())
    subgraph = schema.Model.GetRootAs(raw).Subgraphs(0)._tab
    field = subgraph.Pos + subgraph.Offset({"tensors": 4, "operators": 10}[things])
    raw += bytes(-len(raw) % 4)
    struct.pack_into("<I", raw, field, len(raw) - field)
    vector = struct.pack(f"<{count + 1}I", count, *range(4 * count + 12, 12, -4))
    # A table whose only field is a name of a million bytes.
    return raw + vector + struct.pack("<6HiII", 12, 8, 0, 0, 0, 4, 12, 4, 1 << 20) + b"n" * (1 << 20)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def test_limits_refuse_under_a_cap_on_memory_and_time(tmp_path):
    models = tmp_path / "models"
    calling(limits.CALL_DEPTH + 2, lambda level: level + 1 if level <= limits.CALL_DEPTH else None).save(
        models / "deep.tflite"
    )
    one_op(shape=[1] * (limits.RANK + 1)).save(models / "rank.tflite")
    (models / "nodes.tflite").write_bytes(with_one_table_repeated(one_op(), "operators", limits.NODES + 1))
    (models / "unfolding.tflite").write_bytes(with_one_table_repeated(one_op(), "tensors", 100_000))
    with zipfile.ZipFile(models / "bomb.task", "w", zipfile.ZIP_DEFLATED) as bomb, bomb.open("m.tflite", "w") as member:
        member.writelines([one_op().bytes(), *[bytes(1 << 20)] * 200])
    nested = one_op().bytes()
    for _ in range(limits.BUNDLE_DEPTH + 1):
        with zipfile.ZipFile(models / "nested.task", "w") as bundle:
            bundle.writestr("inner", nested)
        nested = (models / "nested.task").read_bytes()
    (models / "nested.pbtxt").write_text('node { name: "a" op: "b" ' + "attr { value { func { " * 100_000)
    for name, start in (("huge.pb", b"\n\x06\n\x01a\x12\x01B"), ("huge.pbtxt", b'node { name: "a" op: "B" }')):
        with (models / name).open("wb") as file:
            file.write(start)
            file.truncate(1 << 40)
    failed = build_beside_a_good_model(tmp_path, preexec_fn=cap_memory)
    assert "over and over" in failed.pop("unfolding.tflite")
    assert len(failed) == 8
    assert all("over reportgen's limit" in reason for reason in failed.values()), failed


def test_calls_that_loop_or_multiply(tmp_path):
    calling(1, lambda level: 0).save(tmp_path / "models/self.tflite")
    calling(60, lambda level: level + 1 if level < 59 else None, calls=3).save(tmp_path / "models/exponential.tflite")
    (tmp_path / "models/self.pbtxt").write_text(
        """node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "y" op: "F" input: "x" } node { name: "loop" op: "Identity" input: "loop" }
        library { function { signature { name: "F" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }
          node_def { name: "again" op: "F" input: "a" } ret { key: "b" value: "again:b:0" } } }"""
    )
    assert build_beside_a_good_model(tmp_path, code=0) == {}
    records = records_of(tmp_path / "site")
    assert records["self.tflite"]["findings"][0]["code"] == "recursive-subgraph"
    assert records["exponential.tflite"]["memory"]["arena_bytes"] is None
    assert (records["self.pbtxt"]["op_counts"]["F"], records["self.pbtxt"]["macs"]) == (2, None)


@pytest.mark.parametrize(
    ("module", "function", "code"),
    [("render.html.cards", "render_card", "card-failed"), ("draw.drawing", "draw_model", "drawing-failed")],
)
def test_card_and_drawing_fail_apart(tmp_path, module, function, code):
    one_op(input_name="bad").save(tmp_path / "models/bad.tflite")
    (tmp_path / "models/bad.md").write_text("About it")
    environment = sabotage(tmp_path, module, function, "os.abort()", '"bad" in repr(arguments[0])')
    build_beside_a_good_model(tmp_path, code=0, env=environment)
    assert [finding["code"] for finding in records_of(tmp_path / "site")["bad.tflite"]["findings"]] == [code]
