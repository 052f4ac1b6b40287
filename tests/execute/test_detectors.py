"""Small detectors with each usual kind of post-processing, quantized by TensorFlow."""

from functools import partial

import numpy as np
import pytest
import tensorflow as tf

from tests.execute.checking import check, saved

RANDOM = np.random.default_rng(1)
FILTERS = [RANDOM.normal(size=shape).astype("f") * 0.3 for shape in ((3, 3, 3, 8), (1, 1, 8, 4), (1, 1, 8, 1))]
PICTURES = RANDOM.random((12, 16, 16, 3)).astype("f") * 2 - 1


def suppressed(boxes, scores):
    return tf.gather(boxes, tf.image.non_max_suppression(boxes, scores, 5, 0.5))


def above(boxes, scores, least):
    kept = tf.where(scores > least)[:, 0]
    return tf.gather(boxes, kept), tf.gather(scores, kept)


def peaks(boxes, scores, is_same=tf.equal):
    heat = tf.reshape(scores, [1, 8, 8, 1])
    is_peak = is_same(heat, tf.nn.max_pool2d(heat, 3, 1, "SAME"))
    return tf.gather(boxes, tf.math.top_k(tf.reshape(heat * tf.cast(is_peak, tf.float32), [-1]), 4).indices)


def in_a_loop(boxes, scores):
    def step(count, total):
        return count + 1, total + tf.gather(boxes, tf.math.top_k(scores, 9).indices)

    return tf.while_loop(lambda count, _: count < 2, step, (0, tf.zeros([9, 4])))[1]


ENDINGS = {
    "threshold": lambda boxes, scores: above(boxes, scores, 0.5)[0],
    "threshold, then suppression": lambda boxes, scores: suppressed(*above(boxes, scores, 0.5)),
    "mask": lambda boxes, scores: tf.where(scores[:, None] > 0.5, boxes, 0.0),
    "peaks": peaks,
    "unsorted top-k": lambda boxes, scores: tf.gather(boxes, tf.math.top_k(scores, 9, sorted=False).indices),
    "loop": in_a_loop,
}


def exported(folder, ending, filters):
    @tf.function(input_signature=[tf.TensorSpec([1, 16, 16, 3], name="image")], autograph=False)
    def detect(image):
        features = tf.nn.relu(tf.nn.conv2d(image, filters[0], 2, "SAME"))
        boxes, logits = (tf.nn.conv2d(features, one, 1, "SAME") for one in filters[1:])
        return {"found": ending(tf.reshape(boxes, [-1, 4]), tf.sigmoid(tf.reshape(logits, [-1])))}

    tf.saved_model.save(tf.Module(), str(folder), detect.get_concrete_function())
    return folder


def quantized(folder, ending):
    converter = tf.lite.TFLiteConverter.from_saved_model(str(folder))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if ending is in_a_loop:  # TensorFlow's calibrator crashes on it
        converter.target_spec.supported_types = [tf.float16]
    else:
        converter.representative_dataset = lambda: ([picture[None]] for picture in PICTURES)
    folder.with_suffix(".tflite").write_bytes(converter.convert())
    return folder.with_suffix(".tflite")


@pytest.mark.parametrize("ending", ENDINGS.values(), ids=ENDINGS)
def test_a_sound_one_agrees_and_wrong_weights_are_blamed(tmp_path, ending):
    reference, data = exported(tmp_path / "sound", ending, FILTERS), saved(tmp_path / "x.npy", PICTURES)
    sound = check(reference, quantized(reference, ending), data=data)
    assert sound.agrees, sound.outputs
    shuffled = exported(tmp_path / "shuffled", ending, [*FILTERS[:2], FILTERS[2][:, :, ::-1]])
    wrong = check(reference, quantized(shuffled, ending), data=data)
    assert (wrong.agrees, wrong.is_in_doubt, wrong.suspects[0].op) == (False, False, "CONV_2D")


def test_a_threshold_that_the_kernel_rounds_to_zero_is_not_hidden(tmp_path):
    ending = partial(peaks, is_same=lambda one, other: tf.abs(one - other) < 1e-6)
    reference = exported(tmp_path / "peaks", ending, FILTERS)
    result = check(reference, quantized(reference, ending), data=saved(tmp_path / "x.npy", PICTURES))
    assert not result.agrees and "a threshold this small is 0" in result.suspects[0].reason
