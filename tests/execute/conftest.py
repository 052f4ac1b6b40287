import os

import pytest
from filelock import FileLock

from tests.execute.networks import NETWORKS, write


@pytest.fixture(scope="session")
def networks(tmp_path_factory):
    """A folder with each network as a SavedModel, its four conversions, and samples. Test processes share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "networks"
    with FileLock(folder.with_suffix(".lock")):
        folder.mkdir(exist_ok=True)
        for network in NETWORKS:
            if not (folder / f"{network}.npy").exists():
                write(network, folder)
    return folder
