"""Entries whose groups each serve whole requests."""

import pytest

from tests.support.repo import entry, node, node_list, racks
from tests.support.serving import aggregated, engine, env, fenced, fenced_nodes, guilty_line, router_pod, serve
from topoform.model.hostlist import expand

PAIRS = {"replicas": 2, "nodes": 2, "gpus": 8}
EXCLUSIVE = "leaderworkerset.sigs.k8s.io/exclusive-topology"


def sets(repo):
    return repo.generate().documents("serving/m/leaderworkersets.yaml")


def selector(repo):
    args = router_pod(repo)["spec"]["containers"][0]["args"]
    assert not [arg for arg in args if "disaggregat" in arg]
    return dict(pair.split("=") for pair in args[args.index("--selector") + 1 :])


@pytest.mark.parametrize("name", ["vllm", "sglang"])
def test_single_pods_are_a_deployment_that_needs_no_labels_and_no_rdma(repo, name):
    nodes = node_list([node(f"r0n{n}", resources={"rdma/ib": "8"}) for n in (1, 2)])
    serving = {"m": aggregated({"replicas": 4, "gpus": 4}, engine=name)}
    repo.start({"serving": serving}, table=racks(2), kubernetes=nodes).generate()
    (deployment,) = repo.documents("serving/m/deployments.yaml")
    template = deployment["spec"]["template"]
    assert (deployment["spec"]["replicas"], engine(template)["resources"]["limits"]) == (4, {"nvidia.com/gpu": "4"})
    assert not [arg for arg in engine(template)["args"] if "disaggregation" in arg or "kv-transfer" in arg]
    assert selector(repo).items() <= template["metadata"]["labels"].items()
    assert {finding["code"] for finding in repo.findings()} == {"no-spare-node"}
    serving["m"]["aggregated"]["replicas"] = 5
    assert "needed: 5 pods" in repo.configure(serving=serving).refused()


def test_each_group_of_several_pods_gets_a_domain_that_holds_it(repo):
    (groups,) = sets(serve(repo, (2, 1, 3), m=aggregated(PAIRS)))
    assert (groups["metadata"]["annotations"], fenced(repo, "m")) == (
        {EXCLUSIVE: "fabric.topograph.run/tier-0"},
        ["r0", "r2"],
    )
    templates = groups["spec"]["leaderWorkerTemplate"]
    assert "--headless" in engine(templates["workerTemplate"])["args"]
    assert list(env(engine(templates["leaderTemplate"]))) == ["HF_TOKEN"]
    assert selector(repo) == {"topoform/entry": "m", "leaderworkerset.sigs.k8s.io/worker-index": "0"}
    assert groups["metadata"]["name"] != repo.documents("serving/m/service.yaml")[0]["metadata"]["name"]
    assert "2 groups of example/model" in repo.text("README.md")


def test_a_surge_needs_a_domain_too_and_the_shortfall_says_how_to_share(repo):
    message = serve(repo, (8, 8), m=aggregated(PAIRS, rollout={"maxSurge": 1})).refused()
    assert "3 groups cannot be placed at tier-0, where 2 of 2 domains can take one" in message
    assert "let groups share a domain" in message


def test_slices_put_several_groups_in_one_domain_behind_one_router(repo):
    found = sets(serve(repo, (4, 3, 4), m=aggregated(PAIRS, slices=2)))
    assert [(own["metadata"]["name"], "annotations" in own["metadata"]) for own in found] == [
        ("m-0-server", False),
        ("m-1-server", False),
    ]
    assert (fenced(repo, "m-0"), fenced(repo, "m-1")) == (["r0"], ["r2"])
    assert len(repo.documents("serving/m/routers.yaml")) == 1


def test_under_kueue_groups_share_a_domain(repo):
    (groups,) = sets(serve(repo, [4], m=aggregated(PAIRS, placement={"mode": "kueue"})))
    assert groups["metadata"]["labels"] == {"kueue.x-k8s.io/queue-name": "gpu"}
    notes = groups["spec"]["leaderWorkerTemplate"]["workerTemplate"]["metadata"]["annotations"]
    assert notes["kueue.x-k8s.io/podset-required-topology"] == "fabric.topograph.run/tier-0"
    assert "not sure to find room" in repo.snapshot("--force", table=racks(3)).refused()


def test_an_exclusive_group_keeps_out_the_sets_of_its_namespace_only(repo):
    one, other = aggregated(PAIRS | {"replicas": 1}), entry(slices=1)
    assert "does not fit" in serve(repo, [8], m=one, other=other).refused()
    assert sets(repo.configure(serving={"m": one, "other": other | {"namespace": "elsewhere"}}))


