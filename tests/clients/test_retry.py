import time
from email.utils import formatdate

import pytest

from topoform.clients.retry import RetryPolicy, retry_after_seconds


@pytest.mark.parametrize(("attempt", "retry_after", "least"), [(1, 0, 0.5), (4, 0, 4), (4, 1, 4), (1, 7, 7)])
def test_the_wait_doubles_unless_the_server_asks_for_more(attempt, retry_after, least):
    assert least <= RetryPolicy(6).wait(attempt, retry_after) <= 1.5 * least


def test_no_wait_is_longer_than_a_minute():
    assert RetryPolicy(6).wait(1, retry_after=86_400) == 60


@pytest.mark.parametrize(
    ("header", "seconds"), [("7", 7), (None, 0), ("soon", 0), ("-1", 0), ("Mon, 01 Jan 2001 00:00:00 GMT", 0)]
)
def test_retry_after_gives_seconds(header, seconds):
    assert retry_after_seconds(header) == seconds


def test_retry_after_may_be_a_date():
    assert retry_after_seconds(formatdate(time.time() + 3600, usegmt=True)) == pytest.approx(3600, abs=60)
