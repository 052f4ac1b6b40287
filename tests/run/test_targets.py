"""Tools that are missing, that crash or hang, and that need not be asked twice."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from tests.builders.devices import int8_chain
from tests.builders.tflite import one_op
from tests.formats.tflite.targets.tools import needs_tool
from tests.project.test_github import run_step
from tests.run.faults import build_beside_a_good_model, sabotage
from tests.support import records_of, run, with_startup_code

CPU, MICRO = "formats.tflite.targets.cpu", "formats.tflite.targets.micro"
IS_BAD = '"bad" in arguments[0].source.source'


def verdicts(record):
    return {name: target["verdict"] for name, target in record["targets"].items()}


@pytest.mark.parametrize("fault", ["os.abort()", "time.sleep(600)"])
def test_failing_tool_costs_its_verdict_alone_and_is_asked_again(tmp_path, fault):
    one_op("TANH").save(tmp_path / "models/bad.tflite")
    environment = sabotage(tmp_path, CPU, "ask", fault, IS_BAD)
    flags = ["--timeout", 5] if "sleep" in fault else []
    assert build_beside_a_good_model(tmp_path, "-j1", *flags, code=0, env=environment) == {}
    records = records_of(tmp_path / "site")
    assert verdicts(records["bad.tflite"]) == {"cpu": "unknown", "micro": "runs"}
    assert verdicts(records["good.tflite"]) == {"cpu": "runs", "micro": "runs"}
    build_beside_a_good_model(tmp_path, "-j1", *flags, code=0)
    assert verdicts(records_of(tmp_path / "site")["bad.tflite"])["cpu"] == "runs"


def test_crash_spares_the_other_members_in_show_and_in_the_api(tmp_path):
    with zipfile.ZipFile(tmp_path / "both.task", "w") as archive:
        for name in ("bad", "good"):
            archive.writestr(f"{name}.tflite", one_op().bytes())
    environment = sabotage(tmp_path, CPU, "ask", "os.abort()", IS_BAD)
    shown = json.loads(run("show", tmp_path / "both.task", "--json", env=environment).stdout)
    assert [verdicts(record)["cpu"] for record in shown] == ["unknown", "runs"]
    script = "import reportgen; print(*(each.targets['cpu'].verdict for each in reportgen.read_models('both.task')))"
    (tmp_path / "use.py").write_text(script)
    assert (
        subprocess.check_output([sys.executable, "use.py"], cwd=tmp_path, env=environment, text=True)
        == "unknown runs\n"
    )


def test_crash_of_an_optional_tool(tmp_path):
    needs_tool("tflite_micro")
    environment = sabotage(tmp_path, MICRO, "ask", "os.abort()", IS_BAD)
    record = json.loads(
        run("show", one_op().save(tmp_path / "bad.tflite"), "--json", "--target", "micro", env=environment).stdout
    )
    assert verdicts(record) == {"cpu": "runs", "micro": "unknown"}


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("micro", "pip install '.[micro]'"),
        ("ethos-u55-128", "pip install '.[vela]'"),
        ("gpu", "apt-get install"),
        ("ethos-u55-127", "Did you mean 'ethos-u55-128'"),
    ],
)
def test_missing_tool_stops_the_build_at_once(tmp_path, target, words):
    environment = with_startup_code(
        tmp_path / "startup", "import sys; sys.modules.update(tflite_micro=None, ethosu=None)"
    )
    environment["VK_DRIVER_FILES"] = environment["VK_ICD_FILENAMES"] = os.devnull
    path = one_op().save(tmp_path / "net.tflite")
    assert words in run("build", path, "-o", tmp_path / "site", "--target", target, code=2, env=environment).stderr
    assert not (tmp_path / "site").exists()


def test_costly_verdict_is_asked_once_for_each_model(tmp_path):
    needs_tool("tflite_micro")
    log = tmp_path / "asked"
    environment = sabotage(tmp_path, MICRO, "ask", f"open({str(log)!r}, 'a').write('.')", "True")

    def asked_so_far(*flags):
        run("build", "models", "--target", "micro", "-j1", *flags, cwd=tmp_path, env=environment)
        return len(log.read_text())

    path = int8_chain().save(tmp_path / "models/net.tflite")
    assert asked_so_far() == asked_so_far() == 1
    path.with_suffix(".md").write_text("A card.")
    int8_chain("RELU").save(tmp_path / "old/net.tflite")
    assert asked_so_far("--baseline", "old") == asked_so_far("--baseline", "old", "--title", "New") == 2
    int8_chain("RELU6").save(path)
    assert asked_so_far() == 3
    assert len(json.loads((tmp_path / "site/.reportgen.json").read_text())["verdicts"]) == 1


def test_action_asks_for_targets(tmp_path):
    needs_tool("tflite_micro")
    one_op().save(tmp_path / "models/net.tflite")
    assert run_step("build", tmp_path, targets="cpu, micro\n")[0] == 0
    assert [target["asked"] for target in records_of(tmp_path / "site")["net.tflite"]["targets"].values()] == [
        True,
        True,
    ]
    assert "of arena" in (tmp_path / "summary").read_text()


def test_losing_a_target_breaks_callers_only_if_it_was_asked_for(tmp_path):
    needs_tool("tflite_micro")
    old, new = (one_op(op).save(tmp_path / op / "net.tflite") for op in ("RELU", "RELU_N1_TO_1"))
    run("diff", old, new)
    assert "no longer runs on TFLite Micro" in run("diff", old, new, "--target", "micro", code=1).stdout