def test_single_pods_take_what_the_slices_leave(repo):
    serve(repo, (4, 4, 1, 1), m=aggregated({"replicas": 2, "gpus": 8}), other=entry()).generate()
    assert (fenced(repo, "m"), fenced(repo, "other")) == (["r2", "r3"], ["r0", "r1"])
    repo.generate(serving={"m": aggregated()})
    assert fenced(repo, "m") == ["r0", "r1", "r2", "r3"]
    assert fenced_nodes(repo.generate(kueue={})) == expand("r0n[1-2]")


def test_a_group_in_an_nvlink_domain_gets_a_compute_domain(repo):
    repo.start({"nodeLabels": {}, "serving": {"m": aggregated(PAIRS)}}, table=racks(2, 2, nvlink=True)).generate()
    assert repo.documents("serving/m/computedomains.yaml")


@pytest.mark.parametrize("role", [{"replicas": 2}, PAIRS])
@pytest.mark.parametrize("placement", [{}, {"fence": "inline"}, {"mode": "kueue"}, {"colocate": "slice"}])
def test_pin_changes_no_applied_file(repo, role, placement):
    applied = serve(repo, (4, 4, 4, 1), m=aggregated(role, placement=placement)).generate().applied()
    repo.run("pin", "c")
    assert repo.generate().applied() == applied


@pytest.mark.parametrize(
    ("changed", "risks"),
    [
        (aggregated({"replicas": 3}), set()),
        (aggregated({"replicas": 2}, model="example/other"), {"servers-restart"}),
        (aggregated({"replicas": 1}, model="example/other"), {"servers-restart"}),
        (
            aggregated({"replicas": 1}, model="example/other", rollout={"maxSurge": 0}),
            {"servers-restart", "serving-gap"},
        ),
        (aggregated(PAIRS), {"set-removed"}),
        (entry(), {"set-removed"}),
    ],
)
def test_diff_knows_its_risks(repo, changed, risks):
    serve(repo, (4, 4), m=aggregated({"replicas": 2})).generate().commit()
    assert repo.configure(serving={"m": changed}).risks() == risks


@pytest.mark.parametrize(
    ("changes", "message", "line"),
    [
        ({"decode": {}}, "takes the place of", "m:"),
        ({"placement": {"policy": "ExclusiveSlice"}}, "no placementPolicy", "policy:"),
        ({"slices": 2, "placement": {"colocate": "group"}}, "has no slices", "slices:"),
        ({"engine": "sglang", "bootstrapPort": 9000}, "no bootstrap port", "bootstrapPort:"),
        ({"args": ["--tensor-parallel-size", "2"]}, "use tensorParallel", "- --tensor"),
    ],
)
def test_what_does_not_suit_it_is_an_error(repo, changes, message, line):
    refusal = serve(repo, [4]).configure(serving={"m": aggregated(**changes)}).refused()
    assert message in refusal
    assert guilty_line(repo, refusal).startswith(line)


def test_the_longest_name_passes_check_and_a_longer_one_is_an_error(repo):
    serve(repo, (2, 2), **{"m" * 43: aggregated(PAIRS)}).generate().run("check")
    assert "the limit is 43" in repo.configure(serving={"m" * 44: aggregated(PAIRS)}).refused()
    assert "another entry's" in repo.configure(serving={"m": aggregated(), "m-server": aggregated()}).refused()


def test_an_entry_with_one_role_is_told_that_it_gets_the_other(repo):
    (finding,) = serve(repo, [4], m={"model": "example/model", "decode": {}}).generate().findings("default-role")
    assert "names no prefill" in finding["message"]
    assert "`aggregated`" in finding["hint"]


QUEUED = {"placement": {"mode": "kueue"}}


