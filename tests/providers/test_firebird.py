import json

import pytest

from tests.support.fakes.calls import ask, by_id, read, refusal
from tests.support.fakes.rest import Firebird
from tests.support.fakes.server import path_of
from topoform.providers import ProviderError, Reply
from topoform.providers.registry import detect_provider

PATHS = {"a": ["leaf1", "spine", "core"], "b": ["leaf2", "spine"], "c": []}
LISTING = {"nodes": [{"nodeId": key, "networkPath": path} for key, path in PATHS.items()]}


def test_paths_start_at_the_leaf_and_may_be_short():
    assert detect_provider(Reply("file", json.dumps(LISTING))) == "firebird"
    paths = by_id(read("firebird", LISTING), "path")
    assert paths == {"a": ("core", "spine", "leaf1"), "b": ("", "spine", "leaf2"), "c": ()}


def test_a_missing_page_and_a_repeated_node_do_not_pass():
    assert read("firebird", LISTING | {"nextPageToken": "more"}).incomplete
    assert "listed twice" in refusal("firebird", LISTING, LISTING).message


def test_it_signs_in_once_and_pages():
    with Firebird(empty_pages=True) as fake:
        assert by_id(ask(fake, pageSize=4), "path") == {f"id-{n}": path_of(n) for n in range(10)}
    assert [request.path for request in fake.requests] == ["/auth/token", *["/topology/nodes"] * 6]
    with Firebird(stuck=True) as fake, pytest.raises(ProviderError, match="repeats an earlier"):
        ask(fake)
