"""The other commands, forms of output and targets, by command and through the API."""

from benchmarks import verifying
from benchmarks.inputs import generated
from benchmarks.measure import clean_build, python, reportgen
from benchmarks.rows import both_ways, longer, timed
from tests.support import CORPUS, FLOAT, FROZEN, INT8

_BUILD = "import sys, reportgen; reportgen.build(sys.argv[1], sys.argv[2], reportgen.Settings(targets=sys.argv[3:]))"
_CONVERT = "import sys, reportgen; reportgen.convert(*sys.argv[1:])"
_DIFF = "import sys, reportgen; reportgen.diff(*sys.argv[1:])"
READ = "import sys, reportgen; reportgen.read_model(sys.argv[1])"
# One Ethos-U stands for all, since Vela compiles for each.
_TARGETS = ("micro", "gpu", "ethos-u55-128")


def convert(browser, scratch):
    for path in (FROZEN, generated("networks") / "DenseNet201.pb"):
        by_command = reportgen("convert", path, "-o", scratch / f"{path.stem}.tflite")
        both_ways(f"`convert`, {path.name}", by_command, python(_CONVERT, path, scratch / f"{path.stem}-api.tflite"))


def targets(browser, scratch):
    verifying.prepare()
    for path, name in ((INT8, "a small model"), (verifying.INT8, "MobileNetV2")):
        both_ways(f"`build`, {name}", clean_build(path), python(_BUILD, path, scratch / path.stem))
        for target in _TARGETS:
            by_api = python(_BUILD, path, scratch / f"{path.stem}-{target}", target)
            both_ways(f"The same with `--target {target}`", clean_build(path, "--target", target), by_api)


def outputs(browser, scratch):
    folder = CORPUS / "tflite"
    site = clean_build(folder)
    both_ways("Corpus TFLite folder as a site", site, python(_BUILD, folder, scratch / "api"))
    for output in ("report.html", "report.zip", "report.md"):
        longer(f"The same as `{output}`", clean_build(folder, output=output), "site", site)
    longer("`diff` of that folder with itself", reportgen("diff", folder, folder), "site", site)


def others(browser, scratch):
    large = generated("scaling")
    both_ways("`diff`, a small model with its int8 version", reportgen("diff", FLOAT, INT8), python(_DIFF, FLOAT, INT8))
    timed("`diff`, 20,000 ops with 50,000", reportgen("diff", large / "20000.tflite", large / "50000.tflite"))
    for path in (INT8, generated("networks") / "InceptionResNetV2.tflite"):
        both_ways(f"`show`, {path.name}", reportgen("show", path), python(READ, path))
        timed(f"`probe`, {path.name}", reportgen("probe", path))