@pytest.mark.parametrize(
    ("role", "before", "after", "refused"),
    [
        (PAIRS, QUEUED, QUEUED | {"model": "example/other", "version": "0.28.0", "args": ["--enforce-eager"]}, None),
        (PAIRS, QUEUED, QUEUED | {"engine": "sglang"}, "ports"),
        (PAIRS, QUEUED, QUEUED | {"resources": {"limits": {"memory": "1Gi"}}}, "its pods grow"),
        (PAIRS, QUEUED, QUEUED | {"aggregated": PAIRS | {"gpus": 4}}, "requests"),
        (PAIRS, QUEUED, QUEUED | {"aggregated": {"nodes": 4, "gpus": 8}}, "size"),
        (PAIRS, QUEUED, QUEUED | {"tolerations": [{"key": "a", "operator": "Exists"}]}, "tolerations"),
        (PAIRS, QUEUED, {}, "queue"),
        (PAIRS, {}, {"engine": "sglang"}, None),
        ({}, {}, QUEUED, "queue"),
        ({}, QUEUED, QUEUED | {"engine": "sglang"}, None),
    ],
)
def test_diff_names_the_changes_that_kueue_refuses(repo, role, before, after, refused):
    sections = {"nodeLabels": {}, "kueue": {}, "serving": {"m": aggregated(role, **before)}}
    repo.start(sections, table=racks(4, 4, 4)).generate().commit().configure(serving={"m": aggregated(role, **after)})
    messages = [risk["message"] for risk in repo.diff()["risks"] if risk["code"] == "kueue-immutable"]
    assert [refused in text and "m-server`" in text for text in messages] == [True] * bool(refused)


@pytest.mark.parametrize(
    ("replicas", "own", "changes", "cure"),
    [
        (1, {}, {"model": "example/other"}, None),
        (1, {"rollout": {"maxSurge": 1}}, {"model": "example/other"}, "set `rollout"),
        (1, QUEUED, {"model": "example/other"}, "merge a change to 2 replicas"),
        (2, QUEUED, {"model": "example/other"}, None),
        (1, {}, {"engine": "sglang"}, "merge a change to 3 replicas"),
        (2, {}, {"engine": "sglang"}, "set `rollout"),
        (3, {}, {"engine": "sglang"}, None),
    ],
)
def test_diff_says_when_groups_have_a_gap_and_how_to_avoid_it(repo, replicas, own, changes, cure):
    model = aggregated(PAIRS | {"replicas": replicas}, **own)
    serve(repo, (2, 2, 2), m=model).generate().commit().configure(serving={"m": model | changes})
    messages = [risk["message"] for risk in repo.diff()["risks"] if risk["code"] == "serving-gap"]
    assert [f"first {cure}" in message for message in messages] == [True] * bool(cure)


@pytest.mark.parametrize(
    ("replicas", "surge", "unavailable", "hangs"),
    [
        (1, 1, 0, True),
        (4, 1, 0, True),
        (4, 3, 1, False),
        (2, "50%", 2, True),
        (3, "100%", 2, True),
        (2, "100%", 2, False),
    ],
)
def test_a_surge_that_hangs_under_kueue_is_refused_by_generate_and_by_check(repo, replicas, surge, unavailable, hangs):
    """These are as LWS 0.10 and Kueue 0.19 behaved."""
    model = aggregated(PAIRS | {"replicas": replicas}, **QUEUED)
    (groups,) = serve(repo, [16], m=model).generate().documents("serving/m/leaderworkersets.yaml")
    rollout = {"maxSurge": surge, "maxUnavailable": unavailable}
    assert groups["spec"]["rolloutStrategy"]["rollingUpdateConfiguration"] == {"maxSurge": 0, "maxUnavailable": 1}
    groups["spec"]["rolloutStrategy"]["rollingUpdateConfiguration"] = rollout
    checked = repo.run("check", "-f", repo.file("own.json", groups), status=None)
    built = repo.configure(serving={"m": model | {"rollout": rollout}}).run("generate", status=None)
    assert ["an update of it cannot finish" in result.output for result in (checked, built)] == [hangs, hangs]
    assert (checked.exit_code, built.exit_code) == (hangs, 2 * hangs)


@pytest.mark.parametrize(
    ("own", "queued", "kept"),
    [
        (aggregated(PAIRS | {"replicas": 1}), aggregated(PAIRS, **QUEUED), 8),
        (aggregated(PAIRS | {"replicas": 1}), aggregated(PAIRS, **QUEUED, namespace="other"), 2),
        (aggregated(PAIRS | {"replicas": 1}), aggregated(**QUEUED), 2),
        (entry(slices=1, placement={"policy": "ExclusiveTopology"}), aggregated(PAIRS, **QUEUED), 4),
        (
            entry(slices=1, placement={"policy": "ExclusiveTopology"}),
            entry(placement={"mode": "kueue", "colocate": "group"}),
            8,
        ),
    ],
)
def test_kueue_loses_a_whole_domain_only_if_its_pods_would_be_shut_out_of_it(repo, own, queued, kept):
    assert len(fenced_nodes(serve(repo, [8, 8, 8], m=own, q=queued).generate())) == kept
    repo.run("check")
