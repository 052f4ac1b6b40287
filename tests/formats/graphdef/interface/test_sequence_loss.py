"""The prediction of a training graph whose loss is computed in a loop."""

from reportgen import read_model
from tests.builders import graphs


def test_prediction_behind_a_crf_loss(tmp_path):
    report = read_model(graphs.tagger_training(tmp_path / "tagger.meta"))
    assert [port.name for port in report.outputs] == ["scores", "transitions"]
    assert {port.name for port in report.inputs} == {"words", "lengths"}
