"""Vocabularies and labels inside a model."""

import numpy as np
import pytest
import tensorflow as tf

from tests.compare.exporting import NUMBERS, WORDS, converted, from_a_file, outcome, saved

SAME, BROKEN, RETRAINED = ("same structure and weights", []), ("changed", ["vocabulary"]), ("new weights", [])
IDS = tf.TensorSpec([1], tf.int64, "x")
LETTERS, NUMERALS = [f"word {at}" for at in range(40)], list(range(100, 140))


def keys_of(words):
    return tf.constant(words, tf.string if isinstance(words[0], str) else tf.int64)


def from_constants(_, words):
    ids = np.arange(len(words))
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys_of(words), ids), -1)


def from_the_checkpoint(_, words):
    table = tf.lookup.experimental.MutableHashTable(keys_of(words).dtype, tf.int64, -1)
    table.insert(keys_of(words), np.arange(len(words)))
    return table


def reordered(words):
    return [words[1], words[0], *words[2:]]


TABLES = [from_a_file, from_constants, from_the_checkpoint]


@pytest.mark.parametrize(("words", "spec"), [(LETTERS, WORDS), (NUMERALS, IDS), (NUMERALS[:3], IDS)])
@pytest.mark.parametrize("make_table", TABLES)
def test_vocabulary_wherever_it_is_kept(tmp_path, make_table, words, spec):
    def embedding(name, words, weight=1.0):
        table, rows = make_table(tmp_path / f"{name} words", words), tf.Variable(np.eye(40) * weight)
        return saved(tmp_path / name, lambda x: tf.gather(rows, table.lookup(x)), spec, table=table, rows=rows)

    old = embedding("old", words)
    assert outcome(old, embedding("again", words)) == SAME
    assert outcome(old, embedding("retrained", words, 2.0)) == RETRAINED
    assert outcome(old, embedding("new", reordered(words))) == BROKEN


@pytest.mark.parametrize("make_table", TABLES)
@pytest.mark.parametrize(
    "use",
    [
        lambda first, second, a, b: first.lookup(a) - second.lookup(a) + tf.cast(tf.strings.length(b), tf.int64),
        lambda first, second, a, b: tf.cond(a[0] == b[0], lambda: first.lookup(a), lambda: second.lookup(a)),
    ],
    ids=["one input", "in branches"],
)
def test_tables_that_trade_places(tmp_path, make_table, use):
    def looking_up(name, order):
        vocabularies = [LETTERS, reordered(LETTERS)]
        tables = [make_table(tmp_path / f"{name} {at}", words) for at, words in enumerate(vocabularies)]
        specs = (tf.TensorSpec([1], tf.string, name) for name in "ab")
        return saved(tmp_path / name, lambda a, b: use(*tables[::order], a, b), *specs, tables=tables)

    old = looking_up("old", 1)
    assert outcome(old, looking_up("again", 1)) == SAME
    assert outcome(old, looking_up("new", -1)) == BROKEN


def test_inputs_that_trade_tables_in_another_network(tmp_path):
    def looking_up(name, order, after):
        tables = [from_constants(None, words) for words in [LETTERS, reordered(LETTERS)][::order]]
        specs = (tf.TensorSpec([1], tf.string, name) for name in "ab")
        return saved(tmp_path / name, lambda a, b: after(tables[0][a], tables[1][b]), *specs, tables=tables)

    old = looking_up("old", 1, lambda a, b: a - b)
    assert outcome(old, looking_up("rewired", 1, lambda a, b: -b + a)) == ("changed", [])
    assert outcome(old, looking_up("traded", -1, lambda a, b: -b + a)) == BROKEN


@pytest.mark.parametrize("words", [LETTERS, NUMERALS])
def test_table_in_tflite(tmp_path, words):
    def looking_up(name, words):
        table = from_constants(None, words)
        if isinstance(words[0], int):  # TFLite's tables are between strings and integers
            table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys_of(words), LETTERS), "?")
        saved(tmp_path / name, table.lookup, IDS if isinstance(words[0], int) else WORDS, table=table)
        return converted(tmp_path / name)

    old = looking_up("old", words)
    assert "HASHTABLE_FIND" in old.op_counts
    assert outcome(old, looking_up("again", words))[1] == []
    assert outcome(old, looking_up("new", reordered(words))) == BROKEN


@pytest.mark.parametrize("labels", [list("abc"), [7, 8, 11]])
@pytest.mark.parametrize("hold", [tf.constant, tf.Variable])
def test_labels_that_an_output_is_taken_from(tmp_path, labels, hold):
    def labelling(name, labels, bias):
        labels, bias = hold(labels), tf.constant([bias, 0.5, 1.5])
        return saved(tmp_path / name, lambda x: tf.gather(labels, tf.argmax(x + bias, 1)), labels=labels)

    old = labelling("old", labels, 1.0)
    assert outcome(old, labelling("retrained", labels, 2.0)) == RETRAINED
    assert outcome(old, labelling("new", reordered(labels), 1.0)) == BROKEN


def test_ids_that_only_steer_a_computation_are_no_labels(tmp_path):
    def routing(name, routes):
        def call(x):
            picked = tf.gather(x, tf.gather(routes, tf.argmax(x, 1)), axis=1)
            return picked, tf.argmax(picked, 1)

        return saved(tmp_path / name, call, NUMBERS)

    assert outcome(routing("old", [0, 1, 2]), routing("new", [2, 1, 0])) == ("changed", [])


def test_learned_values_in_a_table_are_weights(tmp_path):
    def weighing(name, weights):
        tables = [tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0) for _ in weights]
        for table, weight in zip(tables, weights, strict=True):
            table.insert(["a", "b"], [weight, 0.0])
        return saved(tmp_path / name, lambda x: tables[0][x] - tables[1][x], WORDS, tables=tables)

    old = weighing("old", [1.0, 2.0])
    assert outcome(old, weighing("again", [1.0, 2.0])) == SAME
    assert outcome(old, weighing("traded", [2.0, 1.0])) == RETRAINED
