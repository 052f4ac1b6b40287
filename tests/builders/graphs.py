"""TensorFlow 1 style graphs, of the kinds that people get stuck on."""

from contextlib import contextmanager

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1

FROZEN_KINDS = ["proposal_net", "embedding_net", "flatten_classifier", "detector", "u_net", "from_iterator"]


@contextmanager
def new_graph():
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            v1.set_random_seed(1)
            yield graph
    finally:
        v1.enable_control_flow_v2()


def weights(name, shape, trainable):
    if not trainable:
        values = np.random.default_rng(list(name.encode())).normal(size=shape) / np.sqrt(np.prod(shape[:-1]))
        return tf.constant(values, tf.float32, name=name)
    regularizer = (lambda w: 1e-4 * tf.nn.l2_loss(w)) if len(shape) > 1 else None
    return v1.get_variable(name, shape, regularizer=regularizer, use_resource=False)


def conv(x, name, size, channels, depth, trainable=False, stride=1, padding="VALID"):
    with v1.variable_scope(name):
        y = tf.nn.conv2d(x, weights("weights", [size, size, channels, depth], trainable), stride, padding)
        return tf.nn.bias_add(y, weights("biases", [depth], trainable))


def dense(x, name, inputs, units, trainable=False):
    with v1.variable_scope(name):
        return tf.matmul(x, weights("weights", [inputs, units], trainable)) + weights("biases", [units], trainable)


def save(graph, path, outputs=None, text=False):
    graph_def = graph.as_graph_def()
    if outputs:
        graph_def = v1.graph_util.extract_sub_graph(graph_def, outputs)
    tf.io.write_graph(graph_def, str(path.parent), path.name, as_text=text)
    return path


def _proposal_heads(trainable):
    image = v1.placeholder(tf.float32, name="input_image")
    height, width = v1.placeholder(tf.int32, name="image_height"), v1.placeholder(tf.int32, name="image_width")
    x = tf.nn.relu(conv(tf.reshape(image, [1, height, width, 3]), "conv1", 3, 3, 10, trainable))
    x = tf.nn.max_pool2d(x, 2, 2, "SAME")
    x = tf.nn.relu(conv(tf.nn.relu(conv(x, "conv2", 3, 10, 16, trainable)), "conv3", 3, 16, 32, trainable))
    logits = conv(x, "conv4_1", 1, 32, 2, trainable)
    return logits, tf.squeeze(tf.nn.softmax(logits), 0), tf.squeeze(conv(x, "conv4_2", 1, 32, 4, trainable), 0)


def proposal_net(path):
    with new_graph() as graph:
        _proposal_heads(trainable=False)
        return save(graph, path)


def proposal_training(path, loss="on the heads"):
    with new_graph() as graph:
        logits, scores, boxes = _proposal_heads(trainable=True)
        if loss == "without labels":
            total = tf.reduce_mean(tf.square(scores)) + tf.reduce_mean(tf.square(boxes))
        else:
            labels, targets = (
                v1.placeholder(tf.int32, [None], "label"),
                v1.placeholder(tf.float32, [None, 4], "bbox_target"),
            )
            if loss == "on the logits":
                errors = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, tf.reshape(logits, [-1, 2]))
            else:
                errors = -tf.math.log(tf.reshape(scores, [-1, 2]) + 1e-10) * tf.one_hot(labels, 2)
            total = tf.reduce_mean(errors) + 0.5 * tf.reduce_mean(tf.square(tf.reshape(boxes, [-1, 4]) - targets))
            hits = tf.equal(tf.argmax(tf.reshape(scores, [-1, 2]), 1, tf.int32), labels)
            v1.summary.scalar("accuracy", tf.reduce_mean(tf.cast(hits, tf.float32)))
        total += v1.losses.get_regularization_loss()
        v1.summary.histogram("scores", scores)
        v1.train.AdamOptimizer(v1.placeholder(tf.float32, [], "rate")).minimize(total, v1.train.create_global_step())
        v1.global_variables_initializer()
        v1.train.Saver()
        return save(graph, path, text=True)


def embedding_net(path):
    with new_graph() as graph:
        batch_size, training = v1.placeholder(tf.int32, name="batch_size"), v1.placeholder(tf.bool, name="phase_train")
        queue = tf.queue.FIFOQueue(100, [tf.float32, tf.int64], shapes=[[160, 160, 3], []])
        images, labels = queue.dequeue_up_to(batch_size, name="batch_join")
        x = tf.identity(tf.identity(images, "image_batch"), "input")
        tf.identity(labels, "label_batch")
        x = conv(x, "conv1", 3, 3, 8, stride=2)
        scale, offset, mean, variance = (
            tf.abs(weights(name, [8], False)) for name in ("gamma", "beta", "mean", "variance")
        )
        x = v1.cond(
            training,
            lambda: v1.nn.fused_batch_norm(x, scale, offset, is_training=True)[0],
            lambda: v1.nn.fused_batch_norm(x, scale, offset, mean, variance, is_training=False)[0],
        )
        pooled = tf.reduce_mean(tf.nn.relu(x), [1, 2])
        kept = v1.cond(training, lambda: tf.nn.dropout(pooled, 0.2), lambda: pooled)
        tf.nn.l2_normalize(dense(kept, "bottleneck", 8, 16), 1, name="embeddings")
        return save(graph, path)


