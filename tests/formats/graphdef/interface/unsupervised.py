"""Generators, autoencoders and agents. Each returns the tensors that its author would feed and fetch."""

import tensorflow as tf

from tests.builders.graphs import v1
from tests.formats.graphdef.interface.parts import (
    conv,
    convnet,
    dense,
    feed,
    lstm,
    mlp,
    pooled,
    realness,
    squared_error,
    train,
    variable,
)


def gan_with_sampler():
    def generator(z, is_training):
        x = tf.reshape(dense(z, 64, "g/1"), [-1, 4, 4, 4])
        scale, offset, mean, variance = (variable("g/norm", name, [4]) for name in "somv")
        moments = () if is_training else (mean, variance)
        return tf.tanh(conv(v1.nn.fused_batch_norm(x, scale, offset, *moments, is_training=is_training)[0], 3, "g/2"))

    z = feed(None, 4)
    made = generator(z, True)
    real, fake = (dense(pooled(conv(x, 4, "d/1")), 1, "d/2") for x in (feed(None, 4, 4, 3), made))
    v1.summary.histogram("d", tf.sigmoid(fake)), v1.summary.image("g", made)
    train(realness(real, 1) + realness(fake, 0), "d"), train(realness(fake, 1), "g")
    return [z], [generator(z, False)]


def gan_without_optimizers():
    z = feed(None, 4)
    made = tf.tanh(mlp(z, 6, "g"))
    real, fake = mlp(feed(None, 6), 1, "d"), mlp(made, 1, "d")
    tf.sigmoid(real), tf.sigmoid(fake), realness(real, 1) + realness(fake, 0), realness(fake, 1)
    return [z], [made]


def gan_that_judges_one_batch():
    z = feed(None, 4)
    made = tf.tanh(mlp(z, 6, "g"))
    real, fake = tf.split(mlp(tf.concat([feed(None, 6), made], 0), 1, "d"), 2)
    train(realness(real, 1) + realness(fake, 0), "d"), train(realness(fake, 1), "g")
    return [z], [made]


def gan_with_gradient_penalty():
    z, real = feed(None, 4), feed(None, 6)
    made = tf.sigmoid(mlp(z, 6, "g"))
    between = real + tf.random.uniform([1]) * (made - real)
    penalty = tf.reduce_mean(tf.square(tf.norm(tf.gradients(mlp(between, 1, "d"), between)[0], axis=1) - 1))
    fake = tf.reduce_mean(mlp(made, 1, "d"))
    train(fake - tf.reduce_mean(mlp(real, 1, "d")) + penalty, "d"), train(-fake, "g")
    return [z], [made]


def picture_to_picture():
    source, target = feed(None, 8, 8, 3), feed(None, 8, 8, 3)
    made = tf.tanh(convnet(source, 3, "g"))
    real, fake = (convnet(tf.concat([source, x], 3), 1, "d") for x in (target, made))
    train(realness(real, 1) + realness(fake, 0), "d")
    train(realness(fake, 1) + tf.reduce_mean(tf.abs(made - target)), "g")
    return [source], [made]


def cycle_of_generators():
    a, b = feed(None, 8, 8, 3), feed(None, 8, 8, 3)
    to_b, to_a = tf.tanh(convnet(a, 3, "g/ab")), tf.tanh(convnet(b, 3, "g/ba"))
    cycle = squared_error(tf.tanh(convnet(to_b, 3, "g/ba")), a) + squared_error(tf.tanh(convnet(to_a, 3, "g/ab")), b)
    train(cycle + realness(convnet(to_a, 1, "d/a"), 1) + realness(convnet(to_b, 1, "d/b"), 1), "g")
    pools = [realness(convnet(feed(None, 8, 8, 3), 1, scope), 0) for scope in ("d/a", "d/b")]
    train(realness(convnet(a, 1, "d/a"), 1) + realness(convnet(b, 1, "d/b"), 1) + sum(pools), "d")
    return [a, b], [to_b, to_a]


def style_transfer():
    def features(x):
        low = tf.nn.relu(tf.nn.conv2d(x - [123.0, 116.0, 103.0], tf.ones([3, 3, 3, 4]), 1, "SAME"))
        high = tf.nn.relu(tf.nn.conv2d(low, tf.ones([3, 3, 4, 4]), 1, "SAME"))
        tf.nn.relu(tf.nn.conv2d(high, tf.ones([3, 3, 4, 4]), 1, "SAME"))
        return tf.reshape(low, [-1, 64, 4]), high

    content = feed(4, 8, 8, 3)
    styled = tf.tanh(convnet(content / 255, 3, "net")) * 150 + 127.5
    low, high = features(styled)
    style = tf.nn.l2_loss(tf.matmul(low, low, transpose_a=True) - tf.ones([4, 4]))
    train(tf.nn.l2_loss(high - features(content)[1]) + style + tf.nn.l2_loss(styled[:, 1:] - styled[:, :-1]))
    return [content], [styled]


