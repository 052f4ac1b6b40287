"""What Vela puts on an Ethos-U."""

import re
import subprocess
import sys

import pytest

from reportgen.formats.table import FORMATS
from tests.builders.devices import int8_chain, precompiled
from tests.builders.tflite import convolutions
from tests.formats.tflite.targets.tools import needs_tool
from tests.formats.tflite.targets.truth import indices, needs_truth, truth_of
from tests.support import corpus_files

needs_tool("ethosu")
NPU = "ethos-u55-128"


def vela(*arguments):
    return subprocess.check_output([sys.executable, "-m", "ethosu.vela", *map(str, arguments)], text=True)


def test_names_are_vela_s():
    offered = re.search(r"--accelerator-config \{(.*?)\}", vela("--help"))[1].split(",")
    assert [name for name in FORMATS["tflite"].tools if name.startswith("ethos")] == offered


def test_figures_are_those_that_vela_prints(ask, tmp_path):
    path = int8_chain("RELU").save(tmp_path / "net.tflite")
    printed, npu = vela(path, "--accelerator-config", NPU, "--output-dir", tmp_path), ask(NPU, path)
    assert (npu.verdict, npu.basis, npu.fallback) == ("runs", "tool", [])
    used = re.findall(r"(?:SRAM|Flash) used +([\d.]+) KiB", printed)
    assert used == [f"{size / 1024:.2f}" for size in (npu.ram_bytes, npu.flash_bytes)]
    assert npu.whole_flash_bytes == (tmp_path / "net_vela.tflite").stat().st_size
    assert npu.whole_ram_bytes > npu.ram_bytes
    assert sum(layer.cycles for layer in npu.layers) == npu.cycles > 0


@pytest.mark.parametrize("name", [NPU, "ethos-u85-256"])
def test_ops_left_to_the_cpu_among_nameless_tensors(ask, name):
    builder = int8_chain("RELU", "CEIL")
    for tensor in builder.graph.tensors:
        tensor.name = None
    npu = ask(name, builder)
    assert (npu.verdict, indices(npu), npu.fallback[0].reason) == ("partly", "3", "Unsupported opType.")
    assert npu.ram_bytes >= 32
    assert npu.flash_bytes > 3 * 128


def test_varying_shapes_on_the_cpu_are_warned_of(ask):
    builder = int8_chain()
    size = builder.tensor("size", [2], "int32")
    operands = [builder.graph.outputs[0], builder.tensor("start", [2], "int32", 0), size]
    part = builder.op("SLICE", operands, [builder.tensor("part", [1, 1], "int8", scale=0.5, shapeSignature=[1, -1])])
    npu = ask(NPU, builder.ends([0, size], [part]))
    assert (npu.verdict, "wrong results" in npu.message, npu.whole_ram_bytes) == ("partly", True, None)


def test_float_model_has_no_figures(ask):
    npu = ask(NPU, convolutions(2))
    assert (npu.verdict, indices(npu), npu.ram_bytes, npu.flash_bytes) == ("no", "0,1", None, None)
    assert "Float32" in npu.message


def test_compiled_model_is_not_compiled_again(ask):
    assert ask(NPU, precompiled("ethos-u")).verdict == "unknown"


@needs_truth
@pytest.mark.parametrize(
    "path", corpus_files("tflite/esphome*", "tflite/tflm_keyword*", "tflite/mlperf_kws_ref_model.*")
)
def test_on_the_corpus(ask, path):
    truth, npu = truth_of(path), ask(NPU, path)
    assert indices(npu, every_graph=True) == truth["vela_cpu_op_indices"]
    assert (round(npu.ram_bytes / 1024, 2), npu.cycles) == (
        float(truth["vela_sram_kib"]),
        int(truth["vela_cycles_without_cpu_ops"]),
    )


@needs_truth
@pytest.mark.parametrize("path", corpus_files("tflite/tflm_trained_lstm*"))
def test_refusal_is_in_vela_s_words(ask, path):
    npu = ask(NPU, path)
    assert (npu.verdict, "IFM must be INT8 or INT16" in npu.message) == ("no", True)
