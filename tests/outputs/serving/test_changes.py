"""What a change of model, of Nodes or of racks does to the servers."""

import json

import pytest

from tests.support.eks import LAYER, eks_nodes
from tests.support.repo import entry, node, node_list, racks, templates
from tests.support.serving import (
    NO_SURGE,
    SURGE,
    aggregated,
    cluster,
    engine,
    fenced,
    fenced_nodes,
    pods,
    router_pod,
    serve,
)
from topoform.kube.selectors import required_terms

GKE = "cloud.google.com/gce-topology-"
EFA = "vpc.amazonaws.com/efa"


def revision(repo):
    """The label of all servers, having checked that the router selects it for both roles."""
    (label,) = {template["metadata"]["labels"]["topoform/revision"] for template in pods(repo).values()}
    assert router_pod(repo)["spec"]["containers"][0]["args"].count(f"topoform/revision={label}") == 2
    return label


@pytest.mark.parametrize(
    ("changes", "is_new"),
    [
        ({"model": "example/other"}, True),
        ({"version": "0.28.0"}, True),
        ({"engine": "sglang"}, True),
        ({"image": "example.com/own:7"}, True),
        ({"args": ["--kv-cache-dtype", "fp8"]}, True),
        ({"args": ["--revision", "abc"]}, True),
        ({"transport": "efa"}, True),
        ({"prefill": {"gpus": 3}, "decode": {"gpus": 6}}, True),
        ({"image": "mirror.example.com/vllm-openai:v0.35.0"}, False),
        ({"args": ["--enforce-eager"], "version": "0.35.0"}, False),
        ({"prefill": {"gpus": 4}}, False),
    ],
)
def test_the_revision_changes_only_where_old_and_new_servers_cannot_pair(repo, changes, is_new):
    before = revision(cluster(repo, each=lambda name: {"resources": {EFA: "8"}}, transport="tcp"))
    assert (revision(repo.configure(serving={"m": entry(**{"transport": "tcp", **changes})})) != before) == is_new


def test_an_old_router_stays_until_a_new_one_is_ready(repo):
    spec = cluster(repo, router={"replicas": 4}).generate().documents("serving/m/routers.yaml")[0]["spec"]
    assert spec["strategy"]["rollingUpdate"]["maxUnavailable"] == 0
    assert "topoform/revision" not in spec["selector"]["matchLabels"]


def test_servers_get_time_to_finish_unless_the_user_has_seen_to_it(repo):
    assert engine(pods(cluster(repo))["prefill", "worker"])["lifecycle"] == {"preStop": {"sleep": {"seconds": 15}}}
    own = {"preStop": {"exec": {"command": ["true"]}}}
    cluster(repo, podTemplate={"spec": {"containers": [{"name": "vllm", "lifecycle": own}]}})
    assert engine(pods(repo)["prefill", "worker"])["lifecycle"] == own
    cluster(repo, podTemplate={"spec": {"terminationGracePeriodSeconds": 5}})
    assert "lifecycle" not in engine(pods(repo)["prefill", "worker"])


@pytest.mark.parametrize(
    ("prefill", "decode", "rollout", "gap"),
    [
        (1, 1, NO_SURGE, "until new servers have loaded"),
        (2, 1, NO_SURGE, "until new servers have loaded"),
        (2, 2, NO_SURGE, "for some seconds"),
        (3, 2, NO_SURGE, "for some seconds"),
        (1, 1, {}, "for some seconds"),
        (2, 1, {}, None),
        (2, 2, {}, None),
        (3, 1, {}, None),
        (3, 2, {}, None),
        (3, 3, {}, None),
        (3, 2, {"maxUnavailable": "100%"}, "until new servers have loaded"),
        (1, 1, SURGE, "for some seconds"),
        (2, 1, SURGE, None),
    ],
)
def test_diff_says_whether_there_will_be_a_gap(repo, prefill, decode, rollout, gap):
    model = entry(prefill={"replicas": prefill}, decode={"replicas": decode}, rollout=rollout, slices=1)
    serve(repo, [2], m=model).generate().commit().configure(serving={"m": model | {"model": "example/other"}})
    messages = [risk["message"] for risk in repo.diff()["risks"] if risk["code"] == "serving-gap"]
    assert [gap in message for message in messages] == ([True] if gap else [])


def test_routers_that_know_no_revision_would_pair_old_and_new(repo):
    own = entry(router={"enabled": False})
    serve(repo, (4, 4), m=own).generate().commit()
    assert "labels" not in templates(repo.sets()[0])["prefill", "worker"]["metadata"]
    assert "revisions-clash" in repo.configure(serving={"m": own | {"model": "example/other"}}).risks()
    assert "revisions-clash" in repo.configure(serving={"m": entry(model="example/other")}).risks()


