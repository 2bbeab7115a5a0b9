"""The platforms whose labels `init` names in cluster.yaml."""

import pytest
import yaml

from tests.support.repo import node, node_list

PARTITION, POD = "crusoe.ai/ib.partition.id", "crusoe.ai/pod.id"
AKS = "topology.kubernetes.azure.com/interconnect-group"
ULTRASERVER, LAYER = "topology.k8s.aws/ultraserver-id", "topology.k8s.aws/network-node-layer-1"


def nodes(*keys):
    """The last key tells two halves apart."""
    return node_list([node(f"n{n}", dict.fromkeys(keys, "all") | {keys[-1]: f"half{n // 2}"}) for n in range(4)])


def source(repo):
    return yaml.safe_load(repo.config_file.read_text())["sources"]["kubernetes"]


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ((PARTITION, POD), {"levels": [PARTITION, POD]}),
        ((AKS,), {"levels": [AKS]}),
        ((LAYER, ULTRASERVER), {"domainLabel": ULTRASERVER}),
        ((LAYER, AKS, "nvidia.com/gpu.clique", ULTRASERVER), {}),
    ],
)
def test_init_names_a_preset_that_says_more_and_the_next_snapshot_is_the_same(repo, keys, options):
    file = repo.file("nodes.json", nodes(*keys))
    repo.run("init", "c", "--from", file)
    assert source(repo) == {"provider": "kubernetes", **options}
    before = repo.generate().files(repo.root)
    if "levels" in options:
        assert repo.groups() == [["n0", "n1"], ["n2", "n3"]]
    elif options:
        assert [placed["domain"] for placed in repo.topology()["nodes"]] == ["half0", "half0", "half1", "half1"]
    repo.run("snapshot", "--from", file)
    assert repo.generate().files(repo.root) == before


def test_a_cluster_that_exists_does_not_take_them_up(repo):
    before = repo.start({"slurm": {}}, kubernetes=nodes(LAYER)).generate().applied()
    labelled = nodes(PARTITION, POD, ULTRASERVER, LAYER)
    labelled["items"].append(node("n9", {POD: "other"}))
    repo.configure(nodes={"exclude": ["n9"]}).snapshot(kubernetes=labelled)
    assert repo.generate().applied() == before
    assert not any(placed.get("domain") for placed in repo.topology()["nodes"])
