"""Bodies that are still on their way."""

import asyncio
import time

from starlette.exceptions import HTTPException

from topoform.service.intake import Intake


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
