"""SavedModels and checkpoints, as TensorFlow and Keras write them."""

import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf

from reportgen import read_model
from reportgen.compare.models import compare_models

WEIGHTS = np.random.default_rng(0).normal(size=(2, 3, 3)).astype("float32")
NUMBERS, WORDS = tf.TensorSpec([1, 3], name="x"), tf.TensorSpec([1], tf.string, "x")


def saved(folder, function, spec=NUMBERS, **tracked):
    module = tf.Module()
    for name, value in tracked.items():
        setattr(module, name, value)
    module.serve = tf.function(lambda x: function(x), input_signature=[spec], autograph=False)
    tf.saved_model.save(module, str(folder), module.serve)
    return read_model(folder)


def outcome(old, new):
    changes = compare_models(old, new)
    return changes.status, [change.code for change in changes.breaking]


def test_keras_model_exported_twice_then_retrained(tmp_path):
    def exported(name, bias):
        keras.utils.set_random_seed(0)
        layers = [keras.layers.Dense(4, "relu"), keras.layers.BatchNormalization(), keras.layers.Dense(2)]
        model = keras.Sequential([keras.Input([3], name="x"), *layers])
        layers[0].bias.assign([bias] * 4)
        model.export(tmp_path / name, verbose=False)
        return read_model(tmp_path / name)

    first = exported("first", 0)
    assert outcome(first, exported("again", 0)) == ("same structure and weights", [])
    retrained = compare_models(first, exported("retrained", 1))
    assert (retrained.status, retrained.new_weights) == ("new weights", 1)


@pytest.mark.parametrize("retrained", [False, True])
def test_heads_that_trade_places(tmp_path, retrained):
    def heads(name, order, shift):
        weights = [tf.Variable(matrix + shift) for matrix in WEIGHTS]
        second = tf.tanh if retrained else tf.identity
        return saved(tmp_path / name, lambda x: (x @ weights[0], second(x @ weights[1]))[::order], weights=weights)

    old = heads("old", 1, 0)
    assert outcome(old, heads("new", -1, int(retrained))) == ("changed", ["outputs-swapped"])
    assert outcome(old, heads("kept", 1, 2)) == ("new weights", [])


def from_a_file(folder, words):
    folder.mkdir()
    (folder / "words.txt").write_text("\n".join(words))
    index = tf.lookup.TextFileIndex
    initializer = tf.lookup.TextFileInitializer(
        str(folder / "words.txt"), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
    )
    return tf.lookup.StaticHashTable(initializer, -1)


def from_constants(_, words):
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(words, range(len(words))), -1)


def from_the_checkpoint(_, words):
    table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, -1)
    table.insert(words, list(range(len(words))))
    return table


@pytest.mark.parametrize("make_table", [from_a_file, from_constants, from_the_checkpoint])
def test_vocabulary_wherever_it_is_kept(tmp_path, make_table):
    def looking_up(name, words):
        table = make_table(tmp_path / f"{name} words", list(words))
        return saved(tmp_path / name, table.lookup, WORDS, table=table)

    old = looking_up("old", "abcdefgh")
    assert outcome(old, looking_up("again", "abcdefgh")) == ("same structure and weights", [])
    assert outcome(old, looking_up("new", "bacdefgh")) == ("changed", ["vocabulary"])


def test_features_of_an_example(tmp_path):
    def parsing(name, **features):
        return saved(tmp_path / name, lambda x: sum(tf.io.parse_example(x, features).values()), WORDS)

    required, optional = tf.io.FixedLenFeature([], tf.float32), tf.io.FixedLenFeature([], tf.float32, 0.0)
    old = parsing("old", age=required, size=optional)
    assert outcome(old, parsing("renamed", age=required, height=optional))[1] == ["feature-removed"]
    assert outcome(old, parsing("stricter", age=required, size=required))[1] == ["feature-changed"]
    assert outcome(old, parsing("wider", age=required, size=optional, more=optional)) == ("changed", [])


def test_saved_model_beside_its_conversion_is_one_cause(tmp_path):
    weights = tf.Variable(WEIGHTS[0])
    old = saved(tmp_path / "saved", lambda x: x @ weights, weights=weights)
    (tmp_path / "net.tflite").write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(tmp_path / "saved")).convert())
    changes = compare_models(old, read_model(tmp_path / "net.tflite")).changes
    assert changes[0].code == "format"
    assert "weights" not in [change.code for change in changes]


