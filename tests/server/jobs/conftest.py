import pytest

from tests.server.jobs.replicas import replica


@pytest.fixture
def local(tmp_path):
    with replica(data_dir=tmp_path) as running:
        yield running


@pytest.fixture
def trail(tmp_path):
    return str(tmp_path / "trail")
