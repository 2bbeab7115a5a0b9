import pytest

from tests.support.repo import node, node_list, racks, table

HOSTNAME = "kubernetes.io/hostname"
TIERS = ["fabric.topograph.run/tier-1", "fabric.topograph.run/tier-0"]


def levels(repo):
    return [level["nodeLabel"] for level in repo.documents("kai/topology.yaml")[0]["spec"]["levels"]]


def test_the_topology_has_every_level_and_is_synced_with_the_overlay(repo):
    repo.start({"nodeLabels": {}, "kai": {}}, table=racks(2, 2, nvlink=True)).generate()
    assert levels(repo) == [*TIERS, "accelerator.topograph.run/domain", HOSTNAME]
    assert repo.documents("kustomization.yaml")[0]["resources"] == ["kai/topology.yaml"]
    assert "kai.scheduler/topology-required-placement: accelerator.topograph.run/domain" in repo.text("README.md")


def test_it_takes_kueues_levels_unless_it_has_its_own(repo):
    repo.start({"nodeLabels": {}, "kueue": {"levels": ["tier-0"]}, "kai": {}}, table=racks(2, 2)).generate()
    assert levels(repo) == [TIERS[1], HOSTNAME]
    assert levels(repo.generate(kai={"levels": ["tier-1"]})) == [TIERS[0], HOSTNAME]


def test_the_platforms_labels_serve_and_a_gpu_node_that_lacks_one_is_named(repo):
    keys = [f"topology.k8s.aws/network-node-layer-{layer}" for layer in (1, 2)]
    nodes = [node("a", dict.fromkeys(keys, "x")), node("short", {keys[0]: "x"}), node("cpu", gpus=0)]
    repo.start({"kai": {}}, kubernetes=node_list(nodes)).generate()
    assert levels(repo) == [*keys, HOSTNAME]
    assert [finding["nodes"] for finding in repo.findings("lacks-level")] == [["short"]]


def test_a_snapshot_keeps_the_labels_that_the_levels_name(repo):
    nodes = node_list([node(f"r0n{n}", {"example.com/row": "a"}) for n in (1, 2)])
    repo.start({"kai": {"levels": ["example.com/row"]}}, table=racks(2), kubernetes=nodes)
    assert levels(repo.generate()) == ["example.com/row", HOSTNAME]


@pytest.mark.parametrize("section", ["kai", "grove", "volcano"])
@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["tier-0", "tier-1"], "widest first"),
        (["tier-0", "tier-0"], "each once"),
        ([HOSTNAME, "tier-0"], "hostname last"),
        (["tier-7"], "no Node has a label for the level tier-7"),
    ],
)
def test_levels_that_a_scheduler_would_refuse_or_ignore_are_an_error(repo, section, given, message):
    repo.start({"nodeLabels": {}}, table=racks(2, 2))
    assert message in repo.configure(**{section: {"levels": given}}).refused()


def test_levels_that_no_gpu_node_has_are_an_error(repo):
    rows = (("gpu", "s", "l", "", 8), ("cpu", "s", "l", "d", 0))
    repo.start({"nodeLabels": {}, "kai": {"levels": ["accelerator"]}}, table=table(*rows))
    assert "no GPU node has a label at every level" in repo.refused()


@pytest.mark.parametrize("section", ["kai", "grove"])
def test_domains_that_kai_would_take_for_one_are_an_error(repo, section):
    repo.start({"nodeLabels": {}, section: {}}, table=table(("n1", "a.b", "c", "", 8), ("n2", "a", "b.c", "", 8)))
    assert "take a/b.c and a.b/c for one domain" in repo.refused()


def test_a_new_level_is_a_risk_until_the_levels_are_pinned(repo):
    repo.start({"nodeLabels": {}, "kai": {}}, table=racks(2, 2)).generate().commit()
    assert repo.snapshot(table=racks(2, 2, nvlink=True)).risks() >= {"kai-immutable"}
    repo.snapshot("--force", table=racks(2, 2)).run("pin", "c")
    assert "kai-immutable" not in repo.snapshot(table=racks(2, 2, nvlink=True)).risks()


@pytest.mark.parametrize("section", [None, {"name": "other"}])
def test_losing_the_topology_is_a_risk(repo, section):
    repo.start({"nodeLabels": {}, "kai": {}}, table=racks(2, 2)).generate().commit()
    assert repo.configure(kai=section).risks() == {"kai-topology-removed"}
