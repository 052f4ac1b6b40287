import pytest

from reportgen import read_model
from reportgen.core import memory
from reportgen.core.serial import to_json
from tests.builders.tflite import transformer
from tests.support import FROZEN, INT8


def test_a_caller_may_change_one_shape(tmp_path):
    path = transformer(60).save(tmp_path / "net.tflite")
    report, plain = read_model(path), to_json(read_model(path))
    lists = [tensor.shape for tensor in report.graphs[0].tensors] + [node.roles for node in report.graphs[0].nodes]
    assert len(set(map(id, lists))) == len(lists)
    for one in lists:
        one.append(7)
    assert to_json(read_model(path)) == plain


@pytest.mark.parametrize("path", [INT8, FROZEN], ids=["tflite", "graph"])
def test_sharing_changes_no_value(path, monkeypatch):
    report = read_model(path)
    plain = to_json(report)
    monkeypatch.setattr(memory, "_MANY_NODES", 0)
    memory.share_equal_values(report.graphs)
    assert to_json(report) == plain
    shapes = [tensor.shape for tensor in report.graphs[0].tensors if tensor.shape]
    assert len(set(map(id, shapes))) == len(set(map(tuple, shapes))) < len(shapes)
