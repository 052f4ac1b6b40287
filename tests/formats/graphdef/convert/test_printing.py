"""A printed script is the steps' own source, as little of it as the graph needs."""

import ast
import inspect
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import tensorflow as tf

from reportgen import read_model
from reportgen.formats.graphdef.convert import steps
from reportgen.formats.graphdef.convert.printing import imports_and_definitions, literal
from reportgen.formats.graphdef.convert.recipe import step
from reportgen.formats.graphdef.convert.steps import dropout, loading
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.support import FROZEN

MODULES = sorted(Path(steps.__file__).parent.glob("[a-z]*.py"))


def functions_of(path):
    return [node.name for node in ast.parse(path.read_text()).body if isinstance(node, ast.FunctionDef)]


def test_only_needed_steps_are_printed(tmp_path):
    plain = read_model(FROZEN).conversion.python
    assert inspect.getsource(loading.set_inputs) in plain
    assert not {"freeze", "remove_dropout", "fold_branches", "pin"} & set(plain.replace("(", " ").split())
    assert len(plain) < 7000
    with_dropout = read_model(graphs.flatten_classifier(tmp_path / "net.pb")).conversion.python
    assert inspect.getsource(dropout.remove_dropout) in with_dropout


def test_no_two_steps_share_a_name():
    counts = Counter(name for path in MODULES for name in functions_of(path))
    assert counts.most_common(1)[0][1] == 1


def test_every_step_stands_alone(tmp_path):
    for path in MODULES:
        for name in functions_of(path):
            source = "\n\n".join(imports_and_definitions([step(name)]))
            assert "reportgen" not in source
            exec(source, {})
            (tmp_path / f"{name}.py").write_text(source)
    undefined_or_unused = ["--isolated", "--no-cache", "--select", "F821,F401"]
    subprocess.run([sys.executable, "-m", "ruff", "check", *undefined_or_unused, tmp_path], check=True)


@pytest.mark.parametrize("value", [{"a'\n\"#": (float("-inf"), "float32", [])}, {"x": ("bool", None)}, ["\\", "é"]])
def test_values_come_back_from_their_literals(value):
    assert eval(literal(value)) == value


def test_a_name_stays_text_in_a_comment(tmp_path):
    with graphs.new_graph() as graph:
        tf.tanh(v1.placeholder(tf.float32, [1, 4], "x"), "y")
    graph_def = graph.as_graph_def()
    graph_def.node[1].op = "Odd\rraise SystemExit\nraise SystemExit"
    graph_def.node.add(name="z", op="Relu", input=["y"], attr=graph_def.node[1].attr)
    (tmp_path / "net.pb").write_bytes(graph_def.SerializeToString())
    report = read_model(tmp_path / "net.pb")
    for script in (report.conversion.python, report.snippets["run"]):
        assert script.startswith("# Before you run this")
        assert not any(isinstance(statement, ast.Raise) for statement in ast.parse(script).body)


def test_printing_imports_no_step():
    code = f"import sys, reportgen; reportgen.read_model({str(FROZEN)!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert not [name for name in modules if name.startswith(f"{steps.__name__}.")]
