"""Each source of evidence, on the smallest graph that shows it."""

import tensorflow as tf

from reportgen import read_model
from reportgen.formats.graphdef.interface.ends import MOST_ENDS
from reportgen.formats.graphdef.interface.evidence import Sign, confidence
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.formats.graphdef.interface.parts import cross_entropy, dense, feed, mlp, squared_error, train, variable
from tests.formats.graphdef.interface.reading import ends_of, names, report_of


def test_a_collection_outweighs_the_structure(tmp_path):
    def build():
        logits = mlp(feed(None, 8), 3, "net")
        tf.nn.softmax(logits)
        v1.add_to_collection("answer", tf.argmax(logits, 1))

    report = report_of(build, tmp_path)
    assert names(report.outputs) == ["ArgMax"]
    assert report.interface.evidence[0] == Sign.COLLECTED.wording


def test_a_network_that_the_checkpoint_lacks_is_set_aside(tmp_path):
    with graphs.new_graph(), v1.Session() as session:
        tf.tanh(mlp(feed(None, 8, name="x"), 3, "saved"))
        saver = v1.train.Saver()
        tf.nn.softmax(mlp(feed(None, 8), 3, "added_later"), name="prediction")
        session.run(v1.global_variables_initializer())
        saver.save(session, str(tmp_path / "model"))
    assert ends_of(read_model(tmp_path / "model.meta")) == (["x"], ["Tanh"])
    for weights in tmp_path.glob("model.[di]*"):
        weights.unlink()
    assert ends_of(read_model(tmp_path / "model.meta")) == (["x"], ["Tanh"])  # the saver still tells


def test_a_prediction_runs_up_to_its_label(tmp_path):
    def build():
        train(squared_error(tf.atan(dense(feed(None, 8, name="x"), 1, "fc")) * 2, v1.placeholder(tf.float32)))

    assert ends_of(report_of(build, tmp_path)) == (["x"], ["mul"])


def test_lengths_are_no_label_and_a_decoder_outranks_an_argmax(tmp_path):
    def build():
        logits, lengths = (
            tf.reshape(dense(feed(None, 8, name="x"), 20, "fc"), [5, -1, 4]),
            feed(None, dtype=tf.int32, name="n"),
        )
        tf.argmax(logits, 2, name="raw_prediction")
        text = v1.sparse_placeholder(tf.int32)
        train(tf.reduce_mean(v1.nn.ctc_loss(text, logits, lengths)))
        tf.edit_distance(tf.cast(v1.nn.ctc_greedy_decoder(logits, lengths)[0][0], tf.int32), text)

    decoder = ["CTCGreedyDecoder", "CTCGreedyDecoder:1", "CTCGreedyDecoder:2"]
    assert ends_of(report_of(build, tmp_path)) == (["x", "n"], decoder)


def test_results_that_were_singled_out_come_together(tmp_path):
    def build():
        mean = dense(feed(None, 8), 2, "fc")
        sample = mean + tf.random.normal(tf.shape(mean))
        tf.identity(tf.clip_by_value(sample, -1, 1), "action"), tf.stop_gradient(sample)
        train(tf.identity(tf.exp(-tf.square(tf.stop_gradient(sample) - mean)), "action_probs") / feed(None, 2))

    report = report_of(build, tmp_path)
    assert names(report.outputs) == ["action", "action_probs"]
    assert not any("StopGradient" in name for name in names(report.interface.other_outputs))


def test_a_value_head_that_only_trains_a_policy_is_left_out(tmp_path):
    def build():
        hidden = tf.nn.relu(dense(feed(None, 8), 8, "body"))
        policy, value, reward = tf.nn.softmax(dense(hidden, 3, "p")), tf.squeeze(dense(hidden, 1, "v"), 1), feed(None)
        taken = tf.math.log(tf.reduce_sum(policy * feed(None, 3), 1))
        train(squared_error(value, reward) - tf.reduce_sum(taken * (reward - tf.stop_gradient(value))))

    report = report_of(build, tmp_path)
    assert names(report.outputs) == ["Softmax"]
    assert "Squeeze" in names(report.interface.other_outputs)


