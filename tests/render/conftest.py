import pytest

from tests.builders.tflite import one_op


@pytest.fixture
def models(tmp_path):
    for name in ("net", "other", "sub/third"):
        one_op().save(tmp_path / f"models/{name}.tflite")
    return tmp_path / "models"
