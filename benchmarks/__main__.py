"""`python -m benchmarks [PART...]` prints a Markdown table."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import verifying
from benchmarks.browsers import Browser
from benchmarks.containers import container_peaks, container_rows
from benchmarks.inputs import generated
from benchmarks.measure import clean_build, median, peak_megabytes, python, reportgen, seconds
from tests.support import CORPUS, FLOAT, FROZEN, INT8, command, index_of, page_of

VISUALIZE = (
    "import sys; from tensorflow.lite.tools import visualize; [visualize.create_html(path) for path in sys.argv[1:]]"
)
ANALYZER = "import sys, tensorflow as tf; tf.lite.experimental.Analyzer.analyze(model_path=sys.argv[1])"
MOBILENET = CORPUS / "tflite/coral_mobilenet_v2_1.0_224_quant.tflite"


def row(work, ours, reference="", ratio="", target=""):
    print(f"| {work} | {ours} | {reference} | {ratio} | {target} |", flush=True)


def faster(work, ours, peer, theirs, target):
    row(work, f"{ours:.2f} s", f"{peer} {theirs:.2f} s", f"{theirs / ours:.1f}× as fast", target)


def longer(work, ours, reference, theirs, target):
    row(work, f"{ours:.2f} s", f"{reference} {theirs:.2f} s", f"{ours / theirs:.3g}× the time", target)


def netron_total(browser, paths):
    times = [browser.netron(path) for path in paths]
    failed = times.count(None)
    return "Netron" + (f" (without {failed} that it refuses)" if failed else ""), sum(filter(None, times))


def tflite(browser, scratch):
    files = sorted(CORPUS.glob("tflite/*.tflite"))
    ours = clean_build(*files)
    faster(f"{len(files)} corpus TFLite files", ours, *netron_total(browser, files), "10×")
    faster("The same", ours, "`visualize.py`", python(VISUALIZE, *files), "2×")
    faster("`show`, MobileNetV2", reportgen("show", MOBILENET), "Analyzer", python(ANALYZER, MOBILENET), "5×")


def graphs(browser, scratch):
    files = sorted(CORPUS.glob("graphs/*"))
    faster(f"{len(files)} corpus graphs", clean_build(CORPUS / "graphs"), *netron_total(browser, files), "5×, aim 10×")
    longer("One small frozen graph", clean_build(FROZEN), "`import tensorflow`", python("import tensorflow"), "1.25×")


def networks(browser, scratch):
    files = sorted(generated("networks").iterdir())
    for path in files:
        faster(path.name, clean_build(path), *netron_total(browser, [path]), "1×")
    faster("Those six together", clean_build(*files), *netron_total(browser, files), "10×")


def rebuild(browser, scratch):
    seconds(command("build", CORPUS, "-o", scratch / "corpus"))
    longer(
        "Corpus, nothing changed",
        reportgen("build", CORPUS, "-o", scratch / "corpus"),
        "clean build",
        clean_build(CORPUS),
        "0.05×",
    )


def memory(browser, scratch):
    def peak(path):
        return peak_megabytes(command("build", path, "-o", scratch / path.stem))

    folder = generated("heavy")
    large, small = peak(folder / "2.5GB.tflite"), peak(folder / "25MB.tflite")
    row(
        "Memory, 2.5 GB TFLite model",
        f"{large:.0f} MB",
        f"25 MB model {small:.0f} MB",
        f"{large / small:.2f}× the memory",
        "400 MB",
    )
    graph, own = peak(folder / "1GB.pb"), peak_megabytes([sys.executable, "-c", "import tensorflow"])
    ratio = (graph - own) * 1e6 / (folder / "1GB.pb").stat().st_size
    row(
        "Memory, 1 GB frozen graph",
        f"{graph:.0f} MB",
        f"TensorFlow {own:.0f} MB",
        f"{ratio:.2f}× its size on top",
        "2.5×",
    )


def scaling(browser, scratch):
    folder = generated("scaling")
    longer("1,000 models", clean_build(folder / "1000 models"), "100 models", clean_build(folder / "100 models"), "12×")
    longer("50,000 ops", clean_build(folder / "50000.tflite"), "5,000 ops", clean_build(folder / "5000.tflite"), "12×")


def pages(browser, scratch):
    site = scratch / "corpus"
    seconds(command("build", CORPUS, "-o", site))
    ours = {
        entry["source"]: median(lambda entry=entry: browser.usable(site / entry["page"]))
        for entry in index_of(site)["models"]
    }
    slowest = max(ours, key=ours.get)
    row(f"Slowest corpus page, `{Path(slowest).name}`", f"{ours[slowest]:.2f} s", target="0.5 s")
    peers = {
        source: browser.netron(CORPUS / source)
        for source in ours
        if (CORPUS / source).exists() and ".task" not in source
    }
    ratios = {source: theirs / ours[source] for source, theirs in peers.items() if theirs}
    worst = min(ratios, key=ratios.get)
    faster(f"Page with the least lead, `{Path(worst).name}`", ours[worst], "Netron", peers[worst], "2×")
    row(
        f"Median of {len(ratios)} pages",
        f"{statistics.median(ours.values()):.2f} s",
        "Netron",
        f"{np.median(list(ratios.values())):.1f}× as fast",
        "2×",
    )


def large_pages(browser, scratch):
    folder, site = generated("scaling"), scratch / "large"
    seconds(command("build", folder / "20000.tflite", folder / "50000.tflite", "-o", site))
    page = page_of(site, "20000.tflite")
    faster(
        "20,000-op page",
        median(lambda: browser.usable(page)),
        *netron_total(browser, [folder / "20000.tflite"]),
        "1 s, 2×",
    )
    steps = {
        "Opening a group there": (
            "location.hash = 'block=' + $('.canvas .group:not(.open)').dataset.target.split('=')[1]",
            "$('.crumbs').children.length > 1",
        ),
        "Opening a panel there": (
            "location.hash = 'node-0-10000'",
            "!$('.panel').hidden",
        ),
    }
    for name, elapsed in browser.reactions(page, steps).items():
        row(name, f"{elapsed * 1000:.0f} ms", target="100 ms")
    steps = {
        "Filtering 50,000 rows": (
            "$('#nodes input').value = 'softmax'; $('#nodes input').oninput()",
            "$('#nodes [role=status]').textContent.includes('2,500')",
        ),
        "Sorting 50,000 rows by name": (
            "window.first = $('#nodes tbody tr'); $('#nodes input').value = ''; $('#nodes th:nth-child(2) button').click()",
            "$('#nodes tbody tr') !== window.first",
        ),
    }
    for name, elapsed in browser.reactions(page_of(site, "50000.tflite"), steps).items():
        row(name, f"{elapsed * 1000:.0f} ms")


def containers(browser, scratch):
    folder = generated("containers")
    for measured in container_rows(folder, scratch):
        longer(*measured, "")
    large, small = container_peaks(folder, scratch)
    row("Memory, 1 GB `.litertlm`", f"{large:.0f} MB", f"25 MB one {small:.0f} MB", f"{large / small:.2f}× the memory")


def verify(browser, scratch):
    ours, theirs = verifying.times()
    faster("`verify`, MobileNetV2 with 50 samples", ours, "`compare_model`", theirs, "2×")
    many, few = verifying.peaks()
    row(
        "Its memory with 500 samples",
        f"{many:.0f} MB",
        f"50 samples {few:.0f} MB",
        f"{many / few:.2f}× the memory",
        "1×",
    )


def others(browser, scratch):
    large, networks = generated("scaling"), generated("networks")
    tflite = CORPUS / "tflite"
    site = clean_build(tflite)
    for output in ("report.html", "report.zip", "report.md"):
        longer(f"Corpus TFLite folder as `{output}`", clean_build(tflite, output=output), "site", site, "")
    longer(
        "The same through `reportgen.build`",
        python(
            "import sys, tempfile, reportgen\nwith tempfile.TemporaryDirectory() as site: reportgen.build(sys.argv[1], site)",
            tflite,
        ),
        "command",
        site,
        "",
    )
    longer("`diff` of that folder with itself", reportgen("diff", tflite, tflite), "site", site, "")
    row("`diff`, small float model with its int8 version", f"{reportgen('diff', FLOAT, INT8):.2f} s")
    row("`diff`, 20,000 ops with 50,000", f"{reportgen('diff', large / '20000.tflite', large / '50000.tflite'):.2f} s")
    for path in (INT8, networks / "InceptionResNetV2.tflite"):
        row(f"`probe`, {path.name}", f"{reportgen('probe', path):.2f} s")
        row(
            f"`reportgen.read_model`, {path.name}",
            f"{python('import sys, reportgen; reportgen.read_model(sys.argv[1])', path):.2f} s",
        )


PARTS = {
    part.__name__: part
    for part in (tflite, graphs, networks, rebuild, memory, scaling, pages, large_pages, containers, verify, others)
}
NEED_CORPUS = ("tflite", "graphs", "rebuild", "pages", "others")

print(f"{os.cpu_count()} cores\n\n| Work | reportgen | Beside | Ratio | Target |\n|---|---|---|---|---|")
with Browser() as warm, tempfile.TemporaryDirectory() as temporary:
    warm.netron(FLOAT)
    for name in sys.argv[1:] or PARTS:
        if name in NEED_CORPUS and not CORPUS.is_dir():
            print(f"Skipped {name}: there is no corpus. Set REPORTGEN_CORPUS.", file=sys.stderr)
        else:
            PARTS[name](warm, Path(temporary))
