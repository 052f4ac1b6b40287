"""The estimate of a whole arena, against TFLite Micro's own."""

import pytest

from reportgen import Settings, read_model
from reportgen.core.extent import whole_file
from reportgen.formats.tflite.read.reader import read_tflite
from reportgen.formats.tflite.targets.arena import allowance
from tests.builders import unusual
from tests.builders.devices import int8_chain
from tests.formats.tflite.targets.tools import needs_tool
from tests.support import INT8, corpus_files


def assert_allowance_is_enough(path):
    needs_tool("tflite_micro")
    report = read_model(path, Settings(targets=["micro"]))
    with path.open("rb") as file:
        allowed = allowance(read_tflite(whole_file(file), None))
    needed = report.targets["micro"].ram_bytes - report.memory.arena_bytes
    assert needed <= allowed < 8 * needed


@pytest.mark.parametrize("make", [int8_chain, unusual.resource_variable, unusual.variable_tensor, unusual.loop])
def test_allowance_covers_bookkeeping_and_state(tmp_path, make):
    assert_allowance_is_enough(make().save(tmp_path / "net.tflite"))


@pytest.mark.parametrize("path", [INT8, *corpus_files("tflite/tflm_[dkt]*", "tflite/esphome*")])
def test_allowance_covers_real_models(path):
    assert_allowance_is_enough(path)
