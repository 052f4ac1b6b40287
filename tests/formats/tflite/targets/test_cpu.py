"""Whether LiteRT runs a model, and what XNNPACK leaves out."""

import pytest
from ai_edge_litert.interpreter import Interpreter

from reportgen import Settings, read_model
from reportgen.discover.locate import locate_model
from reportgen.run.reading import examine_file
from tests.builders import unusual
from tests.builders.devices import two_sizes
from tests.builders.tflite import Builder, convolutions, dense, one_op, options, with_outside_weights
from tests.formats.tflite.targets.truth import indices, needs_truth, truth_of
from tests.support import codes, corpus_files


@needs_truth
@pytest.mark.parametrize("path", corpus_files("tflite/*lite"))
def test_default_verdicts_on_the_corpus(path):
    truth, targets = truth_of(path), read_model(path).targets
    assert targets["cpu"].verdict == {"yes": "runs", "no": "no"}[truth["litert_loads"]]
    if truth["litert_loads"] == "yes":
        assert indices(targets["cpu"]) == truth["xnnpack_cpu_op_indices"]
    runs = truth["tflm_loads"] == "yes" and not truth["tflm_invoke_zeros"].startswith("fails")
    assert (targets["micro"].verdict, targets["micro"].ram_bytes) == ("runs" if runs else "no", None)


def test_ops_that_xnnpack_leaves_out(read):
    builder = convolutions(2)
    axis = builder.tensor("axis", [], "int32", 3)
    builder.ends([0], [builder.op("CUMSUM", [6, axis], [builder.tensor("sums", [1, 8, 8, 4])], options("Cumsum"))])
    cpu = read(builder).targets["cpu"]
    assert (cpu.verdict, cpu.basis, cpu.accelerator, cpu.asked, indices(cpu)) == ("runs", "tool", "XNNPACK", False, "2")


def test_subgraphs_are_looked_into(read):
    report = read(unusual.loop())
    left = {report.graphs[op.graph].nodes[op.node].op for op in report.targets["cpu"].fallback}
    assert "WHILE" in left
    assert any(op.graph for op in report.targets["cpu"].fallback)


def without_zero_point():
    builder = dense()
    builder.graph.tensors[3].quantization.zeroPoint = None
    return builder


def with_a_broken_second_signature():
    builder = two_sizes()
    builder.graph.tensors[0].shape = [3, 7]
    return builder


@pytest.mark.parametrize(
    ("make", "words"), [(without_zero_point, "null zero_point"), (with_a_broken_second_signature, "failed to prepare")]
)
def test_refusal_is_in_litert_s_own_words(read, tmp_path, make, words):
    report = read(make())
    assert (report.targets["cpu"].verdict, codes(report)) == ("no", ["litert-refuses"])
    assert words in report.targets["cpu"].message
    assert words in report.findings[0].message
    assert "python" not in report.snippets


def test_kernel_that_refuses_a_type_only_when_invoked(read):
    builder = one_op("RELU", dtype="int32")
    interpreter = Interpreter(model_content=builder.bytes())
    interpreter.allocate_tensors()
    with pytest.raises(RuntimeError):
        interpreter.invoke()
    cpu = read(builder).targets["cpu"]
    assert (cpu.verdict, cpu.basis, indices(cpu)) == ("no", "rules", "0")


def test_missing_kernel_behind_a_dynamic_tensor(read):
    builder = Builder()
    found = builder.op("WHERE", [builder.tensor("mask", [4], "bool")], [builder.tensor("found", [1, 1], "int64")])
    builder.ends([0], [builder.op("Mine", [found], [builder.tensor("y", [1])])])
    Interpreter(model_content=builder.bytes()).allocate_tensors()
    cpu = read(builder).targets["cpu"]
    assert (cpu.verdict, indices(cpu)) == ("no", "1")


def test_large_file_is_loaded_without_xnnpack(tmp_path):
    cpu = read_model(with_outside_weights(tmp_path / "big.tflite", 3, 4096, bytes(1 << 20))).targets["cpu"]
    assert (cpu.verdict, cpu.accelerator, cpu.fallback) == ("runs", None, [])
    assert "over 32 MiB" in cpu.notes[-1]


def test_beyond_the_limits_it_is_not_tried(read, tmp_path):
    assert read(one_op(shape=[1 << 15, 1 << 14])).targets["cpu"].message == "Not tried. A tensor is over 1 GiB."
    path = one_op().save(tmp_path / "padded.tflite")
    with path.open("r+b") as file:
        file.truncate((512 << 20) + 1)
    cpu = read_model(path).targets["cpu"]
    assert (cpu.verdict, cpu.message) == ("unknown", "Not tried. The file is over 512 MiB.")


def test_a_subgraph_of_too_many_ops_is_not_tried(tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.formats.tflite.targets.cpu.MOST_OPS", 3)
    file = locate_model(convolutions(4).save(tmp_path / "net.tflite"))
    [report] = examine_file(file, None, Settings(), {}).reports
    assert (report.targets["cpu"].verdict, report.targets["micro"].verdict) == ("unknown", "runs")
    assert report.targets["cpu"].message == "Not tried. A subgraph has over 3 ops."
