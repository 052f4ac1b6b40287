import os

import pytest
from filelock import FileLock
from hypothesis import settings

from reportgen import read_model
from tests.support import CORPUS, run

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def read(tmp_path):
    """Gives the record of what a TFLite `Builder` holds."""
    return lambda builder: read_model(builder.save(tmp_path / "model.tflite"))


@pytest.fixture(scope="session")
def corpus_site(tmp_path_factory):
    if not CORPUS.is_dir():
        pytest.skip("no corpus; set REPORTGEN_CORPUS")
    base = tmp_path_factory.getbasetemp()
    # Test processes share one build.
    site = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "corpus-site"
    with FileLock(site.with_suffix(".lock")):
        if not site.exists():
            run("build", CORPUS, "-o", site, code=1)
    return site