def gke_nodes(generation, *sizes):
    """GKE's values start with a digit, so our own labels spell them otherwise."""
    nodes = []
    for rack, size in enumerate(sizes):
        for name in (f"{generation}-{rack}-{n}" for n in range(size)):
            nodes.append(node(name, {f"{GKE}block": "0b", f"{GKE}subblock": f"{rack}sb", f"{GKE}host": f"0{name}"}))
    return nodes


def fence(repo):
    (manifest,) = repo.generate().sets()
    spec = templates(manifest)["prefill", "worker"]["spec"]
    ((rule,),) = (term["matchExpressions"] for term in required_terms(spec))
    assert ("nodeSelector" in spec, manifest["spec"]["placementPolicy"]["topology"]) == (False, rule["key"])
    return rule["key"], rule["values"]


@pytest.mark.parametrize("labels", [None, {}, {"delivery": "nfd"}])
@pytest.mark.parametrize(
    ("nodes", "expected"),
    [(eks_nodes, (f"{LAYER}3", ["nn-leaf0", "nn-leaf1"])), (gke_nodes, (f"{GKE}subblock", ["0sb", "1sb"]))],
)
def test_on_a_cloud_the_fence_outlives_every_node_and_a_new_rack_restarts_nothing(repo, labels, nodes, expected):
    repo.start({"nodeLabels": labels, "serving": {"m": entry()}}, kubernetes=node_list(nodes("old", 4, 4, 3)))
    assert fence(repo) == expected
    assert not repo.findings("labelled-by-name")
    before = repo.files("serving")
    for sizes in ((4, 4, 3), (4, 4, 3, 2), (4, 4, 3, 9), (4, 4, 3, 9, 9)):
        repo.snapshot("--force", kubernetes=node_list(nodes("new", *sizes)))
        assert repo.generate().files("serving") == before
    repo.run("pin", "c")
    assert repo.generate().files("serving") == before


def test_a_later_rack_is_taken_when_it_is_needed_the_oldest_first(repo):
    repo.start({"nodeLabels": {}, "serving": {"m": entry(slices=1)}}, kubernetes=node_list(eks_nodes("a", 4)))
    for sizes in ((4, 4), (4, 4, 8)):
        repo.snapshot(kubernetes=node_list(eks_nodes("a", *sizes)))
    assert fence(repo.configure(serving={"m": entry(slices=2)}))[1] == ["nn-leaf0", "nn-leaf1"]


def test_a_new_rack_under_an_old_spine_restarts_nothing(repo):
    serving = {"m": entry(slices=1, placement={"level": "tier-1"})}
    repo.start({"nodeLabels": {}, "serving": serving}, kubernetes=node_list(eks_nodes("a", 2, 2, 2)))
    assert fence(repo) == fence(repo.snapshot(kubernetes=node_list(eks_nodes("a", 2, 2, 2, 9))))


def test_a_slice_that_fits_one_node_is_not_tied_to_a_host_of_gkes(repo):
    repo.start({"serving": {"m": entry(prefill={}, decode={}, slices=1)}}, kubernetes=node_list(gke_nodes("old", 2)))
    assert fence(repo) == (f"{GKE}subblock", ["0sb"])


def test_domains_that_are_pinned_in_our_spelling_keep_our_labels(repo):
    serving = {"m": entry(slices=1, placement={"domains": ["sw-0sb"]})}
    repo.start({"nodeLabels": {}, "serving": serving}, kubernetes=node_list(gke_nodes("old", 4))).generate()
    assert repo.findings("labelled-by-name")


def test_a_larger_new_rack_takes_no_slice_from_its_own_beside_kueue(repo):
    serve(repo, (4, 4), m=entry(slices=1)).generate(kueue={})
    assert fenced(repo.snapshot(table=racks(4, 4, 9)).generate(), "m") == ["r0"]


def whole_nodes(prefill, decode, slices):
    return entry(slices=slices, prefill={"replicas": prefill, "gpus": 8}, decode={"replicas": decode, "gpus": 8})


def test_a_new_rack_moves_none_of_the_entries_that_only_just_fit(repo):
    serving = {"a": whole_nodes(3, 2, 2), "b": whole_nodes(2, 2, 2), "c": whole_nodes(1, 2, 2)}
    repo.start({"nodeLabels": {}, "serving": serving}, kubernetes=node_list(eks_nodes("a", 7, 7, 6, 7)))
    before = repo.generate().files("serving")
    for later in ((10,), (10, 3), (10, 3, 12)):
        repo.snapshot(kubernetes=node_list(eks_nodes("a", 7, 7, 6, 7, *later)))
        assert repo.generate().files("serving") == before


