import pytest

from reportgen.architecture.find import find_architecture
from tests.architecture.invariants import check_blocks


@pytest.fixture
def find(read):
    """Gives the checked architecture of what a TFLite `Builder` holds."""

    def checked(builder):
        report = read(builder)
        architecture = find_architecture(report)
        check_blocks(report, architecture)
        return architecture

    return checked
