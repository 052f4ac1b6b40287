"""Quantization, cost, memory, deployment and the code to paste."""

import csv
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

from reportgen import read_model
from tests.builders.tflite import Builder, convolutions, one_op, options, transformer
from tests.support import CORPUS, INT8, SAMPLES, codes, needs_corpus, records_of

Lite = tf.lite


@pytest.fixture
def read(tmp_path):
    return lambda builder: read_model(builder.save(tmp_path / "model.tflite"))


def calibration():
    return ([np.random.default_rng(seed).normal(size=(1, 8, 8, 16)).astype("f")] for seed in range(4))


def converted(tmp_path, extra=tf.identity, **settings):
    kernel = tf.constant(np.random.default_rng(0).normal(size=(3, 3, 16, 16)), tf.float32)
    function = tf.function(lambda x: extra(tf.nn.relu(tf.nn.conv2d(x, kernel, 1, "SAME") + kernel[0, 0, 0])))
    converter = Lite.TFLiteConverter.from_concrete_functions(
        [function.get_concrete_function(tf.TensorSpec([1, 8, 8, 16]))], function
    )
    converter.optimizations = [Lite.Optimize.DEFAULT] if settings else []
    for name, value in settings.items():
        setattr(converter.target_spec if name.startswith("supported") else converter, name, value)
    (tmp_path / "model.tflite").write_bytes(converter.convert())
    return read_model(tmp_path / "model.tflite")


@pytest.mark.parametrize(
    ("verdict", "settings"),
    [
        ("float32", {}),
        ("float16", {"supported_types": [tf.float16]}),
        ("dynamic-range", {"supported_types": []}),
        ("full int8", {"representative_dataset": calibration}),
        (
            "int16x8",
            {
                "representative_dataset": calibration,
                "supported_ops": [Lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8],
            },
        ),
    ],
)
def test_verdict_of_each_conversion(tmp_path, verdict, settings):
    report = converted(tmp_path, **settings)
    assert (report.quantization.verdict, report.parameters) == (verdict, 2320)
    assert set(codes(report)) <= {"runtime-understated"}
    assert bool(report.quantization.float_ops) == ("int" not in verdict)


def test_mixed_model_names_its_float_op(tmp_path):
    report = converted(tmp_path, lambda x: tf.math.cumsum(x, 1), representative_dataset=calibration)
    assert report.quantization.verdict == "mixed"
    assert [report.graphs[graph].nodes[node].op for graph, node in report.quantization.float_ops] == ["CUMSUM"]
    assert "CUMSUM" in report.deployment.integer_blockers[0]


def test_legacy_uint8_from_the_v1_converter(tmp_path):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = tf.compat.v1.placeholder(tf.float32, [1, 4], "x")
        converter = tf.compat.v1.lite.TFLiteConverter.from_session(session, [x], [tf.matmul(x, tf.ones([4, 3]))])
    converter.inference_type, converter.quantized_input_stats = tf.uint8, {"x": (128, 128)}
    converter.default_ranges_stats = (-6, 6)
    (tmp_path / "model.tflite").write_bytes(converter.convert())
    assert read_model(tmp_path / "model.tflite").quantization.verdict == "legacy uint8"


def dense(dtype="int8", weights="int8", weight_zero=0, bias_scale=0.125, dequantized=False):
    builder = Builder()
    scaled = {} if dtype == "float32" else {"scale": 0.5}
    x = builder.tensor("x", [1, 4], dtype, **scaled)
    w = builder.tensor("w", [2, 4], weights, scale=0.25, zero_point=weight_zero, buffer=builder.buffer(bytes(range(8))))
    b = builder.tensor("b", [2], "int32", [1, 2], bias_scale) if scaled else -1
    w = builder.op("DEQUANTIZE", [w], [builder.tensor("real", [2, 4])]) if dequantized else w
    return builder.ends([x], [builder.op("FULLY_CONNECTED", [x, w, b], [builder.tensor("y", [1, 2], dtype, **scaled)])])


def test_weight_only_int4_and_opaque(read):
    assert read(dense("float32", dequantized=True)).quantization.verdict == "weight-only"
    assert read(dense("float32", "int4")).quantization.verdict == "int4"
    compiled = read(one_op("edgetpu-custom-op"))
    assert (compiled.quantization.verdict, compiled.macs, compiled.parameters) == ("opaque", None, None)


