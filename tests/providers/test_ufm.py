import json

import pytest

from tests.providers.test_link_info import cables
from tests.support.fabric import Fabric, guid_of
from tests.support.fakes.calls import ask, read, refusal
from tests.support.fakes.inventories import Ufm, ufm_listings
from tests.support.fakes.server import SECRET
from topoform.providers import Context, Reply
from topoform.providers.registry import detect_provider

LINKS, PORTS = ufm_listings(Ufm.fabric)


def test_links_and_ports_give_what_a_dump_of_the_fabric_does():
    fabric = Fabric.fat_tree(pods=1, units=2, hosts=3, rails=2, spines=2)
    for slot in (1, 2):
        fabric.devices[fabric.switch(f"spine-000-0{slot - 1}")].description = f"MF0;big:MCS8500/L0{slot}/U1"
    leaf = fabric.switch("leaf-000-0")
    fabric.slow(leaf, 1, "2xHDR")
    fabric.connect(leaf, fabric.adapter("Mellanox Technologies Aggregation Node"))
    fabric.connect(leaf, fabric.adapter("MT4129 ConnectX7   Mellanox Technologies"))
    listings = ufm_listings(fabric)
    assert {detect_provider(Reply("file", json.dumps(listing))) for listing in listings} == {"ufm"}
    found, dumped = read("ufm", *listings), read("infiniband", fabric.dump())
    assert (cables(found), found.findings) == (cables(dumped), dumped.findings)
    assert set(found.cabling.cables) == set(dumped.cabling.cables)


def test_links_alone_start_a_cluster(repo):
    repo.run("init", "c", "--from", repo.file("links.json", LINKS))
    assert list(map(len, repo.generate().groups())) == [3, 3]


def test_links_without_descriptions_take_their_names_from_the_ports():
    bare = [{key: value for key, value in link.items() if "description" not in key} for link in LINKS]
    found = read("ufm", bare, PORTS).cabling
    assert {cable.host for cable in found.cables} == {f"gpu0000{n}" for n in range(6)}
    assert found.switches[guid_of("leaf-000-0")].name == "leaf-000-0"
    assert "no adapter has a host name" in refusal("ufm", bare).message


def test_missing_and_repeated_pages_do_not_pass():
    found = read("ufm", {"data": LINKS[:-1], "total_resources": 20})
    assert found.incomplete[0].message == "the listing has 20 links, and 19 are here"
    assert "listed twice" in refusal("ufm", LINKS, LINKS).message
    assert refusal("ufm", PORTS).message == "there is no link"


@pytest.mark.parametrize(("pages", "requests"), [(True, 9), (False, 2)])
@pytest.mark.parametrize("variables", [{"UFM_TOKEN": SECRET}, {"UFM_USERNAME": "admin", "UFM_PASSWORD": SECRET}])
def test_live_with_a_token_or_an_account(monkeypatch, variables, pages, requests):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with Ufm(pages=pages) as fake:
        found = ask(fake, Context())
    assert cables(found) == cables(read("infiniband", Ufm.fabric.dump()))
    assert (len(fake.requests), found.incomplete) == (requests, [])
