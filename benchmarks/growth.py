"""How time, memory and the output's size grow with the input."""

import sys

from benchmarks.inputs import generated
from benchmarks.measure import EARLIER, build_megabytes, clean_build, seconds, usage
from benchmarks.rows import larger, longer, row
from tests.support import CORPUS, command

_EARLIER = "earlier release"


def tangle(browser, scratch):
    arguments = ("build", generated("tangle") / "200000.tflite", "-o")
    ours = usage(command(*arguments, scratch / "tangle"))
    theirs = usage([EARLIER, *arguments, scratch / "earlier-tangle"]) if EARLIER else None
    longer("200,000 ops that repeat no layer, CPU", ours.cpu_seconds, _EARLIER, theirs and theirs.cpu_seconds, "0.5×")
    larger("Its memory at once", ours.megabytes_at_once, _EARLIER, theirs and theirs.megabytes_at_once, "1,000 MB")
    larger("Its processes' peaks, added up", ours.megabytes, _EARLIER, theirs and theirs.megabytes)


def scaling(browser, scratch):
    folder = generated("scaling")
    longer("1,000 models", clean_build(folder / "1000 models"), "100 models", clean_build(folder / "100 models"), "12×")
    longer("50,000 ops", clean_build(folder / "50000.tflite"), "5,000 ops", clean_build(folder / "5000.tflite"), "12×")


def memory(browser, scratch):
    folder = generated("heavy")
    large, small = build_megabytes(folder / "2.5GB.tflite"), build_megabytes(folder / "25MB.tflite")
    larger("Memory, 2.5 GB TFLite model", large, "25 MB model", small, "400 MB")
    graph, own = build_megabytes(folder / "1GB.pb"), usage([sys.executable, "-c", "import tensorflow"]).megabytes
    ratio = (graph - own) * 1e6 / (folder / "1GB.pb").stat().st_size
    on_top = f"{ratio:.2f}× its size on top"
    row("Memory, 1 GB frozen graph", f"{graph:,.0f} MB", f"TensorFlow {own:,.0f} MB", on_top, "2.5×")


def size(browser, scratch):
    for work, name in (("The corpus's site", "corpus"), ("The corpus as `report.html`", "report.html")):
        ours = _megabytes_built(command(), scratch / name)
        theirs = _megabytes_built([EARLIER], scratch / f"earlier-{name}") if EARLIER else None
        larger(work, ours, _EARLIER, theirs, "0.33×")


def _megabytes_built(program, output):
    seconds([*program, "build", CORPUS, "-o", output])
    files = output.rglob("*") if output.is_dir() else [output]
    return sum(path.stat().st_size for path in files if path.is_file()) / 1e6
