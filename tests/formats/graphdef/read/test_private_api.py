"""TensorFlow's private API stays in one file, and within the versions that it is tested on."""

import re
import subprocess
import sys
import tomllib

import tensorflow as tf
from packaging.requirements import Requirement
from packaging.version import Version

from reportgen.formats.graphdef.read.private_api import ImportedGraph, op_definition
from tests.support import PROJECT


def test_no_later_release_is_allowed_than_the_one_under_test():
    declared = map(Requirement, tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"])
    allowed = next(requirement.specifier for requirement in declared if requirement.name == "tensorflow")
    tested = Version(tf.__version__)
    assert tested in allowed
    assert f"{tested.major}.{tested.minor + 1}" not in allowed


def test_one_file_uses_it():
    private = re.compile(r"tensorflow\.python|\btf\.[\w.]*\._[a-z]|\._c_\w+")
    users = [path.name for path in (PROJECT / "reportgen").rglob("*.py") if private.search(path.read_text())]
    assert users == ["private_api.py"]


def test_it_agrees_with_the_public_one():
    with tf.Graph().as_default() as graph:
        tf.split(tf.compat.v1.placeholder(tf.float32, [None, 6]), [2, 4], axis=1)
        tf.compat.v1.placeholder(tf.int32)
    imported = ImportedGraph(graph.as_graph_def())
    for operation in graph.get_operations():
        assert op_definition(operation.type) == operation.op_def
        for port, tensor in enumerate(operation.outputs):
            assert tf.TensorShape(imported.shape(operation.name, port)) == tensor.shape
    assert op_definition("NoSuchOp") is None


def test_the_whole_package_still_works_after_its_native_part_alone():
    program = """
import sys
from reportgen.formats.graphdef.read.private_api import GraphDef
assert "tensorflow" not in sys.modules
import tensorflow as tf
assert tf.compat.v1.GraphDef is GraphDef
function = tf.function(lambda x: x + 1).get_concrete_function(tf.TensorSpec([1]))
assert tf.lite.TFLiteConverter.from_concrete_functions([function]).convert()[4:8] == b"TFL3"
try:
    tf.reshape([1, 2], [3])
except tf.errors.InvalidArgumentError:
    print("refused")
"""
    assert subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True).stdout == "refused\n"
