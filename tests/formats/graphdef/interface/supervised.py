"""Training graphs that learn from labels. Each returns the tensors that its author would feed and fetch."""

import tensorflow as tf

from tests.builders.graphs import v1
from tests.formats.graphdef.interface.parts import (
    accuracy,
    conv,
    convnet,
    cross_entropy,
    dense,
    feed,
    lstm,
    lstm_step,
    mlp,
    pooled,
    queued,
    squared_error,
    train,
    variable,
)


def tutorial_classifier():
    x, labels, keep = feed(None, 8), feed(None, dtype=tf.int32), v1.placeholder(tf.float32)
    logits = dense(v1.nn.dropout(tf.nn.relu(dense(x, 8, "1")), keep_prob=keep), 3, "2")
    train(cross_entropy(labels, logits))
    v1.summary.scalar("accuracy", accuracy(labels, logits))
    return [x, keep], [logits]


def keras_classifier():
    x, targets, weights = feed(None, 8), feed(None, None), feed(None)
    scores = tf.nn.softmax(mlp(x, 3, "dense"))
    clipped = tf.clip_by_value(scores / tf.reduce_sum(scores, -1, keepdims=True), 1e-7, 1 - 1e-7)
    loss = tf.reduce_mean(-tf.reduce_sum(targets * tf.math.log(clipped), -1) * weights)
    with tf.name_scope("training"):
        trained = v1.trainable_variables()
        tf.group([v1.assign(one, one - slope) for one, slope in zip(trained, tf.gradients(loss, trained), strict=True)])
    return [x], [scores]


def slim_with_auxiliary_logits():
    images, labels = queued([8, 8, 3], [])
    middle = convnet(images, 4, "low")
    auxiliary, logits = dense(pooled(middle), 5, "side"), dense(pooled(convnet(middle, 4, "high")), 5, "top")
    scores = tf.reshape(tf.nn.softmax(tf.reshape(logits, [-1, 5])), tf.shape(logits))
    v1.summary.histogram("side", auxiliary), v1.summary.scalar("sparsity", tf.nn.zero_fraction(middle))
    train(cross_entropy(labels, logits) + 0.4 * cross_entropy(labels, auxiliary))
    return [images], [scores]


def estimator():
    handle = feed(dtype=tf.string)
    x, labels = v1.data.Iterator.from_string_handle(handle, (tf.float32, tf.int32), ([None, 8], [None])).get_next()
    logits = mlp(x, 3, "dnn")
    classes, scores = tf.argmax(logits, 1), tf.nn.softmax(logits, name="softmax_tensor")
    v1.metrics.accuracy(labels, classes)
    train(v1.losses.sparse_softmax_cross_entropy(labels, logits))
    return [x], [scores]


def retrained_last_layer():
    image = feed(None, 8, 8, 3)
    features = pooled(tf.nn.relu(tf.nn.conv2d(image, tf.ones([3, 3, 3, 4]), 1, "SAME")))
    tf.nn.softmax(features @ tf.ones([4, 9]))
    logits = dense(v1.placeholder_with_default(features, [None, 4]), 3, "new")
    train(cross_entropy(feed(None, dtype=tf.int32), logits))
    return [image], [tf.nn.softmax(logits)]


def two_learning_rates():
    x = feed(None, 8, 8, 3)
    logits = convnet(convnet(x, 4, "backbone"), 3, "head")
    loss = cross_entropy(feed(None, 8, 8, dtype=tf.int32), logits)
    train(loss, "backbone"), train(loss, "head")
    return [x], [logits]


def one_tower_for_each_gpu():
    x, labels = feed(None, 8), feed(None, dtype=tf.int32)
    towers = [mlp(part, 3, "net") for part in tf.split(x, 2)]
    train(tf.add_n([cross_entropy(*pair) for pair in zip(tf.split(labels, 2), towers, strict=True)]))
    return [x], [tf.nn.softmax(tf.concat(towers, 0))]


def age_and_gender():
    x = feed(None, 8)
    hidden = tf.nn.relu(dense(x, 8, "shared"))
    age, gender = dense(hidden, 1, "a"), tf.nn.softmax(dense(hidden, 2, "g"))
    train(squared_error(age, feed(None, 1)) - tf.reduce_mean(feed(None, 2) * tf.math.log(gender + 1e-8)))
    return [x], [age, gender]


