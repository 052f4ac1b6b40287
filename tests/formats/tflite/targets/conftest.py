import pytest

from reportgen import Settings, read_model


@pytest.fixture
def ask(tmp_path):
    """Gives a target's verdict on a `Builder` or on a file."""

    def verdict(name, model, **settings):
        path = model.save(tmp_path / "model.tflite") if hasattr(model, "save") else model
        return read_model(path, Settings(targets=[name], **settings)).targets[name]

    return verdict
