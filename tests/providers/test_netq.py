import pytest

from tests.support.fakes.calls import ask, by_name, findings, read, refusal
from tests.support.fakes.rest import Netq, netq_graph
from topoform.providers import Cable, Cabling, InputError, ProviderError, Switch

CABLES = [("leaf:swp1", "gpu1:eth0"), ("gpu2:eth0", "leaf:swp2"), ("spine:swp9", "leaf:swp31")]
GRAPH = netq_graph(CABLES)


def tray(name, domain="d1"):
    return {"ID": f"id-{name}", "Name": name, "DomainUUID": domain, "GpuIDList": ["a", "b"]}


def test_a_graph_gives_cabling_by_name_whichever_way_a_link_is_written():
    assert read("netq", GRAPH).cabling == Cabling(
        {"leaf": Switch("leaf", {"swp31": "spine"}), "spine": Switch("spine", {"swp9": "leaf"})},
        [Cable("gpu1", "eth0", "leaf", "swp1"), Cable("gpu2", "eth0", "leaf", "swp2")],
    )


def test_a_link_without_ports_and_an_unclassified_switch():
    devices = [{"id": "a", "name": "sw", "tier": -1, "device_type": "switch"}, {"id": "b", "name": "h", "tier": -1}]
    found = read("netq", {"nodes": devices, "links": [{"id": "b-*-a"}]})
    assert found.cabling.cables == [Cable("h", "", "sw", "")]


def test_a_host_with_no_cable_is_still_returned():
    assert by_name(read("netq", netq_graph(CABLES, ["gpu3"])), "path") == {"gpu3": ()}


def test_nmx_alone_gives_domains():
    found = read("netq", [tray("gpu1"), tray("gpu2", "00000000-0000-0000-0000-000000000000")])
    assert (found.cabling, by_name(found, "domain")) == (None, {"gpu1": "d1", "gpu2": None})


def test_nmx_names_join_the_graph_or_are_reported():
    found = read("netq", [tray("GPU1.example.com"), tray("gpu9"), tray("Tray 4")], GRAPH)
    assert by_name(found, "gpus") == {"gpu1": 2, "gpu9": 2}
    assert findings(found) == {"nmx-unnamed": ("id-Tray 4",), "nmx-not-in-graph": ("gpu9",)}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([GRAPH, GRAPH], "listed twice"),
        ([[tray("gpu1"), tray("gpu1")]], "listed twice"),
        ([[GRAPH[0] | {"nodes": []}]], "no device of the graph"),
        ([[tray("gpu1"), tray("gpu1") | {"ID": "other"}]], "two compute nodes are named gpu1"),
        ([[]], "no cabled host"),
    ],
)
def test_refusals_name_the_cause(files, cause):
    assert cause in refusal("netq", *files).message


def test_every_premises_that_is_set_up_is_read_unless_some_are_chosen():
    with Netq() as fake:
        found = ask(fake)
        assert (list(found.cabling.switches), by_name(found, "domain")) == (
            ["leaf0", "leaf1"],
            {"gpu0": "d1", "gpu1": "d1"},
        )
        assert list(ask(fake, premises="b", nmx=False).cabling.switches) == ["leaf1"]
        assert ask(fake, fabric=False).cabling is None
        with pytest.raises(InputError, match="no premises 'new'"):
            ask(fake, premises="new")


def test_a_server_without_nmx_is_fine_unless_nmx_is_asked_for():
    with Netq(has_nmx=False) as fake:
        assert ask(fake).nodes == []
        with pytest.raises(ProviderError, match="NMX compute nodes failed: status 404"):
            ask(fake, nmx=True)


def test_a_failure_of_nmx_is_never_read_as_no_domains():
    with Netq(failures={6: 403}) as fake, pytest.raises(ProviderError, match="NMX compute nodes failed"):
        ask(fake)
