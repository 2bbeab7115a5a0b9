"""What keeps the server quick and small."""

import json
import socket

import pytest

from tests.support.server import named, serving
from topoform.service.server import _listen


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as started:
        yield started


def test_a_connection_sends_each_part_of_a_reply_at_once():
    with _listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


@pytest.mark.parametrize("path", ["/v1/generate", "/v1/lookup"])
@pytest.mark.parametrize("nested", ["[" * 400 + "]" * 400, '{"a":' * 400 + "1" + "}" * 400], ids=["list", "object"])
def test_a_deeply_nested_parameter_is_a_400(server, path, nested):
    reply = server.post(named("netq", opid=json.loads(nested)), path=path)
    assert (reply.status_code, "more than 100 levels" in reply.text) == (400, True)


@pytest.mark.parametrize("odd", ["[" * 97 + "]" * 97, "NaN", "1e999", r'"\ud800"', r'{"\ud800": 1}'])
def test_no_value_of_a_free_parameter_is_a_500(server, odd):
    body = '{"provider": {"name": "netq", "params": {"opid": ODD}}}'.replace("ODD", odd)
    assert server.http.post("/v1/lookup", content=body).status_code in (400, 404)
