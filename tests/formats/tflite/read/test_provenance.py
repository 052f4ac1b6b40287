"""What the converter and the compiler recorded."""

import re

from reportgen import read_model
from tests.builders.devices import precompiled
from tests.builders.tflite import one_op
from tests.support import INT8, codes


def test_conversion_metadata():
    details = read_model(INT8).details
    assert re.fullmatch(r"TensorFlow 2\.\d+\.\d+, converter API [12]", details["Converted with"])
    assert details["Converted from"].startswith(("a ", "concrete"))
    assert details["Converter options"] == "full-integer quantization"


def test_damaged_conversion_metadata_costs_nothing_else(read):
    report = read(one_op().metadata("CONVERSION_METADATA", b"\xff" * 12))
    assert (codes(report), report.op_counts) == (["metadata-damaged"], {"RELU": 1})


def test_compiler_s_stamp_names_the_chip(read):
    stamp = b"Qualcomm".ljust(125, b"\0") + b"V75".ljust(125, b"\0")
    assert (
        read(precompiled("DISPATCH_OP").metadata("LiteRtStamp", stamp)).quantization.label
        == "compiled for Qualcomm V75 NPU"
    )
