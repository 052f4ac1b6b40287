"""State, tables and switches that a caller may or may not have to handle, and results that are only offered."""

import numpy as np
import pytest
import tensorflow as tf

from reportgen import read_model
from tests.builders.graphs import v1
from tests.formats.graphdef.interface import habits
from tests.formats.graphdef.interface.parts import cross_entropy, dense, feed, mlp, squared_error, train
from tests.formats.graphdef.interface.reading import ends_of, names, read_stating, report_of, written


def offered(report):
    return [(other.inputs, other.outputs) for other in report.interface.alternatives]


@pytest.mark.parametrize(
    "build", [habits.language_model_with_zero_state, habits.unrolled_language_model_with_zero_state]
)
def test_the_state_that_is_named_carries_a_text_from_call_to_call(tmp_path, build):
    path, (inputs, outputs) = written(build, tmp_path)
    report = read_model(path)
    pairs = {state.input: state.output for state in report.interface.caller.state}
    assert pairs == dict(zip(names(inputs[1:]), names(outputs[1:]), strict=True))
    assert (names(inputs[:1]), names(outputs[:1])) in offered(report)
    with v1.Session(graph=inputs[0].graph) as session:
        session.run(v1.global_variables_initializer())
        text = {inputs[0]: np.ones([5, 3])}
        state = session.run({f"{fed}:0": f"{fetched}:0" for fed, fetched in pairs.items()}, text)
        assert session.run(outputs[1], text | state).min() > session.run(outputs[1], text).max()


def test_stating_only_the_scores_leaves_the_state_in_the_graph(tmp_path):
    path, (inputs, outputs) = written(habits.language_model_with_zero_state, tmp_path)
    assert names(read_stating(path, outputs=names(outputs[:1])).inputs) == names(inputs[:1])
    assert names(read_stating(path, outputs=names(outputs)).inputs) == names(inputs)


def test_a_loop_whose_last_state_is_its_answer_keeps_its_zeros(tmp_path):
    def build():
        steps = feed(5, 1, 3, name="steps")
        last = tf.foldl(lambda state, x: tf.tanh(x @ tf.ones([3, 4]) + state), steps, tf.zeros([1, 4]))
        return [steps], [tf.identity(last, "result")]

    path, _ = written(build, tmp_path)
    assert names(read_model(path).inputs) == names(read_stating(path, outputs=["result"]).inputs) == ["steps"]


def test_a_state_that_need_not_be_carried_is_an_alternative(tmp_path):
    path, _ = written(habits.tagger_with_zero_state, tmp_path)
    (other,) = (other for other in read_model(path).interface.alternatives if len(other.inputs) == 3)
    assert len(read_stating(path, alternative=other.number).interface.caller.state) == 2


@pytest.mark.parametrize(("default", "is_fed"), [(1.0, False), (0.5, True)])
def test_a_switch_is_an_input_unless_its_default_serves(tmp_path, default, is_fed):
    def build():
        keep = v1.placeholder_with_default(default, [], "keep")
        dense(v1.nn.dropout(feed(None, 4, name="x"), keep_prob=keep), 2, "net")

    report = report_of(build, tmp_path)
    assert ("keep" in names(report.inputs)) == is_fed
    assert ("keep" in names(report.interface.other_inputs)) != is_fed


def test_an_autoencoder_offers_its_code(tmp_path):
    def build():
        x = feed(None, 6)
        code = tf.tanh(mlp(x, 2, "encoder"))
        train(squared_error(mlp(code, 6, "decoder"), x))
        return names([x]), names([code])

    path, ends = written(build, tmp_path)
    assert ends in offered(read_model(path))


def test_the_results_of_all_stages_are_offered_together(tmp_path):
    def build():
        coarse = mlp(feed(None, 4), 3, "coarse")
        fine = mlp(coarse, 5, "fine")
        train(squared_error(coarse, feed(None, 3)) + squared_error(fine, feed(None, 5)))
        return names([coarse, fine])

    path, stages = written(build, tmp_path)
    report = read_model(path)
    assert ends_of(report)[1] == stages[1:]
    assert set(stages) in [set(outputs) for _, outputs in offered(report)]


@pytest.mark.parametrize(
    ("ending", "level"),
    [
        (lambda logits: tf.nn.softmax(logits, name="probabilities"), "high"),
        (tf.nn.softmax, "medium"),
        (lambda logits: [v1.add_to_collection("ends", end(logits, 1)) for end in (tf.nn.softmax, tf.argmax)], "medium"),
    ],
    ids=["named", "unnamed", "twice"],
)
def test_confidence_is_high_only_where_the_author_left_no_choice(tmp_path, ending, level):
    def build():
        logits = mlp(feed(None, 4), 3, "net")
        train(cross_entropy(habits.words(None), logits))
        ending(logits)

    assert report_of(build, tmp_path).interface.confidence == level


class Recurrent(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(tf.ones([6, 4]))

    @tf.function
    def step(self, x, state):
        mixed = tf.concat([x, state], 1) @ self.kernel
        return state * tf.sigmoid(mixed) + tf.tanh(mixed)

    def once(self, x, state):
        state = self.step(x, state)
        return {"a": x * 2, "next": state}

    def in_a_loop(self, x, state):
        _, state = tf.while_loop(lambda at, _: at < 3, lambda at, last: (at + 1, self.step(x, last)), (0, state))
        return {"a": x * 2, "next": state}


@pytest.mark.parametrize("method", ["once", "in_a_loop"])
def test_state_inside_functions(tmp_path, method):
    module = Recurrent()
    specs = [tf.TensorSpec([1, 2], name="x"), tf.TensorSpec([1, 4], name="state")]
    tf.saved_model.save(module, str(tmp_path), tf.function(getattr(module, method), specs, autograph=False))
    report = read_model(tmp_path)
    keys = {port.name: port.key for port in (*report.inputs, *report.outputs)}
    assert [(keys[state.input], keys[state.output]) for state in report.interface.caller.state] == [("state", "next")]


def test_a_table_that_functions_open_by_name(tmp_path):
    def table():
        return tf.raw_ops.HashTableV2(key_dtype=tf.string, value_dtype=tf.float32, shared_name="prices", name="prices")

    @tf.function(autograph=False)
    def fill():
        tf.raw_ops.LookupTableImportV2(table_handle=table(), keys=["tea"], values=[2.0])

    @tf.function(autograph=False)
    def price(word):
        return tf.raw_ops.LookupTableFindV2(table_handle=table(), keys=word, default_value=0.0)

    def build():
        fill()
        return tf.identity(price(feed(1, dtype=tf.string, name="word")), "price")

    path, result = written(build, tmp_path)
    needs = read_model(path).interface.caller
    assert needs.tables == ["prices"]
    with v1.Session(graph=result.graph) as session:
        session.run(needs.table_initializers)
        assert session.run(result, {"word:0": ["tea"]}).tolist() == [2.0]
