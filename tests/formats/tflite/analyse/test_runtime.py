"""The minimum runtime."""

import os
import shutil
from pathlib import Path

import pytest
from ai_edge_litert import schema_py_generated as schema

from reportgen import read_model
from reportgen.core.text import version_key
from reportgen.formats.tflite.analyse.op_versions import needed_version, traits_of
from tests.builders.tflite import dense, one_op
from tests.builders.unusual import blockwise_weights
from tests.formats.tflite.targets.tools import lacking, needs_tool
from tests.support import PROJECT, SAMPLES, codes, corpus_files

OLD_PYTHON = Path(os.environ.get("REPORTGEN_OLD_RUNTIME", PROJECT / "build/old-runtime/bin/python"))


def per_channel(builder):
    for tensor, scales in zip(builder.graph.tensors[1:3], ([0.25, 0.5], [0.125, 0.25]), strict=True):
        if tensor.quantization and tensor.name != "y":
            tensor.quantization.scale, tensor.quantization.zeroPoint = scales, [0, 0]
    return builder


@pytest.mark.parametrize(
    ("builder", "minimum", "cause"),
    [
        (dense(), "1.14.0", "FULLY_CONNECTED v4"),
        (per_channel(dense("float32")), "2.17.0", "FULLY_CONNECTED v12"),
        (per_channel(dense()), "2.10.0", "FULLY_CONNECTED for int8, per-channel int8, int32 to int8"),
        (one_op("EXP", dtype="int8", scale=0.1), "2.13.0", "EXP for int8 to int8"),
    ],
)
def test_it_follows_the_types_whatever_the_file_declares(read, builder, minimum, cause):
    report = read(builder.metadata("min_runtime_version", b"1.5.0".ljust(16, b"\0")))
    assert (report.deployment.minimum_runtime, report.deployment.forced_by) == (minimum, [cause])
    assert codes(report) == ["runtime-understated"]


def test_bias_type_that_old_runtimes_assume_needs_no_newer_one(read):
    """The converter names it in every int16x8 model."""
    builder = dense("int16")
    plain = read(builder).deployment.minimum_runtime
    builder.graph.operators[0].builtinOptionsType = schema.BuiltinOptions.FullyConnectedOptions
    builder.graph.operators[0].builtinOptions = schema.FullyConnectedOptionsT(quantizedBiasType=schema.TensorType.INT64)
    assert read(builder).deployment.minimum_runtime == plain


def from_the_future():
    builder = one_op()
    builder.model.operatorCodes[0].version = 99
    return builder


@pytest.mark.parametrize(
    "builder",
    [
        from_the_future(),
        blockwise_weights(),
        one_op("TANH", dtype="bfloat16"),
        one_op("TANH", dtype="float16"),
        one_op("aeq.hadamard_rotation"),
    ],
)
def test_it_is_unknown_where_no_release_is_known(read, builder):
    deployment = read(builder.metadata("min_runtime_version", b"2.9.0".ljust(16, b"\0"))).deployment
    assert deployment.minimum_runtime is None
    assert deployment.runtime_doubts


@pytest.mark.parametrize(
    "path", [*sorted(SAMPLES.rglob("*.tflite")), *corpus_files("tflite/esphome*", "tflite/support_yam*")]
)
def test_rules_give_the_versions_that_the_converter_wrote(path):
    declared, needed = {}, {}
    for graph in read_model(path).graphs:
        for node in graph.nodes:
            declared[node.op] = max(declared.get(node.op, 1), node.version)
            needed[node.op] = max(needed.get(node.op, 1), needed_version(node.op, traits_of(graph, node)).version)
    assert needed == declared


def test_old_runtime_gets_right_every_model_that_it_is_said_to_run(read):
    needs_tool("tflite_micro")
    if not OLD_PYTHON.exists():
        # Its last wheels are for Python 3.11.
        (lacking if shutil.which("python3.11") else pytest.skip)(
            "set REPORTGEN_OLD_RUNTIME to an old tflite-runtime's Python"
        )
    from tools.kernel_table import distinct_cases
    from tools.runtime_table import right_answers, sound_cases

    cases = sound_cases(distinct_cases(every=11))
    ((version, is_right),) = right_answers([OLD_PYTHON], cases).items()
    minimums = [read(case.build()).deployment.minimum_runtime for _, case, _ in cases]
    promised = [minimum is not None and version_key(minimum) <= version_key(version) for minimum in minimums]
    assert not [key for (key, _, _), said, right in zip(cases, promised, is_right, strict=True) if said and not right]
    assert sum(promised) > 0.8 * sum(is_right)
    assert not all(is_right)
