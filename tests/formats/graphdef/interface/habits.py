"""Habits of TensorFlow 1 projects that hide their ends. Each returns the inputs and outputs that its author would use."""

import tensorflow as tf

from tests.builders.graphs import v1
from tests.formats.graphdef.interface.parts import (
    convnet,
    cross_entropy,
    dense,
    feed,
    lstm,
    lstm_step,
    mlp,
    realness,
    squared_error,
    train,
    variable,
)

WORDS = 9


def words(*shape):
    return feed(*shape, dtype=tf.int32)


def embedded(text):
    return tf.gather(variable("words", "table", [WORDS, 4]), text)


def first_state():
    return [tf.zeros([5, 4]), tf.zeros([5, 4])]


def scored_steps(steps, width):
    logits = dense(tf.reshape(steps, [-1, 4]), width, "scores")
    train(cross_entropy(words(None), logits))
    return tf.nn.softmax(logits)


def language_model_with_zero_state():
    text, first = words(5, 3), first_state()
    steps, last = lstm(embedded(text), first)
    return [text, *first], [scored_steps(steps, WORDS), *last]


def unrolled_language_model_with_zero_state():
    text, first = words(5, 3), first_state()
    state, steps = first, []
    for step in tf.unstack(embedded(text), axis=1):
        state = lstm_step(step, *state)
        steps.append(state[1])
    return [text, *first], [scored_steps(tf.concat(steps, 1), WORDS), *state]


def named_state_in_one_tensor():
    series, first = feed(5, 3, 2), tf.identity(tf.zeros([5, 8]), "memory")
    state, steps = first, []
    for step in tf.unstack(series, axis=1):
        cell, hidden = lstm_step(step, *tf.split(state, 2, 1))
        state = tf.concat([cell, hidden], 1)
        steps.append(hidden)
    return [series, first], [scored_steps(tf.concat(steps, 1), 3), state]


def tagger_with_zero_state():
    text = words(5, 3)
    return [text], [scored_steps(lstm(embedded(text), first_state())[0], 3)]


def tagger_with_a_crf():
    text, tags = words(None, None), words(None, None)
    scores = tf.reshape(dense(tf.reshape(embedded(text), [-1, 4]), 3, "tags"), [-1, tf.shape(text)[1], 3])
    transitions, length = variable("", "moves", [3, 3]), tf.shape(text)[1]

    def step(time, paths, history):
        paths = scores[:, time] + tf.reduce_logsumexp(paths[..., None] + transitions, 1)
        return time + 1, paths, history.write(time, paths)

    start = (1, scores[:, 0], tf.TensorArray(tf.float32, length))
    _, paths, history = v1.while_loop(lambda time, *_: time < length, step, start)
    tf.transpose(history.stack(), [1, 0, 2])
    train(tf.reduce_mean(tf.reduce_logsumexp(paths, 1) - tf.reduce_sum(scores * tf.one_hot(tags, 3), [1, 2])))
    return [text], [scores, transitions]


def decoder_with_a_result_for_each_step():
    inputs, state, results = [words(None) for _ in range(3)], [tf.ones([5, 4])] * 2, []
    for word in inputs:
        state = lstm_step(embedded(word), *state)
        results.append(dense(state[1], WORDS, "scores"))
    train(tf.add_n([cross_entropy(words(None), logits) for logits in results]))
    return inputs, results


def last_step_of_two_unrolled_directions():
    series, halves = feed(5, 3, 2), []
    for direction, order in (("fw", 1), ("bw", -1)):
        state, steps = [tf.ones([5, 4])] * 2, []
        for step in tf.unstack(series, axis=1)[::order]:
            with tf.name_scope(f"{direction}/lstm_cell"):
                state = lstm_step(step, *state, direction)
            steps.append(state[1])
        halves.append(steps[::order])
    logits = dense([tf.concat(pair, 1) for pair in zip(*halves, strict=True)][-1], 3, "scores")
    train(cross_entropy(words(None), logits))
    return [series], [logits]


def normalized_after_the_last_layer():
    picture = feed(None, 4, 4, 3)
    raw = convnet(picture, 3, "net")
    mean = tf.reduce_mean(raw, [1, 2], keepdims=True)
    result = tf.tanh((raw - mean) / tf.sqrt(tf.reduce_mean(tf.square(raw - mean), [1, 2], keepdims=True)))
    train(squared_error(result, feed(None, 4, 4, 3)))
    return [picture], [result]


def softmax_by_hand():
    x = feed(None, 4)
    logits = mlp(x, 3, "net")
    powers, labels = tf.exp(logits), words(None)
    shares = powers / tf.reduce_sum(powers, 1, keepdims=True)
    train(cross_entropy(labels, logits))
    tf.reduce_mean(tf.gather(shares, labels, batch_dims=1))
    return [x], [shares]