def test_of_many_copies_the_one_with_an_exact_input_is_chosen(tmp_path):
    def build():
        for shape in [[None, None, 4]] * 70 + [[None, 5, 4]]:
            tf.tanh(feed(*shape) @ variable("net", "w", [4, 2]))

    report = report_of(build, tmp_path)
    assert ends_of(report) == (["Placeholder_70"], ["Tanh_70"])
    assert len(report.interface.other_outputs) <= 12


def test_all_that_freezing_kept_is_fetched(tmp_path):
    def build():
        tf.nn.softmax(feed(None, 8, name="x") @ tf.ones([8, 3]), name="y")
        tf.identity(feed(None, 7, name="labels")[:, 3], "raw_labels")
        tf.constant(256, name="memory_size"), tf.constant(3), tf.expand_dims(tf.shape(feed(None))[0], 0)

    assert ends_of(report_of(build, tmp_path)) == (["x", "labels"], ["y", "raw_labels", "memory_size"])


def test_too_many_results_to_rank_are_all_given_as_a_guess(tmp_path):
    def build():
        x = feed(2)
        return [tf.tanh(x) for _ in range(MOST_ENDS + 1)]

    report = report_of(build, tmp_path)
    assert (len(report.outputs), report.interface.confidence) == (MOST_ENDS + 1, "low")


def test_too_many_heads_to_weigh_lower_the_confidence(tmp_path):
    def build():
        x, weights = feed(1, 2), variable("net", "w", [2, 2])
        return [x @ weights for _ in range(MOST_ENDS + 1)]

    interface = report_of(build, tmp_path).interface
    assert interface.confidence == "low"
    assert str(MOST_ENDS) in interface.doubts[0]


def test_a_loops_spare_ways_out_are_no_results(tmp_path):
    with tf.Graph().as_default() as graph:
        steps = tf.scan(lambda state, x: tf.tanh(x @ tf.ones([3, 4]) + state), feed(5, 1, 3), tf.zeros([1, 4]))
        tf.identity(steps, "out")
    report = read_model(graphs.save(graph, tmp_path / "scan.pb"))
    assert (names(report.outputs), report.interface.other_outputs) == (["out"], [])


def test_data_that_is_switched_twice_still_leaves_its_branch(tmp_path):
    def build():
        switch, hidden = feed(dtype=tf.bool), dense(feed(None, 8), 4, "1")
        off, on = tf.raw_ops.Switch(data=hidden, pred=switch)
        tf.tanh(dense(tf.raw_ops.Merge(inputs=[off, tf.raw_ops.Switch(data=on, pred=switch)[1]])[0], 2, "2"))

    assert names(report_of(build, tmp_path).outputs) == ["Tanh"]


def test_a_switch_is_read_from_the_functions_of_an_if(tmp_path):
    with tf.Graph().as_default() as graph:
        hidden = feed(None, 4) @ tf.ones([4, 4])
        tf.identity(tf.cond(feed(dtype=tf.bool, name="flag"), lambda: hidden, lambda: tf.nn.dropout(hidden, 0.5)), "y")
    assert read_model(graphs.save(graph, tmp_path / "net.pb")).inputs[1].value is True


def test_moving_averages_and_loaders_are_not_listed(tmp_path):
    def build():
        x = feed(None, 8)
        for number in range(20):
            x = dense(x, 8, f"layer{number}")
            tf.train.ExponentialMovingAverage(0.9).apply(tf.nn.moments(x, 0))
        train(tf.identity(cross_entropy(feed(None, dtype=tf.int32, name="labels"), x), "loss"))
        for one in v1.trainable_variables():
            one.assign(feed(*one.shape))
        v1.train.Saver()

    interface = report_of(build, tmp_path).interface
    assert (names(interface.other_inputs), names(interface.other_outputs)) == (["labels"], ["loss"])


def test_confidence_follows_the_lead_and_the_doubts():
    strong = {Sign.UNREAD: 1, Sign.NAMED_AS_RESULT: 1}
    assert confidence({Sign.UNREAD: 1, Sign.PROBABILITIES: 1}, {Sign.PREDICTION: 1}) == "medium"
    assert confidence(strong, {Sign.PREDICTION: 1}) == "high"
    assert confidence(strong | {Sign.TRAINING_MODE: 1}, None) == "medium"
    assert confidence(strong, {Sign.UNREAD: 1}) == "medium"
    assert confidence(strong, strong) == "low"
