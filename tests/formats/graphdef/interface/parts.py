"""Layers and losses as TensorFlow 1 projects wrote them, with the names that TensorFlow gives by itself."""

import tensorflow as tf

from tests.builders.graphs import v1


def feed(*shape, dtype=tf.float32, name=None):
    return v1.placeholder(dtype, shape, name)


def variable(scope, name, shape):
    with v1.variable_scope(scope, reuse=v1.AUTO_REUSE, use_resource=False):
        return v1.get_variable(name, shape, initializer=v1.ones_initializer())


def dense(x, width, scope):
    with tf.name_scope(scope):
        return tf.nn.bias_add(tf.matmul(x, variable(scope, "w", [x.shape[-1], width])), variable(scope, "b", [width]))


def conv(x, depth, scope, stride=1):
    with tf.name_scope(scope):
        y = tf.nn.conv2d(x, variable(scope, "w", [3, 3, x.shape[-1], depth]), stride, "SAME")
        return tf.nn.bias_add(y, variable(scope, "b", [depth]))


def mlp(x, width, scope):
    return dense(tf.nn.relu(dense(x, 8, f"{scope}/1")), width, f"{scope}/2")


def convnet(x, depth, scope):
    return conv(tf.nn.relu(conv(x, 4, f"{scope}/1")), depth, f"{scope}/2")


def pooled(x):
    return tf.reduce_mean(x, [1, 2])


def lstm_step(x, cell, hidden, scope="lstm"):
    gates = dense(tf.concat([x, hidden], 1), 4 * cell.shape[-1], scope)
    keep, take, new, show = tf.split(gates, 4, 1)
    cell = cell * tf.sigmoid(keep) + tf.sigmoid(take) * tf.tanh(new)
    return cell, tf.tanh(cell) * tf.sigmoid(show)


def lstm(steps, state=None, scope="lstm"):
    """As dynamic_rnn: every step's output, and the last cell and hidden state."""
    state = state or [tf.zeros([tf.shape(steps)[0], 4])] * 2
    by_time = tf.transpose(steps, [1, 0, 2])
    variable(scope, "w", [steps.shape[-1] + 4, 16]), variable(scope, "b", [16])

    def step(time, outputs, cell, hidden):
        cell, hidden = lstm_step(by_time[time], cell, hidden, scope)
        return time + 1, outputs.write(time, hidden), cell, hidden

    length = tf.shape(by_time)[0]
    start = [0, tf.TensorArray(tf.float32, length), *state]
    _, outputs, *last = v1.while_loop(lambda time, *_: time < length, step, start)
    return tf.transpose(outputs.stack(), [1, 0, 2]), last


def cross_entropy(labels, logits):
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))


def realness(logits, target):
    return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(tf.zeros_like(logits) + target, logits))


def squared_error(one, other):
    return tf.reduce_mean(tf.square(one - other))


def accuracy(labels, scores):
    return tf.reduce_mean(tf.cast(tf.equal(tf.argmax(scores, -1, tf.int32), labels), tf.float32))


def train(loss, scope=None):
    v1.train.MomentumOptimizer(0.1, 0.9).minimize(loss, var_list=v1.trainable_variables(scope))


def queued(*shapes):
    """A batch of data and of whole-number labels."""
    return tf.queue.FIFOQueue(9, [tf.float32, tf.int32], shapes).dequeue_many(8)
