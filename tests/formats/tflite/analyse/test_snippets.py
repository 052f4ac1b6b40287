"""The code to paste is run."""

import io
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from reportgen import read_model, read_models
from tests.builders import unusual
from tests.builders.devices import int8_chain, open_image, precompiled, two_sizes
from tests.builders.searches import two_searches
from tests.builders.tflite import Builder, one_op
from tests.support import INT8, SAMPLES, corpus_files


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


def pasted(code, folder, monkeypatch):
    monkeypatch.chdir(folder)
    scope = {}
    exec(code, scope)
    return scope


def bfloat16_ends():
    return one_op("CAST", dtype="bfloat16")


@pytest.mark.parametrize("make", [open_image, bfloat16_ends, unusual.loop, lambda: one_op(shape=[]), int8_chain])
def test_pasted_python_prints_every_output(read, tmp_path, monkeypatch, capsys, make):
    report = read(make())
    scope = pasted(report.snippets["python"], tmp_path, monkeypatch)
    assert list(scope["output_0"].shape) == report.outputs[0].working_shape
    assert capsys.readouterr().out.startswith(report.outputs[0].key or report.outputs[0].name)


@pytest.mark.parametrize("path", corpus_files("tflite/[elmst]*"))
def test_pasted_python_of_the_corpus_runs_or_is_replaced(path, monkeypatch, capsys):
    for report in read_models(path):
        assert (
            ("python" in report.snippets) == (report.targets["cpu"].verdict == "runs") != ("needs" in report.snippets)
        )
        for snippets in (report.snippets, *(use.snippets for use in report.signature_uses)):
            if "python" in snippets:
                pasted(snippets["python"], path.parent, monkeypatch)
                assert capsys.readouterr().out


def test_pasted_python_prints_an_empty_result(read, tmp_path, monkeypatch):
    builder = Builder()
    x, limit = builder.tensor("x", [4]), builder.tensor("limit", [], data=5)
    above = builder.op("GREATER", [x, limit], [builder.tensor("above", [4], "bool")])
    found = builder.op("WHERE", [above], [builder.tensor("found", [1, 1], "int64", shapeSignature=[-1, 1])])
    code = read(builder.ends([x], [found])).snippets["python"]
    assert pasted(code, tmp_path, monkeypatch)["output_0"].shape == (0, 1)


def test_pasted_python_of_each_signature_prints_an_empty_result(read, tmp_path, monkeypatch):
    uses = read(two_searches()).signature_uses
    scopes = [pasted(use.snippets["python"], tmp_path, monkeypatch) for use in uses]
    assert [(scope["outputs"]["found"].shape, scope["outputs"]["above"].shape) for scope in scopes] == [
        ((0, 1), (4,)),
        ((0, 1), (7,)),
    ]


def test_each_signature_has_its_code(read, tmp_path, monkeypatch):
    uses = read(two_sizes()).signature_uses
    assert [pasted(use.snippets["python"], tmp_path, monkeypatch)["output_0"].shape for use in uses] == [
        (1, 8),
        (64, 8),
    ]
    assert 'runSignature(mapOf<String, Any>("tokens" to input0), emptyMap(), "prefill")' in uses[1].snippets["kotlin"]


def test_member_of_a_nested_bundle_is_opened(tmp_path, monkeypatch):
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w") as archive:
        archive.writestr("./it's.tflite", one_op().bytes())
    with zipfile.ZipFile(tmp_path / "both.task", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.task", inner.getvalue())
    assert pasted(read_model(tmp_path / "both.task").snippets["python"], tmp_path, monkeypatch)["output_0"].shape == (
        1,
        4,
    )


def test_outputs_are_named_as_the_signature_names_them(read, tmp_path, monkeypatch):
    builder = one_op("EXP")
    zeros = builder.op("RELU", [0], [builder.tensor("z", [1, 4])])
    builder.ends([0], [1, zeros]).signature("serving_default", {"x": 0}, {"output_1": 1, "output_0": zeros})
    scope = pasted(read(builder).snippets["python"], tmp_path, monkeypatch)
    assert (scope["output_0"].max(), scope["output_1"].min()) == (0, 1)


def test_python_rounds_as_the_reference_kernel_does(read, tmp_path, monkeypatch):
    quantize = pasted(read(int8_chain()).snippets["python"], tmp_path, monkeypatch)["quantize"]
    real = np.array([*np.arange(-300, 300) / 4, np.nextafter(np.float32(0.25), 0)], np.float32)
    builder = Builder()
    x, y = builder.tensor("x", real.shape), builder.tensor("y", real.shape, "int8", scale=0.5, zero_point=3)
    builder.ends([x], [builder.op("QUANTIZE", [x], [y])])
    kernel = Interpreter(model_content=builder.bytes(), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    kernel.allocate_tensors()
    kernel.set_tensor(x, real)
    kernel.invoke()
    assert quantize(real, 0.5, 3, np.int8).tolist() == kernel.get_tensor(y).tolist()


@pytest.mark.parametrize(
    ("builder", "words"),
    [(precompiled("ethos-u"), "Ethos-U"), (one_op("FlexErf"), "Flex delegate"), (one_op("Mine"), "Mine")],
)
def test_code_that_cannot_run_is_replaced_by_what_the_model_needs(read, builder, words):
    snippets = read(builder).snippets
    assert sorted(snippets) == ["c", "needs"]
    assert words in snippets["needs"]


def test_edge_tpu_code_loads_the_delegate(read):
    snippets = read(precompiled("edgetpu-custom-op")).snippets
    assert "experimental_delegates=[load_delegate('libedgetpu.so.1')]" in snippets["python"]
    assert "Edge TPU" in snippets["needs"]


def test_kotlin_keeps_names_as_text(read):
    builder = two_sizes()
    builder.model.signatureDefs[1].signatureKey = '"${exit()}\n'
    kotlin = read(builder).signature_uses[1].snippets["kotlin"]
    assert r'"\u0022\u0024\u007bexit\u0028\u0029\u007d\u000a"' in kotlin
    assert "allocateDirect(2048)" in kotlin
