"""Paths and helpers that many tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reportgen.site.embedding import is_data_script, script_json

PROJECT = Path(__file__).parent.parent
SAMPLES = PROJECT / "tests/samples/models"
INT8 = SAMPLES / "classifier/shapes_int8.tflite"
FLOAT = SAMPLES / "classifier/shapes_float.tflite"
FROZEN = SAMPLES / "classifier/shapes_frozen.pb"
CORPUS = Path(os.environ.get("REPORTGEN_CORPUS", PROJECT.parent / "shared/corpus")).absolute()
MORE_GRAPHS = CORPUS.parent / "more-graphs"
CONTAINERS = CORPUS.parent / "containers"
CASES = CORPUS.parent / "cases"


def needs_folder(folder):
    reason = f"no {folder.name} folder; set REPORTGEN_CORPUS to the corpus, with the other sets beside it"
    return pytest.mark.skipif(not folder.is_dir(), reason=reason)


needs_corpus = needs_folder(CORPUS)
needs_more_graphs = needs_folder(MORE_GRAPHS)
needs_containers = needs_folder(CONTAINERS)
needs_cases = needs_folder(CASES)


def files_in(folder, *patterns):
    """A test case for each match. Without the folder, a skipped case for each pattern."""
    if not folder.is_dir():
        return [pytest.param(None, id=pattern, marks=needs_folder(folder)) for pattern in patterns]
    files = []
    for pattern in patterns:
        matches = list(folder.glob(pattern))
        assert matches, f"nothing in {folder} matches {pattern}"
        files += matches
    return [pytest.param(path, id=path.name) for path in sorted(files)]


def corpus_files(*patterns):
    return files_in(CORPUS, *patterns)


def command(*arguments):
    return [sys.executable, "-m", "reportgen", *map(str, arguments)]


def run(*arguments, code=0, **options):
    result = subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", timeout=180, **options)
    assert result.returncode == code, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def index_of(site):
    return json.loads((site / "index.json").read_bytes())


def records_of(site):
    return {entry["source"]: json.loads((site / entry["data"]).read_bytes()) for entry in index_of(site)["models"]}


def page_of(site, source):
    return site / next(entry["page"] for entry in index_of(site)["models"] if entry["source"] == source)


def contents(folder):
    """Folders too, so that a leftover empty one shows."""
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def script_value(path):
    return json.loads(script_json(path.read_bytes()))


def published(site):
    """Each file's content, with that of data scripts unpacked."""
    files = {name: content for name, content in contents(site).items() if content}
    return {name: script_json(content) if is_data_script(content) else content for name, content in files.items()}


def codes(report):
    return [finding.code for finding in report.findings]


def with_startup_code(folder, code):
    """An environment in which every Python process, workers included, first runs this."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(code)
    return os.environ | {"PYTHONPATH": str(folder)}
