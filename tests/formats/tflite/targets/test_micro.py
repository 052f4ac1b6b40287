"""Whether TFLite Micro runs a model, by prediction and by running it."""

import subprocess
import sys

import pytest

from reportgen.settings import ModelSettings
from tests.builders import unusual
from tests.builders.devices import int8_chain, open_image
from tests.builders.tflite import convolutions, dense, one_op
from tests.formats.tflite.targets.truth import indices, needs_truth, truth_of
from tests.support import corpus_files


def runs_in(path, arena):
    script = "import sys; from tflite_micro import runtime; runtime.Interpreter.from_file(sys.argv[1], arena_size=int(sys.argv[2])).invoke()"
    return subprocess.run([sys.executable, "-c", script, path, str(arena)], capture_output=True).returncode == 0


@pytest.mark.parametrize("builder", [dense("float32"), dense("uint8", "uint8"), one_op("GELU")])
def test_model_that_it_refuses_gets_no_resolver(read, builder):
    report = read(builder)
    micro = report.targets["micro"]
    assert (micro.verdict, micro.basis, indices(micro), micro.ram_bytes) == ("no", "rules", "0", None)
    assert report.deployment.micro_resolver == ""


def test_resolver_of_a_model_that_it_runs(read):
    resolver = read(int8_chain("RELU")).deployment.micro_resolver
    assert resolver.endswith("<2> resolver;\nresolver.AddFullyConnected();\nresolver.AddRelu();\n")


@pytest.mark.parametrize("builder", [open_image(), dense(bias_scale=0.2), one_op("RELU", dtype="uint16")])
def test_what_the_rules_cannot_tell_is_unknown(read, builder):
    report = read(builder)
    assert (report.targets["micro"].verdict, report.deployment.micro_resolver) == ("unknown", "")


class TestWithTheTool:
    @pytest.fixture(autouse=True)
    def tool(self):
        pytest.importorskip("tflite_micro")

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