def test_an_entry_that_comes_after_a_rack_takes_it_and_keeps_it(repo):
    serving = {"a": whole_nodes(2, 1, 1)}
    repo.start({"nodeLabels": {}, "serving": serving}, kubernetes=node_list(eks_nodes("a", 6)))
    repo.snapshot(kubernetes=node_list(eks_nodes("a", 6, 6))).generate(serving=serving | {"b": whole_nodes(2, 1, 1)})
    assert [own["sets"] for own in repo.topology()["plan"]["serving"].values()] == [
        {"a": ["nn-leaf0"]},
        {"b": ["nn-leaf1"]},
    ]
    before = repo.files("serving")
    assert repo.snapshot(kubernetes=node_list(eks_nodes("a", 6, 6, 9))).generate().files("serving") == before


def test_a_rack_that_has_grown_stays_with_the_fence_that_had_it(repo):
    half = entry(slices=1, prefill={"gpus": 4}, decode={"replicas": 2, "gpus": 4})
    before = fenced(serve(repo, (7, 4, 8, 7, 4, 3, 6), a=whole_nodes(1, 2, 2), b=half).generate(), "b")
    assert fenced(repo.snapshot(table=racks(7, 5, 8, 7, 4, 3, 6)).generate(), "b") == before


def test_a_tenth_node_takes_no_place_in_a_fence_beside_kueue(repo):
    before = fenced_nodes(serve(repo, [9], m=entry(slices=1)).generate(kueue={}))
    assert fenced_nodes(repo.snapshot(table=racks(10)).generate()) == before


def clique_nodes(generation, *sizes):
    """The label's values end in a number that is too large for Slurm, so our names for them differ."""
    nodes = eks_nodes(generation, sum(sizes))
    cliques = [f"fabric{rack}.{10**21}" for rack, size in enumerate(sizes) for _ in range(size)]
    for found, clique in zip(nodes, cliques, strict=True):
        found["metadata"]["labels"]["nvidia.com/gpu.clique"] = clique
    return nodes


@pytest.mark.parametrize("nodes", [gke_nodes, clique_nodes])
def test_a_lost_node_restarts_nothing_where_the_cloud_spells_domains_otherwise(repo, nodes):
    repo.start({"serving": {"m": whole_nodes(2, 1, 1)}}, kubernetes=node_list(nodes("old", 5, 4)))
    before = fence(repo)
    assert len(before[1]) == 1
    assert fence(repo.snapshot("--force", kubernetes=node_list(nodes("new", 4, 4)))) == before


def test_a_snapshot_forgets_an_entry_and_a_rack_that_have_gone(repo):
    def arrivals(*sizes):
        file = repo.snapshot("--force", table=racks(*sizes)).root / "inventory/c/snapshots/table.json"
        return json.loads(file.read_text()).get("arrivals")

    serve(repo, [4], a=entry(slices=1), b=entry(slices=1))
    assert arrivals(4, 4) == [["serving entry a", "serving entry b"], ["r1"]]
    repo.configure(serving={"a": entry(slices=1)})
    assert arrivals(4, 4) == [["serving entry a"], ["r1"]]
    assert arrivals(4) is None


@pytest.mark.parametrize(
    ("sections", "warns"),
    [
        ({"nodeLabels": {}, "kueue": {}}, True),
        ({"nodeLabels": {"delivery": "policy"}, "kueue": {}}, False),
        ({"kueue": {"flavorLabels": {f"{LAYER}1": "nn-core"}}}, False),
        ({"nodeLabels": {}, "kueue": {"levels": [f"{LAYER}3"], "flavorLabels": {f"{LAYER}1": "nn-core"}}}, False),
    ],
)
def test_on_a_cloud_an_entry_in_a_queue_that_needs_our_labels_gets_a_warning(repo, sections, warns):
    serving = {"m": aggregated(placement={"mode": "kueue"})}
    repo.start(sections | {"serving": serving}, kubernetes=node_list(eks_nodes("a", 2, 2))).generate()
    assert ("m runs in a queue" in repo.messages("labelled-by-name")) == warns


def test_single_pods_alone_on_a_cloud_need_no_label_of_ours(repo):
    nodes = [node(name, {"eks.amazonaws.com/nodegroup": "gpu"}) for name in ("r0n1", "r0n2")]
    repo.start({"nodeLabels": {}, "serving": {"m": aggregated()}}, table=racks(2), kubernetes=node_list(nodes))
    assert (fenced_nodes(repo.generate()), repo.findings("labelled-by-name")) == ([], [])
