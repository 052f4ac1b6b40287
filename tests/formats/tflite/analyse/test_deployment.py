"""What a model needs of its runtime."""

from tests.builders.tflite import one_op


def test_runtime_versions_compare_as_numbers(read):
    builder = one_op("ADD").metadata("min_runtime_version", b"1.5.0".ljust(16, b"\0"))
    builder.model.operatorCodes[0].version = 2
    deployment = read(builder).deployment
    assert (deployment.declared_runtime, deployment.minimum_runtime, deployment.forced_by) == (
        "1.5.0",
        "1.14.0",
        ["ADD v2"],
    )


def test_micro_resolver_and_missing_ops(read):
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
