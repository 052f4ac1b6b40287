"""What LiteRT's GPU accelerator takes."""

import pytest

from reportgen import Settings, UsageError, read_model
from tests.builders import unusual
from tests.builders.tflite import Builder, convolutions, one_op, options
from tests.formats.tflite.targets.tools import lacking
from tests.formats.tflite.targets.truth import indices, needs_truth, truth_of
from tests.support import corpus_files, records_of, run


@pytest.fixture(scope="module", autouse=True)
def driver(tmp_path_factory):
    try:
        read_model(one_op().save(tmp_path_factory.mktemp("gpu") / "net.tflite"), Settings(targets=["gpu"]))
    except UsageError as error:
        lacking(str(error))


def test_whole_model(ask):
    gpu = ask("gpu", convolutions(1))
    assert (gpu.verdict, gpu.basis, gpu.fallback) == ("runs", "tool", [])


def test_cause_is_the_same_whichever_model_comes_first(tmp_path):
    for name in "ab":
        builder = one_op()
        size = builder.tensor("size", [2], "int32")
        result = builder.tensor(name, [1, 1], shapeSignature=[-1, -1])
        builder.ends([0, size], [builder.op("RESHAPE", [1, size], [result])]).save(tmp_path / f"models/{name}.tflite")
    run("build", "models", "--target", "gpu", "-j1", cwd=tmp_path)
    first, second = (record["targets"]["gpu"] for record in records_of(tmp_path / "site").values())
    assert first == second
    assert (first["verdict"], "dynamic shapes" in first["message"]) == ("no", True)


def test_only_the_largest_run_of_supported_ops_is_taken(ask):
    builder, shape = Builder(), [1, 2, 2, 4]
    x = builder.tensor("x", shape)
    for op in ("RELU", "ZEROS_LIKE", "TANH", "LOGISTIC", "ABS"):
        x = builder.op(op, [x], [builder.tensor(op, shape)])
    gpu = ask("gpu", builder.ends([0], [x]))
    assert (gpu.verdict, gpu.accelerator, indices(gpu)) == ("partly", "GPU", "0,1")
    assert [op.reason.split()[:3] for op in gpu.fallback] == [["It", "lies", "outside"], ["Operation", "is", "not"]]


def test_refused_op_is_told_from_others_of_its_kind(ask):
    builder = Builder()
    inputs = [builder.tensor(dtype, [1, 2, 2, 4], dtype) for dtype in ("float32", "int64")]
    sums = [
        builder.op("ADD", [x, x], [builder.tensor(f"sum{x}", [1, 2, 2, 4], dtype)], options("Add"))
        for x, dtype in zip(inputs, ("float32", "int64"), strict=True)
    ]
    gpu = ask("gpu", builder.ends(inputs, sums))
    assert (gpu.verdict, gpu.accelerator, indices(gpu)) == ("partly", "GPU", "1")
    assert "INT64" in gpu.fallback[0].reason


@pytest.mark.parametrize(
    ("builder", "words"), [(one_op("ZEROS_LIKE"), "No op goes"), (unusual.variable_tensor(), "Variable")]
)
def test_model_that_it_does_not_take(ask, builder, words):
    gpu = ask("gpu", builder)
    assert (gpu.verdict, words in gpu.message) == ("no", True)


@needs_truth
@pytest.mark.parametrize("path", corpus_files("tflite/esphome*", "tflite/litert_static*", "tflite/tflm_hello*"))
def test_counts_on_the_corpus(ask, path):
    taken, total = map(int, truth_of(path)["gpu_ops/total_subgraph0"].split("/"))
    assert sum(op.graph == 0 for op in ask("gpu", path).fallback) == total - taken
