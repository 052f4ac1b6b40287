"""Whether TFLite Micro runs a model, by prediction and by running it."""

import json
import subprocess
import sys

import numpy as np
import pytest

from reportgen.settings import ModelSettings
from tests.builders import unusual
from tests.builders.devices import int8_chain, open_image, two_sizes
from tests.builders.tflite import Builder, convolutions, dense, one_op, options
from tests.formats.tflite.targets.tools import needs_tool
from tests.formats.tflite.targets.truth import indices, needs_truth, truth_of
from tests.run.faults import sabotage
from tests.support import corpus_files, run


def runs_in(path, arena):
    script = "import sys; from tflite_micro import runtime; runtime.Interpreter.from_file(sys.argv[1], arena_size=int(sys.argv[2])).invoke()"
    return subprocess.run([sys.executable, "-c", script, path, str(arena)], capture_output=True).returncode == 0


@pytest.mark.parametrize("builder", [dense("float32"), dense("uint8", "uint8"), one_op("GELU")])
def test_model_that_it_refuses_gets_no_resolver(read, builder):
    report = read(builder)
    micro = report.targets["micro"]
    assert (micro.verdict, micro.basis, indices(micro), micro.ram_bytes) == ("no", "rules", "0", None)
    assert report.deployment.micro_resolver == ""


def test_kernel_that_runs_by_chance_is_in_doubt(read):
    (doubted,) = read(one_op("RSQRT", dtype="int16")).targets["micro"].fallback
    assert "LiteRT's does not" in doubted.reason


def test_resolver_of_a_model_that_it_runs(read):
    resolver = read(int8_chain("RELU")).deployment.micro_resolver
    assert resolver.endswith("<2> resolver;\nresolver.AddFullyConnected();\nresolver.AddRelu();\n")


def sum_in_second_signature():
    builder = two_sizes()
    operands = [builder.graph.outputs[0], builder.tensor("axes", [2], "int32", [0, 1])]
    builder.op("SUM", operands, [builder.tensor("total", [])], options("Reducer"))
    return builder


def loop_that_adds(step):
    builder = unusual.loop()
    builder.model.buffers[builder.graph.tensors[1].buffer].data = list(np.float32(step).tobytes())
    return builder


def sum_of_a_slice(length):
    """The slice's length is worked out as it runs, and is stored as 1. Keras's recurrent layers have such slices."""
    builder = Builder()
    x, zero = builder.tensor("x", [4]), builder.tensor("zero", [1], "int32", 0)
    factors = [builder.tensor("count", [1], "int32"), builder.tensor("length", [1], "int32", length)]
    size = builder.op("MUL", factors, [builder.tensor("size", [1], "int32")], options("Mul"))
    part = builder.op("SLICE", [x, zero, size], [builder.tensor("part", [1], shapeSignature=[-1])])
    total = builder.op("SUM", [part, zero], [builder.tensor("total", [])], options("Reducer"))
    return builder.ends([x, factors[0]], [total])


@pytest.mark.parametrize(
    "builder",
    [open_image(), sum_in_second_signature(), sum_of_a_slice(3), dense(bias_scale=0.2), one_op("RELU", dtype="uint16")],
)
def test_what_the_rules_cannot_tell_is_unknown(read, builder):
    report = read(builder)
    assert (report.targets["micro"].verdict, report.deployment.micro_resolver) == ("unknown", "")


class TestWithTheTool:
    @pytest.fixture(autouse=True)
    def tool(self):
        needs_tool("tflite_micro")

    @pytest.mark.parametrize("make", [convolutions, int8_chain, unusual.resource_variable])
    def test_arena_is_enough_and_no_smaller_one_is(self, ask, tmp_path, make):
        path = make().save(tmp_path / "net.tflite")
        micro = ask("micro", path)
        assert (micro.verdict, micro.basis, micro.asked, micro.flash_bytes) == (
            "runs",
            "tool",
            True,
            path.stat().st_size,
        )
        assert runs_in(path, micro.ram_bytes)
        assert not runs_in(path, micro.ram_bytes - 16)

    @needs_truth
    @pytest.mark.parametrize("path", corpus_files("tflite/tflm_[dhkmst]*", "tflite/esphome*"))
    def test_arenas_of_the_corpus(self, ask, path):
        assert ask("micro", path).ram_bytes == int(truth_of(path)["tflm_arena_smallest_loading"])

    def test_loading_is_not_running(self, ask):
        builder = one_op("CAST")
        builder.graph.tensors[0].type = 3  # uint8
        micro = ask("micro", builder)
        assert (micro.verdict, micro.basis, indices(micro), micro.ram_bytes) == ("no", "tool", "0", None)
        assert "fails when invoked" in micro.message

    @pytest.mark.parametrize(("length", "verdict"), [(1, "runs"), (3, "no")])
    def test_results_are_checked_where_shapes_vary(self, ask, length, verdict):
        micro = ask("micro", sum_of_a_slice(length))
        assert (micro.verdict, "wrong results" in micro.message) == (verdict, verdict == "no")

    def test_scratch_in_another_signature_is_doubted_with_reason(self, tmp_path):
        assert runs_in(two_sizes().save(tmp_path / "plain.tflite"), 1 << 20)
        assert not runs_in(sum_in_second_signature().save(tmp_path / "sum.tflite"), 1 << 20)

    def test_endless_loop_gets_an_answer_that_is_kept(self, tmp_path):
        loop_that_adds(0).save(tmp_path / "models/net.tflite")
        environment = sabotage(tmp_path, "formats.tflite.targets.micro", "ask", "module.LOOP_SECONDS = 0.2", "True")
        run("build", "models", "--target", "micro", "-j1", cwd=tmp_path, env=environment)
        (kept,) = json.loads((tmp_path / "site/.reportgen.json").read_text())["verdicts"].values()
        assert (kept["target"]["verdict"], "did not end" in kept["target"]["message"]) == ("unknown", True)

    def test_stored_placeholder_never_reaches_the_tool(self, ask):
        builder = one_op(shapeSignature=[-1, 4])
        size = builder.tensor("size", [2], "int32")
        result = builder.tensor("z", [1, 1], shapeSignature=[-1, -1])
        builder.ends([0, size], [builder.op("RESHAPE", [1, size], [result])])
        micro = ask("micro", builder, models={"model.tflite": ModelSettings({"x": [8, 4]})})
        assert (micro.verdict, micro.ram_bytes) == ("unknown", None)

    def test_open_size_must_be_stated(self, ask):
        assert "--input-shape" in ask("micro", open_image()).message
        micro = ask("micro", open_image(), models={"model.tflite": ModelSettings({"pixels": [1, 20, 20, 4]})})
        activations = (20 * 20 + 18 * 18) * 4 * 4
        assert activations < micro.ram_bytes < activations + 4096
