"""A real API server takes each scheduler's objects, and agrees with `diff` on which updates it can take."""

import pytest

from tests.conformance.test_manifests import built
from tests.support.eks import LEAVES
from tests.support.hypernodes import check_tree, selectors
from tests.support.outside import shared
from tests.support.repo import node, node_list, racks

SCHEDULERS = {"kai": {}, "grove": {}, "volcano": {}}
KINDS = (
    "topologies.kai.scheduler,clustertopologybindings,hypernodes,"
    "topologies.kueue.x-k8s.io,resourceflavors,clusterqueues,cohorts,localqueues"
)


@pytest.fixture
def server(kube):
    yield kube
    kube.kubectl("delete", KINDS, "--all", "--all-namespaces", "--wait=false")


@pytest.mark.parametrize("labels", [{}, None], ids=["our-labels", "theirs"])
def test_the_servers_own_selection_puts_each_node_in_one_hypernode(server, repo, labels):
    nodes = []
    for number, leaf in enumerate(LEAVES):
        layers = enumerate(["nn-core", f"nn-spine{leaf // 2}", f"nn-leaf{leaf}"], 1)
        nodes.append(node(f"n{number}", {f"topology.k8s.aws/network-node-layer-{n}": name for n, name in layers}))
    repo.start(kubernetes=node_list(nodes))
    repo.generate(nodeLabels=labels, **SCHEDULERS)
    server.add_nodes(nodes)
    if labels is not None:
        server.apply(repo.text("nodes/nodes.yaml"))
    server.apply(built(repo.out))
    stored = server.call("GET", "/apis/topology.volcano.sh/v1alpha1/hypernodes")["items"]
    check_tree(stored)
    members = []
    for wanted in selectors(stored).values():
        selector = ",".join(f"{key}={value}" for key, value in wanted.items())
        members += server.call("GET", "/api/v1/nodes", params={"labelSelector": selector})["items"]
    assert sorted(node["metadata"]["name"] for node in members) == sorted(server.nodes())


TEAMS = {"a": {"share": 2, "namespaces": ["serving"]}, "b": {"quota": {"nvidia.com/gpu": 8}, "namespaces": ["slurm"]}}
FIXED = {"b": TEAMS["b"] | {"borrow": False}}
UPDATES = {
    "new-rack": ({}, racks(2, 2, 2)),
    "leaf-moves": ({}, racks(2, 2, per_spine=1)),
    "new-level": ({}, racks(2, 2, nvlink=True)),
    "kueue-levels": ({"kueue": {"teams": TEAMS, "levels": ["tier-0"]}}, None),
    "kai-levels": ({"kai": {"levels": ["tier-0"]}}, None),
    "grove-alone": ({"kai": None, "grove": {"levels": ["tier-1"]}}, None),
    "kai-renamed": ({"kai": {"name": "other", "levels": ["tier-0"]}}, None),
    "volcano-levels": ({"volcano": {"levels": ["tier-1"]}}, None),
    "fixed-teams": ({"kueue": {"teams": FIXED}}, None),
    "flavor-labels": ({"kueue": {"teams": TEAMS, "flavorLabels": {"topoform/kueue": "true", "a": "b"}}}, None),
    "no-teams": ({"kueue": {"delivery": "objects"}}, None),
}


@pytest.mark.parametrize("update", UPDATES)
def test_the_server_refuses_exactly_the_updates_that_diff_calls_immutable(server, repo, update):
    shared("crds")
    sections, table = UPDATES[update]
    repo.start({"nodeLabels": {}, "kueue": {"teams": TEAMS}, **SCHEDULERS}, table=racks(2, 2)).generate().commit()
    server.apply(built(repo.out))
    repo.configure(**sections).snapshot("--force", table=table or racks(2, 2))
    risks = repo.risks()
    repo.generate()
    for output in ("kueue", *SCHEDULERS):
        if objects := repo.documents(f"{output}/*.yaml"):
            refusal = server.apply(objects, check=False).stderr
            assert "immutable" in refusal if f"{output}-immutable" in risks else refusal == ""
    assert any(risk.endswith("immutable") for risk in risks) == (
        update in ("new-level", "kueue-levels", "kai-levels", "flavor-labels")
    )
