"""`build` and `show` beside their peers."""

from benchmarks.inputs import generated
from benchmarks.measure import clean_build, median, python, reportgen
from benchmarks.rows import faster, longer, timed
from tests.support import CORPUS, FROZEN, MORE_GRAPHS

VISUALIZE = (
    "import sys; from tensorflow.lite.tools import visualize; [visualize.create_html(path) for path in sys.argv[1:]]"
)
ANALYZER = "import sys, tensorflow as tf; tf.lite.experimental.Analyzer.analyze(model_path=sys.argv[1])"
MOBILENET = CORPUS / "tflite/coral_mobilenet_v2_1.0_224_quant.tflite"
# Netron needs many minutes for all of more-graphs, so it is stopped once it has taken this many times as long as we do.
_ENOUGH = 22


def tflite(browser, scratch):
    files = sorted(CORPUS.glob("tflite/*.tflite"))
    ours = median(clean_build, *files)
    faster(f"{len(files)} corpus TFLite files", ours, *browser.netron_total(files), "25×")
    faster("The same", ours, "`visualize.py`", python(VISUALIZE, *files), "2×")
    faster("`show`, MobileNetV2", median(reportgen, "show", MOBILENET), "Analyzer", python(ANALYZER, MOBILENET), "5×")


def more_tflite(browser, scratch):
    files = sorted(generated("assorted").glob("*.tflite"))
    faster(f"{len(files)} generated TFLite files", median(clean_build, *files), *browser.netron_total(files), "20×")


def graphs(browser, scratch):
    files = _graphs_in(CORPUS / "graphs")
    faster(f"{len(files)} corpus graphs", median(clean_build, CORPUS / "graphs"), *browser.netron_total(files), "20×")


def more_graphs(browser, scratch):
    files = _graphs_in(MORE_GRAPHS / "graphs")
    ours = median(clean_build, MORE_GRAPHS / "graphs")
    faster(f"{len(files)} more graphs", ours, *browser.netron_total(files, enough=_ENOUGH * ours), "20×")


def _graphs_in(folder):
    return sorted(path for path in folder.iterdir() if path.is_dir() or path.suffix in (".pb", ".pbtxt", ".meta"))


def one_model(browser, scratch):
    folder = generated("networks")
    for path in sorted(folder.glob("*.tflite")):
        faster(path.name, median(clean_build, path), *browser.netron_total([path]), "3×")
    for path in sorted(folder.glob("*.pb")):
        timed(path.name, clean_build(path))
    importing = median(python, "import tensorflow")
    longer("One small frozen graph", median(clean_build, FROZEN), "`import tensorflow`", importing, "0.5×")


def rebuild(browser, scratch):
    arguments = ("build", CORPUS, "-o", scratch / "rebuilt")
    clean = reportgen(*arguments)
    longer("Corpus, nothing changed", median(reportgen, *arguments), "clean build", clean, "0.05×")
