"""Which files count as models, and what they are called."""

import os
import zipfile

import pytest

from reportgen import Settings, UsageError, build
from reportgen.discover.walk import discover
from reportgen.site.addresses import model_folder
from tests.builders.tflite import one_op
from tests.support import FROZEN, INT8, index_of, run


def place(folder, *names):
    for name in names:
        one_op().save(folder / name)
    return folder


def sources(*paths, settings=None):
    return [file.source for file in discover(paths, settings or Settings()).files]


def test_extensions_in_any_case_and_hidden_folders(tmp_path):
    place(tmp_path, "a.TFLite", "deep/b.LITE", "c.tfl", "d.dat", ".cache/e.tflite", "f.pb")
    assert sources(tmp_path) == ["a.TFLite", "c.tfl", "deep/b.LITE", "f.pb"]
    assert sources(tmp_path / "d.dat") == ["d.dat"]


def test_several_paths_go_by_their_common_parent_and_once_each(tmp_path):
    place(tmp_path, "a/x.tflite", "b/c/y.tflite")
    assert sources(tmp_path / "a", tmp_path / "b/c/y.tflite", tmp_path / "a/x.tflite") == ["a/x.tflite", "b/c/y.tflite"]


def test_links_are_followed_without_looping(tmp_path):
    models = place(tmp_path / "models", "v3/x.tflite")
    (models / "latest").symlink_to("v3")
    (models / "v3/loop").symlink_to(models)
    (models / "shared").symlink_to(place(tmp_path / "elsewhere", "y.tflite"))
    (models / "broken.tflite").symlink_to("gone")
    (models / "self.tflite").symlink_to("self.tflite")
    os.mkfifo(models / "pipe.pb")
    found = discover([models], Settings())
    assert [file.source for file in found.files] == ["shared/y.tflite", "v3/x.tflite"]
    assert [omission.source for omission in found.failed] == ["broken.tflite", "self.tflite"]
    assert [omission.source for omission in found.skipped] == ["pipe.pb"]


def test_output_folder_is_passed_over(tmp_path):
    place(tmp_path, "x.tflite", "site/downloads/x.tflite")
    assert [entry.source for entry in build(tmp_path, tmp_path / "site").index.models] == ["x.tflite"]


def test_include_and_exclude(tmp_path):
    place(tmp_path, "a.tflite", "drafts/b.tflite", "vision/c.lite", "vision/drafts/d.lite")
    assert sources(tmp_path, settings=Settings(exclude=["drafts/"])) == ["a.tflite", "vision/c.lite"]
    assert sources(tmp_path, settings=Settings(include=["**/*.LITE"], exclude=["vision\\drafts"])) == ["vision/c.lite"]


def test_similar_names_get_separate_and_stable_pages(tmp_path):
    names = [
        "net.tflite",
        "Net.tflite",
        "net.lite",
        "a/net.tflite",
        "a-net.tflite",
        "模型.tflite",
        "模特.tflite",
        "_x.tflite",
    ]
    pages = {
        entry.source: entry.page for entry in build(place(tmp_path / "all", *names), tmp_path / "site").index.models
    }
    assert len({page.lower() for page in pages.values()}) == len(names)
    assert build(place(tmp_path / "one", "net.lite"), tmp_path / "site").index.models[0].page == pages["net.lite"]
    assert model_folder("vision/ssd.tflite") == "reports/vision-ssd-tflite-d3f8f5a8ac"


def test_other_files_are_skipped_and_damaged_models_fail(tmp_path):
    models = place(tmp_path / "models", "good.tflite")
    files = {
        "labels.pbtxt": b"\xef\xbb\xbfitem {\r\n id: 1 }",
        "pipeline.pbtxt": b'node { name: "a" calculator: "Flow" }',
        "net.onnx": b"\x08\x07",
        "net.h5": b"\x89HDF\r\n",
        "net.keras": b"PK\x03\x04",
        "empty.pbtxt": b"",
        "unity.meta": b"fileFormatVersion: 2\n",
        "cut.tflite": INT8.read_bytes()[:9000],
        "cut.pb": FROZEN.read_bytes()[:9000],
        "cut.task": b"\0\0PK\x03\x04 and no more",
        "pointer.tflite": b"version https://git-lfs.github.com/spec/v1\r\noid sha256:00\r\n",
    }
    for name, content in files.items():
        (models / name).write_bytes(content)
    with zipfile.ZipFile(models / "notes.task", "w") as archive:
        archive.writestr("a.txt", "a")
    result = run("build", models, "-o", tmp_path / "site", code=1)
    index = index_of(tmp_path / "site")
    failed, skipped = ({item["source"]: item["reason"] for item in index[key]} for key in ("failed", "skipped"))
    assert [entry["source"] for entry in index["models"]] == ["good.tflite"]
    assert sorted(failed) == ["cut.pb", "cut.task", "cut.tflite", "notes.task", "pointer.tflite"]
    assert len(skipped) == 7
    assert ("label map" in skipped["labels.pbtxt"], "MediaPipe" in skipped["pipeline.pbtxt"]) == (True, True)
    assert "git lfs pull" in failed["pointer.tflite"]
    assert "pointer.tflite" in (tmp_path / "site/index.html").read_text()
    assert "failed: cut.pb: The file is cut short" in result.stderr


def test_nothing_to_do_is_exit_2_and_writes_nothing(tmp_path):
    (tmp_path / "net.onnx").write_bytes(b"\x08\x07")
    assert "ONNX" in run("build", tmp_path, "-o", tmp_path / "site", code=2).stderr
    assert "no such file" in run("build", tmp_path / "gone", "-o", tmp_path / "site", code=2).stderr
    with pytest.raises(UsageError, match="input folder"):
        build(place(tmp_path, "x.tflite"), tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["net.onnx", "x.tflite"]
