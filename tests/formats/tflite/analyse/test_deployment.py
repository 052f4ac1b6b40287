"""What a model needs of its runtime."""

import struct

from flatbuffers import flexbuffers

from tests.builders.devices import precompiled
from tests.builders.tflite import Builder, one_op
from tests.support import codes


def test_runtime_versions_compare_as_numbers(read):
    builder = one_op("ADD").metadata("min_runtime_version", b"1.5.0".ljust(16, b"\0"))
    builder.model.operatorCodes[0].version = 2
    deployment = read(builder).deployment
    assert (deployment.declared_runtime, deployment.minimum_runtime, deployment.forced_by) == (
        "1.5.0",
        "1.14.0",
        ["ADD v2"],
    )


def test_ops_that_micro_lacks(read):
    builder = one_op("BATCH_MATMUL")
    for op in ("FlexErf", "TOPK_V2", "SignalRfft"):
        builder.op(op, [0], [builder.tensor(op, [1])])
    deployment = read(builder).deployment
    assert deployment.micro_resolver == ""
    assert deployment.micro_missing == ["FlexErf", "TOPK_V2"]
    assert [(special.op, special.origin) for special in deployment.special_ops] == [
        ("FlexErf", "flex"),
        ("SignalRfft", "custom"),
    ]


def test_precompiled_model_names_its_accelerator_and_the_ops_beside_it(read):
    report = read(precompiled("edgetpu-custom-op", then="DEQUANTIZE"))
    compiled = report.deployment.precompiled
    assert (compiled.title, compiled.verdict, [op.node for op in compiled.fallback]) == ("Edge TPU", "partly", [1])
    assert (report.quantization.verdict, report.quantization.label) == ("opaque", "compiled for Edge TPU")


def test_custom_op_that_litert_has_is_no_warning(read):
    builder = Builder()
    x, y = (builder.tensor(name, [1, 4]) for name in "xy")
    settings = flexbuffers.Dumps({"hadamard_size": 4, "random_binary_vector": [1, -1, 1, 1]})
    builder.op("aeq.hadamard_rotation", [x], [y], customOptions=list(settings))
    report = read(builder.ends([x], [y]))
    assert (report.targets["cpu"].verdict, codes(report)) == ("runs", [])


def test_custom_op_that_xnnpack_has_is_no_warning(read):
    builder = Builder()
    x, y = builder.tensor("x", [1, 2, 2, 4]), builder.tensor("y", [1, 4, 4, 4])
    operands = [x, builder.tensor("w", [4, 2, 2, 4], data=0.5), builder.tensor("b", [4], data=0)]
    builder.op("Convolution2DTransposeBias", operands, [y], customOptions=list(struct.pack("<3i", 1, 2, 2)))
    report = read(builder.ends([x], [y]))
    assert (report.targets["cpu"].verdict, codes(report)) == ("runs", [])


def test_only_an_open_input_is_blamed_for_a_dynamic_batch(read):
    builder = Builder()
    mask, found = builder.tensor("mask", [4], "bool"), builder.tensor("found", [1, 1], "int64", shapeSignature=[-1, 1])
    builder.ends([mask], [builder.op("WHERE", [mask], [found])])
    assert read(builder).deployment.integer_blockers == ["1 tensor with a dynamic shape."]
    assert "dynamic batch" in read(one_op(shapeSignature=[-1, 4])).deployment.integer_blockers[-1]


def test_fp8_weights(read):
    builder = Builder()
    stored = builder.tensor("w", [1, 4], "float8_e4m3fn", buffer=builder.buffer(bytes(4)))
    x, real = builder.tensor("x", [1, 4]), builder.op("CAST", [stored], [builder.tensor("real", [1, 4])])
    builder.ends([x], [builder.op("ADD", [x, real], [builder.tensor("y", [1, 4])])])
    assert read(builder).quantization.verdict == "float8"
