"""How verdicts, budgets and signatures are worded."""

from msgspec.structs import replace

from reportgen.core.record.device import Fallback, LayerCycles, Target
from reportgen.render.colourings.targets import by_target
from reportgen.render.facts import figures, targets
from reportgen.render.facts.cost import graphs_by_signature
from tests.builders.devices import int8_chain, precompiled, two_sizes
from tests.builders.tflite import dense


def lines(report):
    return {line.label: (line.brief, line.text) for line in targets.verdicts(report)}


def test_prediction_says_that_it_is_one(read):
    brief, text = lines(read(dense("float32")))["TFLite Micro"]
    assert brief == "no (predicted)"
    assert text == "Predicted not to run. It has no FULLY_CONNECTED kernel for float32, int8, none to float32."


def test_precompiled_model_leads_with_its_accelerator(read):
    first = next(iter(lines(read(precompiled("edgetpu-custom-op", "DEQUANTIZE"))).items()))
    assert first == ("Compiled for", ("Edge TPU", "Edge TPU, with 1 op (DEQUANTIZE) left to the CPU."))


def test_line_and_colouring_of_an_accelerator(read):
    npu = Target(
        title="Some NPU",
        verdict="partly",
        basis="tool",
        accelerator="NPU",
        ram_bytes=2048,
        whole_ram_bytes=5120,
        ram_basis="of SRAM",
    )
    npu = replace(npu, fallback=[Fallback(0, 1, "No such op.")], layers=[LayerCycles(0, 0, 1500, 64)], cycles=1500)
    report = replace(read(int8_chain("ELU")), targets={"npu": npu})
    assert lines(report)["Some NPU"][1] == (
        "Runs partly, with 1 op (ELU) left to the CPU. "
        "It needs 2 KiB of SRAM (about 5 KiB in all), and an estimated 1.5 K NPU cycles."
    )
    (colouring,) = by_target(report)
    marks = [colouring.mark(0, nodes) for nodes in ([0], [1], [2], [0, 1, 2])]
    assert [colouring.legend[mark.swatch].label for mark in marks] == ["NPU", "Not on the NPU", "NPU", "Not on the NPU"]
    assert (marks[0].figure, marks[1].detail) == ("1.5 K", "No such op.")
    longer = replace(npu, layers=[*npu.layers, LayerCycles(0, 2, 1000, 64)])
    assert by_target(replace(report, targets={"npu": longer}))[0].mark(0, [0, 2]).figure == "2.5 K"


def test_figures_of_one_signature_name_it(read):
    report = read(two_sizes())
    assert "64 MACs for decode, activations 64 bytes for decode" in figures.in_a_line(figures.headline_figures(report))
    assert graphs_by_signature(report) == [(" for decode", [0]), (" for prefill", [1])]
