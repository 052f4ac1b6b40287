"""Rebuilding only what changed, and living beside other people's files."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from reportgen import ModelSettings, Settings, UsageError, build
from reportgen.site.cache import fingerprint
from tests.builders.tflite import convolutions, one_op
from tests.support import PROJECT, SAMPLES, command, contents, index_of, page_of, run, with_startup_code


@pytest.fixture
def models(tmp_path):
    for seed, name in enumerate(["a", "b", "deep/c"]):
        convolutions(2, seed).save(tmp_path / f"models/{name}.tflite")
    (tmp_path / "models/a.md").write_text("![plot](plot.png)")
    (tmp_path / "theme").mkdir()
    return tmp_path / "models"


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


def assert_as_if_clean(models, site, settings=None):
    build(models, site.with_name("clean"), settings)
    assert contents(site) == contents(site.with_name("clean"))


def edit_manifest(site, edit):
    manifest = json.loads((site / ".reportgen.json").read_text())
    edit(manifest)
    (site / ".reportgen.json").write_text(json.dumps(manifest))


def change_model_keeping_its_date(models, site):
    before = (models / "b.tflite").stat()
    os.utime(convolutions(2, seed=9).save(models / "b.tflite"), ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "nothing": (lambda models, site: None, 3),
    "model": (change_model_keeping_its_date, 2),
    "model removed": (lambda models, site: (models / "deep/c.tflite").unlink(), 2),
    "card": (lambda models, site: (models / "a.md").write_text("New"), 2),
    "card added": (lambda models, site: (models / "deep/README.md").write_text("New"), 2),
    "image added": (lambda models, site: (models / "plot.png").write_bytes(b"\x89PNG"), 2),
    "stylesheet": (lambda models, site: (site.with_name("theme") / "custom.css").write_text("p {}"), 0),
    "page damaged": (lambda models, site: page_of(site, "b.tflite").write_text("x"), 2),
    "asset deleted": (lambda models, site: (site / "assets/site.css").unlink(), 3),
    "index damaged": (lambda models, site: [(site / name).write_text("{") for name in ("index.json", "index.html")], 3),
    "manifest damaged": (
        lambda models, site: [(site / ".reportgen.json").write_text("["), (models / "a.tflite").unlink()],
        0,
    ),
    "manifest edited": (
        lambda models, site: edit_manifest(site, lambda data: data["units"]["b.tflite"]["entries"][0].update(macs=1)),
        2,
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_rebuild_equals_a_clean_build(models, site, change):
    settings = Settings(templates=str(site.with_name("theme")))
    build(models, site, settings)
    apply, reused = CHANGES[change]
    apply(models, site)
    assert build(models, site, settings).reused == reused
    assert_as_if_clean(models, site, settings)


def test_changed_setting_or_program_rebuilds(models, site, tmp_path):
    for source, target in (("reportgen", "reportgen"), ("templates", "reportgen/templates")):
        shutil.copytree(PROJECT / source, tmp_path / "program" / target)

    def reuses(title):
        return "unchanged" in run("build", models, "-o", site, "--title", title, cwd=tmp_path / "program").stdout

    assert [reuses(title) for title in ("One", "One", "Other")] == [False, True, False]
    for name in ("core/ops.py", "py.typed", "templates/macros.html"):
        with (tmp_path / "program/reportgen" / name).open("a") as file:
            file.write("\n")
        assert not reuses("Other")


def test_every_setting_is_in_the_key(models, site):
    build(models, site)
    assert build(models, site, Settings(timeout=99)).reused == 0
    assert build(models, site, Settings(timeout=99, models={"b.tflite": ModelSettings(outputs=["y"])})).reused == 2


def test_a_path_in_a_key_stands_for_its_content(models):
    before = fingerprint(models)
    (models / "deep/c.tflite").write_text("other")
    assert fingerprint(models) != before


def test_unchanged_rebuild_imports_nothing_heavy_and_writes_nothing(site, tmp_path):
    run("build", SAMPLES, "-o", site)
    dates = {path: path.stat().st_mtime_ns for path in site.rglob("*.*")}
    environment = with_startup_code(
        tmp_path / "startup", "import sys; sys.modules.update(tensorflow=None, pygraphviz=None, numpy=None)"
    )
    assert "6 unchanged" in run("build", SAMPLES, "-o", site, env=environment).stdout
    assert {path: path.stat().st_mtime_ns for path in site.rglob("*.*")} == dates


def test_other_peoples_files_survive(models, site, tmp_path):
    build(models, site)
    foreign = [
        site / "CNAME",
        site / ".git/HEAD",
        site / "assets/logo.png",
        page_of(site, "b.tflite").with_name("notes.txt"),
        tmp_path / "outside.txt",
    ]
    for path in foreign:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    edit_manifest(
        site, lambda data: data["files"].extend(["CNAME", "../outside.txt", str(foreign[-1]), "assets/../CNAME"])
    )
    old_page = page_of(site, "b.tflite")
    (models / "b.tflite").unlink()
    build(models, site)
    assert [path.read_text() for path in foreign] == ["mine"] * 5
    assert not old_page.exists()


@pytest.mark.parametrize("name", ["index.html", "index.json", "assets/site.css", "assets", "reports"])
def test_foreign_file_in_the_way_is_refused(models, site, name):
    (site / name).parent.mkdir(parents=True)
    (site / name).write_text('{"files": ["index.json", "index.html"]}')
    before = contents(site)
    assert f"{site / name} is in the way" in run("build", models, "-o", site, code=2).stderr
    assert contents(site) == before


@pytest.mark.parametrize("name", ["reports", "assets/site.css", ".reportgen.json", ".reportgen-work"])
def test_links_out_of_the_site_are_never_followed(models, site, tmp_path, name):
    build(models, site)
    (tmp_path / "outside").mkdir()
    (site / name).rename(tmp_path / "outside/moved") if (site / name).exists() else (tmp_path / "outside/moved").mkdir()
    (site / name).symlink_to(tmp_path / "outside/moved")
    before = contents(tmp_path / "outside")
    (models / "b.tflite").unlink()
    with pytest.raises(UsageError, match=name):
        build(models, site, Settings(title="Other"))
    assert contents(tmp_path / "outside") == before


def test_two_builds_at_once(models, site):
    builds = [
        subprocess.Popen(command("build", models, "-o", site), stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        for _ in range(3)
    ]
    assert [process.wait(120) for process in builds] == [0, 0, 0]
    assert_as_if_clean(models, site)


def test_full_disk_leaves_the_old_site(models, site):
    build(models, site)
    before = contents(site)
    result = run(
        "build",
        models,
        "-o",
        site,
        "--title",
        "Other",
        code=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
    )
    assert f"Cannot write {site}" in result.stderr
    assert contents(site) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interruption_leaves_no_worker_and_the_old_site(models, site, stop):
    build(models, site)
    before = contents(site)
    for number in range(300):
        one_op().save(models / f"many/{number}.tflite")
    process = subprocess.Popen(
        command("build", models, "-o", site), stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
    )
    while "many/" not in process.stderr.readline():
        pass
    workers = psutil.Process(process.pid).children()
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    deadline = time.monotonic() + 30
    while any(is_running(worker) for worker in workers) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert workers
    assert not any(is_running(worker) for worker in workers)
    assert {
        name: content for name, content in contents(site).items() if stop != signal.SIGKILL or name in before
    } == before
    shutil.rmtree(models / "many")
    build(models, site)
    assert contents(site) == before


def heed_ctrl_c():
    """A shell's background jobs start with it ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_kill_while_files_move_in(models, site, tmp_path):
    dying = """
import os, pathlib
moves, replace = iter(range(9)), pathlib.Path.replace
pathlib.Path.replace = lambda *paths: os._exit(9) if next(moves, None) is None else replace(*paths)
"""
    run("build", models, "-o", site, env=with_startup_code(tmp_path / "startup", dying), code=9)
    for name in ("a.tflite", "deep/c.tflite"):
        (models / name).unlink()
    convolutions(3).save(models / "b.tflite")
    build(models, site)
    assert len(index_of(site)["models"]) == 1
    assert_as_if_clean(models, site)
