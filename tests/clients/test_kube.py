"""What the Kubernetes client repeats, against a loopback server."""

import socket
from dataclasses import dataclass

import pytest

from tests.support.fakes.server import Fake
from topoform.clients.kube import Access, Kube
from topoform.model.errors import ProviderError


@dataclass
class ApiServer(Fake):
    document: object = '{"kind": "Node"}'

    def answer(self, _request):
        return self.document, {}


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr("topoform.clients.retry.sleep", waits.append)
    return waits


def connect(repo, url):
    kubeconfig = {
        "clusters": [{"name": "c", "cluster": {"server": url}}],
        "users": [{"name": "u", "user": {"token": "fake"}}],
        "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
        "current-context": "x",
    }
    return Kube(Access(kubeconfig=str(repo.file("kubeconfig", kubeconfig))))


def test_throttling_and_outages_are_waited_out_as_the_server_asks(repo, waits):
    with ApiServer(failures={1: 429, 2: 503}) as server:
        assert connect(repo, server.url).get("/node") == {"kind": "Node"}
    assert waits == [7, 7]


@pytest.mark.parametrize(
    ("method", "status", "attempts"),
    [("GET", 503, 5), ("GET", 408, 5), ("GET", 403, 1), ("POST", 429, 5), ("POST", 408, 1), ("POST", 409, 1)],
)
def test_only_what_may_pass_is_repeated(repo, waits, method, status, attempts):
    failures = dict.fromkeys(range(100), status)
    with ApiServer(failures=failures) as server, pytest.raises(ProviderError, match=f"answered {status}") as caught:
        connect(repo, server.url).request(method, "/node")
    assert (caught.value.status, len(server.requests), len(waits)) == (status, attempts, attempts - 1)


def test_a_silent_server_gets_every_attempt(repo, waits, monkeypatch):
    monkeypatch.setattr("topoform.clients.kube._TIMEOUT", 0.05)
    with ApiServer(silent=True) as server, pytest.raises(ProviderError, match="timed out"):
        connect(repo, server.url).get("/node")
    assert len(waits) == 4


def test_a_refused_connection_is_tried_twice(repo, waits):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ProviderError, match="failed at GET /node"):
            connect(repo, f"http://127.0.0.1:{closed.getsockname()[1]}").get("/node")
    assert len(waits) == 1


def test_a_reply_that_is_not_json_is_not_asked_for_again(repo, waits):
    with ApiServer(document="<html>") as server, pytest.raises(ProviderError, match="failed at POST /node"):
        connect(repo, server.url).request("POST", "/node")
    assert (len(server.requests), waits) == (1, [])
