"""A graph's inputs and outputs are a choice, which may change though the graph does not."""

import pytest
import tensorflow as tf
from msgspec.structs import replace

from reportgen import read_model
from reportgen.compare.models import compare_models
from reportgen.core.amend import with_nodes
from reportgen.core.model import Signature
from reportgen.core.ports import make_ports
from tests.builders.graphs import new_graph, save, v1


def graph(path, keep_prob="fixed", bias=1.0):
    with new_graph() as made:
        x = v1.placeholder(tf.float32, [1, 3], "x")
        kept = {
            "fixed": lambda: tf.constant(1.0, name="keep_prob"),
            "optional": lambda: v1.placeholder_with_default(1.0, [], "keep_prob"),
            "required": lambda: v1.placeholder(tf.float32, [], "keep_prob"),
        }[keep_prob]()
        tf.nn.softmax(tf.add(v1.nn.dropout(x, kept), [bias] * 3, name="logits"), name="scores")
        return read_model(save(made, path))


def codes(old, new):
    return [change.code for change in compare_models(old, new).breaking]


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        ("fixed", "optional", []),
        ("fixed", "required", ["input-added"]),
        ("optional", "required", ["input-required"]),
        ("required", "optional", []),
    ],
)
def test_inputs_with_defaults(tmp_path, was, now, expected):
    new = graph(tmp_path / "new.pb", now)
    assert "keep_prob" in [port.name for port in (*new.inputs, *new.interface.other_inputs)]
    assert codes(graph(tmp_path / "old.pb", was), new) == expected


def as_first_release(report):
    """It had no fingerprint, and here took the logits for the output."""
    main = report.graphs[0]
    outputs = [tensor.index for tensor in main.tensors if tensor.name == "logits"]
    main = with_nodes(main, part={len(main.nodes) - 1: "other"})
    ports = make_ports(main, outputs, "output", None)
    return replace(report, fingerprint=None, outputs=ports, parameters=99, graphs=[replace(main, outputs=outputs)])


def test_another_guess_is_no_change_and_hides_no_break(tmp_path):
    old = as_first_release(graph(tmp_path / "old.pb"))
    retrained = compare_models(old, graph(tmp_path / "new.pb", bias=2.0))
    assert (retrained.status, retrained.layers, retrained.figures) == ("new weights", [], [])
    assert "input-added" in codes(old, graph(tmp_path / "new.pb", "required"))


def test_outputs_stated_later_are_no_break(tmp_path):
    old, new = graph(tmp_path / "old.pb"), graph(tmp_path / "new.pb", bias=2.0)
    stated = replace(new, outputs=as_first_release(new).outputs, interface=replace(new.interface, basis="settings"))
    assert codes(old, stated) == []


def test_added_signature_that_sorts_first_is_no_break(tmp_path):
    old = graph(tmp_path / "old.pb")
    [given], [scores], [logits] = old.inputs, old.outputs, as_first_release(old).outputs
    first, second = (
        Signature(key, 0, {"x": given.index}, {"y": end.index}) for key, end in (("a", logits), ("b", scores))
    )
    old = replace(old, signatures=[second], interface=replace(old.interface, basis="signature"))
    assert codes(old, replace(old, sha256="other", signatures=[first, second], outputs=[logits])) == []