@pytest.mark.parametrize(
    ("builder", "expected"),
    [
        (dense(), []),
        (dense(weight_zero=3), ["weight-parameters"]),
        (dense(bias_scale=0.2), ["bias-parameters"]),
        (one_op("SOFTMAX", dtype="int8", scale=0.1), ["fixed-output-parameters"]),
        (one_op("SOFTMAX", dtype="int8", scale=1 / 256, zero_point=-128), []),
        (one_op("RELU", dtype="int16", scale=0.1, zero_point=5), ["activation-parameters"]),
        (one_op("RELU", dtype="int8", scale=float("nan")), ["invalid-scale"]),
    ],
)
def test_rule_breaches(read, builder, expected):
    assert codes(read(builder)) == expected


def test_pooling_must_keep_its_scale_and_weights_must_be_finite(read):
    builder = one_op("MAX_POOL_2D", dtype="int8", scale=0.1)
    builder.graph.tensors[1].quantization.scale = [0.2]
    assert codes(read(builder)) == ["changed-parameters"]
    builder = convolutions(1)
    builder.graph.tensors[2].buffer = builder.buffer(np.array([0, 1, np.nan, np.inf], "f").tobytes())
    assert codes(read(builder)) == ["non-finite-weights"]


@needs_corpus
def test_corpus_verdicts_fit_the_manifest_and_raise_no_alarm(corpus_site):
    needed = {
        "float16": "float16",
        "dynamic-range": "int8",
        "full int8": "int8",
        "legacy uint8": "uint8",
        "int16x8": "int16",
        "int4": "int4",
        "float32": "float32",
        "mixed": "float32",
    }
    records = records_of(corpus_site)
    with (CORPUS / "manifest.tsv").open() as manifest:
        rows = [
            row
            for row in csv.DictReader(manifest, delimiter="\t")
            if row["file"].startswith("tflite/") and row["file"] in records
        ]
    for row in rows:
        record, types = (
            records[row["file"]],
            set(re.findall(r"(\w+):\d", re.search("dtypes (\\S+)", row["what_it_exercises"])[1])),
        )
        verdict = record["quantization"]["verdict"]
        assert verdict not in needed or needed[verdict] in types, row["file"]
        assert verdict != "float32" or not types & {"int8", "uint8", "float16"}, row["file"]
        assert not [finding for finding in record["findings"] if finding["code"].endswith("-parameters")], row["file"]
        assert sum(share["bytes"] for share in record["cost"]["file_bytes"]) == record["bytes"], row["file"]
    assert records["tflite/mlperf_kws_ref_model_float32.tflite"]["quantization"]["verdict"] == "dynamic-range"


@pytest.mark.parametrize(
    ("op", "inputs", "output", "settings", "macs"),
    [
        ("CONV_2D", [[1, 8, 8, 6], [4, 3, 3, 3]], [1, 4, 4, 4], None, 4 * 4 * 4 * 27),  # two groups
        ("DEPTHWISE_CONV_2D", [[1, 8, 8, 3], [1, 5, 5, 6]], [1, 8, 8, 6], None, 64 * 6 * 25),
        ("TRANSPOSE_CONV", [[4], [5, 2, 2, 3], [1, 4, 4, 3]], [1, 8, 8, 5], None, 16 * 3 * 5 * 4),
        ("FULLY_CONNECTED", [[2, 3, 7], [5, 7]], [6, 5], None, 6 * 5 * 7),
        ("BATCH_MATMUL", [[2, 7, 3], [2, 7, 5]], [2, 3, 5], options("BatchMatMul", adjX=True), 2 * 3 * 5 * 7),
        ("STABLEHLO_DOT_GENERAL", [[2, 2], [2, 2]], [2, 2], None, None),
    ],
)
def test_macs_of_hand_worked_layers(read, op, inputs, output, settings, macs):
    builder = Builder()
    given = [builder.tensor(f"in{at}", shape) for at, shape in enumerate(inputs)]
    report = read(builder.ends(given, [builder.op(op, given, [builder.tensor("out", output)], settings)]))
    assert (report.macs, report.cost.uncounted_ops) == (macs, {} if macs else {op: 1})


def micro_arena_head(path):
    script = "import sys; from tflite_micro import runtime; runtime.Interpreter.from_file(sys.argv[1], arena_size=1 << 26).print_allocations()"
    printed = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True).stderr
    return int(re.search(r"allocation head (\d+)", printed)[1])


