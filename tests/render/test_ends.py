"""A graph's confidence, alternatives and needs reach every output, and names stay text."""

import html

import tensorflow as tf

from reportgen import read_model
from reportgen.core.record.index import Index
from reportgen.core.serial import read_stored
from reportgen.render import markdown, terminal
from tests.builders import graphs
from tests.builders.graphs import v1
from tests.support import page_of, run

FEATURE = "<b>age</b>"


def test_page_terminal_and_markdown_say_the_same(tmp_path):
    with graphs.new_graph() as graph, tf.device("/device:GPU:0"):
        features = {FEATURE: tf.io.FixedLenFeature([2], tf.float32), "town": tf.io.FixedLenFeature([1], tf.string, "")}
        parsed = tf.io.parse_example(v1.placeholder(tf.string, [32], "examples"), features)
        table = v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [2.0]), 0.0)
        tf.nn.softmax((parsed[FEATURE] + table.lookup(parsed["town"])) @ tf.ones([2, 3]))
        v1.tables_initializer()
    path = graphs.save(graph, tmp_path / "net.pb")
    run("build", path, "-o", tmp_path / "site")
    page = page_of(tmp_path / "site", "net.pb").read_text()
    notes = markdown.summary(read_stored((tmp_path / "site/index.json").read_bytes(), Index, "index"))
    assert FEATURE not in page + notes
    for text in (html.unescape(page), html.unescape(notes), "\n".join(terminal.show_lines(read_model(path), False))):
        for fact in ("Confidence is high", "Nothing reads it", "--alternative 1", "The logits", "Run init_all_tables"):
            assert fact in text
        for fact in ("pinned to /device:GPU:0", "declared as 32", "tf.Example messages with 2 features", FEATURE):
            assert fact in text
