"""SavedModels and checkpoints, as TensorFlow and Keras write them."""

import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf

from reportgen import read_model
from reportgen.compare.models import compare_models
from tests.compare.exporting import WORDS, converted, from_a_file, outcome, saved

WEIGHTS = np.random.default_rng(0).normal(size=(2, 3, 3)).astype("float32")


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


@pytest.mark.parametrize("as_tflite", [False, True])
def test_retrained_heads_with_the_same_layers(tmp_path, as_tflite):
    def exported(folder, seed, order, names):
        keras.utils.set_random_seed(seed)
        x = keras.Input([3], name="x")
        shared = keras.layers.Dense(4, "relu")(x)
        hidden = [keras.layers.Dense(4, "relu", bias_initializer="normal", name=name)(shared) for name in names]
        heads = [keras.layers.Dense(2, bias_initializer="normal")(one) for one in hidden]
        keras.Model(x, heads[::order]).export(tmp_path / folder, verbose=False)
        return converted(tmp_path / folder) if as_tflite else read_model(tmp_path / folder)

    def codes(old, new):
        return {change.code for change in compare_models(old, new).changes if change.code.startswith("outputs")}

    old = exported("old", 0, 1, ["age", "mood"])
    assert codes(old, exported("swapped", 1, -1, ["age", "mood"])) == {"outputs-swapped"}
    assert codes(old, exported("kept", 1, 1, ["age", "mood"])) == set()
    assert codes(old, exported("nameless", 1, -1, [None, None])) == {"outputs-alike"}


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


def test_variables_of_another_network(tmp_path):
    def dense(name, matrix):
        weights = tf.Variable(matrix)
        return saved(tmp_path / name, lambda x: x @ weights, weights=weights)

    old = dense("old", WEIGHTS[0])
    dense("narrower", WEIGHTS[0, :, :2])
    shutil.copytree(tmp_path / "narrower/variables", tmp_path / "old/variables", dirs_exist_ok=True)
    assert outcome(old, read_model(tmp_path / "old"))[1] == ["target-lost"]