def denoising_autoencoder():
    x = feed(None, 8)
    logits = mlp(tf.nn.relu(mlp(x + tf.random.normal(tf.shape(x)), 2, "encoder")), 8, "decoder")
    train(tf.reduce_mean(tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(x, logits), 1)))
    return [x], [tf.sigmoid(logits)]


def _variational(x):
    hidden = tf.nn.relu(dense(x, 8, "encoder"))
    mean, spread = dense(hidden, 2, "mean"), dense(hidden, 2, "spread")
    rebuilt = tf.sigmoid(mlp(mean + tf.exp(spread) * tf.random.normal(tf.shape(mean)), 8, "decoder"))
    fit = tf.reduce_sum(x * tf.math.log(rebuilt + 1e-9) + (1 - x) * tf.math.log(1 - rebuilt + 1e-9), 1)
    train(tf.reduce_mean(tf.reduce_sum(tf.square(mean) + tf.exp(spread) - spread, 1) - fit))
    return rebuilt


def variational_autoencoder():
    x = feed(None, 8)
    return [x], [_variational(x)]


def variational_autoencoder_that_generates():
    _variational(feed(None, 8))
    z = feed(None, 2)
    return [z], [tf.sigmoid(mlp(z, 8, "decoder"))]


def q_learning_with_a_target_network():
    state = feed(None, 8)
    hidden = tf.nn.relu(dense(state, 8, "online/1"))
    advantage = dense(hidden, 3, "online/a")
    values = dense(hidden, 1, "online/v") + (advantage - tf.reduce_mean(advantage, 1, keepdims=True))
    goal = feed(None) + 0.9 * tf.reduce_max(mlp(feed(None, 8), 3, "target"), 1)
    taken = tf.reduce_sum(values * tf.one_hot(feed(None, dtype=tf.int32), 3), 1)
    train(squared_error(taken, tf.stop_gradient(goal)), "online")
    v1.assign(variable("target/1", "w", [8, 8]), variable("online/1", "w", [8, 8]))
    return [state], [values]


def q_learning_with_a_fed_target():
    state = feed(None, 8)
    values = mlp(state, 3, "online")
    mlp(feed(None, 8), 3, "target")
    train(squared_error(tf.reduce_sum(values * feed(None, 3), 1), feed(None)), "online")
    return [state], [values]


def actor_with_a_critic():
    state = feed(None, 8)
    action = tf.tanh(mlp(state, 2, "actor")) * 2
    worth = mlp(tf.concat([state, action], 1), 1, "critic")
    train(-tf.reduce_mean(worth), "actor"), train(squared_error(worth, feed(None, 1)), "critic")
    return [state], [action]


def policy_that_samples():
    state = feed(None, 8)
    logits, value = mlp(state, 3, "pi"), mlp(state, 1, "v")[:, 0]
    surprise = tf.nn.sparse_softmax_cross_entropy_with_logits(feed(None, dtype=tf.int32), logits)
    tf.reduce_sum(tf.nn.softmax(logits) * tf.nn.log_softmax(logits), 1)
    train(tf.reduce_mean(surprise * feed(None)) + squared_error(value, feed(None)))
    return [state], [tf.squeeze(tf.random.categorical(logits, 1), 1)]


def recurrent_policy():
    frames, state = feed(1, None, 5), [feed(1, 4), feed(1, 4)]
    outputs, last = lstm(frames, state)
    policy = tf.nn.softmax(dense(tf.reshape(outputs, [-1, 4]), 3, "pi"))
    train(-tf.reduce_sum(tf.math.log(tf.reduce_sum(policy * feed(None, 3), 1)) * feed(None)))
    return [frames, *state], [policy, *(part[:1] for part in last)]


def board_game_policy_and_value():
    board = feed(None, 8)
    hidden = tf.nn.relu(dense(board, 8, "body"))
    moves, value = tf.nn.log_softmax(dense(hidden, 9, "p")), tf.tanh(dense(hidden, 1, "v"))
    train(squared_error(value, feed(None, 1)) - tf.reduce_mean(tf.reduce_sum(feed(None, 9) * moves, 1)))
    return [board], [moves, value]


PROJECTS = [
    gan_with_sampler,
    gan_without_optimizers,
    gan_that_judges_one_batch,
    gan_with_gradient_penalty,
    picture_to_picture,
    cycle_of_generators,
    style_transfer,
    denoising_autoencoder,
    variational_autoencoder,
    variational_autoencoder_that_generates,
    q_learning_with_a_target_network,
    q_learning_with_a_fed_target,
    actor_with_a_critic,
    policy_that_samples,
    recurrent_policy,
    board_game_policy_and_value,
]
