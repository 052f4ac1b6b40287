"""Random nestings of what the steps take out, held against TensorFlow's own run of the source."""

import itertools
import os

import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import graphs
from tests.builders.graphs import v1
from tests.converting import converts_equal

LEAVES = st.sampled_from(["dense", "tanh", "dropout", "assert", "update", "constant"])
PLANS = st.recursive(
    LEAVES, lambda inner: st.tuples(st.sampled_from(["then", "switch", "negated", "branch", "loop"]), inner, inner)
)


class Builder:
    def __init__(self):
        self.training = v1.placeholder(tf.bool, [], "is_training")
        self.keep = v1.placeholder(tf.float32, [], "keep_prob")
        self.calls = v1.get_variable("calls", [], use_resource=False)
        self.numbers = itertools.count()

    def build(self, plan, x):
        if isinstance(plan, str):
            return self.leaf(plan, x)
        kind, first, second = plan
        if kind == "then":
            return self.build(second, self.build(first, x))
        if kind == "loop":
            _, x = v1.while_loop(lambda at, _: at < 2, lambda at, y: (at + 1, self.build(first, y)), (0, x))
            return x
        predicate = {"switch": self.training, "negated": tf.logical_not(self.training), "branch": x[0, 0] > 0}[kind]
        return v1.cond(predicate, lambda: self.build(first, x), lambda: self.build(second, x))

    def leaf(self, kind, x):
        if kind == "dense":
            return graphs.dense(x, f"fc{next(self.numbers)}", 4, 4)
        if kind == "tanh":
            return tf.tanh(x)
        if kind == "dropout":
            return v1.nn.dropout(x, keep_prob=self.keep)
        effect = v1.assert_less(x, 1e6) if kind == "assert" else v1.assign_add(self.calls, 1)
        with tf.control_dependencies([effect]):
            return x + 0.5 if kind == "constant" else tf.identity(x)


@settings(max_examples=120 if os.environ.get("REPORTGEN_SWEEP") else 12)
@given(PLANS)
def test_converted_equals_its_source(tmp_path_factory, plan):
    folder = tmp_path_factory.mktemp("generated")
    with graphs.new_graph(), v1.Session() as session:
        builder = Builder()
        x = graphs.dense(v1.placeholder(tf.float32, [1, 4], "x"), "first", 4, 4, True)
        x = builder.build(("then", "dropout", ("switch", "dropout", "tanh")), x)  # shows what the switches are for
        tf.identity(graphs.dense(builder.build(plan, x), "last", 4, 4), "y")
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, str(folder / "net"), write_state=False)
    converted, report = converts_equal(folder / "net.meta", folder, outputs=["y"])
    assert [port.name for port in converted.inputs] == ["x"]
    assert "RANDOM_UNIFORM" not in report.op_counts
