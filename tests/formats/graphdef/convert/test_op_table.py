"""The committed tables still say what the converter does."""

import random
import sys

import pytest
import tensorflow as tf

from reportgen import ModelError, read_model
from reportgen.formats.graphdef.convert.op_table import Case, op_table, outcome_of, select_ops
from tests.builders import graphs
from tests.builders.graphs import v1
from tools.converter_tables import asking
from tools.converter_tables.patterns import PATTERNS
from tools.converter_tables.questions import QUESTIONS, WHOLE_GRAPHS

MISJUDGED_IN_0_1_0 = {
    *("Inv", "Rint", "IsInf", "IsFinite", "Xlogy", "TruncateDiv", "Concat", "BiasAddV1", "MatrixDiagV3", "Roll"),
    *("MatrixBandPart", "PreventGradient", "SparseMatMul", "TensorScatterAdd", "BatchToSpace", "DynamicStitch"),
    *("FusedBatchNorm", "ClipByValue", "DepthwiseConv2dNative", "Conv2DBackpropInput", "MaxPool"),
    *("RandomUniformInt", "TruncatedNormal"),
}


def sample():
    """Each in the first type that it takes, and some in any."""
    generator = random.Random(0)
    known = [asking.typed([question])[0] for question in QUESTIONS if question[0][0] in MISJUDGED_IN_0_1_0]
    others = [generator.choice(asking.typed([question])) for question in generator.sample(QUESTIONS, 25)]
    return known + others + asking.typed(WHOLE_GRAPHS)


def test_a_sample_asked_one_by_one():
    for question in sample():
        with asking.saved([question]) as (path, outputs):
            [cases] = asking.cases_of(asking.read(path), [question])
            listed = {op_table()[case.op, case.form][case.dtype] for case in cases}
            if listed != {"fails"}:  # which may be a crash
                assert listed == set(asking.outcomes_of(path, outputs)), cases


def test_a_listed_failure_is_one():
    question = (("OnesLike",), lambda x: tf.raw_ops.OnesLike(x=x(4, 4)), "uint8")
    assert outcome_of(Case("OnesLike", "", "uint8")) == "fails"
    with asking.saved([question]) as (path, outputs), pytest.raises(ModelError):
        asking.outcomes_of(path, outputs)


@pytest.mark.skipif(sys.platform != "linux", reason="calls a C++ function by its Linux name")
def test_list_of_select_ops_is_the_converters():
    assert select_ops() == set(asking.select_ops())


def test_a_case_that_was_not_asked_gets_the_nearest_answer():
    assert outcome_of(Case("Tanh", "rank-5", "bfloat16")) == "builtin"
    assert outcome_of(Case("DepthwiseConv2dNative", "channels-first rank-5", "float32")) == "select"
    assert outcome_of(Case("StringSplit", "", "string")) == "select"
    assert outcome_of(Case("NoSuchOp", "", "float32")) == "custom"


@pytest.mark.parametrize("build", [tf.nn.gelu, tf.math.erf, lambda x: tf.math.erf(x) * x, *PATTERNS[::7]])
def test_fused_patterns_are_predicted(tmp_path, build):
    with graphs.new_graph() as graph:
        tf.identity(build(graphs.dense(v1.placeholder(tf.float32, [2, 3], "x"), "fc", 3, 4)), "y")
    path = graphs.save(graph, tmp_path / "net.pb")
    predicted = [obstacle.kind.removesuffix("-ops") for obstacle in read_model(path).conversion.obstacles]
    assert (predicted or ["builtin"]) == asking.outcomes_of(path, [["y"]])