WITHOUT_SCRATCH = """tflm_person_detect tflm_micro_speech_quantized tflm_hello_world_int8 mlperf_ad01_int8 mlperf_kws_ref_model
mlperf_pretrainedResnet mlperf_pretrainedResnet_quant mlperf_vww_96_int8 litert_nested_while esphome_okay_nabu
basicpitch_nmp coral_movenet_single_pose_lightning_ptq litert_multi_signature_model tflm_audio_preprocessor_int8"""


@needs_corpus
@pytest.mark.parametrize("name", WITHOUT_SCRATCH.split())
def test_arena_equals_tflite_micros(name):
    pytest.importorskip("tflite_micro")
    path = CORPUS / f"tflite/{name}.tflite"
    assert read_model(path).memory.arena_bytes == micro_arena_head(path)


@pytest.mark.parametrize("seed", range(6))
def test_arena_of_random_graphs_equals_tflite_micros(tmp_path, seed):
    pytest.importorskip("tflite_micro")
    generator, builder = np.random.default_rng(seed), Builder()
    widths = [5, 11]
    for width in widths:
        builder.tensor("in", [1, width])
    for _ in range(60):
        sources = generator.integers(max(len(widths) - 25, 0), len(widths), 2).tolist()
        wide = sum(widths[source] for source in sources)
        if wide < 300:
            builder.op(
                "CONCATENATION", sources, [builder.tensor("joined", [1, wide])], options("Concatenation", axis=1)
            )
        else:
            builder.op("RELU", sources[:1], [builder.tensor("same", [1, wide := widths[sources[0]]])])
        widths.append(wide)
    path = builder.ends([0, 1], [30, len(widths) - 1]).save(tmp_path / "random.tflite")
    assert read_model(path).memory.arena_bytes == micro_arena_head(path)


def test_plan_never_overlaps_and_leaves_weights_out(read):
    memory = read(transformer(100)).memory
    for one in memory.plan:
        rivals = (
            other
            for other in memory.plan
            if other is not one and other.first_step <= one.last_step and one.first_step <= other.last_step
        )
        assert all(
            other.offset >= one.offset + one.bytes or one.offset >= other.offset + other.bytes for other in rivals
        )
    assert memory.peak_bytes == sum(buffer.bytes for buffer in memory.peak_tensors) <= memory.arena_bytes
    assert read(convolutions()).memory.arena_bytes == 2 * 8 * 8 * 4 * 4


def test_lifetimes_and_allocation(read):
    image, kernel, _, inner = read(convolutions()).graphs[0].tensors[:4]
    assert (inner.lifetime, inner.readable_after_invoke, inner.allocation) == ((0, 1), False, "kTfLiteArenaRw")
    assert (image.readable_after_invoke, kernel.readable_after_invoke, kernel.allocation) == (
        True,
        True,
        "kTfLiteMmapRo",
    )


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
    assert "<4> resolver;\nresolver.AddBatchMatMul();\nresolver.AddRfft();" in deployment.micro_resolver
    assert deployment.micro_missing == ["FlexErf", "TOPK_V2"]
    assert [(special.op, special.origin) for special in deployment.special_ops] == [
        ("FlexErf", "flex"),
        ("SignalRfft", "custom"),
    ]


def test_formula(read):
    formula = read(one_op(dtype="int8", scale=0.1, zero_point=-128)).inputs[0].formula
    assert (formula.to_real, formula.to_quantized) == (
        "real = 0.1 * (q + 128)",
        "q = clamp(round(real / 0.1) - 128, -128, 127)",
    )
    assert (formula.real_min, formula.real_max) == (0, pytest.approx(25.5))


@pytest.mark.parametrize("path", sorted(SAMPLES.rglob("*.tflite")), ids=lambda path: path.name)
def test_pasted_python_runs(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    report, scope = read_model(path), {}
    exec(report.snippets["python"], scope)
    scores = next(scope[f"output_{at}"] for at, port in enumerate(report.outputs) if port.shape == [1, 4])
    assert scores.sum() == pytest.approx(1, abs=0.02)


@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
def test_pasted_c_compiles_and_converts(tmp_path):
    report = read_model(INT8)
    main = '#include <stdio.h>\nint main(void) { printf("%d %d %f", quantize_input_0(0.4f), quantize_input_0(9), dequantize_output_0(0)); }'
    (tmp_path / "main.c").write_text(report.snippets["c"] + main)
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", "main.c", "-lm"], cwd=tmp_path, check=True)
    quantization = report.inputs[0].quantization
    expected = round(0.4 / quantization.scale[0]) + quantization.zero_point[0]
    assert subprocess.check_output(tmp_path / "a.out", text=True) == f"{expected} 127 0.500000"
