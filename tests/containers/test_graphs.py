"""TensorFlow's formats in archives give the records that they give unpacked, and their code runs."""

import shlex

import pytest
import tensorflow as tf
from msgspec.structs import replace

from reportgen import ModelSettings, Settings, build, read_model
from reportgen.discover.walk import search
from tests.builders.graphs import Network
from tests.containers.making import PACKERS, files_in, gzipped, run_pasted, tarred, write, zipped
from tests.support import FROZEN

v1 = tf.compat.v1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    network = Network()
    tf.saved_model.save(network, folder / "saved", network.serve)
    write(folder / "saved/assets/words.txt", b"a\nb\n")
    with tf.Graph().as_default(), v1.Session() as session:
        tf.matmul(v1.placeholder(tf.float32, [1, 2], "x"), v1.Variable([[1.0], [2.0]]), name="y")
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, str(folder / "train/model.ckpt-7"), write_state=False)
    write(folder / "frozen.pb", FROZEN.read_bytes())
    return folder


def without_place(report):
    return replace(report, source="", snippets={}, conversion=None, container=None)


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tar.gz"])
def test_same_records_as_unpacked(tmp_path, folder, name):
    path = write(tmp_path / name, PACKERS[name](files_in(folder)))
    for given, source in {
        "frozen.pb": "frozen.pb",
        "saved": "saved",
        "saved/saved_model.pb": "saved",
        "train/model.ckpt-7": "train/model.ckpt-7.meta",
        "train/model.ckpt-7.index": "train/model.ckpt-7.meta",
    }.items():
        report = read_model(path / given)
        assert report.source == f"{name}/{source}"
        assert without_place(report) == without_place(read_model(folder / given))


def test_saved_model_at_the_top_with_settings_by_either_name(tmp_path, folder):
    path = write(tmp_path / "hub.tgz", gzipped(tarred(files_in(folder / "saved"))))
    for key in ("hub.tgz", "hub.tgz/saved_model.pb"):
        stated = ModelSettings(inputs={"serving_default_image": [3, 8, 8, 2]})
        report = read_model(path, Settings(models={key: stated}))
        assert (report.source, report.sha256) == ("hub.tgz/saved_model.pb", read_model(folder / "saved").sha256)
        assert report.macs == 3 * read_model(path).macs


def test_pasted_code_opens_each(tmp_path, folder):
    path = write(tmp_path / "zoo.zip", zipped({"inner.tgz": gzipped(tarred(files_in(folder)))}))
    reports = [read_model(path / "inner.tgz" / name) for name in ("frozen.pb", "saved", "train/model.ckpt-7")]
    run_pasted([code for report in reports for code in (*report.snippets.values(), report.conversion.python)], tmp_path)
    made = ["frozen.tflite", "model.ckpt-7.tflite", "model.ckpt-7_frozen.pb", "saved_model.tflite", "zoo.zip"]
    assert sorted(file.name for file in tmp_path.iterdir()) == made
    for report in reports:
        assert report.conversion.command is None
        assert shlex.split(report.conversion.convert_command) == ["reportgen", "convert", report.source]


def test_checkpoints_are_copies_only_with_the_same_variables(tmp_path, folder):
    files = files_in(folder / "train")
    other = files | {"model.ckpt-7.data-00000-of-00001": bytes(8)}
    for name, content in files.items():
        write(tmp_path / "in/plain" / name, content)
    write(tmp_path / "in/same.zip", zipped(files))
    write(tmp_path / "in/other.tar", tarred(other))
    assert all(file.is_heavy for file in search([tmp_path / "in"], Settings()).files)
    entries = build(tmp_path / "in", tmp_path / "a.md", jobs=1).index.models
    assert len({entry.sha256 for entry in entries}) == 1
    assert [entry.original for entry in entries] == [None, "plain/model.ckpt-7.meta", "plain/model.ckpt-7.meta"]
