"""Someone else's site is refused, and our own is rebuilt however it was damaged."""

import signal

import pytest

from reportgen import Settings, UsageError, build
from tests.builders.tflite import convolutions, one_op
from tests.support import contents, run, with_startup_code


@pytest.fixture
def models(tmp_path):
    one_op().save(tmp_path / "models/a.tflite")
    convolutions(2).save(tmp_path / "models/b.tflite")
    return tmp_path / "models"


@pytest.mark.parametrize("sign", ["_config.yml", "Index.md", "_posts/2020-01-01-hello.md"])
def test_jekyll_site_is_refused_with_a_subfolder_that_works(models, tmp_path, sign):
    docs = tmp_path / "docs"
    (docs / sign).parent.mkdir(parents=True)
    (docs / sign).write_text("mine")
    before = contents(docs)
    with pytest.raises(UsageError, match=f"Jekyll site.*{docs / 'models'}"):
        build(models, docs, jobs=1)
    assert contents(docs) == before
    assert build(models, docs / "models", jobs=1).open_this.exists()


def conflict(raw):
    return b"<<<<<<< HEAD\n" + raw + b"\n=======\n" + raw + b"\n>>>>>>> other\n"


@pytest.mark.parametrize("damage", [conflict, lambda raw: raw[:40], lambda raw: bytes(len(raw))])
def test_damage_to_every_file_never_blocks_a_rebuild(models, tmp_path, damage):
    site = tmp_path / "site"
    build(models, site, jobs=1)
    for path in (path for path in site.rglob("*") if path.is_file() and path.name != ".nojekyll"):
        path.write_bytes(damage(path.read_bytes()))
    (site / "assets/logo.png").write_text("mine")
    (models / "b.tflite").unlink()
    build(models, site, jobs=1)
    build(models, tmp_path / "clean", jobs=1)
    assert contents(site) == contents(tmp_path / "clean") | {"assets/logo.png": b"mine"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_interruption_during_the_last_move_leaves_one_whole_site(models, tmp_path, stop):
    build(models, tmp_path / "site", jobs=1)
    interrupting = f"""
import pathlib, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
moves, replace = iter(range(2)), pathlib.Path.replace
def interrupted(*paths):
    if next(moves, None) is None:
        signal.raise_signal({int(stop)})
    return replace(*paths)
pathlib.Path.replace = interrupted
"""
    environment = with_startup_code(tmp_path / "startup", interrupting)
    run("build", models, "-o", tmp_path / "site", "--title", "New", env=environment, code=130)
    build(models, tmp_path / "clean", Settings(title="New"), jobs=1)
    assert contents(tmp_path / "site") == contents(tmp_path / "clean")
