import re

import pytest

from tests.support.fakes.calls import ask, by_id, by_name, findings, read, refusal
from tests.support.fakes.oci import FINGERPRINT, TENANCY, USER, Oci, bare_metal_host, host
from tests.support.fakes.server import domain_of, path_of, private_pem
from topoform.providers import Context, Node, ProviderError

FIRST = "ocid1.instance.oc1..0"


def spelt(record, separator="-"):
    return {re.sub("[A-Z]", separator + r"\g<0>", key).lower(): value for key, value in record.items()}


@pytest.mark.parametrize(
    "file", [{"items": [host(0)]}, {"data": {"items": [spelt(host(0))]}}, [spelt(host(0), "_")], {"data": host(0)}]
)
def test_each_spelling_gives_the_same_host(file):
    assert read("oci", file).nodes == [Node("", FIRST, path_of(0), "nvl0", instance_type="BM.GPU.GB200.4")]


def test_bare_metal_hosts_give_paths():
    assert by_id(read("oci", {"data": {"items": [spelt(bare_metal_host(0))]}}), "path") == {FIRST: path_of(0)}


def test_a_fetched_host_adds_its_rack_to_the_listing():
    fetched = {"data": spelt(host(0)) | {"additional-data": {"locationDetails": {"rack": "r7"}}}}
    assert [node.sub_domain for node in read("oci", fetched, {"items": [host(0), host(1)]}).nodes] == ["nvl0.r7", None]
    assert read("oci", fetched, racks=False).nodes[0].sub_domain is None


def test_unknown_tiers_stay_unknown_and_spare_hosts_are_no_nodes():
    hosts = [host(0) | {"networkBlockId": None, "localBlockId": "None"}, host(1) | {"instanceId": None}]
    assert by_id(read("oci", hosts), "path") == {FIRST: ("root", "", "")}


def test_display_names_are_names_where_unique():
    names = {0: "gpu0", 1: "twin", 2: "twin"}
    instances = [{"id": f"ocid1.instance.oc1..{n}", "display-name": name} for n, name in names.items()]
    instances.append({"id": "ocid1.instance.oc1..old", "display-name": "gpu0", "lifecycle-state": "TERMINATED"})
    found = read("oci", [host(n) for n in names], {"data": instances})
    assert [node.name for node in found.nodes] == ["gpu0", "", ""]
    assert list(findings(found)) == ["name-not-unique"]
    assert "says nothing of the network" in refusal("oci", {"data": instances}).message


def test_duplicates_and_unfinished_listings():
    assert "listed twice" in refusal("oci", [host(0), host(0)]).message
    assert "listed twice" in refusal("oci", [host(0), host(1) | {"instanceId": FIRST}]).message
    assert read("oci", {"data": {"items": [host(0)]}, "opc-next-page": "t"}).incomplete


def test_live_racks_are_asked_only_of_selected_hosts():
    with Oci() as fake:
        found = ask(fake, racks=True, subtree=True, instanceIds=[fake.id_of(n) for n in (2, 3)])
    assert by_id(found, "sub_domain") == {fake.id_of(n): f"{domain_of(n)}.r{n % 2}" for n in (2, 3)}
    assert len(fake.requests) == 3
    assert fake.requests[0].query["computeHostInSubtree"].lower() == "true"


def test_a_failed_rack_lookup_fails_the_listing():
    with Oci(failures={3: 404}) as fake, pytest.raises(ProviderError, match="a policy lets the caller"):
        ask(fake, racks=True)


def test_live_capacity_topology_and_names():
    with Oci(empty_pages=True) as fake:
        found = ask(fake, api="capacityTopology", namesFrom="ocid1.compartment.oc1..c", pageSize=4)
    assert by_name(found, "path") == {f"gpu{n}": path_of(n) for n in range(10)}


def test_a_configuration_file_signs_requests(tmp_path):
    (tmp_path / "key.pem").write_text(private_pem() + "OCI_API_KEY")
    settings = {"tenancy": TENANCY, "user": USER, "fingerprint": FINGERPRINT, "region": "us-ashburn-1"}
    lines = [f"{key}={value}" for key, value in (settings | {"key_file": tmp_path / "key.pem"}).items()]
    (tmp_path / "config").write_text("\n".join(["[ops]", *lines]))
    with Oci() as fake:
        assert len(ask(fake, Context(tmp_path), configFile="config", profile="ops").nodes) == 10
        with pytest.raises(ProviderError, match="no usable credentials"):
            ask(fake, Context(tmp_path), configFile="config", profile="other")


def test_a_damaged_key_is_refused_before_any_request():
    with Oci() as fake, pytest.raises(ProviderError) as caught:
        ask(fake, Context(credentials=fake.credentials() | {"privateKey": "damaged"}))
    assert (caught.value.status, fake.requests) == (401, [])
