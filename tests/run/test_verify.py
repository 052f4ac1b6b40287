"""`verify` as a command, as a function, and within a build."""

import json
import re
import time
from argparse import Namespace
from functools import partial

import numpy as np
import pytest

import reportgen
from reportgen.cli.model_flags import with_model_flags
from reportgen.core.release import StoredRecord
from reportgen.execute.stated import stated_for
from reportgen.render.colourings.error import by_error
from reportgen.run import verify_build
from reportgen.run.notes import NOTES
from reportgen.run.pool import Pool, Task
from reportgen.run.tasks import decode
from tests.builders.tflite import Builder, options
from tests.execute.checking import linear, saved
from tests.support import contents, index_of, page_of, records_of, run

WEIGHTS = np.random.default_rng(0).normal(size=(5, 8))
TELLTALE = 7.6543207


@pytest.fixture
def project(tmp_path):
    linear(WEIGHTS, softmax=True).save(tmp_path / "source/float.tflite")
    linear(WEIGHTS, softmax=True).save(tmp_path / "models/right.tflite")
    wrong = linear(WEIGHTS[::-1], softmax=True)
    wrong.graph.tensors[3].name = "<b>*y*</b>"
    wrong.save(tmp_path / "models/wrong.tflite")
    samples = np.random.default_rng(1).normal(size=(20, 8))
    samples[0, 0] = TELLTALE
    saved(tmp_path / "source/x.npy", samples)
    entry = '[models."{}.tflite"]\nreference = "source/float.tflite"\ndata = "source/x.npy"\n'
    (tmp_path / "reportgen.toml").write_text(entry.format("right") + entry.format("wrong"))
    return tmp_path


def verify(project, model, *flags, code):
    return run("verify", "source/float.tflite", f"models/{model}.tflite", *flags, code=code, cwd=project)


def test_the_alternative_is_the_references_alone(project):
    model = project / "models/right.tflite"
    stated = stated_for(model, with_model_flags(reportgen.Settings(), model, Namespace(alternative=1, min_sqnr=3)))
    assert (stated.alternative, stated.min_sqnr) == (0, 3)


def test_json_and_exit_codes(project):
    right = json.loads(verify(project, "right", "--json", code=0).stdout)
    assert (right["agrees"], right["samples"], right["suspects"]) == (True, 20, [])
    assert right["outputs"][0].items() >= {"name": "p", "sqnr_db": 200, "max_error": 0, "agreement": 1}.items()
    wrong = json.loads(verify(project, "wrong", "--json", code=1).stdout)
    assert [(layer["graph"], layer["node"], layer["sqnr_db"] < 3) for layer in wrong["layers"]] == [
        (0, 0, True),
        (0, 1, True),
    ]
    assert [(one["graph"], one["node"], one["reason"][:18]) for one in wrong["suspects"]] == [
        (0, 0, "Its weights differ")
    ]
    assert verify(project, "wrong", "--min-sqnr=-20", "--min-agreement", 0, code=0).stdout.startswith(
        "wrong.tflite: Agrees"
    )
    assert "min_agreement" in verify(project, "wrong", "--min-agreement", 95, code=2).stderr
    assert "min_sqnr" in verify(project, "wrong", "--min-sqnr", "nan", code=2).stderr


def test_files_of_its_own(project):
    for name in ("v.html", "v.md", "v.md"):
        printed = verify(project, "wrong", "-o", name, code=1).stdout
        text = (project / name).read_text()
        assert printed.splitlines()[0].partition(": ")[2] in text
        assert "Its weights differ" in text
        assert "<b>*y*" not in text
    assert "<rect" in (project / "v.html").read_text()
    (project / "notes.md").write_text("mine")
    assert "did not write it" in verify(project, "wrong", "-o", "notes.md", code=2).stderr


def test_the_function_takes_strings(project):
    paths = [str(project / name) for name in ("source/float.tflite", "models/wrong.tflite", "source/x.npy")]
    result = reportgen.verify(*paths[:2], data=paths[2])
    assert (result.agrees, result.samples, result.suspects[0].node) == (False, 20, 0)


