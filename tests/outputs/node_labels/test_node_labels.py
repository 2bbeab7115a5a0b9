import pytest

from tests.support.repo import node, node_list, racks, table

MANAGED = {"topoform/managed": "true"}


def units(repo):
    return {
        path.parent.name: {patch["metadata"]["name"] for patch in repo.documents(str(path.relative_to(repo.out)))}
        for path in repo.out.glob("nodes/*/nodes.yaml")
    }


def test_a_patch_has_our_labels_and_every_guard(repo):
    repo.start(
        {"nodeLabels": {}}, table=table(("a", "s", "l", "d", "x"), header="name,tier-1,tier-0,domain,sub-domain")
    ).generate()
    (patch,) = repo.documents("nodes/nodes.yaml")
    assert patch.keys() == {"apiVersion", "kind", "metadata"}
    assert patch["metadata"]["labels"] == MANAGED | {
        "fabric.topograph.run/tier-0": "l",
        "fabric.topograph.run/tier-1": "s",
        "accelerator.topograph.run/domain": "d",
        "accelerator.topograph.run/sub-domain": "d.x",
    }
    assert (
        patch["metadata"]["annotations"].items()
        >= {
            "argocd.argoproj.io/sync-options": "Prune=false,Delete=false,ServerSideApply=true",
            "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
            "kustomize.toolkit.fluxcd.io/prune": "disabled",
            "kustomize.toolkit.fluxcd.io/ssa": "merge",
        }.items()
    )
    assert repo.documents("kustomization.yaml")[0]["resources"] == []
    assert repo.findings("no-node-list")


def test_other_keys_can_be_chosen(repo):
    repo.start(table=racks(1, nvlink=True)).generate(
        nodeLabels={"fabricLabels": ["x.io/leaf"], "acceleratorLabel": "x.io/nvl"}
    )
    assert repo.node_metadata()["r0n1"]["labels"] == MANAGED | {"x.io/leaf": "r0", "x.io/nvl": "nvl0"}


@pytest.mark.parametrize("key", ["kubernetes.io/hostname", "topology.kubernetes.io/zone", "topoform/x", "bad key"])
def test_a_key_that_is_not_ours_to_write_is_refused(repo, key):
    assert key in repo.start(table=racks(1)).configure(nodeLabels={"fabricLabels": [key]}).refused()


def test_a_node_that_leaves_gets_a_patch_without_labels_until_they_are_gone(repo):
    repo.start({"nodeLabels": {}}, table=racks(2), kubernetes=node_list("r0n[1-2]")).generate(nodes={"exclude": "r0n2"})
    leaving = repo.node_metadata()["r0n2"]
    assert (leaving["labels"], leaving["annotations"]) == ({}, repo.node_metadata()["r0n1"]["annotations"])
    assert (
        "r0n2" in repo.snapshot(kubernetes=node_list([node("r0n1"), node("r0n2", MANAGED)])).generate().node_metadata()
    )
    assert "r0n2" not in repo.snapshot(kubernetes=node_list("r0n[1-2]")).generate().node_metadata()


def test_a_labelled_node_that_loses_its_place_loses_our_labels(repo):
    repo.start(
        {"nodeLabels": {}}, table=racks(1), kubernetes=node_list([node("r0n1"), node("gone", MANAGED), node("cpu")])
    )
    assert {name: bool(metadata["labels"]) for name, metadata in repo.generate().node_metadata().items()} == {
        "r0n1": True,
        "gone": False,
    }


def test_a_node_list_that_is_older_than_our_labels_is_called_out(repo):
    repo.start({"nodeLabels": {}}, table=racks(1), kubernetes=node_list("r0n[1-2]")).generate()
    assert repo.findings("labels-may-remain")[0]["nodes"] == ["r0n2"]


def test_sync_units_are_small_and_do_not_reshuffle(repo):
    before = units(repo.start({"nodeLabels": {}}, table=racks(600, 600)).generate())
    after = units(repo.snapshot(table=racks(600, 600, 300)).generate())
    assert sum(map(len, after.values())) == 1500
    assert all(before[unit] <= after[unit] and len(after[unit]) <= 1000 for unit in before)


def test_nfd_has_one_rule_a_leaf_and_owns_no_node(repo):
    repo.start({"nodeLabels": {"delivery": "nfd"}, "slinky": {}}, table=racks(2, 1)).generate()
    (rules,) = repo.documents("nodes/rules.yaml")
    first, second = rules["spec"]["rules"]
    assert (first["name"], second["name"]) == ("r0", "r1")
    assert first["matchFeatures"] == [
        {"feature": "system.name", "matchExpressions": {"nodename": {"op": "In", "value": ["r0n1", "r0n2"]}}}
    ]
    assert first["labels"]["fabric.topograph.run/tier-0"] == "r0"
    assert first["annotations"] == {"topology.slinky.slurm.net/spec": "default:s0:r0"}
    assert not repo.node_metadata()
