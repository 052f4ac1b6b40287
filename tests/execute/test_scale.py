"""Pictures whose scale nothing states, and a model that may have been calibrated on the wrong one."""

import numpy as np
import pytest
from PIL import Image

from tests.builders.tflite import Builder, options
from tests.execute.checking import check, saved

COLOURS = np.random.default_rng(0).integers(0, 256, (20, 3))


@pytest.fixture
def pictures(tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for number, colour in enumerate(COLOURS):
        Image.new("RGB", (2, 2), tuple(colour)).save(folder / f"{number:02}.png")
    return folder


def by_colour(path, trained, calibrated=None):
    """Both are the value of white. Its bias makes black red."""
    builder = Builder()
    x = builder.tensor("x", [1, 2, 2, 3], **({"dtype": "uint8", "scale": calibrated / 255} if calibrated else {}))
    real = builder.op("DEQUANTIZE", [x], [builder.tensor("real", [1, 2, 2, 3])]) if calibrated else x
    weights = builder.tensor("w", [3, 12], data=np.tile(np.eye(3), 4) * 2 / trained)
    bias = builder.tensor("b", [3], data=[0.05, 0, 0])
    logits = builder.op("FULLY_CONNECTED", [real, weights, bias], [builder.tensor("logits", [1, 3])])
    scores = builder.op("SOFTMAX", [logits], [builder.tensor("scores", [1, 3])], options("Softmax", beta=1.0))
    return builder.ends([x], [scores]).save(path)


@pytest.mark.parametrize(
    ("trained", "calibrated", "has_labels"),
    [(1, 255, False), (255, 255, False), (1, 1, False), (1, 255, True), (255, 1, True), (255, 255, True), (1, 1, True)],
)
def test_the_reference_tells_whether_the_calibration_had_its_scale(tmp_path, pictures, trained, calibrated, has_labels):
    models = by_colour(tmp_path / "a.tflite", trained), by_colour(tmp_path / "b.tflite", trained, calibrated)
    labels = saved(tmp_path / "y.npy", COLOURS.argmax(axis=1)) if has_labels else None
    result = check(*models, data=pictures, labels=labels)
    assert result.agrees == (trained == calibrated)
    assert result.agrees or f"calibrated for 0 to {calibrated} and the samples are" in result.suspects[0].reason


@pytest.mark.parametrize("trained", [1, 255])
def test_scores_that_no_picture_moves_are_pointed_out(tmp_path, pictures, trained):
    models = by_colour(tmp_path / "a.tflite", trained), by_colour(tmp_path / "b.tflite", trained, 1)
    assert ("all but the same scores" in " ".join(check(*models, data=pictures).notes)) == (trained == 255)
