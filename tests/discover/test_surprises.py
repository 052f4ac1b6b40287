"""Nothing is published, or passed, by surprise."""

import gzip
import shutil
from pathlib import Path

import pytest

from reportgen import Settings, UsageError, build
from reportgen.discover.naming import Naming
from reportgen.discover.walk import discover, search
from tests.builders.tflite import one_op
from tests.support import contents, run


def sources(*paths):
    return [file.source for file in discover(paths, Settings()).files]


def test_hidden_files_and_environments_are_passed_over_unless_named(tmp_path):
    hidden = [".draft.tflite", "._net.tflite", "env/share/a.tflite", "conda/b.tflite", "lib/site-packages/c.tflite"]
    for name in ("net.tflite", *hidden):
        one_op().save(tmp_path / name)
    (tmp_path / "env/pyvenv.cfg").touch()
    (tmp_path / "conda/conda-meta").mkdir()
    assert sources(tmp_path) == ["net.tflite"]
    assert sources(tmp_path / ".draft.tflite") == [".draft.tflite"]
    assert sources(tmp_path / "env") == ["share/a.tflite"]


def test_paths_under_different_top_folders_go_by_their_own_names(tmp_path):
    naming = Naming([tmp_path, Path("/usr/share")])
    assert naming.source(Path("/usr/share/a/net.tflite")) == "share/a/net.tflite"
    assert naming.source(tmp_path / "net.tflite") == f"{tmp_path.name}/net.tflite"


def test_home_folder_is_never_spelled_out(tmp_path, monkeypatch):
    home = tmp_path / "people/alice"
    monkeypatch.setenv("HOME", str(home))
    given = [home / "models", home / "work/models", tmp_path / "data/work/models", tmp_path / "data/net.tflite"]
    for folder in given[:3]:
        one_op().save(folder / "net.tflite")
    one_op().save(given[3])
    (home / "models/net.md").write_text(f"![x]({home}/x.png) ![y](../../alice/y.png)")
    result = build(given, tmp_path / "site", jobs=1)
    assert [entry.source for entry in result.index.models] == [
        "2/work/models/net.tflite",
        "net.tflite",
        "work/models/net.tflite",
        "~/models/net.tflite",
    ]
    assert not [name for name, content in contents(tmp_path / "site").items() if content and b"alice" in content]
    assert sources(tmp_path / "people") == ["~/models/net.tflite", "~/work/models/net.tflite"]


def test_own_folder_on_another_drive_is_a_home_too(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home/alice"))
    for folder in ("c/Users/Alice", "d/users/ranking"):
        one_op().save(tmp_path / folder / "net.tflite")
    assert sources(tmp_path) == ["c/Users/~1/net.tflite", "d/users/ranking/net.tflite"]


def test_cards_are_named_and_can_be_excluded(tmp_path):
    models = tmp_path / "models"
    for name in ("a", "b"):
        one_op().save(models / f"{name}.tflite")
    (models / "a.md").write_text("About a")
    (models / "README.md").write_text("Private plans")
    assert "card: README.md\ncard: a.md\n" in run("build", models, "-o", tmp_path / "site").stderr
    assert build(models, tmp_path / "site", Settings(exclude=["readme.md"]), jobs=1).cards == ["a.md"]
    assert not any(b"Private plans" in (content or b"") for content in contents(tmp_path / "site").values())
    assert build(models / "b.tflite", tmp_path / "b.html", jobs=1).cards == []
    assert "Private plans" not in (tmp_path / "b.html").read_text()
    assert build(models / "a.tflite", tmp_path / "a.html", jobs=1).cards == ["a.md"]


def test_own_summary_is_no_card(tmp_path):
    one_op().save(tmp_path / "net.tflite")
    build(tmp_path, tmp_path / "README.md", jobs=1)
    assert build(tmp_path, tmp_path / "site", jobs=1).cards == []


@pytest.mark.parametrize("name", ["net.tflite", "net.LITE", "net.task", "net.pb", "saved_model.pb"])
@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"\xef\xbb\xbf\r\n<!DOCTYPE html><html>", "a web page"),
        (bytes(5000), "zeros"),
        (gzip.compress(one_op().bytes()), "gzip"),
        (b'<?xml version="1.0"?><Error>', "error message"),
        (b"", "empty"),
    ],
    ids=["html", "zeros", "gzip", "xml", "empty"],
)
def test_failed_download_fails_and_says_what_it_is(tmp_path, name, content, said):
    (tmp_path / name).write_bytes(content)
    [failure] = search([tmp_path], Settings()).failed
    assert said in failure.reason


def test_only_a_models_own_extension_promises_a_model(tmp_path):
    for name in ("net.tflite", "other.pb"):
        (tmp_path / name).write_bytes(b"\x89HDF\r\n")
    found = search([tmp_path], Settings())
    assert [(item.source, "HDF5" in item.reason) for item in found.failed] == [("net.tflite", True)]
    assert [item.source for item in found.skipped] == ["other.pb"]


def test_graph_with_a_node_called_calculator_is_a_graph(tmp_path):
    (tmp_path / "g.pbtxt").write_text('node { name: "y" op: "Identity" input: "calculator:1" }')
    assert sources(tmp_path) == ["g.pbtxt"]


def test_unity_meta_file_is_no_checkpoint(tmp_path):
    model = one_op().save(tmp_path / "net.tflite")
    (tmp_path / "net.tflite.meta").write_text("fileFormatVersion: 2")
    shutil.copyfile(tmp_path / "net.tflite.meta", tmp_path / "gone.meta")
    assert sources(model) == ["net.tflite"]
    with pytest.raises(UsageError, match="no such file"):
        sources(tmp_path / "gone")


def test_no_path_at_all():
    with pytest.raises(UsageError, match="No path was given"):
        build([])
