"""A failure says whose it is."""

import shutil

import pytest

from tests.run.faults import build_beside_a_good_model, sabotage
from tests.support import FROZEN, records_of


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("module.Kinds(None, 0).of(None)", "reportgen hit an internal AttributeError"),
        ("import jinja2; jinja2.Template('{%')", "The library jinja2 raised TemplateSyntaxError"),
    ],
)
def test_only_tensorflow_is_blamed_on_tensorflow(tmp_path, fault, reason):
    (tmp_path / "models").mkdir()
    shutil.copyfile(FROZEN, tmp_path / "models/net.pb")
    fault = f"import reportgen.formats.graphdef.read.kinds as module; {fault}"
    environment = sabotage(tmp_path, "formats.graphdef.read.importing", "_import", fault, when="True")
    assert reason in build_beside_a_good_model(tmp_path, "--jobs", 1, env=environment)["net.pb"]


@pytest.mark.parametrize("fault", ["os.abort()", "import tensorflow as tf; tf.as_dtype('none')"])
def test_graph_that_tensorflow_fails_on_still_gets_its_page(tmp_path, fault):
    (tmp_path / "models").mkdir()
    shutil.copyfile(FROZEN, tmp_path / "models/net.pb")
    environment = sabotage(tmp_path, "formats.graphdef.read.importing", "_import", fault, when="True")
    build_beside_a_good_model(tmp_path, "--jobs", 1, code=0, env=environment)
    record = records_of(tmp_path / "site")["net.pb"]
    assert [finding["code"] for finding in record["findings"]] == ["graph-refused"]
    assert record["op_counts"]["Conv2D"] == 5
