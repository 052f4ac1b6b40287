"""The action and the documented workflows, as far as they can be tried away from GitHub."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.builders.tflite import one_op
from tests.support import PROJECT, index_of

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"] if "run" in step}


def run_step(name, folder, python=sys.executable, action_path=PROJECT, **inputs):
    """As the runner would. Returns the exit code and the step's outputs."""
    values = {
        f"inputs.{key}": inputs.get(key.replace("-", "_"), spec["default"]) for key, spec in ACTION["inputs"].items()
    }
    environment = {key: values.get(expression.strip("${} "), python) for key, expression in STEPS[name]["env"].items()}
    (folder / "outputs").write_text("")
    places = {
        "RUNNER_TEMP": folder,
        "GITHUB_ACTION_PATH": action_path,
        "GITHUB_OUTPUT": folder / "outputs",
        "GITHUB_STEP_SUMMARY": folder / "summary",
    }
    code = subprocess.call(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]],
        cwd=folder,
        env=os.environ | environment | places,
    )
    return code, dict(line.split("=", 1) for line in (folder / "outputs").read_text().splitlines())


def test_inputs_reach_the_shell_only_as_variables(tmp_path):
    assert not any("${{" in step["run"] for step in STEPS.values())
    nasty = "--a b; touch hacked $(touch hacked) `touch hacked` *'\""
    for folder in (nasty, "second"):
        one_op().save(tmp_path / folder / "net.tflite")
    code, outputs = run_step("build", tmp_path, paths=f"{nasty}\r\n\nsecond\n", title=nasty, output=f"{nasty} out")
    index = index_of(tmp_path / f"{nasty} out")
    assert (code, index["title"], len(index["models"])) == (0, nasty, 2)
    assert not (tmp_path / "hacked").exists()
    assert "second/net.tflite" in (tmp_path / "summary").read_text()
    assert os.path.isfile(outputs["summary"])


def test_breaking_change_fails_the_step_and_still_writes_the_summary(tmp_path):
    one_op().save(tmp_path / "old/net.tflite")
    one_op(shape=[1, 5]).save(tmp_path / "models/net.tflite")
    assert run_step("build", tmp_path, baseline="old")[0] == 0
    assert run_step("build", tmp_path, baseline="old", fail_on_breaking="true", output="report.md")[0] == 1
    assert "**Breaking**" in (tmp_path / "summary").read_text()


def test_cache_key(tmp_path):
    outputs = run_step("key", tmp_path)[1]
    assert re.fullmatch("[0-9a-f]{64}", outputs["digest"])
    assert outputs["libraries"].startswith(f"{os.path.dirname(sys.executable)}/../lib")
    assert all("LD_LIBRARY_PATH" in STEPS[name]["env"] for name in ("install", "build"))


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_workflows_pass_actionlint(tmp_path):
    workflows = re.findall(r"```yaml\n(.*?)```", (PROJECT / "docs/github.md").read_text(), re.DOTALL)
    assert len(workflows) == 3
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github/workflows").mkdir(parents=True)
    shutil.copy(PROJECT / "action.yml", tmp_path)
    for number, workflow in enumerate(workflows):
        # As a local action, its inputs are checked too.
        (tmp_path / f".github/workflows/{number}.yml").write_text(workflow.replace("OWNER/reportgen@main", "./"))
    subprocess.run(["actionlint"], cwd=tmp_path, check=True)
