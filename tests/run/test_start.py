"""What each process of a build loads, and which worker gets which task."""

import os
import sys
from functools import partial

import pytest

from reportgen.run import pool as pools
from reportgen.run.pool import Pool, Task
from tests.support import FROZEN, INT8, SAMPLES, index_of, run, with_startup_code

LOG_IMPORTS = """
import os, sys
def log(event, arguments):
    if event == "exec" and getattr(arguments[0], "co_name", "") == "<module>":
        with open(os.path.join({folder!r}, f"{{'worker' if sys.argv[:1] == ['-c'] else 'parent'}}-{{os.getpid()}}"), "a") as file:
            print(arguments[0].co_filename.replace(os.sep, "/"), file=file)
sys.addaudithook(log)
"""


def files_run_by_a_build(tmp_path, models):
    """The text that lists the parent's source files, and one for each worker."""
    logs = tmp_path / f"logs-{len(list(tmp_path.iterdir()))}"
    logs.mkdir()
    environment = with_startup_code(logs / "startup", LOG_IMPORTS.format(folder=str(logs)))
    run("build", models, "-o", tmp_path / "site", "-j", 2, env=environment)
    assert not index_of(tmp_path / "site")["failed"]
    [parent] = logs.glob("parent-*")
    return parent.read_text(), [path.read_text() for path in logs.glob("worker-*")]


def test_a_build_loads_only_tensorflows_native_part_and_none_of_it_in_the_parent(tmp_path):
    parent, workers = files_run_by_a_build(tmp_path, SAMPLES)
    assert "/pywrap_tf_session.py" in "".join(workers)
    assert "/tensorflow/__init__.py" not in "".join(workers)
    assert "/run/build.py" in parent
    assert [name for name in ("/numpy/", "/jinja2/", "/tensorflow/") if name in parent] == []


@pytest.mark.parametrize("model", [INT8, FROZEN], ids=["tflite", "graph"])
def test_one_worker_reads_a_lone_model_and_another_renders_it(tmp_path, model):
    _, workers = files_run_by_a_build(tmp_path, model)
    loaded = sorted(("/run/reading.py" in worker, "/jinja2/" in worker) for worker in workers)
    assert loaded == [(False, True), (True, False)]
    assert files_run_by_a_build(tmp_path, model)[1] == []


def test_the_first_task_goes_to_the_worker_that_started_ahead(monkeypatch):
    monkeypatch.setattr(pools, "available_cores", lambda: 4)
    with Pool() as pool:
        pool.start_ahead()
        pool.warm_up(Task(os.getpid, 60))
        assert pool.call(Task(partial(eval, "'numpy' in __import__('sys').modules"), 60))


def test_a_worker_that_cannot_start_ahead_is_started_by_its_task(monkeypatch, tmp_path):
    with Pool(1) as pool:
        with monkeypatch.context() as patched:
            patched.setattr(sys, "executable", str(tmp_path / "missing"))
            pool.start_ahead()
        assert pool.call(Task(partial(pow, 2, 5), 60)) == 32


def test_a_bulky_task_follows_the_last_one_into_its_worker():
    with Pool(2) as pool:
        pool.warm_up(Task(os.getpid, 60)).result()
        reader = pool.call(Task(os.getpid, 60, is_heavy=True))
        assert pool.call(Task(os.getpid, 60, is_bulky=True)) == reader
        assert pool.call(Task(os.getpid, 60)) != reader
