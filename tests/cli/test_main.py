"""A cramped machine gets a message, not a traceback."""

import os
import resource
import subprocess

import pytest

from tests.builders.tflite import one_op
from tests.support import FROZEN, INT8, command


def attempt(*arguments, **options):
    result = subprocess.run(command(*arguments), stderr=subprocess.PIPE, text=True, timeout=180, **options)
    assert "Traceback" not in result.stderr
    assert "Exception ignored" not in result.stderr
    return result


def test_standard_output_is_closed():
    assert attempt("show", INT8, preexec_fn=lambda: os.close(1)).returncode == 0


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_standard_output_is_full(flags):
    with open("/dev/full", "w") as full:
        result = attempt("show", INT8, *flags, stdout=full)
    assert (result.returncode, "No space left" in result.stderr) == (2, True)


def test_too_few_open_files(tmp_path):
    for number in range(12):
        one_op(shape=[1, number + 1]).save(tmp_path / f"models/{number}.tflite")
    arguments = "build", tmp_path / "models", "-o", tmp_path / "site", "-j", 8
    result = attempt(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20)))
    assert (result.returncode, "Too many open files" in result.stderr) == (2, True)


def test_too_little_memory():
    result = attempt("show", FROZEN, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (400 << 20,) * 2))
    assert result.returncode
    assert "emory" in result.stderr
