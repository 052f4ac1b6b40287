"""What holds for any site, on a folder that is made here and has every kind of file."""

import json
import os
import re
import shutil
import zipfile
from xml.etree import ElementTree

import jsonschema_rs
import pytest
import tensorflow as tf

from tests.builders import graphs
from tests.builders.tflite import one_op
from tests.builders.unusual import UNUSUAL
from tests.links import broken_links
from tests.support import INT8, SAMPLES, contents, index_of, page_of, records_of, run

PRIVATE_PATH = "/home/someone/train.tfrecord"
DANGLING = 'node { name: "y" op: "Relu" input: "gone" attr { key: "T" value { type: DT_FLOAT } } }'
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1000\n"


def add_graphs(folder):
    graphs.detector(folder / "detector.pb")
    graphs.proposal_training(folder / "training.pbtxt")
    graphs.tagger_training(folder / "tagger.meta")
    network = graphs.Network()
    tf.saved_model.save(network, folder / "saved", network.serve)
    with graphs.new_graph() as graph:
        record = graphs.v1.placeholder_with_default(tf.io.read_file(PRIVATE_PATH), [], "record")
        graphs.dense(tf.reshape(tf.io.decode_raw(record, tf.float32), [1, 4]), "fc", 4, 2)
    graphs.save(graph, folder / "reader.pb")
    (folder / "dangling.pbtxt").write_text(DANGLING)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = shutil.copytree(SAMPLES, tmp_path_factory.mktemp("varied") / "models")
    for make in UNUSUAL:
        make().save(folder / f"{make.__name__}.tflite")
    one_op("edgetpu-custom-op", shapeSignature=[-1, 4]).save(folder / "compiled.tflite")
    with zipfile.ZipFile(folder / "bundle.task", "w") as bundle:
        bundle.write(INT8, "member.tflite")
    add_graphs(folder)
    (folder / "pointer.tflite").write_text(LFS_POINTER)
    (folder / "labels.pbtxt").write_text('item { id: 1 name: "cat" }')
    return folder


@pytest.fixture(scope="module")
def site(models):
    run("build", models, "-o", models.parent / "site", "--jobs", 1, code=1)
    return models.parent / "site"


def test_site_is_whole(site):
    index, records = index_of(site), records_of(site)
    assert [item["source"] for item in index["failed"]] == ["pointer.tflite"]
    assert "labels.pbtxt" in [item["source"] for item in index["skipped"]]
    assert len(records) == 20
    assert {record["format"] for record in records.values()} == {"tflite", "graphdef", "metagraph", "saved_model"}
    for source, record in records.items():
        assert record["sha256"] in page_of(site, source).read_text("utf-8")
        for graph in (graph for graph in record["graphs"] if graph["used"]):
            assert ElementTree.parse(site / graph["svg"]).getroot().tag.endswith("svg")


def test_no_broken_link_and_no_local_path(site, models):
    assert broken_links(site) == []
    paths = re.compile(re.escape(PRIVATE_PATH.encode()) + b"|" + re.escape(bytes(models.parent)))
    assert [name for name, content in contents(site).items() if content and paths.search(content)] == []


def test_json_fits_the_published_schemas(site):
    def validator(name):
        return jsonschema_rs.Draft202012Validator(json.loads((site / f"{name}.schema.json").read_bytes()))

    validator("index").validate(index_of(site))
    records = validator("record")
    for record in records_of(site).values():
        records.validate(record)
        assert not records.is_valid(record | {"format": "onnx"})


def test_every_byte_of_a_tflite_file_is_accounted_for(site):
    for source, record in records_of(site).items():
        if record["format"] == "tflite":
            assert sum(share["bytes"] for share in record["cost"]["file_bytes"]) == record["bytes"], source


def test_same_bytes_from_another_folder_and_more_workers(site, models, tmp_path):
    run("build", os.path.relpath(models, tmp_path), "-o", "site", "--jobs", 3, code=1, cwd=tmp_path)
    assert contents(tmp_path / "site") == contents(site)
