import json

import pytest
import yaml

from tests.support.repo import node, node_list, racks

ZERO = "00000000-0000-0000-0000-000000000000"


def keys(prefix, *names):
    return [f"{prefix}{name}" for name in names]


def snapshot(repo):
    return json.loads((repo.root / "inventory/c/snapshots/kubernetes.json").read_text())


@pytest.mark.parametrize(
    "levels",
    [
        keys("topology.k8s.aws/network-node-layer-", 1, 2, 3),
        keys("cloud.google.com/gce-topology-", "block", "subblock", "host"),
        keys("oci.oraclecloud.com/rdma.", "hpc_island_id", "network_block_id", "local_block_id"),
        keys("topology.nebius.com/", "gpu-cluster-id", "tier-2", "tier-1"),
        keys("backend.coreweave.cloud/", "fabric", "superpod", "leafgroup"),
        keys("ib.coreweave.cloud/", "fabric", "superpod", "leafgroup"),
        keys("fabric.topograph.run/tier-", 2, 1, 0),
        keys("network.topology.nvidia.com/", "core", "spine", "leaf"),
    ],
    ids=lambda levels: levels[0],
)
def test_each_platforms_labels_give_the_path_root_first(repo, levels):
    unknown = [node(name, dict.fromkeys(levels, value)) for name, value in (("b", ""), ("c", "no-imds-data"))]
    repo.start(kubernetes=node_list([node("a", dict(zip(levels, ["root", "mid", "leaf"], strict=True))), *unknown]))
    assert repo.generate().paths() == {"a": ["root", "mid", "leaf"], "b": [], "c": []}


def test_cliques_are_keyed_on_the_pair_and_a_zero_uuid_is_none(repo):
    cliques = ["u1.32766", "u2.32766", "u1.7", f"{ZERO}.0", f"{ZERO}.0"]
    repo.start(dra=node_list([node(f"n{n}", {"nvidia.com/gpu.clique": clique}) for n, clique in enumerate(cliques)]))
    assert [found["domain"] for found in repo.generate().topology()["nodes"]] == [*cliques[:3], None, None]


def test_dra_without_the_label_says_so(repo):
    file = repo.file("nodes", node_list("a"))
    assert "no Node has the label nvidia.com/gpu.clique" in repo.refused(
        "init", "c", "--provider", "dra", "--from", file
    )


def test_a_gke_subblock_is_a_domain_only_on_a4x(repo):
    nodes = [
        node(
            kind,
            {
                "cloud.google.com/gce-topology-subblock": f"sb-{kind}",
                "node.kubernetes.io/instance-type": f"{kind}-highgpu",
            },
        )
        for kind in ("a4", "a4x")
    ]
    assert [found["domain"] for found in repo.start(kubernetes=node_list(nodes)).generate().topology()["nodes"]] == [
        None,
        "sb-a4x",
    ]


def test_only_lasting_facts_are_kept(repo):
    taints = [
        {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"},
        {"key": "team", "effect": "NoExecute"},
    ]
    repo.start(kubernetes=node_list([node("a", {"boot-id": "7", "karpenter.sh/nodepool": "p"}, taints=taints)]))
    (kept,) = snapshot(repo)["nodes"]
    assert kept["labels"] == {"karpenter.sh/nodepool": "p", "kubernetes.io/hostname": "a"}
    assert kept["taints"] == [{"key": "team", "effect": "NoExecute"}]
    assert (kept["gpus"], kept["resources"]["memory"]) == (8, "512Gi")


def test_our_own_labels_do_not_come_back_as_a_source(repo):
    stale = {
        "topoform/managed": "true",
        "fabric.topograph.run/tier-0": "old",
        "accelerator.topograph.run/domain": "old",
    }
    repo.start(kubernetes=node_list([node("r0n1", stale)]), table=racks(1)).generate()
    assert (repo.paths(), repo.topology()["nodes"][0]["domain"]) == ({"r0n1": ["s0", "r0"]}, None)


def test_a_cluster_that_moves_over_from_topograph_keeps_its_places(repo):
    labels = {"fabric.topograph.run/tier-0": "leaf", "accelerator.topograph.run/domain": "nvl"}
    repo.run("init", "c", "--from", repo.file("nodes", node_list([node("a", labels)])))
    before = repo.generate().applied()
    assert repo.findings() == []
    assert (
        repo.snapshot(kubernetes=node_list([node("a", labels | {"topoform/managed": "true"})])).generate().applied()
        == before
    )


def test_yaml_pages_and_single_nodes_read_like_one_json_list(repo):
    a, b = node("a"), node("b")
    clean = snapshot(repo.start(kubernetes=node_list([a, b])))
    pages = json.dumps(node_list([b]) | {"metadata": {"continue": "x"}}) + json.dumps(node_list([a]))
    for text in (yaml.safe_dump(node_list([a, b])), yaml.safe_dump_all([a, b]), pages):
        assert snapshot(repo.snapshot(kubernetes=text)) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (node_list("a") | {"metadata": {"continue": "x"}}, "last page is missing"),
        (yaml.safe_dump(node_list("a,b")).rpartition("  status:")[0], "cut short"),
        (node_list("a,a"), "more than one node has the name a"),
        (node_list([node("a") | {"kind": "Pod"}]), "not a valid Node"),
        (node_list([node("a", resources={"cpu": "lots"})]), "no quantity"),
    ],
)
def test_a_bad_list_is_refused(repo, content, message):
    repo.configure(sources={"k": {"provider": "kubernetes"}})
    assert message in repo.refused("snapshot", "--from", repo.file("nodes", content))


def test_a_domain_label_that_is_half_rolled_out_does_not_displace_the_platforms(repo):
    key = "oci.oraclecloud.com/host.gpu_memory_fabric_id"
    nodes = [node("a", {key: "f1", "nvidia.com/gpu.clique": "u.1"}), node("b", {key: "f1"})]
    assert [found["domain"] for found in snapshot(repo.start(kubernetes=node_list(nodes)))["nodes"]] == ["f1", "f1"]