def log_softmax_as_an_activation():
    x = feed(None, 4)
    with tf.name_scope("policy"):
        moves = tf.nn.log_softmax(x @ variable("policy", "w", [4, 3]))
    train(-tf.reduce_mean(moves * feed(None, 3)))
    return [x], [moves]


def sigmoid_for_the_accuracy():
    x, labels = feed(None, 4), feed(None, 1)
    logits = mlp(x, 1, "net")
    train(tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)))
    with tf.name_scope("accuracy"):
        tf.reduce_mean(tf.cast(tf.equal(tf.round(tf.sigmoid(logits)), labels), tf.float32))
    return [x], [logits]


def mask_for_a_summary():
    picture = feed(None, 4, 4, 3)
    logits = convnet(picture, 2, "net")
    mask = tf.expand_dims(tf.argmax(logits, 3), 3)
    v1.summary.image("mask", tf.cast(mask, tf.uint8))
    train(cross_entropy(words(None, 4, 4), logits))
    return [picture], [mask]


def start_and_end_of_a_span():
    x = feed(None, 4)
    start, end = mlp(x, 3, "start"), mlp(x, 3, "end")
    train(cross_entropy(words(None), start) + cross_entropy(words(None), end))
    spans = start[:, :, None] + end[:, None]
    return [x], [tf.argmax(tf.reduce_max(spans, axis), 1) for axis in (1, 2)]


def named_distance():
    one, other = feed(None, 4), feed(None, 4)
    distance = tf.reduce_sum(tf.abs(mlp(one, 3, "net") - mlp(other, 3, "net")), 1, keepdims=True)
    similarity = tf.exp(-distance, "similarity")
    train(squared_error(similarity, feed(None, 1)))
    return [one, other], [similarity]


def gaussian_policy():
    state = feed(None, 4)
    mean, spread = mlp(state, 1, "mean"), tf.nn.softplus(mlp(state, 1, "spread"))
    likelihood = -tf.square((feed(None, 1) - mean) / spread) - tf.math.log(spread)
    train(-tf.reduce_mean(likelihood * feed(None, 1)))
    return [state], [mean + spread * tf.random.normal(tf.shape(mean))]


def critic_with_a_branch_for_the_state():
    state = feed(None, 4)
    action = tf.tanh(mlp(state, 2, "actor"))
    value = dense(tf.nn.relu(dense(state, 8, "critic/state") + dense(action, 8, "critic/action")), 1, "critic/q")
    train(-tf.reduce_mean(value), "actor")
    train(squared_error(value, feed(None, 1)), "critic")
    return [state], [action]


def generator_that_draws_its_noise():
    noise = tf.random.normal([5, 2])
    made = tf.tanh(mlp(noise, 4, "maker"))
    fake, real = mlp(made, 1, "judge"), mlp(feed(5, 4), 1, "judge")
    train(realness(fake, 1), "maker")
    train(realness(fake, 0) + realness(real, 1), "judge")
    return [noise], [made]


def _trained_classifier():
    x = feed(None, 4)
    logits = tf.tanh(x @ v1.Variable(tf.ones([4, 8]))) @ v1.Variable(tf.ones([8, 3]))
    train(cross_entropy(words(None), logits))
    return [x], [tf.argmax(logits, 1)]


def notebook_cell_run_twice():
    _trained_classifier()
    return _trained_classifier()


def target_network_with_an_optimizer_of_its_own():
    ends, _ = _trained_classifier(), _trained_classifier()
    weights = v1.trainable_variables()
    for source, target in zip(weights[:2], weights[2:], strict=True):
        target.assign(0.1 * source + 0.9 * target)
    return ends


def confusion_matrix():
    x, labels = feed(None, 4), words(None)
    logits = mlp(x, 3, "net")
    predicted = tf.argmax(logits, 1, name="predicted")
    tf.math.confusion_matrix(labels, predicted)
    train(cross_entropy(labels, logits))
    return [x], [predicted]


PROJECTS = [
    language_model_with_zero_state,
    unrolled_language_model_with_zero_state,
    named_state_in_one_tensor,
    tagger_with_zero_state,
    tagger_with_a_crf,
    decoder_with_a_result_for_each_step,
    last_step_of_two_unrolled_directions,
    normalized_after_the_last_layer,
    softmax_by_hand,
    log_softmax_as_an_activation,
    sigmoid_for_the_accuracy,
    mask_for_a_summary,
    start_and_end_of_a_span,
    named_distance,
    gaussian_policy,
    critic_with_a_branch_for_the_state,
    generator_that_draws_its_noise,
    notebook_cell_run_twice,
    target_network_with_an_optimizer_of_its_own,
    confusion_matrix,
]