def endless():
    builder = Builder()
    x = builder.tensor("x", [1])
    loop = options("While", condSubgraphIndex=1, bodySubgraphIndex=2)
    builder.ends([x], [builder.op("WHILE", [x], [builder.tensor("y", [1])], loop)]).subgraph("condition")
    x = builder.tensor("x", [1])
    builder.ends([x], [builder.op("EQUAL", [x, x], [builder.tensor("same", [1], "bool")])]).subgraph("body")
    x = builder.tensor("x", [1])
    return builder.ends([x], [builder.op("ABS", [x], [builder.tensor("y", [1])])])


def test_a_model_that_never_ends_is_stopped(tmp_path):
    path = endless().save(tmp_path / "endless.tflite")
    with pytest.raises(reportgen.ModelError, match=r"endless\.tflite.*was stopped"):
        reportgen.verify(path, path, reportgen.Settings(timeout=2))


def tell_twice():
    for message in ("half", "all"):
        NOTES._shown = time.monotonic() - 60
        NOTES.tell(message)
        NOTES.tell("too soon to be shown")
    return "done"


def test_a_worker_tells_its_progress():
    heard = []
    with Pool(1) as pool:
        assert pool.call(Task(partial(tell_twice), 120, say=heard.append)) == "done"
    assert heard == ["half", "all"]


def test_a_build_shows_the_verdict_and_publishes_no_sample_or_path(project):
    config = project / "reportgen.toml"
    run(
        "build",
        project / "models",
        "-o",
        project / "site",
        "--config",
        config,
        "--summary",
        project / "s.md",
        "--strict",
        code=1,
    )
    site = project / "site"
    findings = {entry["source"]: [found["code"] for found in entry["findings"]] for entry in index_of(site)["models"]}
    assert "outputs-disagree" in findings["wrong.tflite"]
    assert "outputs-disagree" not in findings["right.tflite"]
    page = page_of(site, "wrong.tflite").read_text()
    for text in (
        page.partition('id="verification"')[0],
        (site / "index.html").read_text(),
        (project / "s.md").read_text(),
    ):
        assert "Does not agree with float.tflite on 20 samples" in text
    assert "Error along the network" in page
    published = b"".join(filter(None, contents(site).values())).decode(errors="replace")
    assert not re.search(rf"{re.escape(str(project))}|7\.654|x\.npy", published)
    report = decode(StoredRecord("", "", json.dumps(records_of(site)["wrong.tflite"]).encode()))
    total, added = by_error(report)
    assert [total.legend[total.mark(0, [node]).swatch].label for node in (0, 1)] == ["under 10 dB"] * 2
    assert [added.legend[added.mark(0, [node]).swatch].label for node in (0, 1)] == ["under 10 dB", "40 dB or more"]
    report.verification.layers[0].sqnr_db, report.verification.layers[1].sqnr_db = 9.0, 1.0
    assert by_error(report)[0].mark(0, [0, 1]).figure == "1.0 dB"


def test_a_check_runs_again_only_when_what_it_reads_has_changed(project, monkeypatch):
    runs, run_check = [], verify_build.run_check
    monkeypatch.setattr(verify_build, "run_check", lambda *given: runs.append(given[1].model.name) or run_check(*given))

    def build(**overrides):
        runs.clear()
        reportgen.build(
            project / "models",
            project / "site",
            reportgen.load_settings(project / "reportgen.toml", **overrides),
            jobs=1,
        )
        return len(runs)

    assert [build(), build(), build(title="Another")] == [2, 0, 0]
    saved(project / "source/x.npy", np.ones((3, 8)))
    assert build() == 2
    linear(WEIGHTS[::-1], softmax=True).save(project / "source/float.tflite")
    assert build() == 2
    assert {source: record["verification"]["agrees"] for source, record in records_of(project / "site").items()} == {
        "right.tflite": False,
        "wrong.tflite": True,
    }


def test_a_check_that_cannot_be_done_is_a_finding(project):
    (project / "source/x.npy").unlink()
    stated = {
        "right.tflite": reportgen.ModelSettings(reference=str(project / "gone/float.tflite")),
        "wrong.tflite": reportgen.ModelSettings(
            reference=project / "source/float.tflite", data=project / "source/x.npy"
        ),
    }
    index = reportgen.build(project / "models", project / "site", reportgen.Settings(models=stated)).index
    messages = [
        found.message for entry in index.models for found in entry.findings if found.code == "verification-failed"
    ]
    assert [message.partition("reference. ")[2].partition(":")[0] for message in messages] == ["float.tflite", "x.npy"]