def segmentation_with_dice_loss():
    x, truth = feed(None, None, None, 1), feed(None, None, None, 1)
    mask = tf.sigmoid(convnet(x, 1, "unet"))
    flat, flat_truth = tf.reshape(mask, [-1]), tf.reshape(truth, [-1])
    train(-tf.reduce_sum(flat * flat_truth) / (tf.reduce_sum(flat) + tf.reduce_sum(flat_truth)))
    v1.summary.image("both", tf.concat([mask, truth], 2))
    return [x], [mask]


def detector_that_decodes_for_its_loss():
    x = feed(None, 8, 8, 3)
    features, decoded, loss = convnet(x, 4, "body"), [], 0.0
    for stride in (1, 2):
        raw = tf.reshape(conv(features, 7, f"head{stride}", stride), [-1, 8 // stride, 8 // stride, 1, 7])
        boxes = tf.concat([tf.sigmoid(raw[..., :2]), tf.exp(raw[..., 2:4])], -1)
        decoded.append(tf.concat([boxes, tf.sigmoid(raw[..., 4:5]), tf.sigmoid(raw[..., 5:])], -1))
        truth = feed(None, 8 // stride, 8 // stride, 1, 7)
        loss += squared_error(decoded[-1][..., :4], truth[..., :4])
        loss += tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(truth[..., 4:], raw[..., 4:]))
    with tf.control_dependencies([tf.train.ExponentialMovingAverage(0.9).apply(v1.trainable_variables())]):
        train(loss)
    return [x], decoded


def detector_that_decodes_in_its_loss():
    x, truth = feed(None, 8, 8, 3), feed(None, 64, 5)
    raw = convnet(x, 5, "net")
    cells = tf.reshape(raw, [-1, 8, 8, 5])
    centres, sizes = tf.sigmoid(cells[..., :2]), tf.sqrt(tf.exp(cells[..., 2:4]))
    train(
        squared_error(tf.reshape(centres, [-1, 64, 2]), truth[..., :2])
        + squared_error(tf.reshape(sizes, [-1, 64, 2]), truth[..., 2:4])
    )
    return [x], [cells]


def detector_with_suppression():
    x = feed(1, 8, 8, 3)
    features = convnet(x, 4, "body")
    boxes, logits = tf.reshape(conv(features, 4, "box"), [-1, 4]), tf.reshape(conv(features, 2, "class"), [-1, 2])
    train(squared_error(boxes, feed(64, 4)) + cross_entropy(feed(64, dtype=tf.int32), logits))
    scores = tf.nn.softmax(logits)[:, 1]
    kept = tf.image.non_max_suppression(boxes, scores, 5)
    return [x], [tf.gather(boxes, kept), tf.gather(scores, kept)]


def face_embeddings():
    x = feed(None, 8)
    features = mlp(x, 4, "net")
    embeddings = tf.nn.l2_normalize(features, 1, name="embeddings")
    train(cross_entropy(feed(None, dtype=tf.int32), dense(features, 50, "identities")))
    return [x], [embeddings]


def triplets():
    given = [feed(None, 8) for _ in range(3)]
    anchor, near, far = (tf.nn.l2_normalize(mlp(x, 4, "net"), 1) for x in given)
    gaps = [tf.reduce_sum(tf.square(anchor - other), 1) for other in (near, far)]
    train(tf.reduce_mean(tf.maximum(gaps[0] - gaps[1] + 0.2, 0.0)))
    return given[:1], [anchor]


def super_resolution():
    small, enlarged = feed(None, None, None, 1), feed(None, None, None, 1)
    picture = tf.nn.depth_to_space(convnet(small, 4, "net"), 2) + enlarged
    error = squared_error(picture, feed(None, None, None, 1))
    train(error)
    v1.summary.scalar("psnr", -10 * tf.math.log(error))
    return [small, enlarged], [picture]


def speech_mask():
    mixture = feed(None, 8)
    speech = tf.sigmoid(mlp(mixture, 8, "net")) * mixture
    train(tf.reduce_mean(tf.abs(speech - feed(None, 8))))
    return [mixture], [speech]


def speech_with_beam_search():
    frames, lengths = feed(None, None, 5), feed(None, dtype=tf.int32)
    outputs, _ = lstm(frames)
    logits = tf.transpose(
        tf.reshape(dense(tf.reshape(outputs, [-1, 4]), 6, "fc"), [tf.shape(frames)[0], -1, 6]), [1, 0, 2]
    )
    text = v1.sparse_placeholder(tf.int32)
    train(tf.reduce_mean(v1.nn.ctc_loss(text, logits, lengths)))
    (decoded,), _ = v1.nn.ctc_beam_search_decoder(logits, lengths)
    tf.reduce_mean(tf.edit_distance(tf.cast(decoded, tf.int32), text))
    return [frames, lengths], [tf.sparse.to_dense(decoded)]


def text_classifier_with_names():
    words, labels = feed(None, 6, dtype=tf.int32, name="input_x"), feed(None, dtype=tf.int32, name="input_y")
    vectors = tf.reduce_max(tf.gather(variable("embedding", "w", [20, 4]), words), 1)
    scores = v1.nn.xw_plus_b(vectors, variable("fc", "w", [4, 2]), variable("fc", "b", [2]), name="scores")
    predictions = tf.argmax(scores, 1, tf.int32, name="predictions")
    train(cross_entropy(labels, scores))
    tf.reduce_mean(tf.cast(tf.equal(predictions, labels), tf.float32), name="accuracy")
    return [words], [predictions]


def language_model_with_fed_state():
    words, state = feed(None, None, dtype=tf.int32), [feed(None, 4), feed(None, 4)]
    outputs, last = lstm(tf.gather(variable("embedding", "w", [20, 3]), words), state)
    logits = dense(tf.reshape(outputs, [-1, 4]), 20, "fc")
    train(cross_entropy(tf.reshape(feed(None, None, dtype=tf.int32), [-1]), logits))
    return [words, *state], [tf.nn.softmax(logits), *last]


def unrolled_forecaster_with_fed_state():
    series, given = feed(None, 3, 2), [feed(None, 4), feed(None, 4)]
    state = given
    for step in tf.unstack(series, axis=1):
        state = lstm_step(step, *state)
    forecast = dense(state[1], 1, "fc")
    train(squared_error(forecast, feed(None, 1)))
    return [series, *given], [forecast, *state]


def translator_with_greedy_decoder():
    table, source, target = variable("embedding", "w", [20, 3]), *(feed(None, None, dtype=tf.int32) for _ in "st")
    _, state = lstm(tf.gather(table, source), scope="encoder")
    outputs, _ = lstm(tf.gather(table, target[:, :-1]), state, "decoder")
    train(cross_entropy(tf.reshape(target[:, 1:], [-1]), dense(tf.reshape(outputs, [-1, 4]), 20, "fc")))

    def step(time, words, word, cell, hidden):
        cell, hidden = lstm_step(tf.gather(table, word), cell, hidden, "decoder")
        word = tf.argmax(dense(hidden, 20, "fc"), 1, tf.int32)
        return time + 1, words.write(time, word), word, cell, hidden

    start = [0, tf.TensorArray(tf.int32, 9), tf.zeros_like(source[:, 0]), *state]
    return [source], [tf.transpose(v1.while_loop(lambda time, *_: time < 9, step, start)[1].stack())]


def recommender():
    users, items = feed(None, dtype=tf.int32), feed(None, dtype=tf.int32)
    products = tf.gather(variable("user", "w", [9, 4]), users) * tf.gather(variable("item", "w", [9, 4]), items)
    rating = tf.reduce_sum(products, 1) + variable("all", "b", [])
    train(tf.nn.l2_loss(rating - feed(None)))
    return [users, items], [rating]


PROJECTS = [
    tutorial_classifier,
    keras_classifier,
    slim_with_auxiliary_logits,
    estimator,
    retrained_last_layer,
    two_learning_rates,
    one_tower_for_each_gpu,
    age_and_gender,
    segmentation_with_dice_loss,
    detector_that_decodes_for_its_loss,
    detector_that_decodes_in_its_loss,
    detector_with_suppression,
    face_embeddings,
    triplets,
    super_resolution,
    speech_mask,
    speech_with_beam_search,
    text_classifier_with_names,
    language_model_with_fed_state,
    unrolled_forecaster_with_fed_state,
    translator_with_greedy_decoder,
    recommender,
]
