"""Time and memory of whole processes."""

import contextlib
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support import command

RUNS = int(os.environ.get("RUNS", "3"))
EARLIER = os.environ.get("EARLIER")
"""The `reportgen` command of an earlier release, for the rows whose targets are shares of its figures."""


def seconds(arguments):
    start = time.perf_counter()
    result = subprocess.run(arguments, capture_output=True)
    elapsed = time.perf_counter() - start
    # 1 is the corpus's LFS pointer, or a diff that finds something.
    assert result.returncode in (0, 1) and b"Traceback" not in result.stderr, result.stderr
    return elapsed


def median(measure, *arguments):
    return statistics.median(measure(*arguments) for _ in range(RUNS))


def reportgen(*arguments):
    return seconds(command(*arguments))


def python(code, *arguments):
    return seconds([sys.executable, "-c", code, *arguments])


def clean_build(*arguments, output="site"):
    with tempfile.TemporaryDirectory() as folder:
        return reportgen("build", *arguments, "-o", Path(folder, output))


class Usage(NamedTuple):
    """Of a command and its workers."""

    cpu_seconds: float
    megabytes: float
    """The sum of each process's own peak."""
    megabytes_at_once: float


def usage(arguments):
    """Linux only."""
    before = _cpu_seconds_of_children()
    process = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peaks, at_once = {}, 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error, OSError, IndexError):
            members = [member.pid for member in (process, *process.children(recursive=True))]
            peaks |= {member: _megabytes(member, "VmHWM") for member in members}
            at_once = max(at_once, sum(_megabytes(member, "VmRSS") for member in members))
        time.sleep(0.01)
    assert process.returncode == 0
    return Usage(_cpu_seconds_of_children() - before, sum(peaks.values()), max(at_once, *peaks.values()))


def build_megabytes(path):
    with tempfile.TemporaryDirectory() as site:
        return usage(command("build", path, "-o", site)).megabytes


def _cpu_seconds_of_children():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _megabytes(pid, field):
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6