def test_checkpoints(tmp_path):
    def checkpoint(name, weights):
        (tmp_path / name).mkdir()
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            variable = tf.compat.v1.get_variable(name, [3, 3])
            tf.matmul(tf.compat.v1.placeholder(tf.float32, [1, 3], "x"), variable, name="y")
            variable.load(weights, session)
            return tf.compat.v1.train.Saver(sharded=True).save(session, str(tmp_path / name / "model"))

    old = read_model(checkpoint("old", WEIGHTS[0]))
    assert outcome(old, read_model(checkpoint("renamed", WEIGHTS[0]))) == ("same structure and weights", [])
    assert outcome(old, read_model(checkpoint("new", WEIGHTS[1]))) == ("new weights", [])
    (tmp_path / "new/model.index").unlink()
    changes = compare_models(old, read_model(tmp_path / "new/model.meta"))
    assert ([change.code for change in changes.breaking], changes.not_compared) == (
        ["packed-file"],
        ["the values of its variables"],
    )


def test_tables_that_trade_their_files(tmp_path):
    def looking_up(name, order):
        tables = [from_a_file(tmp_path / f"{name} {words}", words) for words in ("ab", "ba")]
        first, second = tables[::order]
        return saved(tmp_path / name, lambda x: first.lookup(x) - second.lookup(x), WORDS, tables=tables)

    assert outcome(looking_up("old", 1), looking_up("new", -1))[0] == "changed"


def first_generation(folder, words="ab", tags=("serve",), more_tags=None):
    """As an Estimator exports: the graph holds the asset's path, and a collection says what replaces it."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.string, [1], "x")
        y = from_a_file(folder.with_suffix(".words"), words).lookup(x) + v1.get_variable(
            "bias", initializer=np.int64(1)
        )
        session.run(v1.global_variables_initializer())
        signatures = {"serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": y})}
        builder = v1.saved_model.Builder(str(folder))
        assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
        builder.add_meta_graph_and_variables(session, tags, signatures, assets, main_op=v1.tables_initializer())
        if more_tags:
            builder.add_meta_graph(more_tags)
        builder.save()
    return read_model(folder)


def test_export_of_the_first_generation(tmp_path):
    old = first_generation(tmp_path / "old")
    assert outcome(old, first_generation(tmp_path / "elsewhere")) == ("same structure and weights", [])
    assert outcome(old, first_generation(tmp_path / "reordered", "ba")) == ("changed", ["vocabulary"])
    assert outcome(old, first_generation(tmp_path / "tagged", tags=["train"])) == ("changed", ["target-lost"])
    changes = compare_models(old, first_generation(tmp_path / "two", more_tags=["eval"]))
    assert (changes.status, changes.not_compared) == ("unknown", ["its graphs tagged eval"])


def test_saved_model_that_loses_its_variables(tmp_path):
    weights = tf.Variable(WEIGHTS[0])
    old = saved(tmp_path, lambda x: x @ weights, weights=weights)
    next(tmp_path.glob("variables/*.data-*")).write_text("version https://git-lfs.github.com/spec/v1")
    assert outcome(old, read_model(tmp_path))[1] == ["target-lost"]
    shutil.rmtree(tmp_path / "variables")
    assert outcome(old, read_model(tmp_path))[1] == ["target-lost"]


@pytest.mark.parametrize(("is_used", "status"), [(False, "same structure and weights"), (True, "new weights")])
def test_seed_counts_only_if_a_result_depends_on_it(tmp_path, is_used, status):
    def seeded(name, start):
        seed = tf.Variable([start, 0])

        def call(x):
            noise = tf.random.stateless_uniform([1, 3], seed + 0)
            seed.assign(seed + 1)
            return x + noise if is_used else x * 2

        return saved(tmp_path / name, call, seed=seed)

    assert outcome(seeded("old", 1), seeded("new", 2)) == (status, [])


def test_retrained_constants_beside_labels_are_no_vocabulary(tmp_path):
    def labelling(name, bias):
        labels, bias = tf.constant(list("abc")), tf.constant(bias)
        return saved(tmp_path / name, lambda x: tf.gather(labels, tf.argmax(x + bias, 1)))

    assert outcome(labelling("old", WEIGHTS[0, 0]), labelling("new", WEIGHTS[0, 1])) == ("new weights", [])


def test_variables_of_another_network(tmp_path):
    def dense(name, matrix):
        weights = tf.Variable(matrix)
        return saved(tmp_path / name, lambda x: x @ weights, weights=weights)

    old = dense("old", WEIGHTS[0])
    dense("narrower", WEIGHTS[0, :, :2])
    shutil.copytree(tmp_path / "narrower/variables", tmp_path / "old/variables", dirs_exist_ok=True)
    assert outcome(old, read_model(tmp_path / "old"))[1] == ["target-lost"]
