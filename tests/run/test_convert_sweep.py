"""Every graph of the shared sets converts and equals its source, or fails for the cause that is stated here.

The real graphs take two minutes, so only `make sweep` runs them.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest

from reportgen import ModelError, read_model
from tests.converting import convert_here, converts_equal, run_script
from tests.support import CASES, CORPUS, MORE_GRAPHS, files_in, needs_cases

in_sweep = pytest.mark.skipif(not os.environ.get("REPORTGEN_SWEEP"), reason="run by `make sweep`")
PATTERNS = ("graphs/*.pb", "graphs/*.meta", "graphs/*/saved_model.pb")
REAL = [*files_in(CORPUS, *PATTERNS, "graphs/*.pbtxt"), *files_in(MORE_GRAPHS, *PATTERNS)]
FAILS = {
    "utensor_cifar_cnn_eightbit.pb": r"\(QuantizedConv2D\).*qint32",
    "guesslang_model": "StringNGrams' op is neither a custom op nor a flex op",
    "tfx_chicago_taxi": "asset .* is not in its 'assets' folder",
    "ranges.pb": r"narrow \(QuantizeAndDequantizeV3\)",
}
HAS_NO_WEIGHTS = "The weights are missing|holds no values"
DRAWS = {"policy.meta"}

# Saves the cases that have variables as checkpoints, so that there is something to convert.
SAVE_CASES = """
import runpy, sys
import tensorflow as tf
v1, cases = tf.compat.v1, runpy.run_path(sys.argv[1])["CASES"]
v1.disable_v2_behavior()
for build in cases:
    with tf.Graph().as_default() as graph, v1.Session() as session:
        v1.set_random_seed(1)
        frozen = build()
        if frozen or not v1.global_variables():
            tf.io.write_graph(frozen or graph, build.__name__, f"{build.__name__}.pb", as_text=False)
        else:
            session.run(v1.global_variables_initializer())
            v1.train.Saver().save(session, f"{build.__name__}/{build.__name__}")
"""


def check_graph(path, scratch):
    report = read_model(path)
    has_weights = report.conversion and not any(each.kind == "missing-values" for each in report.conversion.obstacles)
    if cause := FAILS.get(path.name) or (None if has_weights else HAS_NO_WEIGHTS):
        with pytest.raises(ModelError, match=cause):
            convert_here(path, scratch)
    else:
        check_conversion(path, report, scratch)
    for script in [*report.snippets.values(), *([report.conversion.python] if report.conversion else [])]:
        check_script(script, path)


def check_conversion(path, report, scratch):
    converted, model = convert_here(path, scratch)
    predicted = {op for each in report.conversion.obstacles if each.kind == "select-ops" for op in each.ops}
    assert predicted == set(converted.flex_ops)
    if converted.flex_ops:
        assert converted.verdict == "unchecked"
        if converted.cut:
            converts_equal(path, scratch, inputs=converted.cut.inputs, outputs=converted.cut.outputs)
    elif path.name in DRAWS:
        assert "draws random numbers" in converted.reason
    else:
        assert converted.verdict == "equal", (converted.reason, converted.verification)
        assert not any("RANDOM" in op for op in model.op_counts)


def check_script(script, path):
    """It runs, or says what it needs."""
    try:
        run_script(script, path)
    except Exception as error:
        assert script.startswith("# Before you run this") or "does not say what to feed" in str(error), error


@in_sweep
@pytest.mark.parametrize("original", REAL)
def test_real_graph(tmp_path, original):
    (folder := tmp_path / "model").mkdir()
    if original.name == "saved_model.pb":
        path = folder / original.parent.name
        shutil.copytree(original.parent, path, copy_function=shutil.copyfile)
        path.chmod(0o755)
    else:
        for file in original.parent.glob(f"{original.stem}*"):
            shutil.copyfile(file, folder / file.name)
        path = folder / original.name
    check_graph(path, tmp_path)


@pytest.fixture(scope="module")
def saved_cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    subprocess.run([sys.executable, "-c", SAVE_CASES, CASES / "graphs.py"], cwd=folder, check=True, capture_output=True)
    return folder


def case_names():
    return re.findall(r"@case\ndef (\w+)", (CASES / "graphs.py").read_text()) if CASES.is_dir() else ["none"]


@needs_cases
@pytest.mark.parametrize("name", case_names())
def test_case(saved_cases, tmp_path, name):
    [path] = [file for file in (saved_cases / name).iterdir() if file.suffix in (".pb", ".meta")]
    check_graph(path, tmp_path)
