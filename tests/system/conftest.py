import pytest

from tests.outside.traffic import simulation


@pytest.fixture(scope="session")
def capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("capture") / "ward.pcap"
    simulation().write(path)
    return path
