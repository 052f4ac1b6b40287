"""The quantization verdict, on what the converter writes."""

import csv
import re

import numpy as np
import pytest
import tensorflow as tf

from reportgen import read_model
from tests.builders.tflite import dense, one_op
from tests.support import CORPUS, codes, needs_corpus, records_of

Lite = tf.lite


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


def test_weight_only_int4_and_opaque(read):
    assert read(dense("float32", dequantized=True)).quantization.verdict == "weight-only"
    assert read(dense("float32", "int4")).quantization.verdict == "int4"
    compiled = read(one_op("edgetpu-custom-op"))
    assert (compiled.quantization.verdict, compiled.macs, compiled.parameters) == ("opaque", None, None)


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