def flatten_classifier(path, positions=49, static_flatten=True, padding="SAME"):
    with new_graph() as graph:
        x = v1.placeholder(tf.float32, name="x")
        for name, channels in (("conv1", 1), ("conv2", 8)):
            x = tf.nn.max_pool2d(tf.nn.relu(conv(x, name, 3, channels, 8, padding=padding)), 2, 2, padding)
        flat = tf.reshape(x, [-1, positions * 8] if static_flatten else [tf.shape(x)[0], -1], "flatten")
        kept = v1.nn.dropout(flat, keep_prob=v1.placeholder(tf.float32, name="keep_prob"))
        tf.nn.softmax(dense(kept, "fc", positions * 8, 10), name="scores")
        return save(graph, path)


def detector(path):
    with new_graph() as graph:
        raw = v1.placeholder(tf.uint8, [1, None, None, 3], "image_tensor")
        x = tf.subtract(v1.image.resize_bilinear(tf.cast(raw, tf.float32), [32, 32]) / 127.5, 1.0, "normalized")
        x = tf.nn.relu(conv(x, "backbone", 3, 3, 8, stride=2))
        offsets = tf.reshape(conv(x, "box_head", 1, 8, 4), [-1, 4], "raw_boxes")
        scores = tf.sigmoid(tf.reshape(conv(x, "class_head", 1, 8, 1), [-1]), "raw_scores")
        boxes = tf.exp(offsets) * 0.1
        kept = tf.image.non_max_suppression(boxes, scores, 5)
        tf.gather(boxes, kept, name="detection_boxes")
        tf.gather(scores, kept, name="detection_scores")
        return save(graph, path)


def u_net(path):
    with new_graph() as graph:
        x = conv(v1.placeholder(tf.float32, [None, None, None, 3], "image"), "in", 3, 3, 4, padding="SAME")
        y = conv(tf.nn.max_pool2d(x, 8, 8, "VALID"), "deep", 1, 4, 256)
        tf.add(x, tf.nn.depth_to_space(y, 8), "mask")
        return save(graph, path)


def from_iterator(path):
    """The image is the iterator's second output."""
    with new_graph() as graph:
        handle = v1.placeholder(tf.string, [], "handle")
        iterator = v1.data.Iterator.from_string_handle(handle, (tf.int32, tf.float32), ([None], [None, 6]))
        tf.nn.softmax(dense(iterator.get_next()[1], "fc", 6, 3), name="scores")
        return save(graph, path)


def tagger_training(path):
    """A MetaGraph whose scores are consumed by a likelihood that a loop computes, as in a CRF."""
    with new_graph():
        words, lengths = v1.placeholder(tf.int32, [None, None], "words"), v1.placeholder(tf.int32, [None], "lengths")
        tags = v1.placeholder(tf.int32, [None, None], "tags")
        vectors = (
            tf.gather(weights("embeddings", [20, 8], True), words)
            * tf.sequence_mask(lengths, None, tf.float32)[..., None]
        )
        scores = tf.reshape(
            dense(tf.reshape(vectors, [-1, 8]), "project", 8, 3, True), [-1, tf.shape(words)[1], 3], "scores"
        )
        transitions = weights("transitions", [3, 3], True)
        _, paths = v1.while_loop(
            lambda step, _: step < tf.reduce_max(lengths),
            lambda step, paths: (step + 1, scores[:, step] + tf.reduce_logsumexp(paths[..., None] + transitions, 1)),
            (1, scores[:, 0]),
        )
        likelihood = tf.reduce_sum(scores * tf.one_hot(tags, 3), [1, 2]) - tf.reduce_logsumexp(paths, 1)
        v1.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_mean(-likelihood))
        v1.train.export_meta_graph(str(path))
        return path


def anonymized(source, path):
    """The same graph with meaningless names, its nodes in reverse. Returns the new name of each node."""
    from google.protobuf import text_format

    graph_def = text_format.Parse(source.read_text(), v1.GraphDef())
    names = {node.name: f"n{number}" for number, node in enumerate(graph_def.node)}
    for node in graph_def.node:
        node.name = names[node.name]
        node.attr.pop("_class", None)
        for position, reference in enumerate(node.input):
            name = reference.lstrip("^").partition(":")[0]
            node.input[position] = reference.replace(name, names[name], 1)
    graph_def.node.reverse()
    path.write_bytes(graph_def.SerializeToString())
    return names


class Network(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(tf.ones([3, 3, 2, 5]))

    @tf.function(input_signature=[tf.TensorSpec([None, 8, 8, 2], name="image")])
    def serve(self, image):
        return {"features": tf.nn.conv2d(image, self.kernel, 1, "SAME")}

    @tf.function(input_signature=[tf.TensorSpec([1, 8, 8, 2])])
    def never_served(self, image):
        return tf.nn.conv2d(image, self.kernel, 2, "SAME")
