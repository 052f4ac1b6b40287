"""Members and copies in a site, a diff and the commands."""

import json
import os
import random

from msgspec import json as strict
from msgspec.structs import replace

from reportgen import Settings, build, diff, read_model
from reportgen.core.record.budgets import Budget
from reportgen.core.record.report import Report
from reportgen.run import copies
from tests.builders.tflite import convolutions
from tests.containers.making import as_xxd, bundled, gzipped, run_pasted, tarred, write, zipped
from tests.support import FROZEN, contents, run

A, B = convolutions(1).bytes(), convolutions(1, seed=1).bytes()


def test_copies_are_read_once_and_each_has_its_own_record(tmp_path, monkeypatch):
    models, graph = tmp_path / "models", FROZEN.read_bytes()
    files = {
        "a.tflite": A,
        "old/a (1).lite": A,
        "old/labels.txt": b"cat",
        "model.cc": as_xxd(A),
        "app.apk": zipped({"assets/x.task": bundled({"m": A, "data": b"."}), "net.pb": graph}),
        "b.tflite": B,
        "frozen.pb": graph,
        "my graph.pb": graph,
    }
    for name, content in files.items():
        write(models / name, content)
    read, read_records = [], copies.read_records
    monkeypatch.setattr(copies, "read_records", lambda *given: read.append(given[1].sha256()) or read_records(*given))
    index = build(models, tmp_path / "site").index
    assert (len(index.models), len(read), len(set(read))) == (8, 3, 3)
    records = {
        entry.source: strict.decode((tmp_path / "site" / entry.data).read_bytes(), type=Report)
        for entry in index.models
    }
    assert records["model.cc/g_model"].copies.sources == ["a.tflite", "app.apk/assets/x.task/m", "old/a (1).lite"]
    assert records["b.tflite"].copies is None
    for source, record in records.items():
        alone = read_model(models / source)
        drawn = {"graphs": [], "architecture": None, "source": "", "copies": None}
        assert strict.encode(replace(record, **drawn)) == strict.encode(replace(alone, **drawn))
    run_pasted(
        [records[source].snippets["python"] for source in ("model.cc/g_model", "app.apk/assets/x.task/m")], models
    )


def test_copies_keep_their_own_budgets_and_failures(tmp_path):
    for name, content in {
        "a.tflite": A,
        "b.tflite": A,
        "it's.tflite": A,
        "c.tflite": A[:200],
        "d.tflite": A[:200],
    }.items():
        write(tmp_path / "models" / name, content)
    result = build(tmp_path / "models", tmp_path / "a.md", Settings(budgets={"b.tflite": Budget(file_size=10)}), jobs=1)
    assert (result.over_budget, len(result.index.models)) == (["b.tflite"], 3)
    assert [failure.source for failure in result.index.failed] == ["c.tflite", "d.tflite"]


def test_rebuild_unpacks_nothing_and_misses_nothing(tmp_path, monkeypatch):
    models, site = tmp_path / "models", tmp_path / "site"
    filler = {"words.txt": random.Random(0).randbytes(3000) * 1000}
    write(models / "private-plans.tgz", gzipped(tarred(filler)))
    write(models / "zoo.tgz", gzipped(tarred({"a.tflite": A, "b.tflite": B, **filler})))
    build(models, site, jobs=1)
    assert not any(b"private-plans" in (content or b"") for content in contents(site).values())
    with monkeypatch.context() as patched:
        patched.delattr("reportgen.discover.unpacking.unpack")
        assert build(models, site, jobs=1).reused == 2
    write(models / "zoo.md", b"About the zoo")
    assert build(models, site, jobs=1).reused == 0
    write(models / "zoo.tgz", gzipped(tarred({"a.tflite": A, "b.tflite": A, **filler})))
    build(models, site, jobs=1)
    build(models, tmp_path / "clean", jobs=1)
    assert contents(site) == contents(tmp_path / "clean")


def test_members_download_as_their_container(tmp_path):
    write(tmp_path / "in/x/a.zip", zipped({"a.tflite": A, "b.tflite": B}))
    index = build(tmp_path / "in", tmp_path / "a.md", Settings(download_url="https://example.com/{name}"), jobs=1).index
    assert [entry.download for entry in index.models] == ["https://example.com/a.zip"] * 2


def test_diff_takes_members_and_containers(tmp_path):
    plain, array = write(tmp_path / "a.tflite", A), write(tmp_path / "model.cc", as_xxd(B))
    app = write(tmp_path / "app.zip", zipped({"index.json": b"{}", "a.tflite": A, "b.tflite": B}))
    retrained = write(tmp_path / "v2.tar", tarred({"a.tflite": convolutions(1, seed=2).bytes(), "b.tflite": B}))
    for old, new, statuses in [
        (plain, array, ["new weights"]),
        (array, app / "b.tflite", ["identical"]),
        (app / "a.tflite", app / "b.tflite", ["new weights"]),
        (app, retrained, ["new weights", "identical"]),
    ]:
        assert [model.status for model in diff(old, new, jobs=1).models] == statuses


def test_commands_take_a_members_path_and_leave_nothing_behind(tmp_path):
    member = write(tmp_path / "a.tgz", gzipped(tarred({"m.cc": as_xxd(A), "b.tflite": B}))) / "m.cc/g_model"
    (tmp_path / "temporary").mkdir()
    options = {"env": os.environ | {"TMPDIR": str(tmp_path / "temporary")}}
    assert json.loads(run("show", member, "--json", **options).stdout)["source"] == "a.tgz/m.cc/g_model"
    assert "finite" in run("probe", member, **options).stdout
    assert "1 model" in run("build", member, "-o", tmp_path / "a.md", **options).stdout
    assert os.listdir(tmp_path / "temporary") == []
