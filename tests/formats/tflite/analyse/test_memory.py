"""Lifetimes and the arena, against TFLite Micro."""

import re
import subprocess
import sys

import numpy as np
import pytest

from reportgen import read_model
from tests.builders import unusual
from tests.builders.tflite import Builder, convolutions, options, transformer
from tests.formats.tflite.targets.tools import needs_tool
from tests.support import CORPUS, needs_corpus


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
    needs_tool("tflite_micro")
    path = CORPUS / f"tflite/{name}.tflite"
    assert read_model(path).memory.arena_bytes == micro_arena_head(path)


@pytest.mark.parametrize(
    "make", [convolutions, unusual.loop, unusual.two_signatures, unusual.variable_tensor, unusual.resource_variable]
)
def test_arena_with_state_and_subgraphs_equals_tflite_micros(tmp_path, make):
    needs_tool("tflite_micro")
    path = make().save(tmp_path / "model.tflite")
    assert read_model(path).memory.arena_bytes == micro_arena_head(path)


@pytest.mark.parametrize("seed", range(6))
def test_arena_of_random_graphs_equals_tflite_micros(tmp_path, seed):
    needs_tool("tflite_micro")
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
