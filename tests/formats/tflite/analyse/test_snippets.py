"""The code to paste is run."""

import shutil
import subprocess

import pytest

from reportgen import read_model
from tests.support import INT8, SAMPLES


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
