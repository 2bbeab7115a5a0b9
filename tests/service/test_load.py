"""What keeps the server quick and small."""

import asyncio
import gzip
import json
import socket
import time

import pytest
from starlette.exceptions import HTTPException

from tests.support.server import named, serving
from topoform.service.config import Permissions, load_site
from topoform.service.intake import Intake
from topoform.service.queue import Limits, Queue
from topoform.service.request import read_job
from topoform.service.server import _listen
from topoform.service.work import Answer


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as started:
        yield started


def test_a_connection_sends_each_part_of_a_reply_at_once():
    with _listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_waiting_requests_are_bounded_by_their_unpacked_size():
    def job(letter):
        body = {"provider": named("test", description=letter * 4000), "engine": named("graph")}
        return read_job(gzip.compress(json.dumps(body).encode()), load_site(None, Permissions()))

    async def script():
        queue = Queue(lambda job: Answer(200, ""), 0, Limits(pending_bytes=10_000))
        assert [bool(queue.submit(job(letter))) for letter in "abca"] == [True, True, False, True]
        while len(queue):
            await asyncio.sleep(0.001)
        assert queue.submit(job("c"))
        queue.stop()

    asyncio.run(script())


async def upload(intake, size, then=None):
    """The status for a body of this size, which ends only once the event `then` is set."""

    async def chunks():
        yield b"x" * size
        if then:
            await then.wait()

    try:
        await intake.read(chunks())
    except HTTPException as error:
        return error.status_code
    return 202


def test_a_body_counts_while_it_is_still_arriving():
    async def script():
        intake, done = Intake(len, free_bytes=lambda: 100), asyncio.Event()
        slow = asyncio.create_task(upload(intake, 60, then=done))
        await asyncio.sleep(0)
        assert [await upload(intake, size) for size in (41, 40)] == [429, 202]
        done.set()
        assert [await slow, await upload(intake, 41)] == [202, 202]

    asyncio.run(script())


def test_a_full_queue_still_hears_one_body_at_a_time():
    assert asyncio.run(upload(Intake(len, free_bytes=lambda: 0), 60)) == 202


def test_a_body_that_stalls_is_given_up():
    assert asyncio.run(upload(Intake(len, lambda: 100, patience=0.01), 60, then=asyncio.Event())) == 408


def test_bodies_are_parsed_in_turn():
    events = []

    def parse(body):
        events.append("start")
        time.sleep(0.01)
        events.append("end")

    async def script():
        intake = Intake(parse, free_bytes=lambda: 100)
        await asyncio.gather(*(upload(intake, 1) for _ in range(3)))

    asyncio.run(script())
    assert events == ["start", "end"] * 3


@pytest.mark.parametrize("path", ["/v1/generate", "/v1/lookup"])
@pytest.mark.parametrize("nested", ["[" * 400 + "]" * 400, '{"a":' * 400 + "1" + "}" * 400], ids=["list", "object"])
def test_a_deeply_nested_parameter_is_a_400(server, path, nested):
    reply = server.post(named("netq", opid=json.loads(nested)), path=path)
    assert (reply.status_code, "more than 100 levels" in reply.text) == (400, True)


@pytest.mark.parametrize("odd", ["[" * 97 + "]" * 97, "NaN", "1e999", r'"\ud800"', r'{"\ud800": 1}'])
def test_no_value_of_a_free_parameter_is_a_500(server, odd):
    body = '{"provider": {"name": "netq", "params": {"opid": ODD}}}'.replace("ODD", odd)
    assert server.http.post("/v1/lookup", content=body).status_code in (400, 404)
