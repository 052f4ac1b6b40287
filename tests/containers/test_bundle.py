"""Models inside zip bundles."""

import zipfile

import pytest

from reportgen import UsageError, read_model, read_models
from tests.support import FLOAT, INT8


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_bundles_also_nested(tmp_path, compression):
    with zipfile.ZipFile(tmp_path / "inner.task", "w") as inner:
        inner.write(FLOAT, "b.tflite")
    with zipfile.ZipFile(tmp_path / "hands.task", "w", compression) as bundle:
        bundle.writestr("../../a.tflite", INT8.read_bytes())
        bundle.write(tmp_path / "inner.task", "inner.task")
        bundle.writestr("notes.txt", "no model")
    reports = read_models(tmp_path / "hands.task")
    assert [report.source for report in reports] == ["hands.task/a.tflite", "hands.task/inner.task/b.tflite"]
    assert (reports[0].sha256, reports[0].graphs) == (read_model(INT8).sha256, read_model(INT8).graphs)
    assert read_model(tmp_path / "hands.task/a.tflite").packed_files[0].labels == ["disc", "square", "diamond", "cross"]
    with pytest.raises(UsageError, match="Name one of"):
        read_model(tmp_path / "hands.task")
