import pytest

from tests.support.control_plane import control_plane


@pytest.fixture(scope="session")
def _cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("kubernetes")) as started:
        yield started


@pytest.fixture
def kube(_cluster):
    """A real API server and scheduler, with CRDs (see support/crds.py), and no Nodes, pods or policies."""
    _cluster.reset()
    return _cluster
