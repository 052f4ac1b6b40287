"""Installed copies work away from the checkout. They borrow this environment's dependencies, which are gigabytes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.project.test_github import run_step
from tests.support import FROZEN, PROJECT, SAMPLES, index_of


@pytest.fixture
def checkout(tmp_path):
    for name in ("reportgen", "templates", "tools"):
        shutil.copytree(PROJECT / name, tmp_path / "checkout" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(PROJECT / name, tmp_path / "checkout")
    return tmp_path / "checkout"


def environment_at(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    # A path in a .pth file is added without its own .pth files, so the editable install stays out.
    packages = Path(pytest.__file__).parent.parent  # this environment may itself borrow them
    next(folder.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(str(packages))
    return folder / "bin/python"


def assert_builds_alone(python, checkout, tmp_path):
    shutil.rmtree(checkout)
    bare = os.environ | {"PATH": str(Path(python).parent)}  # no Graphviz
    subprocess.run(["reportgen", "build", SAMPLES], cwd=tmp_path, env=bare, check=True)
    models = index_of(tmp_path / "site")["models"]
    assert len(models) == len([*SAMPLES.rglob("*.tflite"), *SAMPLES.rglob("*.pb")])
    assert [finding for entry in models for finding in entry["findings"] if finding["severity"] != "info"] == []


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_install(checkout, tmp_path, way):
    if way == "wheel":  # built from the sdist, so both are tried
        subprocess.run(
            [sys.executable, "-m", "build", checkout, "--outdir", tmp_path / "dist"], check=True, cwd=tmp_path
        )
        source = next(tmp_path.glob("dist/*.whl"))
    elif shutil.which("git"):
        for arguments in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Copy"],
        ):
            subprocess.run(["git", *arguments], cwd=checkout, check=True)
        source = f"git+{checkout.as_uri()}"
    else:
        pytest.skip("no git")
    python = environment_at(tmp_path / "env")
    subprocess.run(
        [python, "-m", "pip", "install", "--no-deps", "--ignore-installed", source], check=True, cwd=tmp_path
    )
    assert_builds_alone(python, checkout, tmp_path)


def test_actions_install_step_over_a_restored_cache(checkout, tmp_path):
    environment_at(tmp_path / "reportgen-env")
    code, outputs = run_step("install", tmp_path, action_path=checkout, paths=f"gone\r\n{SAMPLES}")
    assert (code, outputs["tensorflow"]) == (0, "true")
    assert_builds_alone(outputs["python"], checkout, tmp_path)


def test_action_leaves_tensorflow_out_of_a_new_environment(checkout, tmp_path):
    """This runs the documented line, and really installs."""
    code, outputs = run_step("install", tmp_path, action_path=checkout, paths=str(SAMPLES / "detector"))
    assert (code, "tensorflow" in outputs) == (0, False)
    assert "python tools/install_without_tensorflow.py" in (PROJECT / "README.md").read_text()
    assert not list(tmp_path.glob("reportgen-env/lib/*/site-packages/tensorflow*"))
    program = [outputs["python"], "-m", "reportgen"]
    subprocess.run([*program, "build", SAMPLES / "detector"], cwd=tmp_path, check=True)
    refusal = subprocess.run([*program, "show", FROZEN], cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    assert "needs TensorFlow, which is not installed" in refusal.stderr
