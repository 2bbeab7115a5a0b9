"""Real files that others published, against counts from an independent parser."""

from collections import Counter

import pytest

from tests.support.fakes.calls import findings, read
from tests.support.outside import sample
from topoform.formats.text import read_text
from topoform.providers import Reply
from topoform.providers.registry import detect_provider


def discover(provider, *paths):
    replies = [Reply(path, read_text(sample(path))) for path in paths]
    assert {detect_provider(reply) for reply in replies} == {provider}
    found = read(provider, *replies)
    assert not found.incomplete
    return found


def sizes(groups):
    return sorted(Counter(groups).values(), reverse=True)


@pytest.mark.parametrize(
    ("name", "layers", "leaves"), [("eks-32", [1, 1, 6], [15, 8, 4, 2, 2, 1]), ("eks-gpu-16", [1, 2, 4], [5, 5, 4, 2])]
)
def test_aws(name, layers, leaves):
    paths = [node.path for node in discover("aws", f"aws/{name}.topology.json").nodes]
    assert [len(set(layer)) for layer in zip(*paths, strict=True)] == layers
    assert sizes(paths) == leaves


def test_netq_graph():
    cabling = discover("netq", "netq/topologyGraph.json").cabling
    hosts = {name: sorted({c.host for c in cabling.cables if c.switch == name}) for name in cabling.switches}
    assert sorted(hosts.values()) == [[], [f"dgx-0{n}" for n in (1, 2, 3, 4)], [f"dgx-0{n}" for n in (5, 6, 7, 8)]]
    assert sorted(len(set(switch.links.values())) for switch in cabling.switches.values()) == [1, 1, 2]


def test_nmx_alone_and_beside_the_graph_of_another_site():
    assert sizes(node.domain for node in discover("netq", "netq/computeNodes.json").nodes if node.domain) == [2]
    both = discover("netq", "netq/computeNodes.json", "netq/topologyGraph.json")
    assert findings(both) == {"nmx-not-in-graph": ("node1", "node2")}


@pytest.mark.parametrize("name", ["h100-80gb-hbm3__590.48.01", "l40s__595.80"])
def test_nvidia_smi(name):
    found = discover("nvidia-smi", f"nvidia-smi/{name}.txt")
    assert [(node.name, node.domain, node.gpus) for node in found.nodes] == [(name, None, 1)]
    assert set(findings(found)) == {"host-from-file-name", "no-fabric"}


@pytest.mark.parametrize(
    ("name", "leaves", "codes"),
    [
        ("azure-tree", [6, 3, 3, 2, 2], []),
        ("nstda-tara", [4, 2, 2, 2], []),
        ("x5", [24, 24, 21, 9, 6, 5], ["switch-cycle", "several-parents", "switch-unused"]),
    ],
)
def test_slurm_trees(name, leaves, codes):
    found = discover("slurm", f"topology-conf/{name}.conf")
    assert sizes(node.path for node in found.nodes) == leaves
    assert len({node.path[0] for node in found.nodes}) == 1
    assert list(findings(found)) == codes


def test_slurm_blocks():
    assert sizes(node.domain for node in discover("slurm", "topology-conf/azure-block.conf").nodes) == [18] * 4


@pytest.mark.parametrize(
    ("name", "hosts", "switches", "leaves"),
    [
        ("dual-xclr-irregular", 255, 32, 29),  # two more switches hold no node
        ("dual-xclr-regular", 96, 19, 12),
        ("large", 96, 19, 12),
        ("medium", 8, 7, 4),
        ("nvl72", 72, 7, 4),
        ("small-tree", 6, 3, 2),
    ],
)
def test_topograph_models(name, hosts, switches, leaves):
    nodes = discover("test", f"topograph-models/{name}.yaml").nodes
    assert len(nodes) == hosts
    assert len({switch for node in nodes for switch in node.path}) == switches
    assert len({node.path for node in nodes}) == leaves
    assert all(node.domain and node.id == f"i-{node.name}" for node in nodes)


def test_netbox_csv_of_a_clos_fabric_and_of_patch_panels():
    def netbox(hosts, *names):
        replies = [Reply(name, read_text(sample(f"netbox/{name}"))) for name in names]
        assert set(map(detect_provider, replies)) == {"netbox"}
        return list(read("netbox", *replies, hosts=hosts).links())

    assert len(netbox("lrg-leaf*", "clos-cables.csv", "clos-devices.csv")) == 256
    assert [(link.device, link.peer) for link in netbox("sw1", "patch-panel-cables.csv")] == [("sw1", "sw2")] * 5
