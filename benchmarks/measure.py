"""Wall time and peak memory of whole processes."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.support import command

RUNS = int(os.environ.get("RUNS", "3"))


def seconds(arguments):
    start = time.perf_counter()
    result = subprocess.run(arguments, capture_output=True)
    elapsed = time.perf_counter() - start
    # 1 is the corpus's LFS pointer, or a diff that finds something.
    assert result.returncode in (0, 1) and b"Traceback" not in result.stderr, result.stderr
    return elapsed


def median(measure):
    return statistics.median(measure() for _ in range(RUNS))


def reportgen(*arguments):
    return median(lambda: seconds(command(*arguments)))


def python(code, *arguments):
    return median(lambda: seconds([sys.executable, "-c", code, *arguments]))


def clean_build(*paths, output="site"):
    def once():
        with tempfile.TemporaryDirectory() as folder:
            return seconds(command("build", *paths, "-o", Path(folder, output)))

    return median(once)


def peak_megabytes(arguments):
    """The sum of each process's own peak, which is no less than the peak of their sum. Linux only."""
    process = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peaks = {}
    while process.poll() is None:
        with contextlib.suppress(psutil.Error, OSError, IndexError):
            for member in (process, *process.children(recursive=True)):
                peaks[member.pid] = int(Path(f"/proc/{member.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        time.sleep(0.01)
    assert process.returncode == 0
    return sum(peaks.values()) * 1024 / 1e6
