"""The gate fails closed."""

import shutil

import pytest

from reportgen import Settings, UsageError, build, diff
from tests.builders.tflite import convolutions, one_op
from tests.support import contents, run

POINTER = "version https://git-lfs.github.com/spec/v1\n"
SAVED_GRAPH = 'meta_graphs { graph_def { node { name: "x" op: "NoOp" } } }'


@pytest.fixture
def models(tmp_path):
    one_op().save(tmp_path / "models/net.tflite")
    convolutions(1).save(tmp_path / "models/other.tflite")
    return tmp_path / "models"


def gate(models, output, is_enforced=True):
    """The sources that break callers or cannot be read."""
    index = build(models, output, baseline=output, hold_on_breaking=is_enforced, jobs=1).index
    return [item.source for item in (*(change for change in index.diffs if change.breaking), *index.failed)]


def test_command_from_its_first_run_to_accepting_a_break(models, tmp_path):
    arguments = "build", models, "-o", tmp_path / "site", "--baseline", tmp_path / "site", "-j", 1
    run(*arguments, "--fail-on-breaking")
    one_op(shape=[1, 5]).save(models / "net.tflite")
    run(*arguments, "--fail-on-breaking", code=1)
    run(*arguments, "--strict", code=1)
    run(*arguments, "--fail-on-breaking", code=1)
    run(*arguments)
    run(*arguments, "--fail-on-breaking")
    assert not any("baseline" in name for name in contents(tmp_path / "site"))


@pytest.mark.parametrize("output", ["site", "report.html", "report.zip"])
def test_retry_fails_until_the_break_is_undone(models, tmp_path, output):
    assert gate(models, tmp_path / output) == []
    (models / "other.tflite").rename(tmp_path / "aside")
    one_op("TANH").save(models / "trial.tflite")
    assert [gate(models, tmp_path / output) for _ in range(2)] == [["other.tflite"]] * 2
    (tmp_path / "aside").rename(models / "other.tflite")
    (models / "trial.tflite").unlink()  # it was never released
    assert gate(models, tmp_path / output) == []


@pytest.mark.parametrize("is_enforced", [True, False])
def test_model_that_fails_keeps_its_baseline(models, tmp_path, is_enforced):
    gate(models, tmp_path / "site")
    (models / "net.tflite").write_text(POINTER)
    (models / "fresh.tflite").write_text(POINTER)
    assert [gate(models, tmp_path / "site", is_enforced) for _ in range(2)] == [["fresh.tflite", "net.tflite"]] * 2
    for name in ("net", "fresh"):
        one_op(shape=[1, 5]).save(models / f"{name}.tflite")
    changes = {change.source: change for change in diff(tmp_path / "site", models, jobs=1).models}
    assert (changes["net.tflite"].breaking[0].code, changes["fresh.tflite"].status) == ("input-shape", "added")


@pytest.mark.parametrize("stored", [True, False])
def test_unreadable_baseline_is_never_added(models, tmp_path, stored):
    old = shutil.copytree(models, tmp_path / "old")
    (old / "net.tflite").write_text(POINTER)
    baseline = build(old, tmp_path / "old.zip", jobs=1).open_this if stored else old
    [change] = (one for one in build(models, tmp_path / "r.md", baseline=baseline, jobs=1).index.diffs if one.breaking)
    assert (change.status, change.breaking[0].code) == ("unknown", "baseline-unreadable")
    assert "LFS" in change.breaking[0].message
    assert diff(baseline, models, jobs=1).breaking


def test_only_a_site_that_is_its_own_baseline_may_be_missing(models, tmp_path):
    with pytest.raises(UsageError, match="no such file"):
        build(models, tmp_path / "site", baseline=tmp_path / "elsewhere")
    gate(models, tmp_path / "site")
    (tmp_path / "site/index.json").write_text("<<<<<<<")
    with pytest.raises(UsageError, match="build once without --baseline"):
        gate(models, tmp_path / "site")


def test_models_win_over_a_site_built_among_them(tmp_path):
    for side in ("old", "new"):
        one_op().save(tmp_path / side / "models/net.tflite")
        build(tmp_path / side / "models", tmp_path / side, jobs=1)
    assert not diff(tmp_path / "old", tmp_path / "new", jobs=1).breaking
    one_op(shape=[1, 5]).save(tmp_path / "new/models/net.tflite")
    [change] = diff(tmp_path / "old", tmp_path / "new", jobs=1).models
    assert change.breaking[0].code == "input-shape"


def test_filters_take_a_stored_saved_model_by_its_file(tmp_path):
    (tmp_path / "models/saved").mkdir(parents=True)
    (tmp_path / "models/saved/saved_model.pbtxt").write_text(SAVED_GRAPH)
    one_op().save(tmp_path / "models/net.tflite")
    build(tmp_path / "models", tmp_path / "site", jobs=1)
    shutil.rmtree(tmp_path / "models/saved")

    def removed(**settings):
        models = diff(tmp_path / "site", tmp_path / "models", Settings(**settings), jobs=1).models
        return [change.source for change in models if change.status == "removed"]

    assert removed(include=["*.pbtxt", "*.tflite"]) == ["saved"]
    assert removed(include=["*.tflite"]) == removed(exclude=["*.pbtxt"]) == []


@pytest.mark.parametrize(("moved", "gone"), [(["b/x", "b/y"], 0), (["b/p", "b/q"], 0), (["b/y"], 1), (["a/x"], 1)])
def test_identical_files_that_move_together(tmp_path, moved, gone):
    for side, names in (("old", ["a/x", "a/y"]), ("new", moved)):
        for name in names:
            one_op().save(tmp_path / side / f"{name}.tflite")
    statuses = [change.status for change in diff(tmp_path / "old", tmp_path / "new", jobs=1).models]
    assert sorted(statuses) == ["identical"] * len(moved) + ["removed"] * gone


@pytest.mark.parametrize("folder", ["models/saved", "models"])
def test_saved_model_whose_graph_is_a_pointer(tmp_path, folder):
    models, path = tmp_path / "models", tmp_path / folder / "saved_model.pbtxt"
    path.parent.mkdir(parents=True)
    path.write_text(SAVED_GRAPH)
    gate(models, tmp_path / "site")
    path.write_text(POINTER)
    assert len(gate(models, tmp_path / "site", is_enforced=False)) == 1  # it failed, and was not also removed
    old = shutil.copytree(models, tmp_path / "old")
    path.write_text(SAVED_GRAPH)
    assert [change.status for change in diff(tmp_path / "site", models, jobs=1).models] == ["identical"]
    assert diff(old, models, jobs=1).models[0].breaking[0].code == "baseline-unreadable"
