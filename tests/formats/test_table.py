"""What holds for every row of the table of formats."""

import ast
import copy
from contextlib import closing

import pytest

from reportgen import ModelSettings
from reportgen.discover.locate import locate_model
from reportgen.formats.graphdef.analyse.report import analyse_graph
from reportgen.formats.graphdef.read.reader import read_graph
from reportgen.formats.table import FORMATS
from reportgen.formats.tflite.analyse.report import analyse_tflite
from reportgen.formats.tflite.read.reader import read_tflite
from tests.support import FROZEN, INT8, PROJECT


@pytest.mark.parametrize(
    ("path", "read", "analyse"),
    [
        (INT8, lambda source: read_tflite(source.extent, None), lambda *given: analyse_tflite(*given, ModelSettings())),
        (FROZEN, lambda source: read_graph(source, True), lambda *given: analyse_graph(*given, ModelSettings())),
    ],
)
def test_analyses_leave_the_model_as_read(path, read, analyse):
    with closing(locate_model(path).models()) as sources:
        source = next(sources)
        model = read(source)
        before = copy.deepcopy((model.graphs, model.findings, model.details))
        report = analyse(model, source)
        assert (model.graphs, model.findings, model.details) == before
        assert report.graphs != model.graphs
        assert analyse(model, source) == report


def test_shared_code_never_tests_a_formats_name():
    shared = [
        path for path in (PROJECT / "reportgen").rglob("*.py") if "formats" not in path.relative_to(PROJECT).parts
    ]
    found = [
        f"{path.name}:{comparison.lineno}"
        for path in shared
        for comparison in ast.walk(ast.parse(path.read_text()))
        if isinstance(comparison, ast.Compare)
        for part in ast.walk(comparison)
        if isinstance(part, ast.Constant) and part.value in FORMATS
    ]
    assert shared
    assert found == []
