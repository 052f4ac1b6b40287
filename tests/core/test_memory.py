import pytest

from reportgen import read_model
from reportgen.core import memory
from reportgen.core.serial import to_json
from tests.builders.tflite import transformer
from tests.support import FROZEN, INT8


def test_reading_a_model_as_a_huge_one_changes_nothing_in_its_record(tmp_path, monkeypatch):
    path = transformer(60).save(tmp_path / "net.tflite")
    plain = to_json(read_model(path))
    monkeypatch.setattr(memory, "_MANY_NODES", 0)
    report = read_model(path)
    assert to_json(report) == plain
    assert len({id(node.calls) for node in report.graphs[0].nodes}) == 1


@pytest.mark.parametrize("path", [INT8, FROZEN], ids=["tflite", "graph"])
def test_sharing_changes_no_value(path, monkeypatch):
    report = read_model(path)
    plain = to_json(report)
    monkeypatch.setattr(memory, "_MANY_NODES", 0)
    memory.share_equal_values(report.graphs)
    assert to_json(report) == plain
    shapes = [tensor.shape for tensor in report.graphs[0].tensors if tensor.shape]
    assert len(set(map(id, shapes))) == len(set(map(tuple, shapes))) < len(shapes)
