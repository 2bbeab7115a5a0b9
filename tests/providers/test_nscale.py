import json

import pytest

from tests.support.fakes.calls import ask, by_name, read, refusal
from tests.support.fakes.rest import Nscale
from tests.support.fakes.server import SECRET, domain_of
from topoform.providers import Context, Node, ProviderError, Reply
from topoform.providers.registry import detect_provider

TOPOLOGY = {"results": [{"instance_id": "a", "network_node_path": ["r", "s", "l"], "block_id": "b"}]}
NAMES = [{"metadata": {"id": "a", "name": "gpu1"}}, {"metadata": {"id": "b", "name": "login"}}]


def test_the_topology_gives_paths_and_the_instance_list_names():
    assert read("nscale", TOPOLOGY, {"results": []}).nodes == [Node("", "a", ("r", "s", "l"), "b")]
    assert read("nscale", NAMES, TOPOLOGY).nodes == [Node("gpu1", "a", ("r", "s", "l"), "b"), Node("login", "b")]
    assert {detect_provider(Reply("file", json.dumps(reply))) for reply in (NAMES, TOPOLOGY)} == {"nscale"}


def test_duplicates_and_names_alone_are_refused():
    assert "listed twice" in refusal("nscale", TOPOLOGY, TOPOLOGY).message
    assert "says nothing of the network" in refusal("nscale", NAMES).message


def test_a_short_page_is_not_the_last_and_the_token_comes_from_the_named_variable(monkeypatch):
    with Nscale() as fake:
        options = {"instanceApiUrl": fake.url, "organization": "org1", "regions": "no1", "tokenEnv": "NSCALE_OTHER"}
        with pytest.raises(ProviderError, match="NSCALE_OTHER is not set"):
            ask(fake, Context(), **options)
        monkeypatch.setenv("NSCALE_OTHER", f"{SECRET}\n")
        assert by_name(ask(fake, Context(), **options), "domain") == {f"gpu{n}": domain_of(n) for n in range(10)}
    assert [request.query.get("offset") for request in fake.requests] == ["0", "4", "8", "10", None]


@pytest.mark.parametrize(
    ("versions", "option", "asked"),
    [(("v1", "v2"), None, ["v1"] * 4), (("v2",), None, ["v1", *["v2"] * 4]), (("v1", "v2"), "v2", ["v2"] * 4)],
)
def test_v2_is_asked_when_it_is_named_or_v1_is_gone(versions, option, asked):
    with Nscale(versions=versions) as fake:
        assert [node.id for node in ask(fake, apiVersion=option).nodes] == [f"id-{n}" for n in range(10)]
    assert [request.path for request in fake.requests] == [f"/{version}/topology" for version in asked]


def test_versions_are_never_mixed_and_a_result_needs_an_id():
    with Nscale(failures={2: 404}) as fake, pytest.raises(ProviderError, match="404"):
        ask(fake)
    assert "neither server_id nor instance_id" in refusal("nscale", {"results": [{"block_id": "b"}]}).message
