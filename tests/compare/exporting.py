"""Small SavedModels, and what the diff says of two."""

import tensorflow as tf

from reportgen import read_model
from reportgen.compare.models import compare_models

NUMBERS, WORDS = tf.TensorSpec([1, 3], name="x"), tf.TensorSpec([1], tf.string, "x")


def saved(folder, function, *specs, **tracked):
    module = tf.Module()
    for name, value in tracked.items():
        setattr(module, name, value)
    module.serve = tf.function(lambda *x: function(*x), input_signature=specs or [NUMBERS], autograph=False)
    tf.saved_model.save(module, str(folder), module.serve)
    return read_model(folder)


def converted(folder):
    path = folder.with_suffix(".tflite")
    path.write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(folder)).convert())
    return read_model(path)


def outcome(old, new):
    changes = compare_models(old, new)
    return changes.status, [change.code for change in changes.breaking]


def from_a_file(folder, words):
    folder.mkdir()
    (folder / "words.txt").write_text("\n".join(map(str, words)))
    index, kind = tf.lookup.TextFileIndex, tf.string if isinstance(words[0], str) else tf.int64
    initializer = tf.lookup.TextFileInitializer(
        str(folder / "words.txt"), kind, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
    )
    return tf.lookup.StaticHashTable(initializer, -1)
