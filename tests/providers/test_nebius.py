import pytest

from tests.support.fakes.calls import ask, by_id, by_name, read, refusal
from tests.support.fakes.nebius import Nebius
from tests.support.fakes.server import SECRET, domain_of, private_pem
from topoform.formats.yaml_writer import dump
from topoform.providers import Context, Node, ProviderError

INSTANCE = {
    "metadata": {"id": "i1", "name": "first"},
    "spec": {"nvl_instance_group_id": "g"},
    "status": {
        "infiniband_topology_path": {"path": ["f", "p"]},
        "network_interfaces": [{"ip_address": {"address": "10.0.0.1/32"}}],
    },
}
CAMEL = {
    "metadata": {"id": "i1"},
    "spec": {"nvlInstanceGroupId": "g"},
    "status": {
        "infinibandTopologyPath": {"path": ["f", "p"]},
        "networkInterfaces": [{"ipAddress": {"address": "10.0.0.1"}}],
    },
}


@pytest.mark.parametrize("file", [{"items": [INSTANCE]}, dump({"items": [INSTANCE]}), INSTANCE, {"items": [CAMEL]}])
def test_each_spelling_gives_the_path_and_keeps_the_group_whatever_the_depth(file):
    assert read("nebius", file).nodes == [Node("", "i1", ("f", "p"), "g", address="10.0.0.1")]


def test_the_resource_name_is_a_node_name_only_when_asked():
    assert by_id(read("nebius", INSTANCE, nameFrom="name"), "name") == {"i1": "first"}


def test_a_gpu_cluster_gives_its_members_paths():
    members = [{"instance_id": key, "path": ["f", "p", key]} for key in ("a", "b")]
    cluster = {"metadata": {"id": "c"}, "status": {"infiniband_topology_path": {"instances": members}}}
    found = read("nebius", cluster, {"items": [{"metadata": {"id": key}} for key in ("b", "cpu")]})
    assert by_id(found, "path") == {"a": ("f", "p", "a"), "b": ("f", "p", "b"), "cpu": ()}


def test_duplicates_and_unfinished_listings():
    assert "listed twice" in refusal("nebius", INSTANCE, INSTANCE).message
    assert read("nebius", {"items": [INSTANCE], "next_page_token": "t"}).incomplete


def test_a_token_from_the_environment_gives_host_names_and_domains(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    with Nebius() as fake:
        with pytest.raises(ProviderError, match="export an IAM token as NEBIUS_IAM_TOKEN"):
            ask(fake, Context())
        monkeypatch.setenv("NEBIUS_IAM_TOKEN", SECRET)
        assert by_name(ask(fake, Context()), "domain") == {f"gpu{n}": domain_of(n) for n in range(10)}


def test_a_service_account_is_exchanged_for_a_token():
    given = {"projectId": "project-1", "serviceAccountId": "sa", "publicKeyId": "key", "privateKey": private_pem()}
    with Nebius() as fake:
        assert len(ask(fake, Context(credentials=given), project=None).nodes) == 10


def test_a_project_alone_goes_with_our_own_token_and_half_an_account_does_not(monkeypatch):
    monkeypatch.setenv("NEBIUS_IAM_TOKEN", SECRET)
    with Nebius() as fake:
        assert len(ask(fake, Context(credentials={"projectId": "project-1"}), project=None).nodes) == 10
        with pytest.raises(ProviderError, match="lack 'privateKey'"):
            ask(fake, Context(credentials={"projectId": "project-1", "serviceAccountId": "sa"}))
